/* The classes of transformers that are written in Python, and that the stages of tokenizer.json can
 * stand for. Probing cannot see into such a class, so their rules are written by hand. */
#include "tokenizer/load/classes.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"
#include "unicode/utf8.h"

#define STRIPPED "{\"lstrip\": true, \"rstrip\": true, \"special\": true}"
#define CLS_SEP(pair)                                                                              \
    "{\"single\": \"00A010\", \"pair\": \"" pair "\", \"tokens\": [\"$cls_token\", "               \
    "\"$sep_token\"]}"
#define BYTE_LEVEL                                                                                 \
    "{\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"trim_offsets\": true, "              \
    "\"use_regex\": false}"

static const tkm_class_rule byt5_rules[] = {
    {"defaults", "",
     "{\"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"pad_token\": \"<pad>\", "
     "\"extra_ids\": 125}"},
    {"role_flags", "",
     "{\"eos_token\": " STRIPPED ", \"unk_token\": " STRIPPED ", \"pad_token\": " STRIPPED "}"},
    {"has_sentinels", "", "true"},
    {"pre_tokenizer", "", BYTE_LEVEL},
    {"decoder", "", BYTE_LEVEL},
    {"template", "",
     "{\"single\": \"A000\", \"pair\": \"A000B000\", \"tokens\": [\"$eos_token\"]}"},
    {0}};

static const tkm_class_rule perceiver_rules[] = {
    {"defaults", "",
     "{\"pad_token\": \"[PAD]\", \"bos_token\": \"[BOS]\", \"eos_token\": \"[EOS]\", "
     "\"mask_token\": \"[MASK]\", \"cls_token\": \"[CLS]\", \"sep_token\": \"[SEP]\", "
     "\"model_max_length\": 2048}"},
    {"pre_tokenizer", "", BYTE_LEVEL},
    {"decoder", "", BYTE_LEVEL},
    {"template", "", CLS_SEP("00A010B111")},
    {0}};

static const tkm_class_rule dia_rules[] = {
    {"defaults", "", "{\"pad_token\": \"<pad>\", \"unk_token\": \"<pad>\", \"offset\": 0}"},
    {"fixed_settings", "", "{\"offset\": 0}"},
    {"pre_tokenizer", "", BYTE_LEVEL},
    {"decoder", "", BYTE_LEVEL},
    {0}};

static const tkm_class_rule canine_rules[] = {
    {"defaults", "",
     "{\"bos_token\": \"\\uE000\", \"eos_token\": \"\\uE001\", \"cls_token\": \"\\uE000\", "
     "\"sep_token\": \"\\uE001\", \"pad_token\": \"\\u0000\", \"mask_token\": \"\\uE003\", "
     "\"model_max_length\": 2048, "
     "\"model_input_names\": [\"input_ids\", \"attention_mask\", \"token_type_ids\"]}"},
    {"decoder", "", "{\"type\": \"Fuse\"}"},
    {"template", "", CLS_SEP("00A010B010")},
    {0}};

static const tkm_class_rule esm_rules[] = {
    {"defaults", "",
     "{\"unk_token\": \"<unk>\", \"cls_token\": \"<cls>\", \"pad_token\": \"<pad>\", "
     "\"mask_token\": \"<mask>\", \"eos_token\": \"<eos>\"}"},
    {"model", "", "{\"unk_token\": \"$unk_token\"}"},
    {"pre_tokenizer", "", "{\"type\": \"WhitespaceSplit\"}"},
    {"template", "",
     "{\"single\": \"00A010\", \"pair\": \"00A010B010\", \"tokens\": [\"$cls_token\", "
     "\"$eos_token\"]}"},
    {0}};

/* Gives the ids from 0 to the tokens in `words`, between spaces. */
static tkm_status add_words(tkm_loader *loader, const char *words) {
    for (uint32_t id = 0; *words; words += *words == ' ') {
        tkm_bytes word = {words, strcspn(words, " ")};
        TKM_TRY(tkm_vocab_add(&loader->blueprint->model.vocab, word, id++, loader->error));
        words += word.size;
    }
    return TKM_OK;
}

static tkm_status make_byt5(tkm_loader *loader) {
    TKM_TRY(add_words(loader, "<pad> </s> <unk>"));
    return tkm_load_byte_tokens(loader, 3);
}

static tkm_status make_perceiver(tkm_loader *loader) {
    TKM_TRY(add_words(loader, "[PAD] [BOS] [EOS] [MASK] [CLS] [SEP]"));
    return tkm_load_byte_tokens(loader, 6);
}

/* Its three tokens share the ids of three control bytes. */
static tkm_status make_dia(tkm_loader *loader) {
    TKM_TRY(tkm_load_byte_tokens(loader, 0));
    TKM_TRY(add_words(loader, "<pad> [S1] [S2]"));
    TKM_TRY(tkm_load_own_token(loader, NULL, tkm_bytes_of("[S1]"), false));
    return tkm_load_own_token(loader, NULL, tkm_bytes_of("[S2]"), false);
}

/* A character's id is its code point. */
static tkm_status make_canine(tkm_loader *loader) {
    tkm_vocab *vocab = &loader->blueprint->model.vocab;
    TKM_TRY(tkm_vocab_reserve(vocab, TKM_CODE_POINT_COUNT, loader->error));
    for (uint32_t character = 0; character < TKM_CODE_POINT_COUNT; character++) {
        if (character >= 0xD800 && character <= 0xDFFF) continue;
        char spelling[TKM_UTF8_MAX_SIZE];
        tkm_bytes token = {spelling, tkm_utf8_encode(character, spelling)};
        TKM_TRY(tkm_vocab_add(vocab, token, character, loader->error));
    }
    return TKM_OK;
}

/* Every token is found wherever it stands, so a protein needs no spaces between its letters. */
static tkm_status make_esm(tkm_loader *loader) {
    TKM_TRY(tkm_load_vocab_txt(loader));
    tkm_model_spec *model = &loader->blueprint->model;
    model->kind = TKM_MODEL_WORDLEVEL;
    for (size_t entry = 0; entry < model->vocab.entries.size; entry++) {
        tkm_bytes token = tkm_vocab_entry_spelling(&model->vocab, entry);
        bool is_special = tkm_words_contain("<unk> <cls> <pad> <mask> <eos>", token);
        TKM_TRY(tkm_load_own_token(loader, NULL, token, is_special));
    }
    return TKM_OK;
}

static const tkm_tokenizer_class classes[] = {
    {"ByT5Tokenizer", .rules = byt5_rules, .make_vocabulary = make_byt5},
    {"CanineTokenizer", .rules = canine_rules, .make_vocabulary = make_canine},
    {"DiaTokenizer", .rules = dia_rules, .make_vocabulary = make_dia},
    {"EsmTokenizer", .vocab_file = "vocab.txt", .rules = esm_rules, .make_vocabulary = make_esm},
    {"PerceiverTokenizer", .rules = perceiver_rules, .make_vocabulary = make_perceiver},
};

const tkm_tokenizer_class *tkm_python_class_find(const char *name) {
    for (size_t i = 0; i < TKM_COUNT(classes); i++)
        if (strcmp(classes[i].name, name) == 0) return &classes[i];
    return NULL;
}
