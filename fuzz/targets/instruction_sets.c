/* Every instruction set of this CPU against the plain code: UTF-8, JSON strings, splitters, and
 * whole tokenizers. The input is the text. */
#include <stdlib.h>

#include "base/file.h"
#include "base/json_scan.h"
#include "subjects.h"
#include "tokenizer/fast/splitter.h"
#include "tokenmill/encode.h"
#include "tokenmill/tokenizer_load.h"
#include "unicode/utf8.h"

static const char *const isa_names[] = {"scalar", "avx2", "avx512", "neon"};
static const char *const families[] = {"byte_level", "byte_level_nfc", "prepend",
                                       "first",      "unigram",        "word_piece"};
enum { ISAS = TKM_COUNT(isa_names), RULES = 2 * TKM_SPLIT_NEIGHBOURS };

/* The sets that this CPU has, the scalar one first. */
static tkm_isa isas[ISAS];
static size_t isa_count;
static tkm_tokenizer *tokenizers[TKM_COUNT(families)][ISAS];
static tkm_splitter splitters[RULES][ISAS];

static tkm_tokenizer *load(const char *family) {
    char *path = tkm_format(FUZZ_FOLDER "/seeds/tokenizer/%s", family);
    tkm_bytes seed;
    fuzz_bundle bundle;
    tkm_store *store;
    tkm_tokenizer *tokenizer;
    FUZZ_MUST(tkm_file_map(path, &seed, &fuzz_error));
    FUZZ_CHECK(fuzz_bundle_read(&bundle, seed));
    FUZZ_MUST(tkm_store_from_memory(family, bundle.files, bundle.count, &store, &fuzz_error));
    FUZZ_MUST(tkm_tokenizer_load_from_store(store, NULL, &tokenizer, &fuzz_error));
    tkm_store_free(store);
    tkm_file_unmap(&seed);
    free(path);
    return tokenizer;
}

static void prepare(void) {
    for (size_t isa = 0; isa < ISAS; isa++) {
        if (!tkm_isa_available((tkm_isa)isa)) continue;
        FUZZ_CHECK(setenv("TOKENMILL_ISA", isa_names[isa], 1) == 0);
        for (size_t i = 0; i < TKM_COUNT(families); i++)
            tokenizers[i][isa_count] = load(families[i]);
        for (size_t i = 0; i < RULES; i++) {
            tkm_splitter *splitter = &splitters[i][isa_count];
            splitter->rule = (tkm_split_rule)(i / 2);
            splitter->groups_digits = i % 2 || splitter->rule == TKM_SPLIT_DEEPSEEK;
            splitter->has_contractions = i % 2;
            tkm_splitter_classify(splitter);
            FUZZ_MUST(tkm_splitter_finish(splitter, &fuzz_error));
        }
        isas[isa_count++] = (tkm_isa)isa;
    }
}

static void compare_json_strings(tkm_bytes input) {
    char *outs[ISAS];
    size_t sizes[ISAS] = {0}, ends[ISAS];
    tkm_status statuses[ISAS];
    for (size_t isa = 0; isa < isa_count; isa++) {
        tkm_json json = tkm_json_start(input, isas[isa], NULL);
        outs[isa] = malloc(input.size + TKM_JSON_SLACK);
        FUZZ_CHECK(outs[isa]);
        statuses[isa] = tkm_json_string_into(&json, outs[isa], &sizes[isa]);
        ends[isa] = tkm_json_offset(&json);
        FUZZ_CHECK(statuses[isa] == statuses[0] && ends[isa] == ends[0]);
        if (statuses[isa] == TKM_OK)
            FUZZ_CHECK(sizes[isa] == sizes[0] && memcmp(outs[isa], outs[0], sizes[0]) == 0);
    }
    for (size_t isa = 0; isa < isa_count; isa++) free(outs[isa]);
}

static void compare_pieces(const tkm_splitter *splitter, tkm_bytes text) {
    uint32_t ends[TKM_BATCH_ROOM];
    for (size_t base = 0, at = 0; base < text.size; base = at) {
        size_t count = splitter->split(splitter, tkm_bytes_slice(text, base, text.size), ends);
        for (size_t i = 0; i < count; i++) {
            at = tkm_match_piece(splitter, text, at);
            FUZZ_CHECK(base + ends[i] == at);
        }
    }
}

static void compare_ids(tkm_tokenizer *const *variants, tkm_bytes text) {
    tkm_ids scalar = {0};
    FUZZ_MUST(tkm_tokenizer_encode(variants[0], text, 0, &scalar, &fuzz_error));
    for (size_t isa = 1; isa < isa_count; isa++) {
        tkm_ids ids = {0};
        FUZZ_MUST(tkm_tokenizer_encode(variants[isa], text, 0, &ids, &fuzz_error));
        FUZZ_CHECK(fuzz_ids_equal(&ids, scalar.data, scalar.size));
        tkm_ids_free(&ids);
    }
    tkm_ids_free(&scalar);
    FUZZ_CHECK(fuzz_check_tuned_path(variants[0], text));
}

bool fuzz_target(tkm_bytes input) {
    if (isa_count == 0) prepare();
    size_t valid = tkm_utf8_valid_prefix(TKM_ISA_SCALAR, input);
    for (size_t isa = 0; isa < isa_count; isa++)
        FUZZ_CHECK(tkm_utf8_valid_prefix(isas[isa], input) == valid);
    compare_json_strings(input);

    tkm_bytes text = {input.data, valid};
    for (size_t i = 0; i < RULES; i++)
        for (size_t isa = 0; isa < isa_count; isa++) compare_pieces(&splitters[i][isa], text);
    for (size_t i = 0; i < TKM_COUNT(families); i++) compare_ids(tokenizers[i], text);
    return valid == input.size;
}
