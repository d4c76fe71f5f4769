/* Fill in the middle, as in Bavarian et al. (2022): a document is cut at two random characters,
 * and its middle moves to the end, where a model that reads left to right can learn it. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/spelling.h"
#include "stages/stage.h"
#include "unicode/utf8.h"

enum { PREFIX, SUFFIX, MIDDLE, PIECES };
enum { PSM, SPM, MIXED }; /* The choices of fim_order; the first two are also what is counted. */

#define GROUP "Fill in the middle"

static const tkm_option options[] = {
    {"fim", TKM_OPTION_FRACTION, TKM_FOR_PACK, GROUP, "RATE",
     "move the middle of this share of the documents to their end", .traits = TKM_OPTION_IN_SOURCE},
    {"fim_order", TKM_OPTION_TEXT, TKM_FOR_PACK, GROUP, NULL,
     "prefix-suffix-middle (default), suffix-prefix-middle, or half of each", "psm",
     TKM_CHOICES("psm", "spm", "mixed"), .traits = TKM_OPTION_IN_SOURCE},
    {"fim_prefix", TKM_OPTION_TEXT, TKM_FOR_PACK, GROUP, "TOKEN",
     "the token before the prefix (default: the tokenizer's own)"},
    {"fim_suffix", TKM_OPTION_TEXT, TKM_FOR_PACK, GROUP, "TOKEN", "the token before the suffix"},
    {"fim_middle", TKM_OPTION_TEXT, TKM_FOR_PACK, GROUP, "TOKEN", "the token before the middle"},
    {0},
};

static const char *const option_names[PIECES] = {"fim_prefix", "fim_suffix", "fim_middle"};
static const char *const flag_names[PIECES] = {"--fim-prefix", "--fim-suffix", "--fim-middle"};

/* Tokenizers have no roles for these tokens, so they are known by their spellings. */
static const char *const known_spellings[][PIECES] = {
    {"<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"},
    {"<fim_prefix>", "<fim_suffix>", "<fim_middle>"},
    {"<fim-prefix>", "<fim-suffix>", "<fim-middle>"},
    {"<[fim-prefix]>", "<[fim-suffix]>", "<[fim-middle]>"},
    {"<｜fim▁begin｜>", "<｜fim▁hole｜>", "<｜fim▁end｜>"},
    {"<|code_prefix|>", "<|code_suffix|>", "<|code_middle|>"},
    {"▁<PRE>", "▁<SUF>", "▁<MID>"},
    {"<PRE>", "<SUF>", "<MID>"},
    {"[PREFIX]", "[SUFFIX]", "[MIDDLE]"},
};

typedef struct fim_settings {
    double rate;
    int order;
    uint64_t seed;
    uint32_t ids[PIECES];
} fim_settings;

static bool find_known_tokens(const tkm_tokenizer *tokenizer, uint32_t *ids) {
    for (size_t set = 0; set < TKM_COUNT(known_spellings); set++) {
        size_t found = 0;
        for (size_t i = 0; i < PIECES; i++) {
            ids[i] = tkm_tokenizer_token_to_id(tokenizer, tkm_bytes_of(known_spellings[set][i]));
            found += ids[i] != TKM_NO_ID;
        }
        if (found == PIECES) return true;
    }
    return false;
}

static tkm_status find_tokens(const tkm_stage_context *context, uint32_t *ids, tkm_error *error) {
    bool are_known = find_known_tokens(context->tokenizer, ids);
    for (size_t i = 0; i < PIECES; i++) {
        const char *spelling = tkm_option_text(context->options, option_names[i]);
        if (!spelling && !are_known)
            return tkm_fail(error, TKM_ERR_NOT_FOUND,
                            "--fim needs three tokens, and the tokenizer has none of the usual "
                            "ones; name them with --fim-prefix, --fim-suffix and --fim-middle");
        if (spelling)
            ids[i] = tkm_tokenizer_token_to_id(context->tokenizer, tkm_bytes_of(spelling));
        if (ids[i] == TKM_NO_ID)
            return tkm_fail(error, TKM_ERR_NOT_FOUND,
                            "%s: the tokenizer has no token \"%.100s\"; `tokenmill inspect "
                            "TOKENIZER` lists its special tokens",
                            tkm_spell(flag_names[i]).text, spelling);
    }
    if (ids[PREFIX] != ids[SUFFIX] && ids[PREFIX] != ids[MIDDLE] && ids[SUFFIX] != ids[MIDDLE])
        return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "--fim-prefix, --fim-suffix and --fim-middle must be three different tokens");
}

