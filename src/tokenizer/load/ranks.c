#include "tokenizer/load/ranks.h"

#include <openssl/evp.h>

#include "tokenizer/load/merges.h"
#include "tokenizer/load/patterns.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"
#include "tokenizer/split/byte_alphabet.h"

enum { MAX_BASE64_BYTES = 8192 };

tkm_status tkm_load_rank(tkm_loader *loader, tkm_bytes base64, uint32_t rank, tkm_vocab *vocab) {
    if (base64.size > MAX_BASE64_BYTES)
        return tkm_fail(loader->error, TKM_ERR_LIMIT, "the token is past the limit of %d bytes",
                        MAX_BASE64_BYTES);
    char bytes[MAX_BASE64_BYTES], spelling[2 * MAX_BASE64_BYTES];
    int size = EVP_DecodeBlock((unsigned char *)bytes, (const unsigned char *)base64.data,
                               (int)base64.size);
    /* OpenSSL counts the padding. */
    size -= tkm_bytes_ends_with(base64, tkm_bytes_of("=")) +
            tkm_bytes_ends_with(base64, tkm_bytes_of("=="));
    if (tkm_bytes_is(base64, "=")) size = 0; /* Whisper's file ends with an empty token. */
    if (size < 0)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "\"%.*s\" is not a token in base64, as in a tiktoken file",
                        TKM_SHOW(base64));
    if (tkm_vocab_spelling(vocab, rank).data)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "rank %u comes twice, so the file is cut short or damaged", rank);
    size_t spelled = tkm_byte_alphabet_spell((tkm_bytes){bytes, (size_t)size}, spelling);
    return tkm_vocab_append(vocab, (tkm_bytes){spelling, spelled}, rank, loader->error);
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

tkm_status tkm_load_rank_stages(tkm_loader *loader, const char *pattern) {
    tkm_blueprint *blueprint = loader->blueprint;
    tkm_error *error = loader->error;
    TKM_TRY(check_bytes(&blueprint->model.vocab, error));
    TKM_TRY(tkm_derive_merges(&blueprint->model, TKM_MERGES_BY_RANK, error));
    if (!pattern) return tkm_load_ask_for_pattern(loader, "it is no known rank file");
    /* A class lends its roles, and the stages stay those of the file. */
    loader->keeps_stages = true;
    blueprint->model.ignore_merges = true;
    TKM_TRY(tkm_load_use_pattern(loader, pattern));
    TKM_TRY(tkm_value_replace(&blueprint->post_processor, tkm_stage_byte_level(true, false, true),
                              error));
    return tkm_value_replace(&blueprint->decoder, tkm_stage_byte_level(true, true, true), error);
}
