/* Sharing a corpus among processes: its description, and the places where it may be divided. */
#ifndef TKM_CORPUS_SHARE_H
#define TKM_CORPUS_SHARE_H

#include "base/transfer.h"
#include "corpus/corpus.h"

/* Writes the options and the files, by absolute path and as they are now; or reads them into a new
 * `*corpus`, which the caller frees also after a failure. No input may be one-shot. */
tkm_status tkm_corpus_transfer(tkm_transfer *transfer, tkm_corpus **corpus);

/* Finds where passes with the same settings may end and start, in one walk through the corpus. */
typedef struct tkm_divider tkm_divider;

tkm_status tkm_divider_new(const tkm_corpus *corpus, const tkm_pass_settings *settings,
                           tkm_divider **out, tkm_error *error);
void tkm_divider_free(tkm_divider *divider);

typedef struct tkm_corpus_cut {
    tkm_corpus_position position;
    uint64_t stored; /* About how many of its file's stored bytes lie before it. */
} tkm_corpus_cut;

/* A cut may miss its target by 1/32 of a task's share, to fall between files or records. */
enum { TKM_SLACK_PARTS = 32 };

/* A cut near the stored byte `offset` of `file`: the file's start or end where that is within
 * `slack`, or where the file cannot be divided. Calls go forward, and so do their results. */
tkm_status tkm_divider_find(tkm_divider *divider, size_t file, uint64_t offset, uint64_t slack,
                            tkm_corpus_cut *out, tkm_error *error);

#endif