static tkm_status open_fim(const tkm_stage_context *context, void **out, tkm_error *error) {
    double rate = tkm_option_number(context->options, "fim");
    if (rate == 0) return TKM_OK;
    if (context->chat)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "--fim cuts texts, so it does not go with --chat");
    fim_settings *self = *out = malloc(sizeof *self);
    if (!self) return tkm_fail_memory(error);
    *self = (fim_settings){rate, tkm_option_choice(context->options, "fim_order"),
                           tkm_option_count(context->options, "seed")};
    return find_tokens(context, self->ids, error);
}

static tkm_status add_terms(const void *memory, json_t *terms, tkm_error *error) {
    const fim_settings *self = memory;
    return tkm_json_put(terms, "fim_seed", json_sprintf("%" PRIu64, self->seed), error);
}

/* The draws for a document are a hash of the seed and its text, so they are the same on any thread
 * or task, and when other documents come or go. */
typedef struct fim_draws {
    uint64_t share, order, cuts[2];
} fim_draws;

static fim_draws draws_for(uint64_t seed, tkm_bytes text) {
    struct {
        tkm_digest text;
        uint64_t seed, round;
    } key = {tkm_digest_block(text), seed, 0};
    tkm_digest rounds[2];
    for (; key.round < 2; key.round++)
        rounds[key.round] = tkm_digest_block((tkm_bytes){(const char *)&key, sizeof key});
    fim_draws draws;
    memcpy(&draws, rounds, sizeof draws);
    return draws;
}

static size_t count_characters(tkm_bytes text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) count += !tkm_utf8_is_continuation(text.data[i]);
    return count;
}

/* The offset that lies `characters` after `at`. */
static size_t pass_characters(tkm_bytes text, size_t at, size_t characters) {
    for (; at < text.size; at++)
        if (!tkm_utf8_is_continuation(text.data[at]) && characters-- == 0) break;
    return at;
}

static void cut(tkm_bytes text, const fim_draws *draws, tkm_bytes *pieces) {
    size_t characters = count_characters(text), places[2];
    for (size_t i = 0; i < 2; i++)
        places[i] = (size_t)((__uint128_t)draws->cuts[i] * (characters + 1) >> 64);
    size_t first = TKM_MIN(places[0], places[1]), second = TKM_MAX(places[0], places[1]);
    size_t begin = characters == text.size ? first : pass_characters(text, 0, first);
    size_t end = characters == text.size ? second : pass_characters(text, begin, second - first);
    pieces[PREFIX] = tkm_bytes_slice(text, 0, begin);
    pieces[MIDDLE] = tkm_bytes_slice(text, begin, end);
    pieces[SUFFIX] = tkm_bytes_slice(text, end, text.size);
}

static tkm_status encode(void *worker, tkm_records *records, tkm_record *record,
                         tkm_record_encoder *encoder, tkm_error *error) {
    /* A step below PIECES writes that token, and the others write a piece's text. The paper's
     * suffix-prefix-middle keeps the tokens in one order, so that a model can learn both. */
    enum { TEXT = PIECES, STEPS = 2 * PIECES };
    static const unsigned char layouts[][STEPS] = {
        [PSM] = {PREFIX, TEXT + PREFIX, SUFFIX, TEXT + SUFFIX, MIDDLE, TEXT + MIDDLE},
        [SPM] = {PREFIX, SUFFIX, TEXT + SUFFIX, MIDDLE, TEXT + PREFIX, TEXT + MIDDLE}};
    const fim_settings *self = worker;
    fim_draws draws = draws_for(self->seed, record->text);
    if (record->text.size == 0 || (double)(draws.share >> 11) >= self->rate * 0x1p53)
        return tkm_record_encoder_add(encoder, record->text, false, error);
    size_t order = self->order == MIXED ? draws.order & 1 : (size_t)self->order;
    tkm_records_count(records, order, 0);
    tkm_bytes pieces[PIECES];
    cut(record->text, &draws, pieces);
    for (const unsigned char *step = layouts[order]; step < layouts[order] + STEPS; step++) {
        if (*step < TEXT) {
            TKM_TRY(TKM_PUSH(&encoder->ids, error, self->ids[*step]));
            continue;
        }
        /* SentencePiece puts a space before a text, which only the document's start may get. */
        tkm_bytes piece = pieces[*step - TEXT];
        TKM_TRY(tkm_record_encoder_add(encoder, piece, piece.data != record->text.data, error));
    }
    return TKM_OK;
}

const tkm_stage_ops tkm_fim_stage = {
    .name = "fim",
    .options = options,
    .changes = TKM_NAMES("prefix_suffix_middle", "suffix_prefix_middle"),
    .open = open_fim,
    .close = free,
    .add_terms = add_terms,
    .encode = encode,
};
