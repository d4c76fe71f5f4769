/* Converting a flag's text to a number or a choice. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "frame.h"

static tkm_status take_count(cli_value *value, const char *text, tkm_error *error) {
    const cli_flag *flag = value->flag;
    if (!tkm_parse_count(text, &value->count))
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
