/* Writing tiktoken's rank file: on each line a token's bytes in base64, and its id. */
#include <stdlib.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/publish.h"
#include "tokenizer/split/byte_alphabet.h"
#include "tokenizer/words.h"
#include "tokenmill/train.h"

static tkm_status put_base64(tkm_buffer *out, tkm_bytes bytes, tkm_error *error) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t size = TKM_MIN(bytes.size - at, (size_t)3);
        uint32_t bits = 0;
        for (size_t i = 0; i < size; i++)
            bits |= (uint32_t)(uint8_t)bytes.data[at + i] << (16 - 8 * i);
        char group[] = "====";
        for (size_t i = 0; i <= size; i++) group[i] = digits[bits >> (18 - 6 * i) & 63];
        TKM_TRY(tkm_buffer_append(out, group, 4, error));
    }
    return TKM_OK;
}

static tkm_status put_ranks(const tkm_blueprint *blueprint, tkm_buffer *out, tkm_buffer *bytes,
                            tkm_error *error) {
    const tkm_vocab *vocab = &blueprint->model.vocab;
    for (uint32_t id = 0; id < vocab->entry_of_id.size; id++) {
        tkm_bytes spelling = tkm_vocab_spelling(vocab, id);
        if (spelling.size == 0 || tkm_blueprint_find_added(blueprint, spelling)) continue;
        bytes->size = 0;
        for (size_t at = 0; at < spelling.size; at++) {
            if (tkm_utf8_is_continuation(spelling.data[at])) continue;
            int byte = tkm_character_to_byte(tkm_utf8_at(spelling.data, at));
            if (byte < 0)
                return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                                "%s: token %u is not spelled in bytes, so it has no rank; export a "
                                "folder",
                                blueprint->origin, id);
            TKM_TRY(TKM_PUSH(bytes, error, (char)byte));
        }
        TKM_TRY(put_base64(out, tkm_buffer_bytes(bytes), error));
        TKM_TRY(tkm_buffer_printf(out, error, " %u\n", id));
    }
    return TKM_OK;
}

/* tiktoken has no list of merges: of all pairs, it makes the token with the lowest id. */
static tkm_status check_rankable(const tkm_blueprint *blueprint, tkm_error *error) {
    const tkm_model_spec *model = &blueprint->model;
    if (model->kind != TKM_MODEL_BPE || !tkm_blueprint_is_byte_level(blueprint) ||
        (model->end_of_word_suffix && *model->end_of_word_suffix))
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "%s: is not plain byte-level BPE, as tiktoken needs; export a folder",
                        blueprint->origin);
    for (size_t i = 1; i < model->merges.size; i++)
        if (model->merges.data[i].merged < model->merges.data[i - 1].merged)
            return tkm_fail(
                error, TKM_ERR_UNSUPPORTED,
                "%s: its ids are not in the order of its merges, so tiktoken would give "
                "others; export a folder",
                blueprint->origin);
    return TKM_OK;
}

tkm_status tkm_tokenizer_save_ranks(const tkm_tokenizer *tokenizer, const char *path,
                                    bool overwrite, tkm_error *error) {
    const tkm_blueprint *blueprint = tkm_tokenizer_blueprint(tokenizer);
    TKM_TRY(check_rankable(blueprint, error));
    if (!overwrite && tkm_path_kind_of(path) != TKM_PATH_ABSENT)
        return tkm_fail(error, TKM_ERR_EXISTS, "%s: exists; replace it with --overwrite", path);
    tkm_buffer text = {0}, bytes = {0};
    char *partial = tkm_format("%s.%ld.partial", path, (long)getpid());
    tkm_status status =
        partial ? put_ranks(blueprint, &text, &bytes, error) : tkm_fail_memory(error);
    if (status == TKM_OK) status = tkm_publish_bytes(partial, path, tkm_buffer_bytes(&text), error);
    free(partial);
    tkm_buffer_free(&text);
    tkm_buffer_free(&bytes);
    return status;
}
