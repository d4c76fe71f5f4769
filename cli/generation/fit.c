#include "generation/fit.h"

#include <jansson.h>
#include <string.h>

#include "tokenmill/model.h"

/* Models pad their vocabulary, and tokenizers gain tokens, but neither by this much. */
static bool is_far_below(size_t size, size_t other) {
    return size + 4096 < other && size < other - other / 5;
}

static size_t id_count(const tkm_tokenizer *tokenizer) {
    return (size_t)tkm_tokenizer_max_id(tokenizer) + 1;
}

static tkm_status fail_sizes(const cli_session *session, const cli_args *args, size_t model_size,
                             tkm_error *error) {
    return cli_error(error, TKM_ERR_MISMATCH,
                     "%s has %zu tokens and the model %s has %zu; use the model's own tokenizer",
                     cli_string(args, "tokenizer"), id_count(session->tokenizer),
                     tkm_store_label(session->store), model_size);
}

/* Reserved tokens are often renamed, so a tenth of the spellings may differ. */
static tkm_status compare_spellings(const cli_session *session, const cli_args *args,
                                    const tkm_tokenizer *own, tkm_error *error) {
    size_t count = id_count(session->tokenizer), different = 0;
    if (is_far_below(count, id_count(own))) return fail_sizes(session, args, id_count(own), error);
    if (id_count(own) < count) count = id_count(own);
    for (uint32_t id = 0; id < count; id++) {
        tkm_bytes given = tkm_tokenizer_id_to_token(session->tokenizer, id);
        tkm_bytes known = tkm_tokenizer_id_to_token(own, id);
        different += given.size != known.size ||
                     (given.size > 0 && memcmp(given.data, known.data, given.size) != 0);
    }
    if (different <= count / 10) return TKM_OK;
    return cli_error(error, TKM_ERR_MISMATCH,
                     "%s spells %zu of %zu ids otherwise than the tokenizer of the model %s; leave "
                     "--tokenizer out to use the model's own",
                     cli_string(args, "tokenizer"), different, count,
                     tkm_store_label(session->store));
}

/* 0 if the model's files do not say. */
static size_t configured_vocab_size(const tkm_store *store) {
    tkm_buffer text = {0};
    json_t *model = tkm_model_describe(store, NULL, &text, NULL) == TKM_OK
                        ? cli_parse_json(text.data, text.size)
                        : NULL;
    json_int_t size = json_integer_value(json_object_get(model, "vocab_size"));
    json_decref(model);
    tkm_buffer_free(&text);
    return size > 0 ? (size_t)size : 0;
}

tkm_status cli_check_tokenizer_against_files(const cli_session *session, const cli_args *args,
                                             tkm_error *error) {
    /* A model's own tokenizer that does not load is a reason to give another, and no error. */
    tkm_tokenizer *own;
    if (tkm_tokenizer_load_from_store(session->store, NULL, &own, NULL) == TKM_OK) {
        tkm_status status = compare_spellings(session, args, own, error);
        tkm_tokenizer_free(own);
        return status;
    }
    size_t size = configured_vocab_size(session->store);
    if (!is_far_below(id_count(session->tokenizer), size)) return TKM_OK;
    return fail_sizes(session, args, size, error);
}

tkm_status cli_check_tokenizer_against_model(const cli_session *session, const cli_args *args,
                                             tkm_error *error) {
    size_t size = tkm_llama_backend(session->model)->vocab_size;
    if (!is_far_below(size, id_count(session->tokenizer))) return TKM_OK;
    return fail_sizes(session, args, size, error);
}
