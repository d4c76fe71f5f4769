/* Chat templates and conversations. The input is a template and, after a NUL, a record. */
#include "tokenmill/chat.h"

#include "fuzz.h"
#include "tokenmill/tokenizer_load.h"

static const char usual_record[] =
    "{\"messages\": [{\"role\": \"user\", \"content\": \" Caf\xC3\xA9 <|eos|>\\n\"}, "
    "{\"role\": \"assistant\", \"content\": \"\", \"calls\": [{\"a\": [1, 2.5, null]}]}]}";

static void check_ids(const tkm_chat *chat, tkm_bytes record) {
    tkm_ids ids = {0}, masked_ids = {0};
    tkm_buffer mask = {0};
    FUZZ_MUST(tkm_chat_encode(chat, record, &ids, NULL, &fuzz_error));
    if (FUZZ_ACCEPTS(tkm_chat_encode(chat, record, &masked_ids, &mask, &fuzz_error)))
        FUZZ_CHECK(mask.size == ids.size && fuzz_ids_equal(&ids, masked_ids.data, masked_ids.size));
    tkm_ids_free(&ids);
    tkm_ids_free(&masked_ids);
    tkm_buffer_free(&mask);
}

bool fuzz_target(tkm_bytes input) {
    const char *end = input.size > 0 ? memchr(input.data, '\0', input.size) : NULL;
    size_t size = end ? (size_t)(end - input.data) : input.size;
    tkm_bytes record =
        end ? tkm_bytes_slice(input, size + 1, input.size) : tkm_bytes_of(usual_record);
    tkm_chat_options options = {sizeof options, tkm_bytes_slice(input, 0, size),
                                .date = "2024-02-29", .flags = TKM_CHAT_SPECIAL_AS_TEXT};
    static tkm_tokenizer *tokenizer;
    if (!tokenizer) FUZZ_MUST(tkm_tokenizer_load("bytes", NULL, &tokenizer, &fuzz_error));
    tkm_chat *chat;
    if (!FUZZ_ACCEPTS(tkm_chat_create(tokenizer, &options, &chat, &fuzz_error))) return false;
    tkm_buffer text = {0};
    bool renders = FUZZ_ACCEPTS(tkm_chat_render(chat, record, &text, NULL, &fuzz_error));
    if (renders) {
        FUZZ_CHECK(fuzz_is_utf8(tkm_buffer_bytes(&text)));
        check_ids(chat, record);
    }
    tkm_buffer_free(&text);
    tkm_chat_free(chat);
    return renders;
}
