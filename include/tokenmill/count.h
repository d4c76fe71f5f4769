/** Counting the documents and tokens of a corpus, without writing anything. */
#ifndef TOKENMILL_COUNT_H
#define TOKENMILL_COUNT_H

#include "tokenmill/pack.h"

/** Each field means what it does in tkm_pack_options. */
typedef struct tkm_count_options {
    size_t struct_size;
    const char *special_text;
    const char *on_error;
    size_t threads;
    size_t chunk_bytes;
    tkm_pack_progress_fn progress;
    tkm_warning_fn warn;
    void *context;
} tkm_count_options;
#define TKM_COUNT_OPTIONS_INIT                                                                     \
    { sizeof(tkm_count_options) }

enum { TKM_LENGTH_BINS = 65 };

/** Tokens are those of the texts alone, with no BOS or EOS. Later versions may add fields. */
typedef struct tkm_count_result {
    uint64_t documents, tokens, text_bytes;
    uint64_t skipped_documents;
    uint64_t special_spellings; /**< Special tokens that were spelled out inside documents. */
    uint64_t shortest, longest; /**< In tokens; 0 where there are no documents. */
    /** Documents by length: bin 0 has the empty ones, and bin i those of 2^(i-1) to 2^i - 1. */
    uint64_t histogram[TKM_LENGTH_BINS];
    /** Of conversations: the tokens with a label, and the conversations that have none. */
    uint64_t trained_tokens, untrained_documents;
    uint64_t unknown_tokens; /**< Those that stand for text that the tokenizer has no token for. */
} tkm_count_result;

/** `options` may be NULL. The caller releases `*out` with tkm_free(). */
TKM_API tkm_status tkm_count(const tkm_corpus *corpus, const tkm_tokenizer *tokenizer,
                             const tkm_count_options *options, tkm_count_result **out,
                             tkm_error *error);

/** Counts each source of a job whose values were made with TKM_FOR_COUNT, after its stages. The job
 *  needs no splits. Appends the JSON object that `tokenmill count --json` prints. */
TKM_API tkm_status tkm_pack_count(tkm_pack *job, tkm_buffer *json, tkm_error *error);

typedef struct tkm_named_tokenizer {
    const char *name; /**< What the result calls it. */
    const tkm_tokenizer *tokenizer;
} tkm_named_tokenizer;

/** Counts such a job with each of `tokenizers` in place of its own, in one reading. Appends the
 * JSON list that `tokenmill count -t A -t B --json` prints. */
TKM_API tkm_status tkm_pack_compare(tkm_pack *job, const tkm_named_tokenizer *tokenizers,
                                    size_t count, tkm_buffer *json, tkm_error *error);

#endif
