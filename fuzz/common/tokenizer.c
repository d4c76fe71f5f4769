#include "subjects.h"
#include "tokenizer/encoder.h"
#include "tokenmill/decode.h"
#include "tokenmill/encode.h"
#include "tokenmill/tokenizer_load.h"

const char fuzz_sample_text[] =
    " The  cat's ab,then <s>12345 [M] e\u0301\u00C9\uFB01\u2581a\r\n\n\t"
    "\u4E2D\u6587 \U0001F9AD\x01 the Licensor <|endoftext|> ";

bool fuzz_check_tuned_path(const tkm_tokenizer *tokenizer, tkm_bytes text) {
    tkm_encoder *encoder;
    tkm_ids plain = {0}, located = {0}, hot = {0};
    tkm_origins origins[2] = {0};
    uint32_t flags = TKM_ENCODE_NO_TEMPLATE;
    FUZZ_MUST(tkm_encode_prepare(tokenizer, text, &flags, &fuzz_error));
    FUZZ_MUST(tkm_encoder_create(tokenizer, &encoder, &fuzz_error));
    bool accepted =
        FUZZ_ACCEPTS(tkm_encoder_trace(encoder, text, flags, &plain, &origins[0], &fuzz_error)) &&
        FUZZ_ACCEPTS(
            tkm_encoder_locate(encoder, text, flags, true, &located, &origins[1], &fuzz_error)) &&
        FUZZ_ACCEPTS(tkm_encoder_encode(encoder, text, flags, &hot, &fuzz_error));
    FUZZ_CHECK(!accepted || (fuzz_ids_equal(&plain, located.data, located.size) &&
                             fuzz_ids_equal(&plain, hot.data, hot.size)));
    for (size_t i = 0; accepted && i < plain.size; i++)
        FUZZ_CHECK(memcmp(&origins[0].data[i], &origins[1].data[i], sizeof(tkm_origin)) == 0);
    tkm_origins_free(&origins[0]);
    tkm_origins_free(&origins[1]);
    tkm_ids_free(&plain);
    tkm_ids_free(&located);
    tkm_ids_free(&hot);
    tkm_encoder_free(encoder);
    return accepted;
}

static void check_offsets(const tkm_tokenizer *tokenizer, tkm_bytes text, const tkm_ids *ids) {
    tkm_encode_options options = {sizeof options, .want = TKM_WANT_BYTE_OFFSETS, .threads = 1};
    tkm_encoding *batch;
    if (!FUZZ_ACCEPTS(tkm_tokenizer_encode_batch(tokenizer, &(tkm_texts){&text}, NULL, 1, &options,
                                                 &batch, &fuzz_error)))
        return;
    FUZZ_CHECK(fuzz_ids_equal(ids, batch->ids, batch->size));
    for (size_t i = 0; i < 2 * batch->size; i++) FUZZ_CHECK(batch->offsets[i] <= text.size);
    tkm_encoding_free(batch);
}

static void check_decoding(const tkm_tokenizer *tokenizer, const tkm_ids *ids) {
    tkm_buffer whole = {0}, streamed = {0};
    if (FUZZ_ACCEPTS(
            tkm_tokenizer_decode(tokenizer, ids->data, ids->size, 0, &whole, &fuzz_error))) {
        tkm_decode_stream *stream;
        FUZZ_MUST(tkm_decode_stream_create(tokenizer, NULL, 0, 0, &stream, &fuzz_error));
        for (size_t i = 0; i < ids->size; i++)
            FUZZ_MUST(tkm_decode_stream_push(stream, &ids->data[i], 1, &streamed, &fuzz_error));
        FUZZ_MUST(tkm_decode_stream_finish(stream, &streamed, &fuzz_error));
        tkm_decode_stream_free(stream);
        FUZZ_CHECK(fuzz_is_utf8(tkm_buffer_bytes(&whole)));
        FUZZ_CHECK(tkm_bytes_equal(tkm_buffer_bytes(&whole), tkm_buffer_bytes(&streamed)));
    }
    tkm_buffer_free(&whole);
    tkm_buffer_free(&streamed);
}

static void check_saving(const tkm_tokenizer *tokenizer) {
    tkm_buffer facts = {0};
    FUZZ_MUST(tkm_tokenizer_describe(tokenizer, &facts, &fuzz_error));
    fuzz_finish_json(&facts);
    tkm_store *saved;
    if (!FUZZ_ACCEPTS(tkm_tokenizer_save_to_store(tokenizer, &saved, &fuzz_error))) return;
    for (size_t i = 0; tkm_store_file_name(saved, i); i++) {
        tkm_bytes text;
        FUZZ_MUST(tkm_store_read(saved, tkm_store_file_name(saved, i), &text, &fuzz_error));
        FUZZ_MUST(tkm_buffer_append(&facts, text.data, text.size, &fuzz_error));
        fuzz_finish_json(&facts);
    }
    tkm_store_free(saved);
}

bool fuzz_try_tokenizer(const tkm_store *store) {
    tkm_tokenizer *tokenizer;
    if (!FUZZ_ACCEPTS(tkm_tokenizer_load_from_store(store, NULL, &tokenizer, &fuzz_error)))
        return false;
    tkm_bytes text = tkm_bytes_of(fuzz_sample_text);
    tkm_ids ids = {0};
    if (FUZZ_ACCEPTS(tkm_tokenizer_encode(tokenizer, text, 0, &ids, &fuzz_error))) {
        for (size_t i = 0; i < ids.size; i++)
            FUZZ_CHECK(ids.data[i] <= tkm_tokenizer_max_id(tokenizer));
        fuzz_check_tuned_path(tokenizer, text);
        check_offsets(tokenizer, text, &ids);
        check_decoding(tokenizer, &ids);
    }
    check_saving(tokenizer);
    tkm_ids_free(&ids);
    tkm_tokenizer_free(tokenizer);
    return true;
}
