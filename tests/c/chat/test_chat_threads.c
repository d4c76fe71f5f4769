#include "base/buffer.h"
#include "base/thread.h"
#include "chat/worker.h"
#include "testing.h"
#include "tokenmill/tokenizer_load.h"

#define TEMPLATE                                                                                   \
    "{% macro turn(m) %}<|bos|>{{ m.role }}:{{ m.content | trim }}<|eos|>{% endmacro %}"           \
    "{% for m in messages %}{{ turn(m) }}{% endfor %}"
#define RECORD "{\"prompt\": \"<|eos|>\", \"completion\": \" ok\\n\"}"
/* BOS, "user:", seven bytes, EOS, BOS, "assistant:", and then "ok" and EOS. */
#define UNTRAINED 25

typedef struct fixture {
    tkm_tokenizer *tokenizer;
    tkm_chat *chat;
} fixture;

static int create(void **state) {
    static fixture made;
    *state = &made;
    tkm_chat_options options = {sizeof options, tkm_bytes_of(TEMPLATE),
                                .flags = TKM_CHAT_SPECIAL_AS_TEXT};
    return tkm_tokenizer_load("bytes", NULL, &made.tokenizer, NULL) ||
           tkm_chat_create(made.tokenizer, &options, &made.chat, NULL);
}

static int destroy(void **state) {
    fixture *made = *state;
    tkm_chat_free(made->chat);
    tkm_tokenizer_free(made->tokenizer);
    return 0;
}

static tkm_status encode_once(void *chat, size_t worker, size_t task, tkm_error *error) {
    (void)worker, (void)task;
    static const char expected[UNTRAINED + 3] = {[UNTRAINED] = 1, 1, 1};
    tkm_ids ids = {0};
    tkm_buffer mask = {0};
    tkm_status status = tkm_chat_encode(chat, tkm_bytes_of(RECORD), &ids, &mask, error);
    if (status == TKM_OK &&
        !tkm_bytes_equal(tkm_buffer_bytes(&mask), (tkm_bytes){expected, sizeof expected}))
        status = tkm_fail(error, TKM_ERR_MISMATCH, "the mask is wrong");
    tkm_ids_free(&ids);
    tkm_buffer_free(&mask);
    return status;
}

static void threads_share_one_chat(void **state) {
    tkm_error error;
    assert_ok(tkm_parallel_for(4, 100, encode_once, ((fixture *)*state)->chat, &error), error);
}

static void a_worker_goes_on_after_a_bad_record(void **state) {
    const fixture *made = *state;
    tkm_error error;
    tkm_encoder *encoder;
    tkm_chat_worker *worker;
    assert_ok(tkm_encoder_create(made->tokenizer, &encoder, &error), error);
    assert_ok(tkm_chat_worker_create(made->chat, encoder, &worker, &error), error);
    tkm_ids ids = {0};
    tkm_buffer mask = {0};
    tkm_bytes record = tkm_bytes_of(RECORD);
    for (size_t size = 0; size < record.size; size++) {
        assert_int_equal(
            tkm_chat_worker_encode(worker, tkm_bytes_slice(record, 0, size), &ids, &mask, NULL),
            TKM_ERR_FORMAT);
        assert_ok(tkm_chat_worker_encode(worker, record, &ids, &mask, &error), error);
    }
    assert_int_equal(ids.size, record.size * (UNTRAINED + 3));
    assert_int_equal(mask.size, ids.size);
    assert_int_equal(tkm_chat_worker_special_count(worker), record.size);
    tkm_ids_free(&ids);
    tkm_buffer_free(&mask);
    tkm_chat_worker_free(worker);
    tkm_encoder_free(encoder);
}

static void a_template_cut_anywhere_renders_or_fails_cleanly(void **state) {
    (void)state;
    tkm_bytes source = tkm_bytes_of(
        "{#- c -#} {% raw -%} {{ {%+ endraw %}{% set a = {'k\\x41\\\xC3\xA9': [0x1F, 1_0.5e1]} %}"
        "{% for k, v in a | dictsort if v %}{% generation %}{{- k[::-1] ~ v | tojson(indent=1) "
        "}}{% endgeneration %}{% endfor %}");
    size_t rendered = 0;
    for (size_t size = 0; size <= source.size; size++) {
        tkm_chat_options options = {sizeof options, tkm_bytes_slice(source, 0, size)};
        tkm_chat *chat;
        tkm_buffer text = {0};
        tkm_chat_spans spans = {0};
        tkm_error error;
        tkm_status status = tkm_chat_create(NULL, &options, &chat, &error);
        if (status == TKM_OK)
            status = tkm_chat_render(chat, tkm_bytes_of(RECORD), &text, &spans, &error);
        require(status == TKM_OK || (status == TKM_ERR_FORMAT && strstr(error.message, "line 1")),
                "%zu bytes: %s", size, error.message);
        rendered += status == TKM_OK;
        assert_int_equal(spans.size, size == source.size);
        tkm_free(spans.data);
        tkm_buffer_free(&text);
        tkm_chat_free(chat);
    }
    assert_true(rendered > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_one_chat),
        cmocka_unit_test(a_worker_goes_on_after_a_bad_record),
        cmocka_unit_test(a_template_cut_anywhere_renders_or_fails_cleanly)};
    return cmocka_run_group_tests(tests, create, destroy);
}
