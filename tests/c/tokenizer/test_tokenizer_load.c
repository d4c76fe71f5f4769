/* Loading from memory: damaged files of every form, saving, and the digest. */
#include <stdio.h>
#include <unistd.h>

#include "base/decimal.h"
#include "base/folder.h"
#include "testing.h"
#include "tokenmill/decode.h"
#include "tokenmill/encode.h"
#include "tokenmill/tokenizer_load.h"

/* The samples are written with ' for ". */
#define TOKEN(content) "'content':'" content "','special':true,'normalized':false,'lstrip':false"
#define ADDED "'added_tokens':[{'id':0," TOKEN("<s>") "},{'id':9," TOKEN("<x>") "}],"
#define VOCAB "{'<s>':0,'<pad>':1,'</s>':2,'<unk>':3,'a':4,'b':5,'ab':6,'\\u2581':7,'[UNK]':8}"
#define STAGES                                                                                     \
    "'normalizer':{'type':'NFC'},'pre_tokenizer':{'type':'Whitespace'},"                           \
    "'post_processor':{'type':'BertProcessing','sep':['</s>',2],'cls':['<s>',0]},"
#define BPE                                                                                        \
    "{'version':'1.0'," ADDED STAGES "'model':{'type':'BPE','unk_token':'<unk>','vocab':" VOCAB    \
    ",'merges':[['a','b']]}}"
#define UNIGRAM                                                                                    \
    "{" ADDED "'model':{'unk_id':3,'vocab':[['<s>',0],['<pad>',0],['</"                            \
    "s>',0],['<unk>',0],['a',-1.5e0],['ab',-2.25]]}}"
#define WORDPIECE                                                                                  \
    "{" ADDED "'model':{'unk_token':'[UNK]','continuing_subword_prefix':'##','max_input_chars_"    \
    "per_word':9,'vocab':" VOCAB "}}"
#define CONFIG(class)                                                                              \
    "{'tokenizer_class':'" class "','extra_ids':2,'add_bos_token':true,'chat_template':'<s>a',"    \
                                 "'model_max_length':1e30,'extra_special_tokens':{'own_token':'<"  \
                                 "x>'},'pad_token':{'__type':'AddedToken'," TOKEN("<pad>") "}}"
#define LISTED                                                                                     \
    "{'pretokenize_regex':'llama3','added_tokens_decoder':{'5':{" TOKEN("<y>") "},'258':{" TOKEN(  \
        "<z>") "}},'additional_special_tokens':['<x>']}"
/* Five pieces, with scores or types; the trainer's settings (BPE); and the normalizer's. */
#define PIECES                                                                                     \
    "\n\t\n\5<unk>\30\2\n\7\n\3<s>\30\3\n\10\n\4</"                                                \
    "s>\30\3\n\10\n\1a\25\1\1\1\301\n\11\n\2aa\25\1\1\1\300\22\2\30\2\32\2\30\1"

typedef struct sample {
    const char *files[4][2]; /* Names and contents; a NULL content is made by code. */
} sample;

static const sample samples[] = {
    {{{"tokenizer.json", BPE}, {"tokenizer_config.json", LISTED}}},
    {{{"tokenizer.json", BPE}, {"tokenizer_config.json", CONFIG("LlamaTokenizer")}}},
    {{{"tokenizer.json", UNIGRAM}, {"tokenizer_config.json", CONFIG("T5Tokenizer")}}},
    {{{"tokenizer.json", WORDPIECE}, {"config.json", "{'model_type':'bert'}"}}},
    {{{"vocab.json", "{'<s>':0,'a':1,'b':2,'ab':3,'\\u0120':4}"},
      {"merges.txt", "#version: 0.2\na b\n"},
      {"added_tokens.json", "{'<x>':9}"},
      {"special_tokens_map.json", "{'eos_token':{" TOKEN("<x>") "}}"}}},
    {{{"vocab.txt", "[UNK]\n[CLS]\n[SEP]\na\n##b\n<s>\n"}, {"chat_template.jinja", "a\r\n"}}},
    {{{"spiece.model", PIECES}}},
    {{{"tokenizer.model", PIECES},
      {"tokenizer_config.json", "{'added_tokens_decoder':{'2':{" TOKEN("<y>") "}}}"}}},
    {{{"tokenizer.model", PIECES}, {"tokenizer_config.json", CONFIG("GemmaTokenizer")}}},
    {{{"sentencepiece.bpe.model", PIECES},
      {"tokenizer_config.json", CONFIG("XLMRobertaTokenizer")}}},
    {{{"tiktoken.model"}, {"tokenizer_config.json", LISTED}}},
    {{{"model.gguf"}}},
    {{{"tekken.json"}}},
};

