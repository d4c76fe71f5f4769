#include "codec/marked.h"

#include "cli.h"
#include "codec/print.h"
#include "tokenmill/decode.h"

static void print_stretch(tkm_bytes text, bool is_trained, bool is_first, bool as_json) {
    const char *plain = cli_color(stdout, CLI_PLAIN);
    if (as_json) {
        printf("%s{\"text\": ", is_first ? "" : ", ");
        cli_print_json_string(text);
        printf(", \"trained\": %s}", is_trained ? "true" : "false");
    } else if (is_trained && !*plain) {
        fputs("\u27E6", stdout);
        cli_print_visibly(text, "", plain);
        fputs("\u27E7", stdout);
    } else {
        cli_print_visibly(text, is_trained ? "\033[30;42m" : "", plain);
    }
}

/* A stream keeps the space that a tokenizer would drop from the start of each stretch. */
static tkm_status decode_stretch(const tkm_tokenizer *tokenizer, const uint32_t *ids, size_t begin,
                                 size_t end, tkm_buffer *text, tkm_error *error) {
    enum { CONTEXT = 8 };
    size_t context = begin < CONTEXT ? begin : CONTEXT;
    tkm_decode_stream *stream = NULL;
    text->size = 0;
    tkm_status status = tkm_decode_stream_create(tokenizer, ids + begin - context, context,
                                                 TKM_DECODE_NO_CLEAN_UP, &stream, error);
    if (status == TKM_OK)
        status = tkm_decode_stream_push(stream, ids + begin, end - begin, text, error);
    if (status == TKM_OK) status = tkm_decode_stream_finish(stream, text, error);
    tkm_decode_stream_free(stream);
    return status;
}

tkm_status cli_print_marked(const tkm_tokenizer *tokenizer, const uint32_t *ids,
                            const char *trained, size_t count, bool as_json, tkm_error *error) {
    tkm_buffer text = {0};
    tkm_status status = TKM_OK;
    if (as_json) putchar('[');
    for (size_t begin = 0, end = 0; begin < count && status == TKM_OK; begin = end) {
        while (end < count && trained[end] == trained[begin]) end++;
        status = decode_stretch(tokenizer, ids, begin, end, &text, error);
        if (status == TKM_OK)
            print_stretch((tkm_bytes){text.data, text.size}, trained[begin], begin == 0, as_json);
    }
    putchar(as_json ? ']' : '\n');
    tkm_buffer_free(&text);
    return status;
}
