/* How a job turns its documents into ids. */
#ifndef TKM_JOB_ENCODING_H
#define TKM_JOB_ENCODING_H

#include "base/common.h"
#include "tokenmill/chat.h"

typedef enum tkm_overlong {
    TKM_OVERLONG_SPLIT, /* The corpus feed lets it through. */
    TKM_OVERLONG_TRUNCATE,
    TKM_OVERLONG_DROP,
    TKM_OVERLONG_FAIL
} tkm_overlong;

/* What the spelling of a special token inside a document becomes. */
typedef enum tkm_special_text {
    TKM_SPECIAL_TEXT_AUTO, /* Decided for each source; see pack/special_text.h. */
    TKM_SPECIAL_TEXT_TOKEN,
    TKM_SPECIAL_TEXT_PLAIN
} tkm_special_text;

typedef struct tkm_encoding_settings {
    const tkm_tokenizer *tokenizer;
    uint32_t before, after; /* The ids around each document, or TKM_NO_ID. */
    tkm_special_text special_text;
    bool skips_errors, wants_digests;
    bool wants_text_hashes; /* Batches get the column TKM_DOCUMENT_HASH. */
    size_t threads, chunk_bytes;
    tkm_overlong overlong; /* For a document of more than `longest` ids. */
    size_t longest;
    const tkm_chat *chat; /* Unless NULL, documents are conversations, and ids get label bits. */
} tkm_encoding_settings;

#endif
