/** Text to ids. Text is UTF-8; anything else is TKM_ERR_FORMAT. */
#ifndef TOKENMILL_ENCODE_H
#define TOKENMILL_ENCODE_H

#include "tokenmill/tokenizer.h"

/** With 0, encoding does what transformers does by default. */
enum {
    /** Leaves out the ids that the template puts around a text: `add_special_tokens=False`. */
    TKM_ENCODE_NO_TEMPLATE = 1,
    /** A special token's spelling in the text stays text: `split_special_tokens=True`. */
    TKM_ENCODE_SPECIAL_AS_TEXT = 2,
    /** It becomes that token even if the tokenizer's settings say otherwise. */
    TKM_ENCODE_SPECIAL_AS_TOKEN = 4,
    /** The text is what follows a cut from tkm_tokenizer_find_cut(). Needs NO_TEMPLATE. */
    TKM_ENCODE_CONTINUES = 8
};

/** Appends the ids of `text`. On failure `ids` keeps its size. Threads may call it at once: each
 *  borrows one of the warm encoders that the tokenizer keeps. */
TKM_API tkm_status tkm_tokenizer_encode(const tkm_tokenizer *tokenizer, tkm_bytes text,
                                        uint32_t flags, tkm_ids *ids, tkm_error *error);

/** An offset at or after `from` where a document can be cut, so that its two sides, encoded apart,
 *  give the ids of the whole; `window.size` if none is found. `window` may be any part of the
 *  document, even one that begins or ends inside a character. */
TKM_API size_t tkm_tokenizer_find_cut(const tkm_tokenizer *tokenizer, tkm_bytes window,
                                      size_t from);

/** A word cache and working memory, for one thread at a time. The tokenizer must outlive it. */
typedef struct tkm_encoder tkm_encoder;

TKM_API tkm_status tkm_encoder_create(const tkm_tokenizer *tokenizer, tkm_encoder **out,
                                      tkm_error *error);
TKM_API void tkm_encoder_free(tkm_encoder *encoder);

/** As tkm_tokenizer_encode(). */
TKM_API tkm_status tkm_encoder_encode(tkm_encoder *encoder, tkm_bytes text, uint32_t flags,
                                      tkm_ids *ids, tkm_error *error);

/** How many special tokens' spellings it has met in texts so far, as tokens or left as text. */
TKM_API uint64_t tkm_encoder_special_count(const tkm_encoder *encoder);

/** One side of a batch's inputs. */
typedef struct tkm_texts {
    const tkm_bytes *texts;
    /** NULL when input i is texts[i]. Otherwise it is already split into the words
     *  texts[word_starts[i]] up to, but not including, texts[word_starts[i + 1]]. */
    const size_t *word_starts;
} tkm_texts;

typedef enum tkm_truncation {
    TKM_TRUNCATE_NONE = 0,
    TKM_TRUNCATE_LONGEST_FIRST = 1,
    TKM_TRUNCATE_ONLY_FIRST = 2,
    TKM_TRUNCATE_ONLY_SECOND = 3
} tkm_truncation;

typedef enum tkm_padding {
    TKM_PAD_NONE = 0,
    TKM_PAD_LONGEST = 1,   /**< To the longest row. */
    TKM_PAD_MAX_LENGTH = 2 /**< To `max_length`. A longer row stays longer. */
} tkm_padding;

/** The default is the side in the tokenizer's settings. */
typedef enum tkm_side { TKM_SIDE_DEFAULT = 0, TKM_SIDE_RIGHT = 1, TKM_SIDE_LEFT = 2 } tkm_side;

/** What a batch gives besides ids. */
enum {
    TKM_WANT_TYPE_IDS = 1,
    TKM_WANT_ATTENTION_MASK = 2,
    TKM_WANT_SPECIAL_MASK = 4,
    TKM_WANT_SEQUENCE_IDS = 8,
    TKM_WANT_WORD_IDS = 16,
    TKM_WANT_BYTE_OFFSETS = 32,
    TKM_WANT_CHAR_OFFSETS = 64, /**< In code points, as transformers gives them. */
    TKM_WANT_OVERFLOW = 128     /**< What truncation cuts off becomes further rows. */
};

typedef struct tkm_encode_options {
    size_t struct_size;
    uint32_t flags; /**< TKM_ENCODE_* bits. */
    uint32_t want;  /**< TKM_WANT_* bits. */
    size_t threads; /**< At most this many; 0 means one for each CPU. */
    /** Of a row, template included. 0 means the tokenizer's model_max_length; if it has none,
     *  nothing is truncated, or padded to it. */
    size_t max_length;
    size_t stride;       /**< How many tokens an overflowing row repeats from the one before. */
    size_t pad_multiple; /**< Rounds the padded length up to a multiple of this. */
    tkm_truncation truncation;
    tkm_side truncation_side;
    tkm_padding padding; /**< Needs a token in the role "pad_token". */
    tkm_side padding_side;
} tkm_encode_options;
#define TKM_ENCODE_OPTIONS_INIT                                                                    \
    { sizeof(tkm_encode_options) }

/** A batch's rows, one after another, so padded rows form a matrix. Arrays that were not asked for
 *  are NULL. Only the library makes one, and later versions may add fields. */
typedef struct tkm_encoding {
    size_t rows;
    size_t size;           /**< The tokens of all rows. */
    uint64_t *row_offsets; /**< Row r is tokens row_offsets[r] up to row_offsets[r + 1]. */
    uint64_t *row_inputs;  /**< The input that each row came from. */
    uint32_t *ids;
    uint32_t *type_ids;
    uint8_t *attention_mask; /**< 0 for padding. */
    uint8_t *special_mask;   /**< 1 for padding and for what the template added. */
    int8_t *sequence_ids;    /**< 0 in the first text, 1 in the second, else -1. */
    int32_t *word_ids;       /**< Counted within each text; else -1. */
    uint64_t *offsets;       /**< Two for each token: where it begins and ends in its text. */
} tkm_encoding;

/** Encodes `count` inputs, which are pairs unless `second` is NULL. `options` may be NULL. The
 *  caller releases `*out` with tkm_encoding_free(); it does not refer to the tokenizer. */
TKM_API tkm_status tkm_tokenizer_encode_batch(const tkm_tokenizer *tokenizer,
                                              const tkm_texts *first, const tkm_texts *second,
                                              size_t count, const tkm_encode_options *options,
                                              tkm_encoding **out, tkm_error *error);
TKM_API void tkm_encoding_free(tkm_encoding *encoding);

#endif
