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
