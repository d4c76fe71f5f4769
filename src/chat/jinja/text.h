/* Strings whose bytes remember their origin. Offsets are in bytes. */
#ifndef TKM_CHAT_JINJA_TEXT_H
#define TKM_CHAT_JINJA_TEXT_H

#include "chat/jinja/run.h"
#include "unicode/utf8.h"

/* Writing goes to the output, or, between tkm_jinja_open() and _close(), to a new string. */
typedef struct jinja_output_start {
    size_t text_size, piece_floor;
} jinja_output_start;

jinja_output_start tkm_jinja_open(jinja_run *run);
jinja_value tkm_jinja_close(jinja_run *run, jinja_output_start opened);

void tkm_jinja_write_bytes(jinja_run *run, tkm_bytes text, uint32_t origin);
void tkm_jinja_write(jinja_run *run, jinja_value string);
void tkm_jinja_write_repeated(jinja_run *run, jinja_value string, int64_t count);

static inline void jinja_write_word(jinja_run *run, const char *word, uint32_t origin) {
    tkm_jinja_write_bytes(run, tkm_bytes_of(word), origin);
}

/* What a character becomes, written into `room`; or NULL `data` if it stays. `at` is its offset. */
typedef struct jinja_rewrite {
    tkm_bytes (*replace)(struct jinja_rewrite *self, uint32_t character, size_t at);
    tkm_bytes text;
    int mode;
    char room[16];
} jinja_rewrite;

/* Writes `string` with its characters replaced. Each replacement has its character's origin. */
void tkm_jinja_write_rewritten(jinja_run *run, jinja_value string, jinja_rewrite rewrite);

jinja_value tkm_jinja_substring(jinja_run *run, jinja_value string, size_t begin, size_t end);

static inline jinja_value jinja_plain(jinja_value string) {
    string.is_markup = false;
    return string;
}

/* `string`, marked safe if `model` is. */
static inline jinja_value jinja_like(jinja_value string, jinja_value model) {
    string.is_markup = model.is_markup;
    return string;
}

/* The offset of the character `index`, or the size if there are too few. */
size_t tkm_jinja_offset_of(jinja_run *run, jinja_value string, size_t index);

/* The first match at or after `from`, and the last that ends by `end`; SIZE_MAX if there is none.
 */
size_t tkm_jinja_find(jinja_run *run, tkm_bytes text, tkm_bytes needle, size_t from);
size_t tkm_jinja_find_last(jinja_run *run, tkm_bytes text, tkm_bytes needle, size_t end);

/* As str.isspace(). */
bool tkm_jinja_is_space(uint32_t character);

enum { JINJA_LEFT = 1, JINJA_RIGHT = 2, JINJA_BOTH = 3 };

/* Takes `characters`, or whitespace if they are not given, from those sides. */
jinja_value tkm_jinja_strip(jinja_run *run, jinja_value string, jinja_value characters, int sides);

/* A negative `count` replaces all. */
jinja_value tkm_jinja_replace(jinja_run *run, jinja_value string, jinja_value old,
                              jinja_value replacement, int64_t count);

jinja_value tkm_jinja_split_lines(jinja_run *run, jinja_value string, bool keeps_ends);

/* `align` is one of "<>^". */
jinja_value tkm_jinja_pad(jinja_run *run, jinja_value string, int64_t width, char align,
                          jinja_value fill);

/* As HTML, and marked safe. A string that is marked already stays as it is. */
jinja_value tkm_jinja_escape(jinja_run *run, jinja_value string);

typedef enum jinja_case {
    JINJA_LOWER,
    JINJA_UPPER,
    JINJA_CAPITALIZE,
    JINJA_TITLE,       /* As str.title(). */
    JINJA_TITLE_FILTER /* As Jinja's filter, whose words begin only after spaces, hyphens and
                          brackets. */
} jinja_case;

jinja_value tkm_jinja_change_case(jinja_run *run, jinja_value string, jinja_case change);

#endif
