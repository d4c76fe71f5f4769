#include "tokenizer/post_processor.h"

#include <stdlib.h>

#include "tokenizer/vocab.h"

#define TEXT(sequence, type_id) ((tkm_template_piece){sequence, 0, type_id})
#define TOKEN(id, type_id) ((tkm_template_piece){TKM_PIECE_TOKEN, id, type_id})
#define ADD_PIECES(template, error, ...)                                                           \
    add_pieces(template, (const tkm_template_piece[]){__VA_ARGS__},                                \
               TKM_COUNT(((const tkm_template_piece[]){__VA_ARGS__})), error)

/* Real templates have a handful; a file could otherwise multiply pieces by their ids. */
#define MAX_PIECES 4096

static tkm_status add_pieces(tkm_template *template, const tkm_template_piece *pieces, size_t count,
                             tkm_error *error) {
    if (template->pieces.size + count > MAX_PIECES)
        return tkm_fail(error, TKM_ERR_LIMIT, "a template has more than %d tokens", MAX_PIECES);
    for (size_t i = 0; i < count; i++) {
        TKM_TRY(TKM_PUSH(&template->pieces, error, pieces[i]));
        template->token_count += pieces[i].sequence == TKM_PIECE_TOKEN;
    }
    return TKM_OK;
}

static tkm_status read_id(const json_t *json, const char *what, uint32_t *id, tkm_error *error) {
    json_int_t value = json_integer_value(json);
    if (!json_is_integer(json) || value < 0 || value > TKM_MAX_ID)
        return tkm_fail(error, TKM_ERR_FORMAT, "%s must be a whole number from 0 to %u", what,
                        TKM_MAX_ID);
    *id = (uint32_t)value;
    return TKM_OK;
}

static tkm_status read_special_piece(tkm_template *template, const json_t *tokens, const char *name,
                                     uint32_t type_id, tkm_error *error) {
    const json_t *ids = json_object_get(json_object_get(tokens, name), "ids");
    if (!json_is_array(ids))
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "the template names \"%.120s\", which has no ids in \"special_tokens\"",
                        name);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        uint32_t id;
        TKM_TRY(read_id(json_array_get(ids, i), "a special token's id", &id, error));
        TKM_TRY(ADD_PIECES(template, error, TOKEN(id, type_id)));
    }
    return TKM_OK;
}

static tkm_status read_template(tkm_template *template, const json_t *json, const char *key,
                                tkm_error *error) {
    const json_t *pieces = json_object_get(json, key);
    if (!json_is_array(pieces))
        return tkm_fail(error, TKM_ERR_FORMAT, "TemplateProcessing needs a list \"%s\"", key);
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        const json_t *special = json_object_get(json_array_get(pieces, i), "SpecialToken");
        const json_t *piece =
            special ? special : json_object_get(json_array_get(pieces, i), "Sequence");
        const char *name = json_string_value(json_object_get(piece, "id"));
        if (!name || (!special && strcmp(name, "A") != 0 && strcmp(name, "B") != 0))
            return tkm_fail(error, TKM_ERR_FORMAT,
                            "piece %zu of \"%s\" is neither a SpecialToken nor Sequence A or B",
                            i + 1, key);
        uint32_t type_id;
        TKM_TRY(read_id(json_object_get(piece, "type_id"), "\"type_id\"", &type_id, error));
        if (special) {
            const json_t *tokens = json_object_get(json, "special_tokens");
            TKM_TRY(read_special_piece(template, tokens, name, type_id, error));
        } else {
            TKM_TRY(ADD_PIECES(template, error, TEXT((int8_t)(name[0] - 'A'), type_id)));
        }
    }
    return TKM_OK;
}

static tkm_status read_cls_and_sep(tkm_post_processor *processor, const json_t *json,
                                   tkm_error *error) {
    uint32_t cls;
    uint32_t sep;
    TKM_TRY(read_id(json_array_get(json_object_get(json, "cls"), 1), "\"cls\"'s id", &cls, error));
    TKM_TRY(read_id(json_array_get(json_object_get(json, "sep"), 1), "\"sep\"'s id", &sep, error));
    TKM_TRY(ADD_PIECES(&processor->single, error, TOKEN(cls, 0), TEXT(0, 0), TOKEN(sep, 0)));
    TKM_TRY(add_pieces(&processor->pair, processor->single.pieces.data, 3, error));
    if (processor->kind == TKM_TEMPLATE_BERT)
        return ADD_PIECES(&processor->pair, error, TEXT(1, 1), TOKEN(sep, 1));
    return ADD_PIECES(&processor->pair, error, TOKEN(sep, 0), TEXT(1, 0), TOKEN(sep, 0));
}

