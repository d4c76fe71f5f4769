/* tiktoken's rank files: on each line a token's bytes in base64, and its rank. */
#include <stdio.h>

#include "tokenizer/load/encodings.h"
#include "tokenizer/load/patterns.h"
#include "tokenizer/load/ranks.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"

enum { MAX_LINE_BYTES = 8192, MAX_LISTED_GAP = 100000 };

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static tkm_bytes take_word(tkm_bytes *rest) {
    size_t begin = 0;
    while (begin < rest->size && is_blank(rest->data[begin])) begin++;
    size_t end = begin;
    while (end < rest->size && !is_blank(rest->data[end])) end++;
    tkm_bytes word = tkm_bytes_slice(*rest, begin, end);
    *rest = tkm_bytes_slice(*rest, end, rest->size);
    return word;
}

static tkm_status read_rank_line(tkm_loader *loader, tkm_bytes line, size_t index, void *unused) {
    (void)index, (void)unused;
    if (line.size > MAX_LINE_BYTES)
        return tkm_fail(loader->error, TKM_ERR_LIMIT, "the line is past the limit of %d bytes",
                        MAX_LINE_BYTES);
    tkm_bytes rest = line, base64 = take_word(&rest);
    if (base64.size == 0) return TKM_OK;
    uint32_t rank = tkm_parse_id(take_word(&rest));
    if (rank == TKM_NO_ID || take_word(&rest).size > 0)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "\"%.*s\" is not a token in base64 and its rank, as in a tiktoken file",
                        TKM_SHOW(line));
    return tkm_load_rank(loader, base64, rank, &loader->blueprint->model.vocab);
}

/* As transformers does, it fills the ids up to the highest listed one with reserved tokens. */
static tkm_status add_listed_tokens(tkm_loader *loader) {
    uint32_t first = (uint32_t)loader->blueprint->model.vocab.distinct, end = first;
    for (size_t i = 0; i < loader->listed.size; i++)
        end = TKM_MAX(end, loader->listed.data[i].token.id + 1);
    if (end - first > loader->listed.size + MAX_LISTED_GAP)
        return tkm_fail(loader->error, TKM_ERR_LIMIT,
                        "the added tokens leave more than %d ids unused", MAX_LISTED_GAP);
    tkm_bytes *spellings = tkm_arena_alloc(&loader->arena, end - first + 1, sizeof *spellings);
    if (!spellings) return tkm_fail_memory(loader->error);
    for (size_t i = 0; i < loader->listed.size; i++) {
        const tkm_blueprint_token *token = &loader->listed.data[i].token;
        if (token->id >= first)
            spellings[token->id - first] = (tkm_bytes){token->content, token->size};
    }
    for (uint32_t id = first; id < end; id++) {
        char reserved[48];
        (void)snprintf(reserved, sizeof reserved, "<|reserved_token_%u|>", id);
        tkm_bytes listed = spellings[id - first];
        TKM_TRY(
            tkm_load_own_token(loader, NULL, listed.data ? listed : tkm_bytes_of(reserved), true));
    }
    const json_t *extra = json_object_get(loader->settings, "extra_special_tokens");
    for (size_t i = 0; i < json_array_size(extra); i++)
        TKM_TRY(tkm_load_own_token(
            loader, NULL, tkm_value_text(tkm_value_token_content(json_array_get(extra, i))), true));
    return TKM_OK;
}

static tkm_status complete(tkm_loader *loader) {
    tkm_blueprint *blueprint = loader->blueprint;
    TKM_TRY(tkm_vocab_index(&blueprint->model.vocab, loader->error));
    const tkm_rank_encoding *known = tkm_rank_encoding_find(&blueprint->model.vocab);
    const char *given = tkm_load_given_pattern(loader);
    TKM_TRY(tkm_load_rank_stages(loader, given || !known ? given : known->pattern));
    if (known && known->nfc)
        TKM_TRY(tkm_value_replace(&blueprint->normalizer, tkm_stage_plain("NFC"), loader->error));
    return known && loader->listed.size == 0 ? tkm_rank_encoding_add_tokens(loader, known)
                                             : add_listed_tokens(loader);
}

tkm_status tkm_load_tiktoken(tkm_loader *loader) {
    TKM_TRY(tkm_load_lines(loader, loader->file, read_rank_line, NULL));
    return tkm_load_blame(loader, loader->file, 0, complete(loader));
}
