/* The few fields of SentencePiece's ModelProto that tokenizing needs. */
#ifndef TKM_TOKENIZER_LOAD_PIECE_PROTO_H
#define TKM_TOKENIZER_LOAD_PIECE_PROTO_H

#include "base/buffer.h"

typedef struct tkm_scored_piece {
    tkm_bytes spelling;
    float score;
    int32_t type;
} tkm_scored_piece;

enum { TKM_PROTO_UNIGRAM = 1, TKM_PROTO_BPE = 2 };

/* The bytes point into the file. */
typedef struct tkm_piece_proto {
    TKM_ARRAY(tkm_scored_piece) pieces;
    int32_t model_type, unk_id, bos_id, eos_id, pad_id;
    bool byte_fallback, space_is_suffix, add_dummy_prefix, remove_extra_spaces, escape_spaces;
    tkm_bytes charsmap;
} tkm_piece_proto;

/* The caller frees `out->pieces.data`, also on failure. */
tkm_status tkm_piece_proto_read(tkm_bytes file, tkm_piece_proto *out, tkm_error *error);

#endif
