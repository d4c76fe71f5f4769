/* The tokenizer in a GGUF file's metadata. */
#include "store/gguf.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/merges.h"
#include "tokenizer/load/pieces.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"
#include "unicode/utf8.h"

#define KEY(name) "tokenizer.ggml." name

/* What a kind of tokenizer assumes where the file is silent. An id of -1 means none. */
typedef struct defaults {
    int64_t bos, eos, unk, sep, pad, mask;
    bool add_bos, add_eos;
} defaults;

static json_t *split_as_gpt2(void) {
    return tkm_stage_byte_level(false, true, true);
}

static json_t *digits(bool individual) {
    return json_pack("{ss sb}", "type", "Digits", "individual_digits", individual);
}

static json_t *isolate(const char *pattern) {
    return tkm_stage_split("Regex", pattern, "Isolated", false);
}

static json_t *split_as_starcoder(void) {
    return tkm_stage_sequence("pretokenizers", json_pack("[oo]", digits(true), split_as_gpt2()));
}

static json_t *split_as_falcon(void) {
    json_t *punctuation = json_pack("{ss ss}", "type", "Punctuation", "behavior", "Contiguous");
    return tkm_stage_sequence("pretokenizers",
                              json_pack("[oooo]", punctuation, split_as_gpt2(), digits(false),
                                        isolate("[0-9][0-9][0-9]")));
}

static json_t *split_as_deepseek(void) {
    const char *words = "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|"
                        "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|"
                        "\\s*[\r\n]+|\\s+(?!\\S)|\\s+";
    return tkm_stage_sequence("pretokenizers",
                              json_pack("[oooo]", isolate("\\p{N}{1,3}"),
                                        isolate("[\u4E00-\u9FA5\u3040-\u309F\u30A0-\u30FF]+"),
                                        isolate(words), tkm_stage_byte_level(false, true, false)));
}

/* The names of tokenizer.ggml.pre, with the stages of the tokenizers that they stand for. */
typedef struct splitter {
    const char *names;
    const char *pattern;
    json_t *(*make)(void); /* Where there is no `pattern`. */
    bool ignore_merges, add_bos, nfc;
} splitter;

static const splitter splitters[] = {
    {"gpt-2 phi-2 gigachat jais trillion granite-docling", .make = split_as_gpt2},
    {"mpt olmo", .make = split_as_gpt2, .nfc = true},
    {"starcoder refact smollm codeshell", .make = split_as_starcoder},
    {"command-r", .make = split_as_starcoder, .nfc = true},
    {"falcon", .make = split_as_falcon},
    {"deepseek-v3 hunyuan-dense", .make = split_as_deepseek},
    {"llama3 llama-v3 llama-bpe falcon3 falcon-h1 lfm2", tkm_pattern_llama3, .ignore_merges = true,
     .add_bos = true},
    {"glm4", tkm_pattern_llama3, .ignore_merges = true},
    {"dbrx smaug-bpe chatglm-bpe", tkm_pattern_llama3},
    {"qwen2 deepseek-r1-qwen", tkm_pattern_qwen2, .nfc = true},
    {"stablelm2 hunyuan", tkm_pattern_qwen2},
    {"qwen35", tkm_pattern_qwen3_5, .nfc = true},
    {"tekken pixtral", tkm_pattern_tekken, .ignore_merges = true, .add_bos = true},
    {"gpt-4o llama4", tkm_pattern_o200k, .ignore_merges = true},
};

static tkm_status use_splitter(tkm_loader *loader, const tkm_gguf *gguf, defaults *given) {
    tkm_blueprint *blueprint = loader->blueprint;
    tkm_bytes name = tkm_bytes_of("default");
    TKM_TRY(tkm_gguf_string(gguf, KEY("pre"), &name, loader->error));
    for (const splitter *known = splitters; known < splitters + TKM_COUNT(splitters); known++) {
        if (!tkm_words_contain(known->names, name)) continue;
        given->add_bos = known->add_bos;
        blueprint->model.ignore_merges = known->ignore_merges;
        if (known->nfc)
            TKM_TRY(
                tkm_value_replace(&blueprint->normalizer, tkm_stage_plain("NFC"), loader->error));
        json_t *stage = known->make ? known->make() : tkm_stage_split_bytes(known->pattern, false);
        return tkm_value_replace(&blueprint->pre_tokenizer, stage, loader->error);
    }
    return tkm_fail(
        loader->error, TKM_ERR_UNSUPPORTED,
        "the pre-tokenizer \"%.*s\" is unknown; use the tokenizer.json of the original model",
        TKM_SHOW(name));
}

