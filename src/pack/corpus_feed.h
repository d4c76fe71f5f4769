/* The feed that turns a corpus into ids: documents, text rules, the encoder, the marks around. */
#ifndef TKM_PACK_CORPUS_FEED_H
#define TKM_PACK_CORPUS_FEED_H

#include "corpus/corpus.h"
#include "job/encoding.h"
#include "pack/pipeline.h"

/* It keeps each thread's encoder, with its warm cache, from one corpus to the next. */
typedef struct tkm_corpus_feed tkm_corpus_feed;

tkm_status tkm_corpus_feed_new(const tkm_encoding_settings *settings, tkm_corpus_feed **out,
                               tkm_error *error);
void tkm_corpus_feed_free(tkm_corpus_feed *source);

/* Turns to `corpus`, at `start`. The pipeline over the corpus before must have been freed. */
tkm_status tkm_corpus_feed_open(tkm_corpus_feed *source, const tkm_corpus *corpus,
                                tkm_feed_position start, tkm_feed *feed, tkm_error *error);

/* The same, but the feed stops at `end`. */
tkm_status tkm_corpus_feed_open_until(tkm_corpus_feed *source, const tkm_corpus *corpus,
                                      tkm_corpus_position start, tkm_corpus_position end,
                                      tkm_feed *feed, tkm_error *error);

/* How a corpus feed reads a whole corpus. */
tkm_pass_settings tkm_corpus_feed_pass_settings(const tkm_encoding_settings *settings);

/* The pass over the corpus that was opened last. */
tkm_pass *tkm_corpus_feed_pass(const tkm_corpus_feed *source);

/* The stored size of all files; 0 if one is a pipe or a callback. */
uint64_t tkm_corpus_size(const tkm_corpus *corpus);

/* Lets go of the input that the threads last read. `source` may be NULL. */
void tkm_corpus_feed_release_input(tkm_corpus_feed *source);

#endif
