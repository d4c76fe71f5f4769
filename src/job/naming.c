/* Respelling the flags in a message's format string, as base/spelling.h describes:
 *
 *     written             in Python           in a recipe
 *     --length            length=             `length`
 *     --no-labels         labels=False        `labels: false`
 *     --on-error skip     on_error="skip"     `on_error: skip`
 *
 * What stands between backticks is a command line, and stays as it is. */
#include "job/naming.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/spelling.h"

static bool names_keywords;

/* Flags that the table of options lacks, where the keyword is not just a name for a value. */
static const struct {
    const char *flag;
    tkm_option option;
} other_flags[] = {
    {"as-written", {"as_written", TKM_OPTION_SWITCH}},
    {"tokenizer-only", {"tokenizer_only", TKM_OPTION_SWITCH}},
    {"rename-token", {"rename_tokens", TKM_OPTION_PAIR}},
    {"chat-var", {"chat_vars", TKM_OPTION_PAIR}},
    {"source", {"inputs", TKM_OPTION_PAIR}},
};

/* A flag in a message, with the value that follows it there. */
typedef struct mention {
    char name[48];
    const tkm_option *option; /* NULL if nothing is known of it. */
    bool is_negated, is_switch;
    tkm_bytes value; /* Empty if there is none. */
    const char *end;
} mention;

typedef struct writer {
    char *text;
    size_t size, capacity;
} writer;

TKM_PRINTF(2) static void put(writer *out, const char *format, ...) {
    if (out->size >= out->capacity) return;
    va_list arguments;
    va_start(arguments, format);
    out->size +=
        (size_t)vsnprintf(out->text + out->size, out->capacity - out->size, format, arguments);
    va_end(arguments);
}

static tkm_bytes word_at(const char *text) {
    return (tkm_bytes){text, strcspn(text, " ,;)")};
}

static bool is_choice(const tkm_option *option, tkm_bytes word) {
    for (const char *const *choice = option ? option->choices : NULL; choice && *choice; choice++)
        if (tkm_bytes_is(word, *choice)) return true;
    return false;
}

/* No word of prose has a digit, a capital, a quote, an "=" or a conversion of printf. */
static bool is_value(const tkm_option *option, tkm_bytes word) {
    for (size_t i = 0; i < word.size; i++)
        if (isdigit((unsigned char)word.data[i]) || isupper((unsigned char)word.data[i]) ||
            strchr("%='\"", word.data[i]))
            return true;
    return is_choice(option, word);
}

static mention read_mention(const char *flag) {
    mention found = {.end = flag + 2 + strspn(flag + 2, "abcdefghijklmnopqrstuvwxyz-")};
    snprintf(found.name, sizeof found.name, "%.*s", (int)(found.end - flag - 2), flag + 2);
    found.option = tkm_option_find(tkm_option_at, found.name, &found.is_negated);
    for (size_t i = 0; i < TKM_COUNT(other_flags); i++)
        if (strcmp(found.name, other_flags[i].flag) == 0) found.option = &other_flags[i].option;
    if (found.option) snprintf(found.name, sizeof found.name, "%s", found.option->name);
    for (char *at = found.name; (at = strchr(at, '-'));) *at = '_';
    found.is_switch = found.option && found.option->kind == TKM_OPTION_SWITCH;
    if (*found.end == ' ' && !found.is_switch && is_value(found.option, word_at(found.end + 1))) {
        found.value = word_at(found.end + 1);
        found.end += 1 + found.value.size;
    }
    return found;
}

/* A number, a placeholder such as FILE, and what has its quotes already get none. */
static bool needs_quotes(const mention *found) {
    tkm_bytes value = found->value;
    if (value.size == 0 || strchr("'\"", *value.data) || isupper((unsigned char)*value.data))
        return false;
    bool is_number = found->option && found->option->kind < TKM_OPTION_TEXT;
    return !is_number || value.data[value.size - 1] == 'B';
}

/* Returns where the message goes on. */
static const char *put_keyword(writer *out, const mention *found) {
    tkm_bytes value = found->value;
    const char *sign = value.size > 0 ? memchr(value.data, '=', value.size) : NULL;
    const char *rest = found->end;
    put(out, "%s=", found->name);
    if (found->is_switch)
        put(out, found->is_negated ? "False" : "True");
    else if (sign && found->option && found->option->kind == TKM_OPTION_PAIR)
        put(out, isupper((unsigned char)sign[1]) ? "{\"%.*s\": %.*s}" : "{\"%.*s\": \"%.*s\"}",
            (int)(sign - value.data), value.data, (int)(rest - sign - 1), sign + 1);
    else if (value.size > 0)
        put(out, needs_quotes(found) ? "\"%.*s\"" : "%.*s", TKM_SHOW(value));
    /* Further choices, as in "--overlong truncate, drop or fail". */
    for (;;) {
        int gap = strncmp(rest, ", ", 2) == 0 ? 2 : strncmp(rest, " or ", 4) == 0 ? 4 : 0;
        tkm_bytes word = word_at(rest + gap);
        if (gap == 0 || !is_choice(found->option, word)) return rest;
        put(out, "%.*s\"%.*s\"", gap, rest, TKM_SHOW(word));
        rest += (size_t)gap + word.size;
    }
}

static void put_key(writer *out, const mention *found, bool is_whole_text) {
    if (found->is_negated)
        put(out, "`%s: false`", found->name);
    else if (found->value.size > 0)
        put(out, "`%s: %.*s`", found->name, TKM_SHOW(found->value));
    else
        put(out, is_whole_text ? "%s" : "`%s`", found->name);
}

static bool is_key(const mention *found, const tkm_option_values *callers) {
    const tkm_option *option = tkm_option_find(tkm_option_at, found->name, &(bool){false});
    /* Of the options that a recipe reads in its own way, none has a flag from the table. */
    if (!option || (option->traits & (TKM_OPTION_NO_KEY | TKM_OPTION_NO_FLAG)) == TKM_OPTION_NO_KEY)
        return false;
    return !callers || !tkm_option_given(callers, option->name);
}

static bool respell(bool in_recipe, const tkm_option_values *callers, const char *text,
                    writer out) {
    bool in_command = false;
    for (const char *at = text; *at;) {
        in_command ^= *at == '`';
        if (in_command || strncmp(at, "--", 2) != 0 || !islower((unsigned char)at[2])) {
            put(&out, "%c", *at++);
            continue;
        }
        mention found = read_mention(at);
        if (in_recipe && is_key(&found, callers))
            put_key(&out, &found, at == text && !*found.end);
        else if (names_keywords)
            found.end = put_keyword(&out, &found);
        else
            put(&out, "%.*s", (int)(found.end - at), at);
        at = found.end;
    }
    return out.size < out.capacity;
}

static bool respell_for_python(const void *context, const char *text, char *out, size_t capacity) {
    return respell(false, context, text, (writer){out, 0, capacity});
}

static bool respell_for_recipe(const void *context, const char *text, char *out, size_t capacity) {
    return respell(true, context, text, (writer){out, 0, capacity});
}

void tkm_name_options_as_keywords(void) {
    names_keywords = true;
    tkm_respell_in_process(respell_for_python);
}

void tkm_name_options_as_keys(const tkm_option_values *callers) {
    tkm_respell_on_thread((tkm_respeller){respell_for_recipe, callers});
}

void tkm_name_options_of(const tkm_pack *job) {
    if (job->given_over_recipe) tkm_name_options_as_keys(job->given_over_recipe);
}

void tkm_name_options_as_usual(void) {
    tkm_respell_on_thread((tkm_respeller){0});
}