static tkm_status require_array(tkm_loader *loader, const tkm_gguf *gguf, const char *key,
                                tkm_gguf_type type, const tkm_gguf_value **out) {
    *out = NULL;
    TKM_TRY(tkm_gguf_array(gguf, key, type, out, loader->error));
    return *out ? TKM_OK : tkm_fail(loader->error, TKM_ERR_FORMAT, "%s is missing", key);
}

/* An optional array with an item for each token. */
static tkm_status find_column(tkm_loader *loader, const tkm_gguf *gguf, const char *key,
                              tkm_gguf_type type, size_t count, const tkm_gguf_value **out) {
    *out = NULL;
    TKM_TRY(tkm_gguf_array(gguf, key, type, out, loader->error));
    if (!*out || (*out)->count == count) return TKM_OK;
    return tkm_fail(loader->error, TKM_ERR_FORMAT, "%s has %zu items for %zu tokens", key,
                    (*out)->count, count);
}

/* GGUF marks a WordPiece token that starts a word, where BERT marks one that continues it. */
static tkm_status respell_wordpiece(tkm_loader *loader, int64_t type, tkm_bytes *token) {
    tkm_bytes mark = tkm_bytes_of(TKM_SPACE_MARK);
    if (token->size > mark.size && tkm_bytes_starts_with(*token, mark)) {
        *token = tkm_bytes_slice(*token, mark.size, token->size);
        return TKM_OK;
    }
    if (type == TKM_PIECE_CONTROL || (tkm_bytes_starts_with(*token, tkm_bytes_of("[")) &&
                                      tkm_bytes_ends_with(*token, tkm_bytes_of("]"))))
        return TKM_OK;
    loader->scratch.size = 0;
    TKM_TRY(tkm_buffer_append(&loader->scratch, "##", 2, loader->error));
    TKM_TRY(tkm_buffer_append(&loader->scratch, token->data, token->size, loader->error));
    *token = tkm_buffer_bytes(&loader->scratch);
    return TKM_OK;
}

static tkm_status read_tokens(tkm_loader *loader, const tkm_gguf *gguf, tkm_model_kind kind) {
    const tkm_gguf_value *tokens, *scores, *types;
    TKM_TRY(require_array(loader, gguf, KEY("tokens"), TKM_GGUF_STRING, &tokens));
    TKM_TRY(find_column(loader, gguf, KEY("scores"), TKM_GGUF_F32, tokens->count, &scores));
    TKM_TRY(find_column(loader, gguf, KEY("token_type"), TKM_GGUF_I32, tokens->count, &types));
    loader->blueprint->model.kind = kind;
    tkm_bytes rest = tokens->items;
    for (size_t id = 0; id < tokens->count; id++) {
        tkm_bytes token = tkm_gguf_next_string(&rest);
        if (kind == TKM_MODEL_WORDPIECE)
            TKM_TRY(respell_wordpiece(loader, types ? tkm_gguf_integer_at(types, id) : 0, &token));
        TKM_TRY(tkm_load_piece(loader, token, scores ? tkm_gguf_real_at(scores, id) : 0));
    }
    for (uint32_t id = 0; types && id < types->count; id++)
        TKM_TRY(tkm_load_piece_type(loader, id, tkm_gguf_integer_at(types, id)));
    return TKM_OK;
}

static tkm_status read_merges(tkm_loader *loader, const tkm_gguf *gguf) {
    const tkm_gguf_value *lines;
    TKM_TRY(require_array(loader, gguf, KEY("merges"), TKM_GGUF_STRING, &lines));
    tkm_spelled_merges merges = {0};
    tkm_status status = TKM_OK;
    tkm_bytes rest = lines->items;
    for (size_t i = 0; status == TKM_OK && i < lines->count; i++)
        status = tkm_spelled_merges_add_line(&merges, tkm_gguf_next_string(&rest), loader->error);
    if (status == TKM_OK)
        status = tkm_spelled_merges_resolve(&merges, &loader->blueprint->model, loader->error);
    tkm_spelled_merges_free(&merges);
    return status;
}

