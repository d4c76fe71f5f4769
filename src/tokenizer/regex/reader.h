/* Reading the parts of an Oniguruma pattern that stand for one character. */
#ifndef TKM_TOKENIZER_REGEX_READER_H
#define TKM_TOKENIZER_REGEX_READER_H

#include "tokenizer/regex/char_set.h"

enum { TKM_REGEX_MAX_DEPTH = 50 };
#define TKM_NO_CHARACTER UINT32_MAX

typedef struct tkm_regex_reader {
    tkm_bytes rest;
    size_t depth; /* Of groups and brackets. */
    tkm_error *error;
} tkm_regex_reader;

#define tkm_regex_malformed(reader, cause) tkm_fail((reader)->error, TKM_ERR_FORMAT, cause)

#define tkm_regex_unsupported(reader, what, shown)                                                 \
    tkm_fail((reader)->error, TKM_ERR_UNSUPPORTED, "%s \"%.*s\" is not supported", what,           \
             TKM_SHOW(shown))

static inline bool tkm_regex_sees(const tkm_regex_reader *reader, const char *text) {
    return tkm_bytes_starts_with(reader->rest, tkm_bytes_of(text));
}

static inline void tkm_regex_skip(tkm_regex_reader *reader, size_t size) {
    reader->rest = tkm_bytes_slice(reader->rest, size, reader->rest.size);
}

static inline bool tkm_regex_accept(tkm_regex_reader *reader, const char *text) {
    if (!tkm_regex_sees(reader, text)) return false;
    tkm_regex_skip(reader, strlen(text));
    return true;
}

/* Reads up to `most` digits, and returns how many there were. */
size_t tkm_regex_read_number(tkm_regex_reader *reader, unsigned base, size_t most, uint32_t *value);

/* Reads past the next `closer`, and gives what stood before it. */
tkm_status tkm_regex_read_until(tkm_regex_reader *reader, char closer, tkm_bytes *inside);

/* Counts one more level of nesting. */
tkm_status tkm_regex_descend(tkm_regex_reader *reader);

/* Reads a character, plain or escaped. For a class such as \s or \p{L}, gives TKM_NO_CHARACTER and
 * adds it to `set`. */
tkm_status tkm_regex_read_item(tkm_regex_reader *reader, uint32_t *character, tkm_char_set *set);

/* Reads what follows "[" or "[^", with the closing bracket, into the empty `set`. */
tkm_status tkm_regex_read_brackets(tkm_regex_reader *reader, tkm_char_set *set);

#endif
