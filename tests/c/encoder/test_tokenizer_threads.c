#include <sys/wait.h>
#include <unistd.h>

#include "base/thread.h"
#include "testing.h"
#include "tokenmill/decode.h"
#include "tokenmill/encode.h"
#include "tokenmill/tokenizer_load.h"

#define TEXT "caf\xC3\xA9 <|eos|> ok"
#define TOKENS 10
#define BATCH 2000

static int load(void **state) {
    return (int)tkm_tokenizer_load("bytes", NULL, (tkm_tokenizer **)state, NULL);
}

static int unload(void **state) {
    tkm_tokenizer_free(*state);
    return 0;
}

static tkm_status round_trip(void *tokenizer, size_t worker, size_t task, tkm_error *error) {
    (void)worker;
    (void)task;
    tkm_ids ids = {0};
    tkm_buffer text = {0};
    tkm_buffer description = {0};
    tkm_status status =
        tkm_tokenizer_encode(tokenizer, tkm_bytes_of(TEXT), TKM_ENCODE_NO_TEMPLATE, &ids, error);
    if (status == TKM_OK)
        status = tkm_tokenizer_decode(tokenizer, ids.data, ids.size, 0, &text, error);
    if (status == TKM_OK) status = tkm_tokenizer_describe(tokenizer, &description, error);
    if (status == TKM_OK &&
        (ids.size != TOKENS || !tkm_bytes_is((tkm_bytes){text.data, text.size}, TEXT)))
        status = tkm_fail(error, TKM_ERR_MISMATCH, "the text did not come back");
    tkm_ids_free(&ids);
    tkm_buffer_free(&text);
    tkm_buffer_free(&description);
    return status;
}

static void threads_share_one_tokenizer(void **state) {
    tkm_error error;
    assert_ok(tkm_parallel_for(4, 400, round_trip, *state, &error), error);
}

static void threads_fill_one_padded_batch(void **state) {
    tkm_error error;
    tkm_bytes settings = tkm_bytes_of("{\"special_tokens\": {\"pad_token\": \"<|bos|>\"}}");
    assert_ok(tkm_tokenizer_configure(*state, settings, &error), error);
    static tkm_bytes texts[BATCH];
    for (size_t i = 0; i < BATCH; i++) texts[i] = tkm_bytes_of(i % 2 ? TEXT : "");
    tkm_encode_options options = {.struct_size = sizeof options,
                                  .flags = TKM_ENCODE_NO_TEMPLATE,
                                  .want = TKM_WANT_CHAR_OFFSETS | TKM_WANT_ATTENTION_MASK,
                                  .threads = 4,
                                  .max_length = 300,
                                  .padding = TKM_PAD_MAX_LENGTH};
    tkm_encoding *encoding;
    assert_ok(tkm_tokenizer_encode_batch(*state, &(tkm_texts){texts}, NULL, BATCH, &options,
                                         &encoding, &error),
              error);
    assert_int_equal(encoding->size, BATCH * options.max_length);
    for (size_t i = 0; i < BATCH; i++) {
        size_t last = i * options.max_length + TOKENS - 1;
        assert_int_equal(encoding->ids[last], i % 2 ? 'k' : 256);
        assert_int_equal(encoding->offsets[2 * last + 1], i % 2 ? 15 : 0);
        assert_int_equal(encoding->attention_mask[last + 1], 0);
    }
    tkm_encoding_free(encoding);
}

static void a_child_process_uses_the_warm_tokenizer(void **state) {
    tkm_error error;
    assert_ok(round_trip(*state, 0, 0, &error), error);
    pid_t child = fork();
    if (child == 0) _exit((int)round_trip(*state, 0, 0, NULL));
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void an_encoder_counts_special_tokens_and_sees_new_ones(void **state) {
    tkm_error error;
    tkm_encoder *encoder;
    tkm_ids ids = {0};
    tkm_bytes text = tkm_bytes_of(TEXT);
    uint32_t as_text = TKM_ENCODE_NO_TEMPLATE | TKM_ENCODE_SPECIAL_AS_TEXT;
    assert_ok(tkm_encoder_create(*state, &encoder, &error), error);
    assert_ok(tkm_encoder_encode(encoder, text, as_text, &ids, &error), error);
    assert_int_equal(ids.size, text.size);
    assert_int_equal(tkm_encoder_special_count(encoder), 1);

    tkm_added_token token = {tkm_bytes_of("ok"), .flags = TKM_TOKEN_SPECIAL};
    assert_ok(tkm_tokenizer_add_tokens(*state, &token, 1, NULL, &error), error);
    assert_ok(tkm_encoder_encode(encoder, text, TKM_ENCODE_NO_TEMPLATE, &ids, &error), error);
    assert_int_equal(ids.data[ids.size - 1], 258);
    assert_int_equal(tkm_encoder_special_count(encoder), 3);
    assert_int_equal(tkm_tokenizer_max_id(*state), 258);
    assert_true(tkm_tokenizer_is_special(*state, 258));
    assert_true(tkm_tokenizer_added_token(*state, 2, &token));
    assert_int_equal(token.id, 258);
    assert_false(tkm_tokenizer_added_token(*state, 3, &token));
    tkm_ids_free(&ids);
    tkm_encoder_free(encoder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(threads_share_one_tokenizer, load, unload),
        cmocka_unit_test_setup_teardown(threads_fill_one_padded_batch, load, unload),
        cmocka_unit_test_setup_teardown(a_child_process_uses_the_warm_tokenizer, load, unload),
        cmocka_unit_test_setup_teardown(an_encoder_counts_special_tokens_and_sees_new_ones, load,
                                        unload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
