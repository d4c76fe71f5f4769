/** Generating and scoring text. The library runs the loop: batches, samplers, stops, streaming and
 *  outputs. A back end turns tokens or embeddings into logits and keeps its key-value cache. */
#ifndef TOKENMILL_GENERATE_H
#define TOKENMILL_GENERATE_H

#include "tokenmill/sampler.h"
#include "tokenmill/tokenizer.h"

/* Prompts */

/** A run of positions: tokens, or embeddings, such as those of one audio clip. */
typedef struct tkm_span {
    size_t length;
    const uint32_t *ids;    /**< NULL for embeddings. */
    const void *embeddings; /**< Means something to the back end alone. */
} tkm_span;

typedef struct tkm_prompt {
    /** What the model continues, at least one position. Of an encoder-decoder model, the decoder's
     *  prompt, which begins with its start token. */
    const tkm_span *spans;
    size_t span_count;
    const tkm_span *encoder_spans; /**< The encoder's input; none for a causal model. */
    size_t encoder_span_count;
} tkm_prompt;

/* Back ends */

/** Where a back end delivers logits. It is valid during the call that receives it. */
typedef struct tkm_logits tkm_logits;

/** Delivers the logits of the next `count` positions of `row`, `vocab_size` floats for each. They
 *  are used at once and not kept. `row` counts the rows now in the batch, from 0. A fault in them
 *  is reported after the back end returns, so that it never leaves a collective half done. */
TKM_API void tkm_logits_put(tkm_logits *logits, size_t row, const float *values, size_t count);

/** A new batch. Later versions may add fields. */
typedef struct tkm_prefill {
    const tkm_prompt *prompts;
    size_t count;
    size_t first_row;      /**< The place of prompts[0] among those given to tkm_generate(). */
    const size_t *budgets; /**< The most tokens that each row will generate; may be 0. */
    bool every_position;   /**< Deliver logits for each position of `spans`, not only the last. */
} tkm_prefill;

/** Every function is called on the thread that called tkm_generate(). A failure ends the run. */
typedef struct tkm_backend {
    size_t struct_size;
    void *context;
    size_t vocab_size;     /**< Logits for each position. It may exceed the tokenizer's. */
    size_t context_length; /**< The most positions of a prompt and its output; 0: no limit. */
    size_t encoder_length; /**< The most positions of an encoder's input; 0: no limit. */

    /** Forgets any earlier batch, reads the prompts, and delivers logits for every row. */
    tkm_status (*prefill)(void *context, const tkm_prefill *batch, tkm_logits *logits,
                          tkm_error *error);
    /** Appends ids[r] to row r, for all `count` rows, and delivers one position for each. */
    tkm_status (*step)(void *context, const uint32_t *ids, size_t count, tkm_logits *logits,
                       tkm_error *error);
    /** Drops finished rows: row rows[r] becomes row r. `rows` rises, and is never empty. */
    tkm_status (*keep)(void *context, const size_t *rows, size_t count, tkm_error *error);

    /** NULL unless the model is spread over processes, which all call tkm_generate() alike. It
     *  follows each prefill and step, also a failed one, and is all that keeps them in unison.
     *  `ids` holds this process's choices: replace them with those of the process that decides.
     *  Only that one need deliver logits; the others' ids are then TKM_NO_ID. A replaced id has
     *  a log-probability of NaN, so give all the same seeds. `*verdict` is this process's failure,
     *  TKM_ERR_CANCELLED if its `on_step` has cancelled, or TKM_OK: replace it with one that is not
     *  TKM_OK, if any is. */
    tkm_status (*agree)(void *context, uint32_t *ids, size_t count, tkm_status *verdict,
                        tkm_error *error);
} tkm_backend;
#define TKM_BACKEND_INIT                                                                           \
    { sizeof(tkm_backend) }

/* Options */

typedef enum tkm_finish {
    TKM_FINISH_NONE = 0, /**< The row goes on. */
    TKM_FINISH_EOS = 1,
    TKM_FINISH_END_STRING = 2,
    TKM_FINISH_LENGTH = 3,  /**< Its budget is spent. */
    TKM_FINISH_CONTEXT = 4, /**< The model's context is full. */
    TKM_FINISH_CANCELLED = 5
} tkm_finish;

/** "eos", "end_string", "length", "context" or "cancelled"; NULL for any other value. */
TKM_API const char *tkm_finish_name(tkm_finish finish);

/** What one step added to each row of the batch. Later versions may add fields. */
typedef struct tkm_step {
    size_t count;
    const size_t *rows; /**< Places among the prompts given to tkm_generate(). */
    const uint32_t *ids;
    const float *logprobs; /**< NaN without TKM_GENERATE_LOGPROBS. */
    /** Whole characters that are now certain, perhaps none. A row's pieces join to its text,
     *  unless it is cancelled: then the text also has what was still held back. */
    const tkm_bytes *texts;
    const tkm_finish *finishes;
} tkm_step;

/** Returning false cancels: tkm_generate() succeeds, with what there is so far. */
typedef bool (*tkm_step_fn)(void *context, const tkm_step *step);

