/* A chat template and a conversation, with NUL between them. */
#include "fuzz.h"
#include "tokenmill/chat.h"
#include "tokenmill/tokenizer_load.h"

static const char usual_conversation[] = "[{\"role\": \"user\", \"content\": \"hi\"}, {\"role\": "
                                         "\"assistant\", \"content\": \"\u00E9\"}]";

static void check_mask(const tkm_chat *chat, tkm_bytes conversation) {
    tkm_ids ids = {0}, masked_ids = {0};
    tkm_buffer mask = {0};
    FUZZ_MUST(tkm_chat_encode(chat, conversation, &ids, NULL, &fuzz_error));
    if (FUZZ_ACCEPTS(tkm_chat_encode(chat, conversation, &masked_ids, &mask, &fuzz_error)))
        FUZZ_CHECK(mask.size == masked_ids.size);
    tkm_ids_free(&ids);
    tkm_ids_free(&masked_ids);
    tkm_buffer_free(&mask);
}

static void check_spans(const tkm_chat *chat, tkm_bytes conversation) {
    tkm_buffer text = {0};
    tkm_chat_spans spans = {0};
    FUZZ_ACCEPTS(tkm_chat_render(chat, conversation, &text, &spans, &fuzz_error));
    for (size_t i = 0; i < spans.size; i++)
        FUZZ_CHECK(spans.data[i].begin <= spans.data[i].end && spans.data[i].end <= text.size);
    tkm_free(spans.data);
    tkm_buffer_free(&text);
}

static bool render(const tkm_chat *chat, tkm_bytes conversation) {
    tkm_buffer text = {0};
    bool rendered = FUZZ_ACCEPTS(tkm_chat_render(chat, conversation, &text, NULL, &fuzz_error));
    FUZZ_CHECK(fuzz_is_utf8(tkm_buffer_bytes(&text)));
    if (rendered && text.size < 4 * TKM_KIB) {
        check_spans(chat, conversation);
        check_mask(chat, conversation);
    }
    tkm_buffer_free(&text);
    return rendered;
}

bool fuzz_target(tkm_bytes input) {
    static tkm_tokenizer *tokenizer;
    if (!tokenizer) FUZZ_MUST(tkm_tokenizer_load("bytes", NULL, &tokenizer, &fuzz_error));
    tkm_chat_options options = {
        sizeof options, {input.data, strnlen(input.data, input.size)}, .date = "2024-02-29"};
    tkm_bytes conversation = options.source.size < input.size
                                 ? tkm_bytes_slice(input, options.source.size + 1, input.size)
                                 : tkm_bytes_of(usual_conversation);
    if (input.size % 2) options.flags = TKM_CHAT_GENERATION_PROMPT | TKM_CHAT_SPECIAL_AS_TEXT;
    tkm_chat *chat;
    if (!FUZZ_ACCEPTS(tkm_chat_create(tokenizer, &options, &chat, &fuzz_error))) return false;
    bool rendered = render(chat, conversation);
    tkm_chat_free(chat);
    return rendered;
}
