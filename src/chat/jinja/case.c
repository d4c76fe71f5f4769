/* Letter case, as Python changes it. */
#include "chat/jinja/text.h"
#include "unicode/classes.h"
#include "unicode/lowercase.h"
#include "unicode/uppercase.h"

enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };

/* Whether the nearest character on one side that is not to be ignored has a case. */
static bool is_beside_cased(tkm_bytes text, size_t at, bool forward) {
    while (forward ? at < text.size : at > 0) {
        uint32_t character =
            forward ? tkm_utf8_next(text.data, &at) : tkm_utf8_previous(text.data, &at);
        if (!tkm_has_casing(character, TKM_CASE_IGNORABLE))
            return tkm_has_casing(character, TKM_CASED);
    }
    return false;
}

static tkm_bytes lower(jinja_rewrite *self, uint32_t character, size_t at) {
    uint32_t lowered[2];
    size_t count = tkm_lowercase(character, lowered);
    if (lowered[0] == character || !tkm_has_casing(character, TKM_CASED)) return (tkm_bytes){0};
    if (character == CAPITAL_SIGMA && is_beside_cased(self->text, at, false) &&
        !is_beside_cased(self->text, at + 2, true))
        lowered[0] = FINAL_SIGMA;
    size_t size = tkm_utf8_encode(lowered[0], self->room);
    if (count > 1) size += tkm_utf8_encode(lowered[1], self->room + size);
    return (tkm_bytes){self->room, size};
}

static tkm_bytes upper(jinja_rewrite *self, uint32_t character, bool as_title) {
    for (size_t i = 0;
         character >= 0x80 && tkm_has_casing(character, TKM_CASED) && i < tkm_special_capital_count;
         i++) {
        const tkm_special_capital *special = &tkm_special_capitals[i];
        if (special->character == character)
            return tkm_bytes_of(as_title ? special->title : special->upper);
    }
    uint32_t capital = tkm_uppercase(character);
    if (capital == character) return (tkm_bytes){0};
    return (tkm_bytes){self->room, tkm_utf8_encode(capital, self->room)};
}

static bool parts_words(uint32_t character) {
    return tkm_jinja_is_space(character) ||
           (character > 0 && character < 0x80 && strchr("-({[<", (int)character));
}

static tkm_bytes recase(jinja_rewrite *self, uint32_t character, size_t at) {
    size_t before = at;
    uint32_t previous = at > 0 ? tkm_utf8_previous(self->text.data, &before) : ' ';
    if (self->mode == JINJA_UPPER || (self->mode == JINJA_TITLE_FILTER && parts_words(previous)))
        return upper(self, character, false);
    if ((self->mode == JINJA_CAPITALIZE && at == 0) ||
        (self->mode == JINJA_TITLE && !tkm_has_casing(previous, TKM_CASED)))
        return upper(self, character, true);
    return lower(self, character, at);
}

jinja_value tkm_jinja_change_case(jinja_run *run, jinja_value string, jinja_case change) {
    jinja_output_start opened = tkm_jinja_open(run);
    jinja_spend(run, string.size);
    tkm_jinja_write_rewritten(run, string, (jinja_rewrite){recase, .mode = change});
    return jinja_like(tkm_jinja_close(run, opened), string);
}
