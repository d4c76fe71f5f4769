/* What SentencePiece's own files and GGUF's copies of them share. */
#ifndef TKM_TOKENIZER_LOAD_PIECES_H
#define TKM_TOKENIZER_LOAD_PIECES_H

#include "tokenizer/load/loader.h"
#include "tokenizer/load/piece_proto.h"

/* Both formats number them so. */
enum {
    TKM_PIECE_NORMAL = 1,
    TKM_PIECE_UNKNOWN = 2,
    TKM_PIECE_CONTROL = 3,
    TKM_PIECE_USER_DEFINED = 4
};

/* Gives the next id to `spelling`. */
tkm_status tkm_load_piece(tkm_loader *loader, tkm_bytes spelling, double score);

/* Makes an added token of the piece if its type calls for that. */
tkm_status tkm_load_piece_type(tkm_loader *loader, uint32_t id, int64_t type);

/* Offers the piece for `role`, unless `id` is negative. */
tkm_status tkm_load_piece_role(tkm_loader *loader, const char *role, int64_t id);

/* The same for the unknown token, which the model learns too. */
tkm_status tkm_load_unknown_piece(tkm_loader *loader, int64_t id);

/* Sets `loader->precompiled`, unless `charsmap` is empty. */
tkm_status tkm_load_charsmap(tkm_loader *loader, tkm_bytes charsmap);

/* Completes a BPE or Unigram model, and gives it the stages that do what SentencePiece does. */
tkm_status tkm_load_piece_stages(tkm_loader *loader, bool add_prefix, bool remove_extra_spaces);

/* user_pieces.c: after those stages, makes each user-defined piece of the file one token. */
tkm_status tkm_load_isolate_user_pieces(tkm_loader *loader, const tkm_piece_proto *proto);

#endif