typedef struct files {
    tkm_named_bytes list[4];
    tkm_buffer contents[4];
    size_t count;
} files;

static void append(tkm_buffer *out, const void *data, size_t size) {
    require(tkm_buffer_append(out, data, size, NULL) == TKM_OK, "out of memory");
}

static void append_ranks(tkm_buffer *out, bool as_tekken) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (as_tekken) append(out, "{\"vocab\":[", 10);
    for (int byte = 0; byte < 256; byte++)
        require(tkm_buffer_printf(out, NULL,
                                  as_tekken ? "{\"token_bytes\":\"%c%c==\",\"rank\":%d},"
                                            : "%c%c== %d\n",
                                  digits[byte >> 2], digits[(byte & 3) << 4], byte) == TKM_OK,
                "out of memory");
    const char *end = as_tekken ? "{\"token_bytes\":\"YWI=\"}],\"config\":{\"pattern\":\"[ab]+\","
                                  "\"default_vocab_size\":260,\"default_num_special_tokens\":3}}"
                                : "YWI= 256\n";
    append(out, end, strlen(end));
}

static void append_gguf_string(tkm_buffer *out, const char *text) {
    append(out, &(uint64_t){strlen(text)}, 8);
    append(out, text, strlen(text));
}

static void append_gguf(tkm_buffer *out) {
    enum { I32 = 5, STRING = 8, ARRAY = 9 };
    static const char *const tokens[] = {"<unk>", "<s>", "</s>", "a", "aa"};
    append(out, (uint32_t[]){0x46554747, 3, 0, 0, 3, 0}, 24);
    append_gguf_string(out, "tokenizer.ggml.model");
    append(out, &(uint32_t){STRING}, 4);
    append_gguf_string(out, "llama");
    append_gguf_string(out, "tokenizer.ggml.tokens");
    append(out, (uint32_t[]){ARRAY, STRING, TKM_COUNT(tokens), 0}, 16);
    for (size_t i = 0; i < TKM_COUNT(tokens); i++) append_gguf_string(out, tokens[i]);
    append_gguf_string(out, "tokenizer.ggml.token_type");
    append(out, (uint32_t[]){ARRAY, I32, TKM_COUNT(tokens), 0, 2, 3, 3, 1, 1}, 36);
}

static void make_files(const sample *from, files *out) {
    *out = (files){0};
    for (; out->count < TKM_COUNT(from->files) && from->files[out->count][0]; out->count++) {
        const char *name = from->files[out->count][0], *text = from->files[out->count][1];
        tkm_buffer *content = &out->contents[out->count];
        out->list[out->count].name = name;
        if (!text && strstr(name, ".gguf"))
            append_gguf(content);
        else if (!text)
            append_ranks(content, strstr(name, ".json"));
        for (; text && *text; text++) append(content, *text == '\'' ? "\"" : text, 1);
    }
}

/* Releases `from`. */
static tkm_status load_files(files *from, const tkm_load_options *options, tkm_tokenizer **out,
                             tkm_error *error) {
    for (size_t i = 0; i < from->count; i++)
        from->list[i].content = tkm_buffer_bytes(&from->contents[i]);
    tkm_store *store;
    assert_ok(tkm_store_from_memory("memory", from->list, from->count, &store, error), *error);
    tkm_status status = tkm_tokenizer_load_from_store(store, options, out, error);
    tkm_store_free(store);
    for (size_t i = 0; i < from->count; i++) tkm_buffer_free(&from->contents[i]);
    return status;
}

static tkm_tokenizer *load_sample(const sample *from, const tkm_load_options *options) {
    files made;
    make_files(from, &made);
    tkm_tokenizer *tokenizer;
    tkm_error error;
    assert_ok(load_files(&made, options, &tokenizer, &error), error);
    return tokenizer;
}

typedef struct hex {
    char text[TKM_TOKENIZER_DIGEST_SIZE];
} hex;

/* Releases `tokenizer`. */
static hex digest_of(tkm_tokenizer *tokenizer) {
    hex digest;
    tkm_error error;
    assert_ok(tkm_tokenizer_digest(tokenizer, digest.text, &error), error);
    tkm_tokenizer_free(tokenizer);
    return digest;
}

