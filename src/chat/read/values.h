/* Small operations on a record's JSON values, which the readers of its forms share. */
#ifndef TKM_CHAT_READ_VALUES_H
#define TKM_CHAT_READ_VALUES_H

#include <strings.h>

#include "chat/jinja/print.h"

#define CHAT_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define CHAT_THINK "<think>"
#define CHAT_END_THINK "</think>"

/* For a failure that the whole file is likely to share, so that skipping records is no way out. */
#define jinja_unfit(run, ...) tkm_jinja_fail_as(run, TKM_ERR_UNSUPPORTED, __VA_ARGS__)

/* Absent also if it is null, as a column is in the rows that lack it. */
static inline jinja_value chat_member(jinja_run *run, jinja_value object, const char *name) {
    jinja_value value =
        object.kind == JINJA_DICT ? jinja_get(run, object, jinja_word(name)) : (jinja_value){0};
    return value.kind == JINJA_NONE ? (jinja_value){0} : value;
}

static inline void chat_push_member(jinja_run *run, const char *name, jinja_value value) {
    tkm_jinja_push(run, jinja_word(name));
    tkm_jinja_push(run, value);
}

/* Whether `string` is `word` in any letter case. */
static inline bool chat_spells(jinja_value string, const char *word) {
    return string.kind == JINJA_STRING && string.size == strlen(word) &&
           strncasecmp(string.text, word, string.size) == 0;
}

static inline bool chat_is_among(jinja_value string, const char *const *words) {
    while (*words && !jinja_is_word(string, *words)) words++;
    return *words != NULL;
}

static inline jinja_value chat_trimmed(jinja_run *run, jinja_value string) {
    return tkm_jinja_strip(run, string, jinja_none(), JINJA_BOTH);
}

static inline bool chat_holds(jinja_run *run, tkm_bytes text, const char *word) {
    return text.size > 0 && tkm_jinja_find(run, text, tkm_bytes_of(word), 0) != SIZE_MAX;
}

/* The first of these members that is there. */
jinja_value tkm_chat_any_member(jinja_run *run, jinja_value object, const char *const *names);

/* The size of the JSON value that `text` begins with; 0 if there is none. NaN is not JSON. */
size_t tkm_chat_json_size(jinja_run *run, tkm_bytes text, tkm_isa isa);

/* The value of a string that holds JSON and nothing else. Any other string gives absent. */
jinja_value tkm_chat_parse_json(jinja_run *run, jinja_value string, tkm_isa isa);

/* As json.dumps() with ensure_ascii=False. The text keeps the origins of the values. */
jinja_value tkm_chat_to_json(jinja_run *run, jinja_value value);

/* Whether NaN or an infinity lies anywhere in it. */
bool tkm_chat_has_nan(jinja_value value);

/* Both strings with `separator` between them; or one alone if the other is absent or empty. */
jinja_value tkm_chat_join(jinja_run *run, jinja_value first, const char *separator,
                          jinja_value second);

/* Makes room for one more item in an array that lies in the run's memory. */
void *tkm_chat_grow(jinja_run *run, void *items, size_t count, size_t item_size);

#endif
