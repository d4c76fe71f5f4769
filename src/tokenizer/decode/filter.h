/* Changes to decoded text that arrives in pieces. A filter passes on what is certain, and keeps
 * what more text could change. */
#ifndef TKM_TOKENIZER_DECODE_FILTER_H
#define TKM_TOKENIZER_DECODE_FILTER_H

#include "base/buffer.h"
#include "base/cpu.h"

typedef enum tkm_filter_kind {
    TKM_FILTER_UTF8,      /* Bytes to text. All others take whole characters. */
    TKM_FILTER_REPLACE,   /* `to` for `from`. */
    TKM_FILTER_STRIP,     /* Up to `start` and `stop` times `from` off the text's ends. */
    TKM_FILTER_TRIM,      /* As Python's str.strip(). */
    TKM_FILTER_TIMESTAMPS /* Removes Whisper's, such as <|1.00|>. */
} tkm_filter_kind;

/* Fill the first group of fields, and leave the rest 0. */
typedef struct tkm_filter {
    tkm_filter_kind kind;
    tkm_isa isa;
    tkm_bytes from, to;
    size_t start, stop;

    tkm_buffer pending; /* Append the input here; free it in the end. */
    size_t scanned;     /* What was kept is not looked at again. */
    size_t state;
} tkm_filter;

/* Moves text from `pending` to `out`: all of it if `is_last`. */
tkm_status tkm_filter_run(tkm_filter *filter, bool is_last, tkm_buffer *out, tkm_error *error);

/* Appends `text` with `to` for each `from`, which is not empty. Unless `is_last`, it leaves out an
 * end that more text could complete to `from`. `*used` is how much of `text` it took. */
tkm_status tkm_replace_all(tkm_bytes text, tkm_bytes from, tkm_bytes to, bool is_last,
                           tkm_buffer *out, size_t *used, tkm_error *error);

/* Takes up to `*start` times `character` off the start, counting down, and `stop` off the end. */
tkm_bytes tkm_strip_ends(tkm_bytes text, tkm_bytes character, size_t *start, size_t stop);

/* How many bytes at the end begin a character and do not complete it. */
size_t tkm_incomplete_tail(tkm_bytes text);

/* The replacements, in order, that undo the spaces around English punctuation. */
typedef struct tkm_clean_up_rule {
    tkm_bytes from, to;
    bool only_in_tokens; /* The decoders have it, but not transformers' clean-up of the text. */
} tkm_clean_up_rule;

#define TKM_CLEAN_UP_RULES 11
extern const tkm_clean_up_rule tkm_clean_up_rules[TKM_CLEAN_UP_RULES];

#endif