static size_t random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % limit;
}

static void damage(tkm_buffer *content, uint64_t *random) {
    static const char likely[] = "\"{}[],:0123456789-.e\\ \n\0\x80";
    if (content->size == 0) return;
    size_t at = random_below(random, content->size),
           span = random_below(random, TKM_MIN(content->size - at, (size_t)24));
    switch (random_below(random, 5)) {
    case 0: content->size = at; break;
    case 1: content->data[at] = likely[random_below(random, sizeof likely - 1)]; break;
    case 2: content->data[at] = (char)(content->data[at] ^ 1 << random_below(random, 8)); break;
    case 3: memmove(content->data + at, content->data + random_below(random, at + 1), span); break;
    default:
        content->size -= span;
        memmove(content->data + at, content->data + at + span, content->size - at);
    }
}

/* A damaged tokenizer may refuse a text, but not crash on it. */
static void use(const tkm_tokenizer *tokenizer) {
    tkm_ids ids = {0};
    tkm_buffer text = {0};
    if (tkm_tokenizer_encode(tokenizer, tkm_bytes_of("aab <s> \xC3\xA9<x>"), 0, &ids, NULL) ==
        TKM_OK)
        (void)tkm_tokenizer_decode(tokenizer, ids.data, ids.size, 0, &text, NULL);
    tkm_ids_free(&ids);
    tkm_buffer_free(&text);
    tkm_store *saved;
    tkm_error error;
    assert_ok(tkm_tokenizer_save_to_store(tokenizer, &saved, &error), error);
    tkm_store_free(saved);
}

static void damaged_files_load_or_are_named(void **state) {
    (void)state;
    static const tkm_token_rename rename = {"<s>", "<start>"};
    const char *wanted = getenv("TOKENMILL_MUTATIONS");
    size_t rounds = wanted ? strtoul(wanted, NULL, 10) : 4000, refused = 0;
    for (uint64_t round = 0, random = 1; round < rounds; round++) {
        files made;
        make_files(&samples[round % TKM_COUNT(samples)], &made);
        for (size_t left = 1 + random_below(&random, 2); left > 0; left--)
            damage(&made.contents[random_below(&random, made.count)], &random);
        tkm_load_options options = {
            sizeof options, random_below(&random, 5) == 0 ? TKM_LOAD_AS_WRITTEN : 0,
            .renames = &rename, .rename_count = random_below(&random, 4) == 0};
        tkm_tokenizer *tokenizer;
        tkm_error error = {""};
        if (load_files(&made, &options, &tokenizer, &error) == TKM_OK) {
            use(tokenizer);
            (void)digest_of(tokenizer);
            continue;
        }
        refused++;
        require(!tokenizer && strncmp(error.message, "memory", 6) == 0, "no file is named in: %s",
                error.message);
    }
    assert_in_range(refused, rounds / 4, rounds - rounds / 20);
}

static void a_saved_tokenizer_loads_with_the_same_digest(void **state) {
    (void)state;
    for (size_t i = 0; i < TKM_COUNT(samples); i++) {
        tkm_tokenizer *tokenizer = load_sample(&samples[i], NULL), *reloaded;
        tkm_error error;
        tkm_added_token token = {{"a\0\"\n", 4}, .flags = TKM_TOKEN_RSTRIP};
        assert_ok(tkm_tokenizer_add_tokens(tokenizer, &token, 1, NULL, &error), error);
        tkm_store *saved;
        assert_ok(tkm_tokenizer_save_to_store(tokenizer, &saved, &error), error);
        assert_true(tkm_store_has_tokenizer(saved));
        assert_ok(tkm_tokenizer_load_from_store(saved, NULL, &reloaded, &error), error);
        tkm_store_free(saved);
        require(strcmp(digest_of(tokenizer).text, digest_of(reloaded).text) == 0,
                "sample %zu changed", i);
    }
}

