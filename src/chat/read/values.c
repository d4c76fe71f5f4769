#include "chat/read/values.h"

#include <math.h>

#include "base/json_scan.h"

jinja_value tkm_chat_any_member(jinja_run *run, jinja_value object, const char *const *names) {
    jinja_value value = {0};
    for (; *names && value.kind == JINJA_ABSENT; names++) value = chat_member(run, object, *names);
    return value;
}

size_t tkm_chat_json_size(jinja_run *run, tkm_bytes text, tkm_isa isa) {
    tkm_json json = tkm_json_start(text, isa, NULL);
    tkm_status status = tkm_json_skip(&json, NULL);
    jinja_spend(run, 1 + tkm_json_offset(&json) / 4);
    return status == TKM_OK ? tkm_json_offset(&json) : 0;
}

jinja_value tkm_chat_parse_json(jinja_run *run, jinja_value string, tkm_isa isa) {
    tkm_bytes text = jinja_bytes(chat_trimmed(run, string));
    if (text.size == 0 || tkm_chat_json_size(run, text, isa) != text.size) return (jinja_value){0};
    return tkm_jinja_read_json(run, text, isa);
}

jinja_value tkm_chat_to_json(jinja_run *run, jinja_value value) {
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_print_json(run, value,
                         &(jinja_json_style){.comma = jinja_word(", "), .colon = jinja_word(": ")});
    return tkm_jinja_close(run, opened);
}

/* NOLINTNEXTLINE(misc-no-recursion): reading the JSON bounded the depth. */
bool tkm_chat_has_nan(jinja_value value) {
    if (value.kind == JINJA_REAL) return !isfinite(value.real);
    size_t count = value.kind == JINJA_DICT   ? 2 * (size_t)value.size
                   : value.kind == JINJA_LIST ? value.size
                                              : 0;
    for (size_t i = 0; i < count; i++)
        if (tkm_chat_has_nan(value.items[i])) return true;
    return false;
}

jinja_value tkm_chat_join(jinja_run *run, jinja_value first, const char *separator,
                          jinja_value second) {
    if (first.size == 0 || second.size == 0)
        return first.size > 0 ? first : jinja_or(second, first);
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_write(run, first);
    jinja_write_word(run, separator, 0);
    tkm_jinja_write(run, second);
    return tkm_jinja_close(run, opened);
}

void *tkm_chat_grow(jinja_run *run, void *items, size_t count, size_t item_size) {
    enum { FIRST_ROOM = 8 };
    bool is_full = count == 0 || (count >= FIRST_ROOM && (count & (count - 1)) == 0);
    if (!is_full) return items;
    void *larger = tkm_jinja_alloc(run, TKM_MAX(2 * count, (size_t)FIRST_ROOM), item_size);
    if (count > 0) memcpy(larger, items, count * item_size);
    return larger;
}
