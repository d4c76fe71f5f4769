#include "base/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_DIGITS = 40, MAX_EXPONENT = 100000 };

/* The value is `digits` * 10^`exponent`. With no decimal point, the locale does not matter. */
typedef struct decimal {
    bool negative;
    char digits[MAX_DIGITS + 1];
    size_t count;
    long exponent;
} decimal;

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static long read_exponent(tkm_bytes text) {
    long exponent = 0;
    for (size_t i = 0; i < text.size; i++)
        if (is_digit(text.data[i]) && exponent < MAX_EXPONENT)
            exponent = exponent * 10 + (text.data[i] - '0');
    return memchr(text.data, '-', text.size) ? -exponent : exponent;
}

static bool read_decimal(tkm_bytes text, decimal *out) {
    *out = (decimal){.negative = text.size > 0 && text.data[0] == '-'};
    size_t i = out->negative;
    if (i == text.size || !is_digit(text.data[i])) return false;
    for (bool in_fraction = false; i < text.size && (text.data[i] | 0x20) != 'e'; i++) {
        if (!is_digit(text.data[i])) {
            in_fraction = true;
            continue;
        }
        out->exponent -= in_fraction;
        if (out->count == MAX_DIGITS)
            out->exponent++;
        else if (out->count > 0 || text.data[i] != '0')
            out->digits[out->count++] = text.data[i];
    }
    out->exponent += read_exponent(tkm_bytes_slice(text, i, text.size));
    return true;
}

double tkm_parse_real(tkm_bytes text) {
    decimal number;
    if (!read_decimal(text, &number)) return NAN;
    char plain[MAX_DIGITS + 32];
    (void)snprintf(plain, sizeof plain, "0%se%ld", number.digits, number.exponent);
    return (number.negative ? -1 : 1) * strtod(plain, NULL);
}

double tkm_parse_real_roughly(tkm_bytes text) {
    decimal number;
    if (!read_decimal(text, &number)) return NAN;
    uint64_t significand = 0;
    size_t used = 0;
    for (; used < number.count; used++) {
        uint64_t digit = (uint64_t)(number.digits[used] - '0');
        if (significand > (UINT64_MAX - digit) / 10) break;
        significand = significand * 10 + digit;
    }
    long exponent = number.exponent + (long)(number.count - used);
    double scale = pow(10, (double)labs(exponent));
    double value = exponent < 0 ? (double)significand / scale : (double)significand * scale;
    return number.negative ? -value : value;
}

static tkm_real_text format_digits(double value, int digits) {
    char local[sizeof(tkm_real_text)];
    (void)snprintf(local, sizeof local, "%.*g", digits, value);
    tkm_real_text out = {{0}};
    size_t size = 0;
    for (const char *at = local; *at; at++) {
        if (is_digit(*at) || strchr("e+-", *at))
            out.text[size++] = *at;
        else if (!strchr(out.text, '.'))
            out.text[size++] = '.';
    }
    if (!strpbrk(out.text, ".e")) memcpy(out.text + size, ".0", 3);
    return out;
}

tkm_real_text tkm_format_real(double value) {
    for (int digits = 15; digits <= 19; digits++) {
        tkm_real_text out = format_digits(value, digits);
        tkm_bytes text = tkm_bytes_of(out.text);
        if (tkm_parse_real_roughly(text) == value && tkm_parse_real(text) == value) return out;
    }
    return format_digits(value, 17);
}

typedef struct float_type {
    int bits, least_exponent; /* Of the significand, and of a number that is not subnormal. */
    int safe_digits;          /* Any decimal of so many digits survives as such a number. */
} float_type;

static double round_to(float_type type, double value) {
    int last_bit = TKM_MAX(ilogb(value), type.least_exponent) - (type.bits - 1);
    return ldexp(nearbyint(ldexp(value, -last_bit)), last_bit);
}

/* Spells `value`, which is not negative, with `count` digits, and tells whether they are enough. */
static bool try_digits(float_type type, double value, int count, tkm_real_text *out) {
    (void)snprintf(out->text, sizeof out->text, "%.*e", count - 1, value);
    if (value == 0 || round_to(type, strtod(out->text, NULL)) == value) return true;
    /* Above a power of two the gaps are twice as wide, so the farther neighbour may serve. */
    char *last = strchr(out->text, 'e') - 1;
    if (frexp(value, &(int){0}) != 0.5 || *last == '9') return false;
    ++*last;
    return round_to(type, strtod(out->text, NULL)) == value;
}

tkm_real_text tkm_format_shortest(double value, size_t width) {
    static const char zeros[] = "0000000000000000";
    static const float_type types[] = {{11, -14, 3}, {24, -126, 6}, {53, -1022, 15}};
    float_type type = types[width / 4];
    tkm_real_text out;
    int tried = fabs(value) < ldexp(1, type.least_exponent) ? 1 : type.safe_digits;
    while (!try_digits(type, fabs(value), tried, &out) && tried < 17) tried++;

    char digits[18] = "";
    int count = 0;
    const char *at = out.text, *sign = signbit(value) ? "-" : "";
    for (; *at != 'e'; at++)
        if (is_digit(*at)) digits[count++] = *at;
    while (count > 1 && digits[count - 1] == '0') digits[--count] = '\0';
    int exponent = (int)strtol(at + 1, NULL, 10), whole = exponent + 1;
    if (exponent < -4 || exponent >= 16)
        (void)snprintf(out.text, sizeof out.text, "%s%c%s%se%+03d", sign, digits[0],
                       count > 1 ? "." : "", digits + 1, exponent);
    else if (whole <= 0)
        (void)snprintf(out.text, sizeof out.text, "%s0.%.*s%s", sign, -whole, zeros, digits);
    else if (count <= whole)
        (void)snprintf(out.text, sizeof out.text, "%s%s%.*s.0", sign, digits, whole - count, zeros);
    else
        (void)snprintf(out.text, sizeof out.text, "%s%.*s.%s", sign, whole, digits, digits + whole);
    return out;
}
