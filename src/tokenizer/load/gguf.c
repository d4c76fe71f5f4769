/* The tokenizer in a GGUF file's metadata. */
#include <strings.h>

#include "store/gguf.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/gguf_splitters.h"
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

static tkm_status use_splitter(tkm_loader *loader, const tkm_gguf *gguf,
                               const tkm_gguf_splitter **out) {
    tkm_blueprint *blueprint = loader->blueprint;
    tkm_bytes name = tkm_bytes_of("default");
    TKM_TRY(tkm_gguf_string(gguf, KEY("pre"), &name, loader->error));
    const tkm_gguf_splitter *known = *out = tkm_gguf_splitter_find(name);
    if (!known)
        return tkm_fail(
            loader->error, TKM_ERR_UNSUPPORTED,
            "the pre-tokenizer \"%.*s\" is unknown; use the tokenizer.json of the original model",
            TKM_SHOW(name));
    blueprint->model.ignore_merges = known->ignore_merges;
    bool nfc = known->nfc;
    TKM_TRY(tkm_gguf_bool(gguf, KEY("normalizer.nfc"), &nfc, loader->error));
    if (nfc)
        TKM_TRY(tkm_value_replace(&blueprint->normalizer, tkm_stage_plain("NFC"), loader->error));
    json_t *stage = known->make ? known->make() : tkm_stage_split_bytes(known->pattern, false);
    return tkm_value_replace(&blueprint->pre_tokenizer, stage, loader->error);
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
    scores = tkm_gguf_find(gguf, KEY("scores"));
    bool is_whole = scores && scores->type == TKM_GGUF_I32;
    TKM_TRY(find_column(loader, gguf, KEY("scores"), is_whole ? TKM_GGUF_I32 : TKM_GGUF_F32,
                        tokens->count, &scores));
    TKM_TRY(find_column(loader, gguf, KEY("token_type"), TKM_GGUF_I32, tokens->count, &types));
    loader->blueprint->model.kind = kind;
    tkm_bytes rest = tokens->items;
    for (size_t id = 0; id < tokens->count; id++) {
        tkm_bytes token = tkm_gguf_next_string(&rest);
        if (kind == TKM_MODEL_WORDPIECE)
            TKM_TRY(respell_wordpiece(loader, types ? tkm_gguf_integer_at(types, id) : 0, &token));
        double score = 0;
        if (scores)
            score =
                is_whole ? (double)tkm_gguf_integer_at(scores, id) : tkm_gguf_real_at(scores, id);
        TKM_TRY(tkm_load_piece(loader, token, score));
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
    const tkm_gguf_splitter *known;
    TKM_TRY(use_splitter(loader, gguf, &known));
    TKM_TRY(read_tokens(loader, gguf, TKM_MODEL_BPE));
    TKM_TRY(known->has_ranks
                ? tkm_derive_merges(&loader->blueprint->model, TKM_MERGES_BY_RANK, loader->error)
                : read_merges(loader, gguf));
    TKM_TRY(read_roles(loader, gguf, (defaults){-1, -1, -1, -1, -1, -1, known->add_bos}));
    return tkm_value_replace(&loader->blueprint->decoder, tkm_stage_byte_level(true, true, true),
                             loader->error);
}

/* SentencePiece's spellings, with merges in place of scores. */
static tkm_status read_gemma4(tkm_loader *loader, const tkm_gguf *gguf) {
    TKM_TRY(read_tokens(loader, gguf, TKM_MODEL_BPE));
    TKM_TRY(read_merges(loader, gguf));
    TKM_TRY(read_roles(loader, gguf, (defaults){-1, -1, -1, -1, -1, -1}));
    /* The model needs its BOS, and llama.cpp too overrules the early files that say otherwise. */
    TKM_TRY(tkm_json_put(loader->settings, "add_bos_token", json_true(), loader->error));
    loader->blueprint->model.byte_fallback = true;
    return tkm_load_piece_stages(loader, false, false);
}

/* A converter that had only tokenizer.json writes -1000 for every token that text is made of. */
static tkm_status check_scores(const tkm_model_spec *model, tkm_error *error) {
    size_t count = 0;
    double first = 0;
    for (size_t i = 0; i < model->merges.size; i++) {
        double score = model->scores.data[model->merges.data[i].merged];
        if (count++ == 0) first = score;
        if (score != first) return TKM_OK;
    }
    if (count < 2) return TKM_OK;
    return tkm_fail(
        error, TKM_ERR_FORMAT,
        "its scores (" KEY("scores") ") are all %g, so the order of its merges is lost; "
                                     "use the tokenizer.json of the original model",
        first);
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
        TKM_TRY(check_scores(model, loader->error));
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
    if (tkm_bytes_is(kind, "gemma4")) return read_gemma4(loader, gguf);
    if (tkm_bytes_is(kind, "t5")) return read_pieces(loader, gguf, TKM_MODEL_UNIGRAM);
    if (tkm_bytes_is(kind, "bert")) return read_wordpiece(loader, gguf);
    if (tkm_bytes_is(kind, "none") || tkm_bytes_is(kind, "no_vocab"))
        return tkm_fail(loader->error, TKM_ERR_NOT_FOUND, "it holds no vocabulary");
    return tkm_fail(loader->error, TKM_ERR_UNSUPPORTED,
                    "the tokenizer model \"%.*s\" is not one of gpt2, llama, gemma4, bert and t5",
                    TKM_SHOW(kind));
}

static bool mentions(const tkm_gguf *gguf, const char *key, const char *word) {
    tkm_bytes text = {0};
    if (tkm_gguf_string(gguf, key, &text, NULL) != TKM_OK) return false;
    for (size_t at = 0, size = strlen(word); at + size <= text.size; at++)
        if (strncasecmp(text.data + at, word, size) == 0) return true;
    return false;
}

/* GGUF has no place for the tokens that swallow white space, so llama.cpp goes by a model's name.
 */
static void restore_stripping(tkm_blueprint *blueprint, const tkm_gguf *gguf) {
    const char *name = "general.name", *architecture = "general.architecture";
    bool is_phi3 = mentions(gguf, name, "phi-3") || mentions(gguf, name, "phi3");
    bool is_xlm_roberta = mentions(gguf, architecture, "nomic-bert-moe") ||
                          mentions(gguf, architecture, "jina-bert-v3");
    bool is_modern_bert = mentions(gguf, name, "modern-bert");
    for (size_t i = 0; i < blueprint->added.size; i++) {
        tkm_blueprint_token *token = &blueprint->added.data[i];
        tkm_bytes content = {token->content, token->size};
        token->rstrip = is_phi3 && !tkm_words_contain("<unk> <s> <|endoftext|>", content);
        token->lstrip = (is_xlm_roberta && tkm_bytes_is(content, "<mask>")) ||
                        (is_modern_bert && tkm_bytes_is(content, "[MASK]"));
    }
}

tkm_status tkm_load_gguf(tkm_loader *loader) {
    tkm_gguf gguf;
    TKM_TRY(tkm_gguf_open(&gguf, loader->store, loader->file, loader->error));
    tkm_status status = read_metadata(loader, &gguf);
    if (status == TKM_OK) restore_stripping(loader->blueprint, &gguf);
    tkm_gguf_close(&gguf);
    return tkm_load_blame(loader, loader->file, 0, status);
}
