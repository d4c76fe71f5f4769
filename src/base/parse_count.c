#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/common.h"

/* 0 for an unknown suffix. A lone B is a billion, as in "10B tokens". */
static uint64_t suffix_multiplier(const char *suffix) {
    static const char prefixes[] = "kmgt";
    if (*suffix == '\0') return 1;
    if (strcasecmp(suffix, "b") == 0) return 1000000000;
    if (tolower((unsigned char)*suffix) == 'e' && isdigit((unsigned char)suffix[1])) {
        char *end = NULL;
        unsigned long exponent = strtoul(suffix + 1, &end, 10);
        return *end || exponent > 19 ? 0 : (uint64_t)pow(10, (double)exponent);
    }
    const char *prefix = strchr(prefixes, tolower((unsigned char)*suffix));
    bool binary = strcasecmp(suffix + 1, "i") == 0 || strcasecmp(suffix + 1, "ib") == 0;
    if (!prefix || !(binary || suffix[1] == '\0' || strcasecmp(suffix + 1, "b") == 0)) return 0;
    return (uint64_t)pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
}

/* In integers throughout, so that a 64-bit seed and "1.1M" are both exact. */
bool tkm_parse_count(const char *text, uint64_t *out) {
    uint64_t digits = 0;
    uint64_t divisor = 1;
    bool after_point = false;
    if (!isdigit((unsigned char)*text)) return false;
    for (;; text++) {
        if (*text == '.' && !after_point) {
            after_point = true;
        } else if (isdigit((unsigned char)*text)) {
            if (__builtin_mul_overflow(digits, 10, &digits) ||
                __builtin_add_overflow(digits, *text - '0', &digits) ||
                __builtin_mul_overflow(divisor, after_point ? 10 : 1, &divisor))
                return false;
        } else if (*text != '_') {
            break;
        }
    }
    uint64_t multiplier = suffix_multiplier(text);
    if (multiplier == 0 || __builtin_mul_overflow(digits, multiplier, &digits)) return false;
    *out = digits / divisor;
    return digits % divisor == 0;
}
