/* Added tokens: those that are found in the text before the model runs. The text is searched for
 * the raw ones first; what lies between them is normalized, and searched for the others. */
#ifndef TKM_TOKENIZER_ADDED_H
#define TKM_TOKENIZER_ADDED_H

#include "base/arena.h"
#include "tokenizer/finder.h"
#include "tokenizer/load/blueprint.h"
#include "tokenizer/normalize/normalizer.h"

typedef struct tkm_added_entry {
    const tkm_blueprint_token *token;
    tkm_bytes spelling; /* Normalized, if the token is. */
} tkm_added_entry;

typedef struct tkm_added_set {
    tkm_finder raw, normalized; /* Their values are places in `entries`. */
    tkm_added_entry *entries;
    uint32_t *place_of_id; /* The place + 1, or 0. */
    size_t id_limit;
    bool strips;             /* Some token takes whitespace with it. */
    bool normalizes_special; /* Some special token is sought in text that a normalizer made. */
    tkm_arena arena;
} tkm_added_set;

/* Refers to the blueprint's added tokens. Start from {0}, and free the set on failure too. */
tkm_status tkm_added_set_init(tkm_added_set *set, const tkm_blueprint *blueprint,
                              const tkm_normalizer *normalizer, tkm_error *error);
void tkm_added_set_free(tkm_added_set *set);

/* NULL if `id` is no added token. */
static inline const tkm_added_entry *tkm_added_set_find(const tkm_added_set *set, uint32_t id) {
    return id < set->id_limit && set->place_of_id[id] ? &set->entries[set->place_of_id[id] - 1]
                                                      : NULL;
}

/* The id at `index` is the first that comes from the text at or after `offset`. */
typedef struct tkm_landmark {
    size_t offset, index;
} tkm_landmark;

/* For a text that quotes other texts, as a rendered conversation does. */
typedef struct tkm_encode_watch {
    TKM_ARRAY(tkm_alignment) quoted; /* Stretches of the text, in order and not empty. */
    /* A special token's spelling that overlaps one stays text. With `normalizes_special`, only
     * tracing can tell which do. */
    bool keeps_quoted_text;
    uint64_t special_count; /* Of such spellings. */
    /* The hot path adds the text's start, and both ends of each raw added token. */
    TKM_ARRAY(tkm_landmark) landmarks;
} tkm_encode_watch;

/* A walk through valid UTF-8. Fill the first group of fields, and leave the rest 0. */
typedef struct tkm_added_walk {
    const tkm_added_set *set;
    const tkm_finder *finder;
    tkm_bytes text;
    bool special_as_text;
    uint64_t *special_count;
    tkm_encode_watch *watch;         /* May be NULL. */
    size_t base;                     /* Where `text` begins in the watched text. */
    const tkm_alignment *alignments; /* From `base`, if `text` was normalized. */
    size_t search;                   /* No token begins before it. */

    size_t given;     /* The end of what has been handed out. */
    size_t space_end; /* Of the last run of whitespace that a token took. */
} tkm_added_walk;

/* Ordinary text, which may be empty, and then a token unless `id` is TKM_NO_ID. */
typedef struct tkm_added_step {
    size_t text_begin, text_end;
    /* In that text: without a normalizer, no normalized token begins before it. */
    size_t first_suspect;
    size_t token_begin, token_end;
    uint32_t id;
} tkm_added_step;

/* False when the text is used up. */
bool tkm_added_next(tkm_added_walk *walk, tkm_added_step *step);

#endif