static void saving_replaces_a_link_and_not_its_target(void **state) {
    (void)state;
    char folder[] = "saved-XXXXXX", link[64], target[64];
    require(mkdtemp(folder), "no folder");
    (void)snprintf(link, sizeof link, "%s/tokenizer.json", folder);
    (void)snprintf(target, sizeof target, "%s/blob", folder);
    assert_int_equal(symlink("blob", link), 0);
    tkm_tokenizer *tokenizer = load_sample(&samples[0], NULL), *reloaded;
    tkm_error error;
    assert_ok(tkm_tokenizer_save(tokenizer, folder, &error), error);
    assert_int_equal(tkm_path_kind_of(target), TKM_PATH_ABSENT);
    assert_ok(tkm_tokenizer_load(folder, NULL, &reloaded, &error), error);
    assert_true(strcmp(digest_of(tokenizer).text, digest_of(reloaded).text) == 0);
    assert_ok(tkm_path_remove(folder, &error), error);
}

static hex digest_of_json(const char *json, const tkm_load_options *options) {
    return digest_of(load_sample(&(sample){{{"tokenizer.json", json}}}, options));
}

#define SMALL(stages, vocab, merges)                                                               \
    "{" stages "'model':{'merges':[" merges "],'vocab':{" vocab "}}}"
#define AB "'a':0,'b':1,'ab':2,'c':3"

static void the_digest_follows_the_meaning_and_not_the_layout(void **state) {
    (void)state;
    static const char *const different[] = {
        SMALL("", AB, "'a b'"),
        SMALL("", AB, ""),
        SMALL("", "'a':1,'b':0,'ab':2,'c':3", "'a b'"),
        SMALL("'normalizer':{'type':'NFC'},", AB, "'a b'"),
        SMALL("'added_tokens':[{'id':3,'content':'c'}],", AB, "'a b'"),
        SMALL("'added_tokens':[{'id':3,'content':'c','lstrip':true}],", AB, "'a b'"),
    };
    hex digests[TKM_COUNT(different) + 1];
    for (size_t i = 0; i < TKM_COUNT(different); i++)
        digests[i] = digest_of_json(different[i], NULL);
    tkm_load_options renaming = {sizeof renaming, .renames = &(tkm_token_rename){"c", "d"},
                                 .rename_count = 1};
    digests[TKM_COUNT(different)] = digest_of_json(different[0], &renaming);
    for (size_t i = 0; i < TKM_COUNT(digests); i++)
        for (size_t j = 0; j < i; j++) assert_string_not_equal(digests[i].text, digests[j].text);
    hex shuffled = digest_of_json(
        SMALL("'decoder': null, ", "'c':3,'ab':2,'\\u0061':0,'b':1", "['a','b']"), NULL);
    assert_string_equal(shuffled.text, digests[0].text);
}

static void given_settings_replace_those_of_the_files(void **state) {
    (void)state;
    const sample from = {{{"tokenizer.json", SMALL("", AB, "'a b'")},
                          {"tokenizer_config.json", "{'pad_token':'<old>'}"}}};
    tkm_load_options options = {sizeof options, .settings = "{\"pad_token\": \"<new>\"}"};
    tkm_tokenizer *tokenizer = load_sample(&from, &options);
    assert_int_equal(tkm_tokenizer_token_to_id(tokenizer, tkm_bytes_of("<new>")), 4);
    assert_int_equal(tkm_tokenizer_token_to_id(tokenizer, tkm_bytes_of("<old>")), TKM_NO_ID);
    tkm_tokenizer_free(tokenizer);

    static const char *const not_objects[] = {"", "[]", "{\"pad_token\":"};
    for (size_t i = 0; i < TKM_COUNT(not_objects); i++) {
        files made;
        make_files(&from, &made);
        tkm_error error;
        options.settings = not_objects[i];
        assert_int_equal(load_files(&made, &options, &tokenizer, &error), TKM_ERR_ARGUMENT);
    }
}

static void scores_are_read_as_each_reference_reads_them(void **state) {
    (void)state;
    tkm_bytes text = tkm_bytes_of("-2.0122928619384766");
    assert_true(tkm_parse_real(text) == -2.0122928619384766);
    assert_true(tkm_parse_real_roughly(text) == -2.012292861938477);
    assert_string_equal(tkm_format_real(-2).text, "-2.0");
    assert_true(tkm_parse_real(tkm_bytes_of("0.00125E+2")) == 0.125);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_files_load_or_are_named),
        cmocka_unit_test(a_saved_tokenizer_loads_with_the_same_digest),
        cmocka_unit_test(saving_replaces_a_link_and_not_its_target),
        cmocka_unit_test(the_digest_follows_the_meaning_and_not_the_layout),
        cmocka_unit_test(given_settings_replace_those_of_the_files),
        cmocka_unit_test(scores_are_read_as_each_reference_reads_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
