/* A record in any form of conversation or preference pair, fitted to templates of several kinds. */
#include "chat/worker.h"
#include "fuzz.h"
#include "tokenmill/tokenizer_load.h"

/* It has no place for a system prompt, reasoning or calls, so fitting must make up for that. */
static const char bare_template[] =
    "{% for m in messages if m.role != 'system' %}<{{ m.role }}>{{ m.content }}{{ eos_token }}"
    "{% endfor %}{{ '<assistant>' if add_generation_prompt }}";

static const char named_columns[] = "{\"prompt\": \"q.text\", \"completion\": \"a\"}";

static tkm_chat_worker *workers[3];

static void prepare(void) {
    static tkm_tokenizer *tokenizer;
    static tkm_encoder *encoder;
    static tkm_chat *chats[TKM_COUNT(workers)];
    const tkm_chat_options options[] = {
        {sizeof *options, .name = "deepseek-v4", .variables = tkm_bytes_of("{\"thinking\": true}")},
        {sizeof *options, tkm_bytes_of(bare_template), .flags = TKM_CHAT_INLINE_REASONING},
        {sizeof *options, .name = "deepseek-v3.2", .train_on = TKM_TRAIN_ON_LAST,
         .flags = TKM_CHAT_DROP_REASONING | TKM_CHAT_SPECIAL_AS_TEXT,
         .columns = tkm_bytes_of(named_columns)}};
    FUZZ_MUST(tkm_tokenizer_load("bytes", NULL, &tokenizer, &fuzz_error));
    FUZZ_MUST(tkm_encoder_create(tokenizer, &encoder, &fuzz_error));
    for (size_t i = 0; i < TKM_COUNT(workers); i++) {
        FUZZ_MUST(tkm_chat_create(tokenizer, &options[i], &chats[i], &fuzz_error));
        FUZZ_MUST(tkm_chat_worker_create(chats[i], encoder, &workers[i], &fuzz_error));
    }
}

static bool encode(tkm_chat_worker *worker, tkm_bytes record, bool as_pair) {
    tkm_ids ids = {0};
    tkm_buffer mask = {0};
    bool accepted = FUZZ_ACCEPTS((as_pair ? tkm_chat_worker_encode_pair : tkm_chat_worker_encode)(
        worker, record, &ids, &mask, &fuzz_error));
    FUZZ_CHECK(ids.size == mask.size && (accepted || ids.size == 0));
    tkm_ids_free(&ids);
    tkm_buffer_free(&mask);
    return accepted;
}

bool fuzz_target(tkm_bytes input) {
    if (!workers[0]) prepare();
    const char *field = memmem(input.data, input.size, "\"turns\"", 7) ? "turns" : NULL;
    bool accepted = false;
    for (size_t i = 0; i < TKM_COUNT(workers); i++) {
        tkm_chat_worker_use_field(workers[i], field);
        accepted |= encode(workers[i], input, false) || encode(workers[i], input, true);
    }
    return accepted;
}
