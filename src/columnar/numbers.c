/* The numbers of a table as JSON numbers, with the digits that their users see. */
#include <inttypes.h>
#include <math.h>

#include "base/decimal.h"
#include "columnar/records.h"

tkm_status tkm_record_put_integer(tkm_record_writer *writer, const tkm_schema_field *field,
                                  tkm_bytes value) {
    bool is_negative = field->value == TKM_CELL_SIGNED && (value.data[value.size - 1] & 0x80);
    uint64_t bits = is_negative ? UINT64_MAX : 0;
    memcpy(&bits, value.data, value.size);
    return tkm_buffer_printf(writer->text, writer->error, "%s%" PRIu64, is_negative ? "-" : "",
                             is_negative ? -bits : bits);
}

static double read_half(tkm_bytes value) {
    uint16_t bits;
    memcpy(&bits, value.data, sizeof bits);
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double read_real(tkm_bytes value) {
    if (value.size == 2) return read_half(value);
    float narrow = 0;
    double wide = 0;
    memcpy(value.size == sizeof narrow ? (void *)&narrow : &wide, value.data, value.size);
    return value.size == sizeof narrow ? narrow : wide;
}

/* The float32 that is printed as 3.1 is 3.0999999 as a double, and would fail `score >= 3.1`. */
tkm_status tkm_record_put_real(tkm_record_writer *writer, tkm_bytes value) {
    double number = read_real(value);
    if (isnan(number)) return tkm_record_put(writer, tkm_bytes_of("NaN"));
    if (isinf(number))
        return tkm_record_put(writer, tkm_bytes_of(number < 0 ? "-Infinity" : "Infinity"));
    return tkm_record_put(writer, tkm_bytes_of(tkm_format_shortest(number, value.size).text));
}

/* Divides a little-endian number in place, and returns the remainder. */
static unsigned divide_by_ten(uint8_t *bytes, size_t *size) {
    unsigned rest = 0;
    for (size_t i = *size; i-- > 0; rest %= 10) {
        rest = rest << 8 | bytes[i];
        bytes[i] = (uint8_t)(rest / 10);
    }
    while (*size > 0 && bytes[*size - 1] == 0) --*size;
    return rest;
}

tkm_status tkm_record_put_decimal(tkm_record_writer *writer, const tkm_schema_field *field,
                                  tkm_bytes value) {
    enum { MOST_DIGITS = 77 }; /* Of 2^255. */
    size_t size = value.size;
    if (size == 0 || size > TKM_MOST_DECIMAL_BYTES)
        return tkm_fail(writer->error, TKM_ERR_UNSUPPORTED,
                        "a decimal has %zu bytes, not 1 to %d; cast its column to double", size,
                        TKM_MOST_DECIMAL_BYTES);
    uint8_t bytes[TKM_MOST_DECIMAL_BYTES];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)value.data[field->is_big_endian ? size - 1 - i : i];
    bool is_negative = bytes[size - 1] & 0x80;
    for (unsigned i = 0, carry = 1; is_negative && i < size; i++, carry >>= 8) {
        carry += (uint8_t)~bytes[i];
        bytes[i] = (uint8_t)carry;
    }
    /* Arrow allows any scale. One that puts the point outside the digits becomes an exponent. */
    int places = field->scale > 0 && field->scale < MOST_DIGITS ? field->scale : 0;
    char text[MOST_DIGITS + sizeof "-."], *end = text + sizeof text, *at = end;
    for (int written = 0; size > 0 || written <= places; written++) {
        if (written == places && places > 0) *--at = '.';
        *--at = (char)('0' + divide_by_ten(bytes, &size));
    }
    if (is_negative) *--at = '-';
    TKM_TRY(tkm_record_put(writer, (tkm_bytes){at, (size_t)(end - at)}));
    if (places == field->scale) return TKM_OK;
    return tkm_buffer_printf(writer->text, writer->error, "e%" PRId64, -(int64_t)field->scale);
}
