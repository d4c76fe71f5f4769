#include "tokenizer/load/pieces.h"

#include <limits.h>
#include <math.h>
#include <openssl/evp.h>

#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"
#include "unicode/utf8.h"

tkm_status tkm_load_piece(tkm_loader *loader, tkm_bytes spelling, double score) {
    tkm_model_spec *model = &loader->blueprint->model;
    uint32_t id = (uint32_t)model->scores.size;
    if (tkm_utf8_valid_prefix(loader->isa, spelling) < spelling.size)
        return tkm_fail(loader->error, TKM_ERR_FORMAT, "token %u is not UTF-8", id);
    if (!isfinite(score))
        return tkm_fail(loader->error, TKM_ERR_FORMAT, "the score of token %u is not finite", id);
    TKM_TRY(tkm_vocab_add(&model->vocab, spelling, id, loader->error));
    return TKM_PUSH(&model->scores, loader->error, score);
}

tkm_status tkm_load_piece_type(tkm_loader *loader, uint32_t id, int64_t type) {
    if (type < TKM_PIECE_UNKNOWN || type > TKM_PIECE_USER_DEFINED) return TKM_OK;
    tkm_bytes spelling = tkm_vocab_spelling(&loader->blueprint->model.vocab, id);
    return tkm_load_own_token(loader, NULL, spelling, type != TKM_PIECE_USER_DEFINED);
}

tkm_status tkm_load_piece_role(tkm_loader *loader, const char *role, int64_t id) {
    if (id < 0) return TKM_OK;
    const tkm_vocab *vocab = &loader->blueprint->model.vocab;
    if ((uint64_t)id >= vocab->entries.size)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "the id of the %s is %lld, but there are %zu tokens", role, (long long)id,
                        vocab->entries.size);
    tkm_bytes spelling = tkm_vocab_spelling(vocab, (uint32_t)id);
    return tkm_value_set_default(loader->settings, role, json_stringn(spelling.data, spelling.size),
                                 loader->error);
}

tkm_status tkm_load_charsmap(tkm_loader *loader, tkm_bytes charsmap) {
    if (charsmap.size == 0) return TKM_OK;
    if (charsmap.size > INT_MAX / 2)
        return tkm_fail(loader->error, TKM_ERR_LIMIT,
                        "the normalizer's table is past the limit of 1 GiB");
    tkm_buffer *base64 = &loader->scratch;
    base64->size = 0;
    TKM_TRY(TKM_RESERVE(base64, 2 * charsmap.size + 4, loader->error));
    EVP_EncodeBlock((unsigned char *)base64->data, (const unsigned char *)charsmap.data,
                    (int)charsmap.size);
    json_t *stage =
        json_pack("{ss ss}", "type", "Precompiled", "precompiled_charsmap", base64->data);
    return tkm_value_replace(&loader->precompiled, stage, loader->error);
}

static tkm_status use_normalizers(tkm_loader *loader, bool add_prefix, bool remove_extra_spaces) {
    tkm_error *error = loader->error;
    json_t *list = json_array();
    TKM_TRY(tkm_value_replace(&loader->blueprint->normalizer,
                              tkm_stage_sequence("normalizers", list), error));
    if (loader->precompiled) TKM_TRY(tkm_json_push(list, json_incref(loader->precompiled), error));
    if (remove_extra_spaces) {
        TKM_TRY(tkm_json_push(list, tkm_stage_replace("Regex", " {2,}", " "), error));
        TKM_TRY(tkm_json_push(list, tkm_stage_replace("Regex", "\\A | \\z", ""), error));
    }
    if (add_prefix)
        TKM_TRY(tkm_json_push(
            list, json_pack("{ss ss}", "type", "Prepend", "prepend", TKM_SPACE_MARK), error));
    return tkm_json_push(list, tkm_stage_replace("String", " ", TKM_SPACE_MARK), error);
}

tkm_status tkm_load_piece_stages(tkm_loader *loader, bool add_prefix, bool remove_extra_spaces) {
    tkm_blueprint *blueprint = loader->blueprint;
    tkm_model_spec *model = &blueprint->model;
    model->fuse_unk = model->kind == TKM_MODEL_BPE;
    TKM_TRY(tkm_value_replace(&blueprint->decoder,
                              tkm_stage_piece_decoder(model->byte_fallback, add_prefix),
                              loader->error));
    return use_normalizers(loader, add_prefix, remove_extra_spaces);
}

tkm_status tkm_load_unknown_piece(tkm_loader *loader, int64_t id) {
    if (id < 0) return TKM_OK;
    TKM_TRY(tkm_load_piece_role(loader, "unk_token", id));
    tkm_model_spec *model = &loader->blueprint->model;
    if (model->kind == TKM_MODEL_UNIGRAM) {
        model->unk_id = (uint32_t)id;
        return TKM_OK;
    }
    tkm_bytes spelling = tkm_vocab_spelling(&model->vocab, (uint32_t)id);
    if (!spelling.data) return TKM_OK;
    model->unk_token = strndup(spelling.data, spelling.size);
    return model->unk_token ? TKM_OK : tkm_fail_memory(loader->error);
}
