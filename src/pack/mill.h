/* The feed that turns a corpus into ids: documents, text rules, the encoder, the marks around. */
#ifndef TKM_PACK_MILL_H
#define TKM_PACK_MILL_H

#include "corpus/corpus.h"
#include "pack/pipeline.h"
#include "pack/rules.h"
#include "tokenmill/chat.h"

typedef enum tkm_overlong {
    TKM_OVERLONG_SPLIT, /* The mill lets it through. */
    TKM_OVERLONG_TRUNCATE,
    TKM_OVERLONG_DROP,
    TKM_OVERLONG_FAIL
} tkm_overlong;

typedef struct tkm_mill_settings {
    const tkm_tokenizer *tokenizer;
    const tkm_rules *rules; /* May be NULL. */
    uint32_t before, after; /* The ids around each document, or TKM_NO_ID. */
    bool special_as_text, skips_errors, wants_digests;
    size_t threads, chunk_bytes;
    tkm_overlong overlong; /* For a document of more than `longest` ids. */
    size_t longest;
    const tkm_chat *chat; /* Unless NULL, documents are conversations, and ids get marks. */
} tkm_mill_settings;

/* It keeps each thread's encoder, with its warm cache, from one corpus to the next. */
typedef struct tkm_mill tkm_mill;

tkm_status tkm_mill_new(const tkm_mill_settings *settings, tkm_mill **out, tkm_error *error);
void tkm_mill_free(tkm_mill *mill);

/* Turns to `corpus`, at `start`. The pipeline over the corpus before must have been freed. */
tkm_status tkm_mill_open(tkm_mill *mill, const tkm_corpus *corpus, tkm_mark start, tkm_feed *feed,
                         tkm_error *error);

/* The same, but the feed stops at `end`. */
tkm_status tkm_mill_open_until(tkm_mill *mill, const tkm_corpus *corpus, tkm_corpus_position start,
                               tkm_corpus_position end, tkm_feed *feed, tkm_error *error);

/* How a mill reads a whole corpus. */
tkm_pass_settings tkm_mill_pass_settings(const tkm_mill_settings *settings);

/* The pass over the corpus that was opened last. */
tkm_pass *tkm_mill_pass(const tkm_mill *mill);

/* The stored size of all files; 0 if one is a pipe or a callback. */
uint64_t tkm_corpus_size(const tkm_corpus *corpus);

/* Lets go of the input that the threads last read. `mill` may be NULL. */
void tkm_mill_rest(tkm_mill *mill);

#endif
