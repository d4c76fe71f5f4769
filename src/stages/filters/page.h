/* One document while the filters judge it. What several of them need is worked out once. */
#ifndef TKM_STAGES_FILTERS_PAGE_H
#define TKM_STAGES_FILTERS_PAGE_H

#include "stages/words/english.h"

typedef TKM_ARRAY(tkm_bytes) tkm_spans;

/* An n-gram of words that occurs more than once. */
typedef struct tkm_gram {
    uint32_t word;  /* Where it begins. */
    uint32_t first; /* Where the first one like it begins. */
} tkm_gram;

/* Start from {isa}. One value serves many documents in turn. */
typedef struct tkm_web_page {
    tkm_isa isa;
    tkm_bytes text; /* With LF for each CRLF, so that a file's line ends decide nothing. */
    size_t characters;
    tkm_spans lines;     /* Parted at each LF. */
    bool has_odd_breaks; /* Python's str.splitlines() would part it elsewhere too. */
    bool has_words;
    tkm_english english;

    /* Room for the filters' work. */
    tkm_buffer unified, rewritten, lowered;
    tkm_spans spans;
    TKM_ARRAY(uint32_t) table;
    TKM_ARRAY(uint64_t) keys;
    TKM_ARRAY(uint32_t) counts;
    TKM_ARRAY(tkm_gram) grams;
} tkm_web_page;

tkm_status tkm_page_load(tkm_web_page *page, tkm_bytes text, tkm_error *error);
void tkm_page_free(tkm_web_page *page);

/* Fills `english`, unless that was done. */
tkm_status tkm_page_split_words(tkm_web_page *page, tkm_error *error);

/* The lines as str.splitlines() gives them. They may lie in `spans`. */
tkm_status tkm_page_split_lines(tkm_web_page *page, tkm_spans *out, tkm_error *error);

/* Empties `table`, with room for `count` entries. Its size is a power of two. */
tkm_status tkm_page_clear_table(tkm_web_page *page, size_t count, tkm_error *error);

typedef struct tkm_repeats {
    size_t count, characters;
} tkm_repeats;

/* Those of `spans` that equal an earlier one. */
tkm_status tkm_page_count_repeats(tkm_web_page *page, tkm_repeats *out, tkm_error *error);

/* As Python's str.strip(). */
tkm_bytes tkm_strip(tkm_bytes text);

/* Whether `part` is more than the share `limit` of `whole`. A limit of 0 is no limit. */
static inline bool tkm_share_exceeds(size_t part, size_t whole, double limit) {
    return limit > 0 && whole > 0 && (double)part / (double)whole > limit;
}

#endif
