/* Converting an option's text to its value. */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/spelling.h"
#include "option/option.h"
#include "unicode/utf8.h"

static tkm_status refuse(const tkm_option_value *value, const char *wanted, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_ARGUMENT, "%s takes %s, not \"%.100s\"",
                    tkm_spell_option(value->option->name).text, wanted, value->text);
}

/* The index of the final NULL if `text` is none of the words. */
static size_t find_word(const char *const *words, const char *text) {
    size_t i = 0;
    while (words[i] && strcasecmp(words[i], text) != 0) i++;
    return i;
}

static tkm_status parse_switch(tkm_option_value *value, tkm_error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    size_t index = find_word(words, value->text);
    if (!words[index]) return refuse(value, "true or false", error);
    value->count = index % 2;
    value->text = words[value->count];
    return TKM_OK;
}

static tkm_status parse_count(tkm_option_value *value, tkm_error *error) {
    const tkm_option *option = value->option;
    if (!tkm_parse_count(value->text, &value->count))
        return refuse(value, "a whole number, such as 512, 100k or 2GiB", error);
    bool is_small = value->count < option->min;
    if (!is_small && (option->max == 0 || value->count <= option->max)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT, "%s must be at %s %" PRIu64 ", not %.100s",
                    tkm_spell_option(option->name).text, is_small ? "least" : "most",
                    is_small ? option->min : option->max, value->text);
}

static tkm_status parse_number(tkm_option_value *value, tkm_error *error) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return tkm_fail_memory(error);
    char *end = NULL;
    value->number = strtod_l(value->text, &end, plain);
    freelocale(plain);
    bool is_percent = strcmp(end + strspn(end, " "), "%") == 0;
    if (is_percent) value->number /= 100;
    bool is_fraction = value->option->kind == TKM_OPTION_FRACTION;
    if (end != value->text && (is_percent || !*end) && isfinite(value->number) &&
        value->number >= 0 && (!is_fraction || value->number <= 1))
        return TKM_OK;
    return refuse(value,
                  is_fraction ? "a fraction from 0 to 1, such as 0.05 or 5%"
                              : "a number, such as 0.05 or 5%",
                  error);
}

static tkm_status parse_choice(tkm_option_value *value, tkm_error *error) {
    const char *const *choices = value->option->choices;
    value->count = find_word(choices, value->text);
    if (choices[value->count]) {
        value->text = choices[value->count];
        return TKM_OK;
    }
    tkm_error wanted = {""};
    for (size_t i = 0; choices[i]; i++)
        tkm_error_append(&wanted, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    return refuse(value, wanted.message, error);
}

static tkm_status parse_text(const tkm_option_value *value, tkm_error *error) {
    tkm_bytes text = tkm_bytes_of(value->text);
    if (tkm_utf8_valid_prefix(TKM_ISA_SCALAR, text) < text.size)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "%s is not valid UTF-8",
                        tkm_spell_option(value->option->name).text);
    bool has_name = *value->text != '=' && strchr(value->text, '=');
    return value->option->kind != TKM_OPTION_PAIR || has_name ? TKM_OK
                                                              : refuse(value, "NAME=VALUE", error);
}

tkm_status tkm_option_parse(const tkm_option *option, const char *text, tkm_option_value *out,
                            tkm_error *error) {
    *out = (tkm_option_value){option, text};
    switch (option->kind) {
    case TKM_OPTION_SWITCH: return parse_switch(out, error);
    case TKM_OPTION_COUNT: return parse_count(out, error);
    case TKM_OPTION_NUMBER:
    case TKM_OPTION_FRACTION: return parse_number(out, error);
    case TKM_OPTION_PATH: return TKM_OK;
    default: return option->choices ? parse_choice(out, error) : parse_text(out, error);
    }
}