static tkm_status read_roles(tkm_loader *loader, const tkm_gguf *gguf, defaults given) {
    bool is_bert = loader->blueprint->model.kind == TKM_MODEL_WORDPIECE;
    const struct {
        const char *key, *role;
        int64_t *id;
    } roles[] = {
        {KEY("bos_token_id"), is_bert ? "cls_token" : "bos_token", &given.bos},
        {KEY("eos_token_id"), "eos_token", &given.eos},
        {KEY("seperator_token_id"), "sep_token", &given.sep},
        {KEY("padding_token_id"), "pad_token", &given.pad},
        {KEY("mask_token_id"), "mask_token", &given.mask},
    };
    if (is_bert) TKM_TRY(tkm_gguf_integer(gguf, KEY("cls_token_id"), &given.bos, loader->error));
    for (size_t i = 0; i < TKM_COUNT(roles); i++) {
        /* A default that a small vocabulary lacks is no fault of the file, nor is an unsigned -1.
         */
        int64_t *id = roles[i].id;
        if (*id >= (int64_t)loader->blueprint->model.scores.size) *id = -1;
        TKM_TRY(tkm_gguf_integer(gguf, roles[i].key, id, loader->error));
        if (*id != UINT32_MAX) TKM_TRY(tkm_load_piece_role(loader, roles[i].role, *id));
    }
    TKM_TRY(tkm_gguf_integer(gguf, KEY("unknown_token_id"), &given.unk, loader->error));
    TKM_TRY(tkm_load_unknown_piece(loader, given.unk));
    TKM_TRY(tkm_gguf_bool(gguf, KEY("add_bos_token"), &given.add_bos, loader->error));
    TKM_TRY(tkm_gguf_bool(gguf, KEY("add_eos_token"), &given.add_eos, loader->error));
    TKM_TRY(tkm_json_put(loader->settings, "add_bos_token", json_boolean(given.add_bos),
                         loader->error));
    return tkm_json_put(loader->settings, "add_eos_token", json_boolean(given.add_eos),
                        loader->error);
}

static tkm_status read_byte_level(tkm_loader *loader, const tkm_gguf *gguf) {
    defaults given = {-1, -1, -1, -1, -1, -1};
    TKM_TRY(use_splitter(loader, gguf, &given));
    TKM_TRY(read_tokens(loader, gguf, TKM_MODEL_BPE));
    TKM_TRY(read_merges(loader, gguf));
    TKM_TRY(read_roles(loader, gguf, given));
    return tkm_value_replace(&loader->blueprint->decoder, tkm_stage_byte_level(true, true, true),
                             loader->error);
}

static tkm_status read_pieces(tkm_loader *loader, const tkm_gguf *gguf, tkm_model_kind kind) {
    static const defaults llama = {1, 2, 0, -1, -1, -1, .add_bos = true},
                          t5 = {-1, 1, 2, -1, 0, -1, .add_eos = true};
    tkm_model_spec *model = &loader->blueprint->model;
    bool is_bpe = kind == TKM_MODEL_BPE, add_prefix = is_bpe, remove_extra_spaces = false;
    TKM_TRY(read_tokens(loader, gguf, kind));
    TKM_TRY(read_roles(loader, gguf, is_bpe ? llama : t5));
    TKM_TRY(tkm_gguf_bool(gguf, KEY("add_space_prefix"), &add_prefix, loader->error));
    model->byte_fallback = tkm_vocab_find(&model->vocab, tkm_bytes_of("<0x80>")) != TKM_NO_ID;
    if (is_bpe) {
        TKM_TRY(tkm_derive_merges(model, TKM_MERGES_BY_SCORE, loader->error));
    } else {
        TKM_TRY(tkm_gguf_bool(gguf, KEY("remove_extra_whitespaces"), &remove_extra_spaces,
                              loader->error));
        const tkm_gguf_value *charsmap = tkm_gguf_find(gguf, KEY("precompiled_charsmap"));
        if (charsmap) TKM_TRY(tkm_load_charsmap(loader, charsmap->items));
    }
    return tkm_load_piece_stages(loader, add_prefix, remove_extra_spaces);
}

