/* SentencePiece's user-defined pieces, which always become one token.
 *
 * An added token does that too, but the text on each side of it is then normalized as a text of its
 * own: it gets a leading space and loses its outer ones. Where the model has such settings, the
 * pieces are found after normalizing, as in SentencePiece: by their score, or for BPE by a
 * pre-tokenizer. */
#include <stdlib.h>

#include "tokenizer/load/piece_proto.h"
#include "tokenizer/load/pieces.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"
#include "tokenizer/normalize/charsmap.h"
#include "unicode/utf8.h"

/* Unicode keeps these for a program's own use, and no normalizer changes them. */
enum { FIRST_NONCHARACTER = 0xFDD0, NONCHARACTER_COUNT = 32 };

typedef TKM_ARRAY(tkm_bytes) piece_list;

static int longest_first(const void *a, const void *b) {
    const tkm_bytes *first = a, *second = b;
    if (first->size != second->size) return first->size > second->size ? -1 : 1;
    return memcmp(first->data, second->data, first->size);
}

/* A piece of one character needs nothing, since no other token contains it. */
static tkm_status isolate(tkm_loader *loader, const piece_list *pieces) {
    tkm_buffer *pattern = &loader->scratch;
    pattern->size = 0;
    for (size_t i = 0; i < pieces->size; i++) {
        tkm_bytes piece = pieces->data[i];
        if (tkm_utf8_count(piece) < 2) continue;
        if (pattern->size > 0) TKM_TRY(tkm_buffer_append(pattern, "|", 1, loader->error));
        for (size_t at = 0; at < piece.size; at++) {
            char byte = piece.data[at];
            const char *format = strchr("\\^$.|?*+()[]{}", byte) ? "\\%c" : "%c";
            TKM_TRY(byte ? tkm_buffer_printf(pattern, loader->error, format, byte)
                         : tkm_buffer_printf(pattern, loader->error, "\\x00"));
        }
    }
    if (pattern->size == 0) return TKM_OK;
    TKM_TRY(tkm_buffer_append(pattern, "", 1, loader->error));
    /* No merge leads to such a piece. */
    loader->blueprint->model.ignore_merges = true;
    return tkm_value_replace(&loader->blueprint->pre_tokenizer,
                             tkm_stage_split("Regex", pattern->data, "Isolated", false),
                             loader->error);
}

static bool is_changed_by(const tkm_charsmap *map, tkm_bytes piece) {
    for (size_t at = 0; at < piece.size; tkm_utf8_next(piece.data, &at)) {
        tkm_bytes rest = tkm_bytes_slice(piece, at, piece.size);
        if (!tkm_bytes_starts_with(rest, tkm_bytes_of(TKM_SPACE_MARK)) &&
            tkm_charsmap_find(map, rest))
            return true;
    }
    return false;
}

/* SentencePiece does not normalize them, so a line break can be a piece though the rules make it a
 * space. Each is swapped for a noncharacter while the rules, the first normalizer, run. */
static tkm_status protect(tkm_loader *loader, const piece_list *pieces, tkm_charsmap *map) {
    if (!loader->precompiled) return TKM_OK;
    const json_t *rules = json_object_get(loader->precompiled, "precompiled_charsmap");
    TKM_TRY(tkm_charsmap_read(map, tkm_value_text(rules), loader->error));
    json_t *steps = json_object_get(loader->blueprint->normalizer, "normalizers");
    uint32_t count = 0;
    for (size_t i = 0; i < pieces->size; i++) {
        if (!is_changed_by(map, pieces->data[i])) continue;
        if (count == NONCHARACTER_COUNT)
            return tkm_fail(loader->error, TKM_ERR_LIMIT,
                            "the normalizer would change more than %d user-defined pieces",
                            NONCHARACTER_COUNT);
        char mark[TKM_UTF8_MAX_SIZE + 1] = "";
        tkm_utf8_encode(FIRST_NONCHARACTER + count, mark);
        const char *piece = tkm_arena_copy(&loader->arena, pieces->data[i]);
        if (!piece ||
            json_array_insert_new(steps, count + 1, tkm_stage_replace("String", mark, piece)) ||
            json_array_insert_new(steps, count, tkm_stage_replace("String", piece, mark)))
            return tkm_fail_memory(loader->error);
        count++;
    }
    return TKM_OK;
}

tkm_status tkm_load_isolate_user_pieces(tkm_loader *loader, const tkm_piece_proto *proto) {
    piece_list pieces = {0};
    tkm_charsmap map = {0};
    tkm_status status = TKM_OK;
    tkm_model_spec *model = &loader->blueprint->model;
    for (size_t i = 0; status == TKM_OK && i < proto->pieces.size; i++) {
        tkm_bytes spelling = proto->pieces.data[i].spelling;
        if (proto->pieces.data[i].type != TKM_PIECE_USER_DEFINED) continue;
        /* SentencePiece's Unigram favours them by this score, which is above any other piece's. */
        model->scores.data[i] = (float)(0.1 * ((double)spelling.size - 1));
        status = TKM_PUSH(&pieces, loader->error, spelling);
    }
    if (status == TKM_OK && pieces.size > 0) {
        qsort(pieces.data, pieces.size, sizeof *pieces.data, longest_first);
        if (model->kind == TKM_MODEL_BPE) status = isolate(loader, &pieces);
        if (status == TKM_OK) status = protect(loader, &pieces, &map);
    }
    tkm_charsmap_free(&map);
    free(pieces.data);
    return status;
}
