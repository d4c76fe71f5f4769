/* A SentencePiece model: for a class, for transformers' generic class, or by itself. */
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/store.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/merges.h"
#include "tokenizer/load/piece_proto.h"
#include "tokenizer/load/pieces.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"
#include "unicode/utf8.h"

static tkm_status add_pieces(tkm_loader *loader, const tkm_piece_proto *proto, size_t first) {
    for (size_t i = first; i < proto->pieces.size; i++)
        TKM_TRY(
            tkm_load_piece(loader, proto->pieces.data[i].spelling, proto->pieces.data[i].score));
    return TKM_OK;
}

/* Each item is a spelling, a score, and perhaps a role whose token replaces the spelling. */
static tkm_status add_class_pieces(tkm_loader *loader, const json_t *items) {
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *role = json_string_value(json_array_get(item, 2));
        const json_t *spelling =
            role ? tkm_value_token_content(json_object_get(loader->settings, role)) : NULL;
        TKM_TRY(tkm_load_piece(loader,
                               tkm_value_text(spelling ? spelling : json_array_get(item, 0)),
                               json_number_value(json_array_get(item, 1))));
    }
    return TKM_OK;
}

static tkm_status add_sentinels(tkm_loader *loader) {
    int count;
    TKM_TRY(tkm_load_sentinel_count(loader, &count));
    while (count-- > 0) {
        char spelling[32];
        (void)snprintf(spelling, sizeof spelling, "<extra_id_%d>", count);
        TKM_TRY(tkm_load_piece(loader, tkm_bytes_of(spelling), 0));
    }
    return TKM_OK;
}

/* They become added tokens only where the settings list no extra special tokens. */
static tkm_status offer_special_pieces(tkm_loader *loader, const tkm_piece_proto *proto,
                                       bool with_user_defined) {
    json_t *list = json_array();
    TKM_TRY(tkm_json_put(loader->settings, "additional_special_tokens", list, loader->error));
    for (size_t i = 0; i < proto->pieces.size; i++) {
        tkm_scored_piece piece = proto->pieces.data[i];
        if (piece.type != TKM_PIECE_CONTROL &&
            !(with_user_defined && piece.type == TKM_PIECE_USER_DEFINED))
            continue;
        json_t *token =
            json_pack("{ss% sb sb}", "content", piece.spelling.data, piece.spelling.size,
                      "normalized", false, "special", piece.type == TKM_PIECE_CONTROL);
        TKM_TRY(tkm_json_push(list, token, loader->error));
    }
    return TKM_OK;
}

/* transformers merges in the order of the ids, and SentencePiece in that of the scores. The two
 * differ where pieces were put in by hand, as Llama's runs of spaces were. */
static tkm_status derive_merges(tkm_loader *loader, const tkm_piece_proto *proto) {
    tkm_merge_order order = TKM_MERGES_BY_ID;
    float lowest = INFINITY;
    for (size_t i = 0; i < proto->pieces.size; i++) {
        tkm_scored_piece piece = proto->pieces.data[i];
        if (piece.type != TKM_PIECE_NORMAL || tkm_utf8_count(piece.spelling) < 2) continue;
        if (piece.score > lowest) order = TKM_MERGES_BY_SCORE;
        lowest = piece.score;
    }
    return tkm_derive_merges(&loader->blueprint->model, order, loader->error);
}

static tkm_status read_for_class(tkm_loader *loader, const tkm_piece_proto *proto) {
    const tkm_tokenizer_class *class = loader->class;
    tkm_model_spec *model = &loader->blueprint->model;
    if (class->byte_level || class->model == TKM_MODEL_WORDPIECE)
        return tkm_load_fail_wrong_file(loader);
    model->kind = class->model;
    /* Models trained with fairseq, for one, have tokens of their own in place of the first pieces.
     */
    json_t *layout;
    TKM_TRY(tkm_class_part(loader, "pieces", &layout));
    TKM_TRY(add_class_pieces(loader, json_object_get(layout, "first")));
    TKM_TRY(
        add_pieces(loader, proto, (size_t)json_integer_value(json_object_get(layout, "dropped"))));
    TKM_TRY(add_class_pieces(loader, json_object_get(layout, "last")));
    json_t *unk_rule;
    TKM_TRY(tkm_class_part(loader, "unk_id", &unk_rule));
    if (tkm_value_flag(unk_rule, "by_setting", false))
        TKM_TRY(
            tkm_json_put(loader->settings, "unk_id", json_integer(proto->unk_id), loader->error));
    if (tkm_class_has_part(loader, "sentinel_pieces")) TKM_TRY(add_sentinels(loader));
    if (model->kind == TKM_MODEL_BPE) TKM_TRY(derive_merges(loader, proto));
    return offer_special_pieces(loader, proto, true);
}

static tkm_status read_model(tkm_loader *loader, const tkm_piece_proto *proto) {
    tkm_model_spec *model = &loader->blueprint->model;
    model->kind = proto->model_type == TKM_PROTO_UNIGRAM ? TKM_MODEL_UNIGRAM : TKM_MODEL_BPE;
    model->byte_fallback = proto->byte_fallback;
    TKM_TRY(add_pieces(loader, proto, 0));
    TKM_TRY(tkm_load_piece_role(loader, "bos_token", proto->bos_id));
    TKM_TRY(tkm_load_piece_role(loader, "eos_token", proto->eos_id));
    return tkm_load_unknown_piece(loader, proto->unk_id);
}

