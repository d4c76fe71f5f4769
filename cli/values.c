/* Converting a flag's text to a number or a choice. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "frame.h"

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
static bool parse_count(const char *text, uint64_t *out) {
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

static tkm_status take_count(cli_value *value, const char *text, tkm_error *error) {
    const cli_flag *flag = value->flag;
    if (!parse_count(text, &value->count))
        return cli_error(error, TKM_ERR_ARGUMENT,
                         "--%s takes a whole number, such as 512, 100k or 2GiB, not '%s'",
                         flag->name, text);
    bool too_small = value->count < flag->min;
    if (too_small || (flag->max && value->count > flag->max))
        return cli_error(error, TKM_ERR_ARGUMENT, "--%s must be at %s %" PRIu64 ", not %s",
                         flag->name, too_small ? "least" : "most",
                         too_small ? flag->min : flag->max, text);
    return TKM_OK;
}

static tkm_status take_number(cli_value *value, const char *text, tkm_error *error) {
    bool is_fraction = value->flag->kind == CLI_FRACTION;
    char *end = NULL;
    double number = strtod(text, &end);
    bool is_percentage = is_fraction && strcmp(end, "%") == 0;
    value->number = is_percentage ? number / 100 : number;
    bool in_range = is_fraction ? value->number >= 0 && value->number <= 1 : isfinite(number);
    if (end != text && (is_percentage || *end == '\0') && in_range) return TKM_OK;
    return cli_error(error, TKM_ERR_ARGUMENT, "--%s takes %s, not '%s'", value->flag->name,
                     is_fraction ? "a fraction from 0 to 1, such as 0.05 or 5%" : "a number", text);
}

static tkm_status take_choice(cli_value *value, const char *text, tkm_error *error) {
    const cli_flag *flag = value->flag;
    for (value->choice = 0; flag->choices[value->choice]; value->choice++)
        if (strcasecmp(flag->choices[value->choice], text) == 0) return TKM_OK;
    char choices[256];
    cli_flag_placeholder(flag, choices, sizeof choices);
    return cli_error(error, TKM_ERR_ARGUMENT, "--%s takes %s, not '%s'", flag->name, choices, text);
}

tkm_status cli_value_parse(cli_value *value, const char *text, tkm_error *error) {
    switch (value->flag->kind) {
    case CLI_COUNT: return take_count(value, text, error);
    case CLI_NUMBER:
    case CLI_FRACTION: return take_number(value, text, error);
    case CLI_CHOICE: return take_choice(value, text, error);
    default: return TKM_OK;
    }
}

void cli_flag_placeholder(const cli_flag *flag, char *out, size_t capacity) {
    snprintf(out, capacity, "%s", flag->value_name && !flag->choices ? flag->value_name : "");
    for (const char *const *choice = flag->choices; choice && *choice; choice++) {
        size_t used = strlen(out);
        snprintf(out + used, capacity - used, "%s%s", used ? "|" : "", *choice);
    }
}
