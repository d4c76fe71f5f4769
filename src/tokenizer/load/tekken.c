/* Mistral's tekken.json: ranks as in a tiktoken file, with their pattern and special tokens. The
 * special tokens take the first ids, and the ranks past the vocabulary's size are unused. */
#include <stdio.h>

#include "tokenizer/load/ranks.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"

enum { MAX_SPECIAL_TOKENS = 100000 };

/* Files up to version 7 list no special tokens, and have these. */
static const char *const early_special_tokens[] = {
    /* clang-format off */
    "<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]",
    "[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]",
    "[IMG_END]", "[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]",
    "[TOOL_CONTENT]",
    /* clang-format on */
};

typedef struct tekken_file {
    json_t *members; /* All but the vocabulary. */
    tkm_vocab ranks;
} tekken_file;

static tkm_status read_token_member(tkm_loader *loader, tkm_json *json, tkm_bytes key,
                                    void *context) {
    tkm_vocab *ranks = context;
    if (!tkm_bytes_is(key, "token_bytes")) return tkm_json_skip(json, NULL);
    tkm_bytes base64;
    TKM_TRY(tkm_json_string(json, &loader->scratch, &base64));
    /* mistral-common requires each token's "rank" to be its place in the list. */
    return tkm_load_rank(loader, base64, (uint32_t)ranks->entries.size, ranks);
}

static tkm_status read_member(tkm_loader *loader, tkm_json *json, tkm_bytes key, void *context) {
    tekken_file *file = context;
    if (!tkm_bytes_is(key, "vocab")) return tkm_load_keep_member(loader, json, key, file->members);
    TKM_TRY(tkm_json_enter(json, TKM_JSON_ARRAY));
    for (;;) {
        bool found;
        TKM_TRY(tkm_json_next_item(json, &found));
        if (!found) return TKM_OK;
        TKM_TRY(tkm_load_members(loader, json, read_token_member, &file->ranks));
    }
}

static const char *role_of(tkm_bytes spelling) {
    static const char *const roles[][2] = {{"<unk>", "unk_token"},
                                           {"<s>", "bos_token"},
                                           {"</s>", "eos_token"},
                                           {"<pad>", "pad_token"}};
    for (size_t i = 0; i < TKM_COUNT(roles); i++)
        if (tkm_bytes_is(spelling, roles[i][0])) return roles[i][1];
    return NULL;
}

static tkm_status add_special_token(tkm_loader *loader, const json_t *listed, uint32_t id) {
    char filler[32];
    (void)snprintf(filler, sizeof filler, "<SPECIAL_%u>", id);
    tkm_bytes spelling = tkm_bytes_of(filler);
    if (!listed && id < TKM_COUNT(early_special_tokens))
        spelling = tkm_bytes_of(early_special_tokens[id]);
    const json_t *token = json_array_get(listed, id);
    if (token) spelling = tkm_value_text(json_object_get(token, "token_str"));
    if (token && (!spelling.size || json_integer_value(json_object_get(token, "rank")) != id))
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "special token %u needs a \"token_str\", and its place as its \"rank\"",
                        id);
    TKM_TRY(tkm_vocab_add(&loader->blueprint->model.vocab, spelling, id, loader->error));
    return tkm_load_own_token(loader, role_of(spelling), spelling, true);
}

static tkm_status interpret(tkm_loader *loader, const tekken_file *file) {
    const json_t *config = json_object_get(file->members, "config");
    const char *pattern = json_string_value(json_object_get(config, "pattern"));
    json_int_t size = json_integer_value(json_object_get(config, "default_vocab_size"));
    const json_t *count = json_object_get(config, "default_num_special_tokens");
    json_int_t special = json_is_integer(count) ? json_integer_value(count) : -1;
    if (!pattern || special < 0 || special > MAX_SPECIAL_TOKENS || size <= special ||
        size - special > (json_int_t)file->ranks.entries.size)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "its \"config\" needs a \"pattern\", a \"default_num_special_tokens\" up "
                        "to %d, and a \"default_vocab_size\" that its %zu ranks can fill",
                        MAX_SPECIAL_TOKENS, file->ranks.entries.size);
    for (uint32_t id = (uint32_t)special; id < size; id++)
        TKM_TRY(tkm_vocab_append(&loader->blueprint->model.vocab,
                                 tkm_vocab_spelling(&file->ranks, id - (uint32_t)special), id,
                                 loader->error));
    TKM_TRY(tkm_vocab_index(&loader->blueprint->model.vocab, loader->error));
    TKM_TRY(tkm_load_rank_stages(loader, pattern));
    for (uint32_t id = 0; id < special; id++)
        TKM_TRY(add_special_token(loader, tkm_value_get(file->members, "special_tokens"), id));
    return tkm_value_set_default(loader->settings, "add_bos_token", json_true(), loader->error);
}

tkm_status tkm_load_tekken(tkm_loader *loader) {
    tekken_file file = {json_object()};
    if (!file.members) return tkm_fail_memory(loader->error);
    tkm_status status = tkm_load_object_file(loader, loader->file, read_member, &file);
    if (status == TKM_OK)
        status = tkm_load_blame(loader, loader->file, 0, interpret(loader, &file));
    json_decref(file.members);
    tkm_vocab_free(&file.ranks);
    return status;
}