/* A listed token takes the place of the piece with its id, unless it is a piece itself. */
static tkm_status respell_listed(tkm_loader *loader) {
    tkm_vocab *vocab = &loader->blueprint->model.vocab, next = {0};
    tkm_bytes *spellings =
        tkm_arena_alloc(&loader->arena, vocab->entries.size + 1, sizeof *spellings);
    if (!spellings) return tkm_fail_memory(loader->error);
    for (size_t i = 0; i < loader->listed.size; i++) {
        const tkm_blueprint_token *token = &loader->listed.data[i].token;
        tkm_bytes content = {token->content, token->size};
        if (token->id < vocab->entries.size && tkm_vocab_find(vocab, content) == TKM_NO_ID)
            spellings[token->id] = content;
    }
    tkm_status status = TKM_OK;
    for (uint32_t id = 0; status == TKM_OK && id < vocab->entries.size; id++)
        status =
            tkm_vocab_add(&next, spellings[id].data ? spellings[id] : tkm_vocab_spelling(vocab, id),
                          id, loader->error);
    tkm_vocab_free(vocab);
    *vocab = next;
    return status;
}

static tkm_status check_features(const tkm_piece_proto *proto, tkm_error *error) {
    const char *feature = NULL;
    if (proto->model_type != TKM_PROTO_UNIGRAM && proto->model_type != TKM_PROTO_BPE)
        feature = "a word or char model";
    if (proto->space_is_suffix) feature = "treat_whitespace_as_suffix";
    if (!proto->escape_spaces) feature = "escape_whitespaces=false";
    if (!feature) return TKM_OK;
    return tkm_fail(error, TKM_ERR_UNSUPPORTED, "SentencePiece with %s is not covered", feature);
}

/* Whether the model treats the ends of a text specially, so that added tokens would disturb it. */
static bool changes_ends(const tkm_piece_proto *proto) {
    return proto->add_dummy_prefix || proto->remove_extra_spaces;
}

static tkm_status use_own_stages(tkm_loader *loader, const tkm_piece_proto *proto) {
    TKM_TRY(tkm_load_piece_stages(loader, proto->add_dummy_prefix, proto->remove_extra_spaces));
    return changes_ends(proto) ? tkm_load_isolate_user_pieces(loader, proto) : TKM_OK;
}

/* The tokens are those of transformers' generic class. That class disregards the model's settings
 * for spaces, which gives a text's first word other ids than the model knows; here they count. */
static tkm_status read_for_generic_class(tkm_loader *loader, const tkm_piece_proto *proto) {
    TKM_TRY(read_model(loader, proto));
    TKM_TRY(respell_listed(loader));
    if (proto->model_type == TKM_PROTO_BPE) TKM_TRY(derive_merges(loader, proto));
    TKM_TRY(use_own_stages(loader, proto));
    return offer_special_pieces(loader, proto, !changes_ends(proto));
}

static tkm_status read_alone(tkm_loader *loader, const tkm_piece_proto *proto) {
    TKM_TRY(read_model(loader, proto));
    TKM_TRY(tkm_load_piece_role(loader, "pad_token", proto->pad_id));
    for (uint32_t id = 0; id < proto->pieces.size; id++) {
        int32_t type = proto->pieces.data[id].type;
        if (type != TKM_PIECE_USER_DEFINED || !changes_ends(proto))
            TKM_TRY(tkm_load_piece_type(loader, id, type));
    }
    if (proto->model_type == TKM_PROTO_BPE)
        TKM_TRY(tkm_derive_merges(&loader->blueprint->model, TKM_MERGES_BY_SCORE, loader->error));
    return use_own_stages(loader, proto);
}

static tkm_status read_proto(tkm_loader *loader, tkm_bytes file, tkm_piece_proto *proto) {
    TKM_TRY(tkm_piece_proto_read(file, proto, loader->error));
    TKM_TRY(tkm_load_charsmap(loader, proto->charsmap));
    /* Mistral's own library begins every text with BOS. */
    if (fnmatch("*.model.v[0-9]*", loader->file, 0) == 0 && !tkm_loader_as_written(loader))
        TKM_TRY(
            tkm_value_set_default(loader->settings, "add_bos_token", json_true(), loader->error));
    if (tkm_loader_rebuilds(loader)) return read_for_class(loader, proto);
    TKM_TRY(check_features(proto, loader->error));
    /* The generic class reads only a folder's tokenizer.model. */
    bool is_generic = !tkm_loader_as_written(loader) && !tkm_store_single_file(loader->store) &&
                      strcmp(loader->file, "tokenizer.model") == 0;
    return is_generic ? read_for_generic_class(loader, proto) : read_alone(loader, proto);
}

tkm_status tkm_load_sentencepiece(tkm_loader *loader) {
    tkm_bytes file;
    TKM_TRY(tkm_store_read(loader->store, loader->file, &file, loader->error));
    tkm_piece_proto proto;
    tkm_status status = read_proto(loader, file, &proto);
    free(proto.pieces.data);
    return tkm_load_blame(loader, loader->file, 0, status);
}