/* It is BERT's class from here on. */
static tkm_status read_wordpiece(tkm_loader *loader, const tkm_gguf *gguf) {
    TKM_TRY(read_tokens(loader, gguf, TKM_MODEL_WORDPIECE));
    TKM_TRY(read_roles(loader, gguf, (defaults){101, -1, 100, 102, 0, 103}));
    loader->class = tkm_class_find("BertTokenizer");
    loader->options.flags &= ~(size_t)TKM_LOAD_AS_WRITTEN;
    bool lowercase = true;
    TKM_TRY(tkm_gguf_bool(gguf, KEY("normalizer.lowercase"), &lowercase, loader->error));
    bool strip_accents = lowercase;
    TKM_TRY(tkm_gguf_bool(gguf, KEY("normalizer.strip_accents"), &strip_accents, loader->error));
    TKM_TRY(
        tkm_json_put(loader->settings, "do_lower_case", json_boolean(lowercase), loader->error));
    return tkm_json_put(loader->settings, "strip_accents", json_boolean(strip_accents),
                        loader->error);
}

/* tokenizer.chat_template is the default one, and tokenizer.chat_template.NAME a named one. */
static tkm_status read_chat_templates(tkm_loader *loader, const tkm_gguf *gguf) {
    tkm_bytes prefix = tkm_bytes_of("tokenizer.chat_template");
    for (size_t i = 0; i < gguf->value_count; i++) {
        tkm_bytes key = tkm_bytes_of(gguf->values[i].key), source;
        if (!tkm_bytes_starts_with(key, prefix) ||
            (key.size > prefix.size && key.data[prefix.size] != '.'))
            continue;
        TKM_TRY(tkm_gguf_string(gguf, key.data, &source, loader->error));
        if (tkm_utf8_valid_prefix(loader->isa, source) < source.size)
            return tkm_fail(loader->error, TKM_ERR_FORMAT, "%.*s is not UTF-8", TKM_SHOW(key));
        const char *name = key.size > prefix.size ? key.data + prefix.size + 1 : "default";
        TKM_TRY(tkm_json_put(loader->blueprint->chat_templates, name,
                             json_stringn(source.data, source.size), loader->error));
    }
    return TKM_OK;
}

static tkm_status read_metadata(tkm_loader *loader, const tkm_gguf *gguf) {
    tkm_bytes kind = tkm_bytes_of("none");
    TKM_TRY(tkm_gguf_string(gguf, KEY("model"), &kind, loader->error));
    TKM_TRY(read_chat_templates(loader, gguf));
    if (tkm_bytes_is(kind, "gpt2")) return read_byte_level(loader, gguf);
    if (tkm_bytes_is(kind, "llama")) return read_pieces(loader, gguf, TKM_MODEL_BPE);
    if (tkm_bytes_is(kind, "t5")) return read_pieces(loader, gguf, TKM_MODEL_UNIGRAM);
    if (tkm_bytes_is(kind, "bert")) return read_wordpiece(loader, gguf);
    if (tkm_bytes_is(kind, "none") || tkm_bytes_is(kind, "no_vocab"))
        return tkm_fail(loader->error, TKM_ERR_NOT_FOUND, "it holds no vocabulary");
    return tkm_fail(loader->error, TKM_ERR_UNSUPPORTED,
                    "the tokenizer model \"%.*s\" is not one of gpt2, llama, bert and t5",
                    TKM_SHOW(kind));
}

tkm_status tkm_load_gguf(tkm_loader *loader) {
    tkm_gguf gguf;
    TKM_TRY(tkm_gguf_open(&gguf, loader->store, loader->file, loader->error));
    tkm_status status = read_metadata(loader, &gguf);
    tkm_gguf_close(&gguf);
    return tkm_load_blame(loader, loader->file, 0, status);
}
