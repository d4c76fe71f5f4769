/* tiktoken's rank files: on each line a token's bytes in base64, and its rank. */
#include <openssl/evp.h>
#include <stdio.h>

#include "base/digest.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/merges.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"
#include "tokenizer/split/byte_alphabet.h"

enum { MAX_LINE_BYTES = 8192, MAX_LISTED_GAP = 100000 };

typedef struct special_token {
    const char *spelling;
    uint32_t id;
    const char *role;
} special_token;

/* A file holds neither its pattern nor its special tokens. */
typedef struct encoding {
    const char *digest;  /* Of the tokens as we spell them, joined in the file's order. */
    const char *pattern; /* NULL for GPT-2's. */
    special_token tokens[6];
} encoding;

#define END_OF_TEXT(id)                                                                            \
    { "<|endoftext|>", id, "eos_token" }

static const encoding encodings[] = {
    /* r50k_base, which is GPT-2's, and p50k_base */
    {"d2bfe98d6b69d7c68ad736ebf64b0ec9", NULL, {END_OF_TEXT(50256)}},
    {"34eb583639e4df7b3b1ad1580828467b", NULL, {END_OF_TEXT(50256)}},
    /* cl100k_base. Its own pattern differs only in not cutting the whitespace at the end of a text
     * after its last line break, and no token spans that place. */
    {"3aef301eca7ce2e03d9241fa9e077c90",
     tkm_pattern_llama3,
     {END_OF_TEXT(100257),
      {"<|fim_prefix|>", 100258},
      {"<|fim_middle|>", 100259},
      {"<|fim_suffix|>", 100260},
      {"<|endofprompt|>", 100276}}},
    /* o200k_base */
    {"d0ee9c42f057361833642722e7c29625",
     tkm_pattern_o200k,
     {END_OF_TEXT(199999), {"<|endofprompt|>", 200018}}},
    /* Llama 3, with the special tokens that all its releases share */
    {"bc3a5145a920adff09e51a2ca48eef16",
     tkm_pattern_llama3,
     {{"<|begin_of_text|>", 128000, "bos_token"},
      {"<|end_of_text|>", 128001, "eos_token"},
      {"<|start_header_id|>", 128006},
      {"<|end_header_id|>", 128007},
      {"<|eot_id|>", 128009}}},
    /* Qwen */
    {"e20996adc5fd46901c2d203279c349e7",
     tkm_pattern_qwen2,
     {END_OF_TEXT(151643), {"<|im_start|>", 151644}, {"<|im_end|>", 151645}}},
};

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
    char bytes[MAX_LINE_BYTES], spelling[2 * MAX_LINE_BYTES];
    int size = EVP_DecodeBlock((unsigned char *)bytes, (const unsigned char *)base64.data,
                               (int)base64.size);
    /* OpenSSL counts the padding. */
    size -= tkm_bytes_ends_with(base64, tkm_bytes_of("=")) +
            tkm_bytes_ends_with(base64, tkm_bytes_of("=="));
    if (tkm_bytes_is(base64, "=")) size = 0; /* Whisper's file ends with an empty token. */
    if (size < 0 || rank == TKM_NO_ID || take_word(&rest).size > 0)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "\"%.*s\" is not a token in base64 and its rank, as in a tiktoken file",
                        TKM_SHOW(line));
    tkm_vocab *vocab = &loader->blueprint->model.vocab;
    if (tkm_vocab_spelling(vocab, rank).data)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "rank %u comes twice, so the file is cut short or damaged", rank);
    size_t spelled = tkm_byte_alphabet_spell((tkm_bytes){bytes, (size_t)size}, spelling);
    return tkm_vocab_add(vocab, (tkm_bytes){spelling, spelled}, rank, loader->error);
}

static const encoding *find_encoding(const tkm_vocab *vocab) {
    tkm_hex digest = tkm_digest_hex(tkm_digest_block(tkm_buffer_bytes(&vocab->spellings)));
    for (size_t i = 0; i < TKM_COUNT(encodings); i++)
        if (strcmp(encodings[i].digest, digest.text) == 0) return &encodings[i];
    return NULL;
}

/* Their ids leave gaps, which only the model's vocabulary can have. */
static tkm_status add_known_tokens(tkm_loader *loader, const encoding *known) {
    for (const special_token *token = known->tokens; token->spelling; token++) {
        tkm_bytes spelling = tkm_bytes_of(token->spelling);
        TKM_TRY(tkm_vocab_add(&loader->blueprint->model.vocab, spelling, token->id, loader->error));
        TKM_TRY(tkm_load_own_token(loader, token->role, spelling, true));
    }
    return TKM_OK;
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

/* Without a token for each byte some text would vanish, which no whole file allows. */
static tkm_status check_bytes(const tkm_vocab *vocab, tkm_error *error) {
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        char spelling[TKM_UTF8_MAX_SIZE];
        size_t size = tkm_utf8_encode(tkm_byte_to_character((uint8_t)byte), spelling);
        if (tkm_vocab_find(vocab, (tkm_bytes){spelling, size}) == TKM_NO_ID)
            return tkm_fail(error, TKM_ERR_FORMAT,
                            "byte %u has no rank, so the file is cut short; fetch it again", byte);
    }
    return TKM_OK;
}

static tkm_status complete(tkm_loader *loader) {
    tkm_blueprint *blueprint = loader->blueprint;
    tkm_error *error = loader->error;
    TKM_TRY(check_bytes(&blueprint->model.vocab, error));
    const encoding *known = NULL;
    if (!tkm_load_is_generic_folder(loader)) {
        known = find_encoding(&blueprint->model.vocab);
        if (!known)
            tkm_warn(loader->options.warn, loader->options.context,
                     "%s: %s is no known encoding and does not say how text is split; using Llama "
                     "3's pattern, as transformers does",
                     tkm_store_label(loader->store), loader->file);
    }
    blueprint->model.ignore_merges = true;
    TKM_TRY(tkm_derive_merges(&blueprint->model, TKM_MERGES_BY_RANK, error));
    const char *pattern = known ? known->pattern : tkm_pattern_llama3;
    json_t *splitter =
        pattern ? tkm_stage_split_bytes(pattern, false) : tkm_stage_byte_level(false, true, true);
    TKM_TRY(tkm_value_replace(&blueprint->pre_tokenizer, splitter, error));
    TKM_TRY(tkm_value_replace(&blueprint->post_processor, tkm_stage_byte_level(true, false, true),
                              error));
    TKM_TRY(tkm_value_replace(&blueprint->decoder, tkm_stage_byte_level(true, true, true), error));
    return known && loader->listed.size == 0 ? add_known_tokens(loader, known)
                                             : add_listed_tokens(loader);
}

tkm_status tkm_load_tiktoken(tkm_loader *loader) {
    TKM_TRY(tkm_load_lines(loader, loader->file, read_rank_line, NULL));
    /* A class lends its roles, and the stages stay those of the file. */
    loader->keeps_stages = true;
    return tkm_load_blame(loader, loader->file, 0, complete(loader));
}