static tkm_status read_trim(tkm_post_processor *processor, const json_t *json, tkm_error *error) {
    const json_t *trims = json_object_get(json, "trim_offsets");
    const json_t *prefix_space = json_object_get(json, "add_prefix_space");
    if (!json_is_boolean(trims) || !json_is_boolean(prefix_space))
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "\"trim_offsets\" and \"add_prefix_space\" must be true or false");
    if (json_is_false(trims)) return TKM_OK;
    if (processor->trim_count == TKM_MAX_TRIMS)
        return tkm_fail(error, TKM_ERR_LIMIT, "more than %d stages trim offsets", TKM_MAX_TRIMS);
    processor->trims[processor->trim_count++] =
        (tkm_trim){json_is_true(prefix_space),
                   processor->kind == TKM_TEMPLATE_BERT || processor->kind == TKM_TEMPLATE_ROBERTA};
    return TKM_OK;
}

static tkm_status set_kind(tkm_post_processor *processor, tkm_template_kind kind,
                           tkm_error *error) {
    if (processor->kind != TKM_TEMPLATE_NONE)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "two stages of the Sequence add tokens; join them into one template");
    processor->kind = kind;
    return TKM_OK;
}

/* Early files have no "type", and the reference tells the stage by its fields. */
static const char *type_of(const json_t *json) {
    const char *type = json_string_value(json_object_get(json, "type"));
    bool has_cls = json_object_get(json, "cls");
    bool has_trim = json_object_get(json, "trim_offsets");
    if (has_cls) return has_trim ? "RobertaProcessing" : "BertProcessing";
    if (type) return type;
    return json_object_get(json, "single") ? "TemplateProcessing" : "";
}

/* Jansson's limit on nesting bounds the recursion. */
static tkm_status read_stage(tkm_post_processor *processor, const json_t *json, tkm_error *error) {
    const char *type = type_of(json);
    if (strcmp(type, "ByteLevel") == 0) return read_trim(processor, json, error);
    if (strcmp(type, "TemplateProcessing") == 0) {
        TKM_TRY(set_kind(processor, TKM_TEMPLATE_GENERAL, error));
        TKM_TRY(read_template(&processor->single, json, "single", error));
        return read_template(&processor->pair, json, "pair", error);
    }
    if (strcmp(type, "BertProcessing") == 0) {
        TKM_TRY(set_kind(processor, TKM_TEMPLATE_BERT, error));
        return read_cls_and_sep(processor, json, error);
    }
    if (strcmp(type, "RobertaProcessing") == 0) {
        TKM_TRY(read_trim(processor, json, error));
        TKM_TRY(set_kind(processor, TKM_TEMPLATE_ROBERTA, error));
        return read_cls_and_sep(processor, json, error);
    }
    if (strcmp(type, "Sequence") != 0)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "the type \"%.120s\" is unknown", type);
    const json_t *stages = json_object_get(json, "processors");
    if (!json_is_array(stages))
        return tkm_fail(error, TKM_ERR_FORMAT, "Sequence needs a list \"processors\"");
    for (size_t i = 0; i < json_array_size(stages); i++)
        TKM_TRY(read_stage(processor, json_array_get(stages, i), error));
    return TKM_OK;
}

static size_t count_uses(const tkm_template *template, int sequence) {
    size_t uses = 0;
    for (size_t i = 0; i < template->pieces.size; i++)
        uses += template->pieces.data[i].sequence == sequence;
    return uses;
}

static tkm_status summarize(tkm_post_processor *processor, tkm_error *error) {
    const tkm_template *single = &processor->single;
    const tkm_template *pair = &processor->pair;
    if (count_uses(single, 0) != 1 || count_uses(single, 1) != 0)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "the template \"single\" must hold Sequence A once, and no Sequence B");
    tkm_ids *side = &processor->prefix;
    for (size_t i = 0; i < single->pieces.size; i++) {
        const tkm_template_piece *piece = &single->pieces.data[i];
        processor->max_id = TKM_MAX(processor->max_id, piece->id);
        if (piece->sequence == TKM_PIECE_TOKEN) {
            TKM_TRY(TKM_PUSH(side, error, piece->id));
        } else {
            side = &processor->suffix;
        }
    }
    for (size_t i = 0; i < pair->pieces.size; i++)
        processor->max_id = TKM_MAX(processor->max_id, pair->pieces.data[i].id);
    return TKM_OK;
}

static tkm_status read_processor(tkm_post_processor *processor, const json_t *json,
                                 tkm_error *error) {
    if (json) TKM_TRY(read_stage(processor, json, error));
    if (processor->kind == TKM_TEMPLATE_NONE) {
        TKM_TRY(ADD_PIECES(&processor->single, error, TEXT(0, 0)));
        TKM_TRY(ADD_PIECES(&processor->pair, error, TEXT(0, 0), TEXT(1, 1)));
    }
    return summarize(processor, error);
}

tkm_status tkm_post_processor_init(tkm_post_processor *processor, const json_t *json,
                                   tkm_error *error) {
    tkm_status status = read_processor(processor, json, error);
    if (status != TKM_OK) tkm_error_prefix(error, "post_processor");
    return status;
}

void tkm_post_processor_free(tkm_post_processor *processor) {
    free(processor->single.pieces.data);
    free(processor->pair.pieces.data);
    tkm_ids_free(&processor->prefix);
    tkm_ids_free(&processor->suffix);
}