/** The second and the third, and `top_logprobs`, imply the first. */
enum {
    TKM_GENERATE_LOGPROBS = 1,        /**< Of the new tokens. */
    TKM_GENERATE_PROMPT_LOGPROBS = 2, /**< Of the prompt's tokens too. */
    TKM_GENERATE_DISTRIBUTIONS = 4,   /**< Of every token, wherever those two ask for one. */
    TKM_GENERATE_KEEP_END_STRING = 8, /**< The text ends after the end string, not before it. */
    TKM_GENERATE_KEEP_SPECIAL = 16    /**< The text spells out special tokens, EOS included. */
};

#define TKM_UP_TO_MAX_LENGTH SIZE_MAX

typedef struct tkm_generate_options {
    size_t struct_size;
    size_t max_new_tokens;        /**< Of each row. With 0, the prompts are only scored. */
    const size_t *budgets;        /**< One for each prompt, in place of that; or NULL. */
    size_t min_new_tokens;        /**< No EOS is chosen until a row has this many. */
    size_t flags;                 /**< TKM_GENERATE_* bits. */
    size_t top_logprobs;          /**< Lists this many of the likeliest tokens at each position. */
    size_t batch_size;            /**< The most rows that run together; 0 means all. */
    const tkm_sampling *sampling; /**< NULL is greedy. */
    /** One for all rows, or one for each; with none, each row gets a random one. A row's draws
     *  depend only on its seed and its prompt's ids. */
    const uint64_t *seeds;
    size_t seed_count;
    /** Any of them ends a row. NULL means the tokenizer's EOS; an empty list, none. */
    const uint32_t *eos_ids;
    size_t eos_count;
    const uint32_t *suppressed_first; /**< Never a row's first new token. */
    size_t suppressed_first_count;
    /** A row ends where one of them is first complete in its new text, or at a special token that
     *  is spelled like one. */
    const tkm_bytes *end_strings;
    size_t end_string_count;
    tkm_step_fn on_step; /**< May be NULL. */
    void *context;       /**< For `on_step`. */
    /** The most positions of a prompt and its output together. It counts only where
     *  `max_new_tokens` is TKM_UP_TO_MAX_LENGTH and there are no `budgets`. */
    size_t max_length;
} tkm_generate_options;
#define TKM_GENERATE_OPTIONS_INIT                                                                  \
    { sizeof(tkm_generate_options), 64 }

/** A model's defaults, to be changed at will. Later versions may add fields. */
typedef struct tkm_generation_config {
    tkm_generate_options *options; /**< Its `sampling` is the one below. */
    tkm_sampling *sampling;        /**< Greedy unless the model says "do_sample". */
    uint32_t decoder_start_id;     /**< TKM_NO_ID if it names none. */
} tkm_generation_config;

/** Reads the text of a generation_config.json. What it leaves out is as in transformers (a top-k
 *  of 50, say), except the budget of 64 where it sets no length. `warn`, which may be NULL, hears
 * of each setting that would change transformers' output and is not followed. */
TKM_API tkm_status tkm_generation_config_parse(tkm_bytes json, tkm_warning_fn warn, void *context,
                                               tkm_generation_config **out, tkm_error *error);
TKM_API void tkm_generation_config_free(tkm_generation_config *config);

/* Results. Only the library makes these structs, and later versions may add fields. */

/** A prompt, or what was generated. Arrays have `count` items, or that many rows. */
typedef struct tkm_passage {
    tkm_bytes text;
    size_t count;
    /** TKM_NO_ID at an embedding. The output's include the EOS or the end string's tokens. */
    const uint32_t *ids;
    /** Each token's part of the text; of a special token, its spelling. A character belongs to the
     *  token that completes it. */
    const tkm_bytes *tokens;
    const size_t *offsets;      /**< Where each token begins in the text, in bytes. */
    const size_t *char_offsets; /**< The same in code points. */

    /* Natural logarithms of the model's own probabilities, before any sampling setting; NULL unless
     * asked for. A prompt's first position and its embeddings have NaN, and TKM_NO_ID. */
    const float *logprobs;
    const uint32_t *top_ids;    /**< Rows of `top_count`, the likeliest first. */
    const float *top_logprobs;  /**< Rows of `top_count`. */
    const float *distributions; /**< Rows of the back end's `vocab_size`. */
    size_t top_count;
    size_t scored_count; /**< The log-probabilities that are not NaN. */
    double logprob_sum;  /**< Their sum. */
    double perplexity;   /**< exp(-logprob_sum / scored_count); NaN if there are none. */
} tkm_passage;

typedef struct tkm_generated {
    const tkm_passage *prompt, *output;
    const size_t *embedding_lengths; /**< Of each embedding span, the encoder's first. */
    size_t embedding_count;
    uint64_t seed;
    tkm_finish finish;
} tkm_generated;

/** The rows of one run. It is immutable, and refers to no argument of tkm_generate(). */
typedef struct tkm_generation tkm_generation;

/** Continues `count` prompts. One that does not fit the model is TKM_ERR_LIMIT, before any work is
 *  done. `options` may be NULL. Release `*out` with tkm_generation_free(); on failure it is NULL.
 */
TKM_API tkm_status tkm_generate(const tkm_backend *backend, const tkm_tokenizer *tokenizer,
                                const tkm_prompt *prompts, size_t count,
                                const tkm_generate_options *options, tkm_generation **out,
                                tkm_error *error);

/** In the order of the prompts; NULL past the last. */
TKM_API const tkm_generated *tkm_generation_row(const tkm_generation *generation, size_t row);
TKM_API void tkm_generation_free(tkm_generation *generation);

#endif
