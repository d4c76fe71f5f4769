/* The built-in tokenizer: each byte is its own id, and BOS and EOS follow. */
#include "tokenizer/load/loader.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"
#include "tokenizer/split/byte_alphabet.h"

tkm_status tkm_load_byte_tokens(tkm_loader *loader, uint32_t first_id) {
    for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
        char spelling[TKM_UTF8_MAX_SIZE];
        size_t size = tkm_utf8_encode(tkm_byte_to_character((uint8_t)byte), spelling);
        TKM_TRY(tkm_vocab_add(&loader->blueprint->model.vocab, (tkm_bytes){spelling, size},
                              first_id + byte, loader->error));
    }
    return TKM_OK;
}

tkm_status tkm_load_bytes(tkm_loader *loader) {
    tkm_blueprint *blueprint = loader->blueprint;
    tkm_error *error = loader->error;
    TKM_TRY(tkm_load_byte_tokens(loader, 0));
    TKM_TRY(tkm_value_replace(&blueprint->pre_tokenizer, tkm_stage_byte_level(false, true, false),
                              error));
    TKM_TRY(tkm_value_replace(&blueprint->decoder, tkm_stage_byte_level(true, true, true), error));
    TKM_TRY(tkm_load_own_token(loader, "bos_token", tkm_bytes_of("<|bos|>"), true));
    return tkm_load_own_token(loader, "eos_token", tkm_bytes_of("<|eos|>"), true);
}
