/* Threads, chunk sizes and compression never change the documents, the digest or the error. */
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include "corpus/reading.h"
#include "corpus/source/decompress.h"
#include "random.h"

static const char *const suffixes[] = {"", ".gz", ".zst", ".xz"};
static const tkm_input_options defaults;

static size_t below(size_t limit) {
    static uint64_t seed = 7;
    return next_random(&seed) % limit;
}

static void add_records(tkm_buffer *file, tkm_buffer *documents, size_t count, size_t most_parts) {
    static const char *const parts[][2] = {
        {"\\n", "\n"}, {"\\\"", "\""},           {"\\u00e9", "\xC3\xA9"},
        {" ", " "},    {"\xC3\xA9", "\xC3\xA9"}, {"pears and quinces", "pears and quinces"}};
    for (size_t i = 0; i < count; i++) {
        append_string(file, "{\"text\": \"");
        append_string(documents, "[");
        for (size_t left = below(most_parts); left > 0; left--) {
            const char *const *part = parts[below(TKM_COUNT(parts))];
            append_string(file, part[0]);
            append_string(documents, part[1]);
        }
        append_string(file, below(2) ? "\"}\n" : "\", \"n\": [1]}\r\n");
        append_string(documents, "]");
    }
}

static size_t gzip(tkm_bytes text, uint8_t *out, size_t room) {
    static struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.next_out = out;
    stream.avail_out = (uint32_t)room;
    /* A header with every optional field, so that input can end inside each. */
    struct isal_gzip_header header = {.name = "name",
                                      .name_buf_len = 5,
                                      .comment = "comment",
                                      .comment_buf_len = 8,
                                      .extra = (uint8_t *)"BC\2\0xy",
                                      .extra_buf_len = 6,
                                      .extra_len = 6};
    assert_int_equal(isal_write_gzip_header(&stream, &header), 0);
    stream.gzip_flag = IGZIP_GZIP_NO_HDR;
    stream.next_in = (uint8_t *)text.data;
    stream.avail_in = (uint32_t)text.size;
    assert_int_equal(isal_deflate_stateless(&stream), COMP_OK);
    return room - stream.avail_out;
}

static void add_member(tkm_buffer *file, tkm_compression kind, tkm_bytes text) {
    size_t room = 2 * text.size + 1024, size = 0;
    require(TKM_RESERVE(file, room, NULL) == TKM_OK, "out of memory");
    uint8_t *out = (uint8_t *)file->data + file->size;
    if (kind == TKM_PLAIN) append(file, text);
    if (kind == TKM_GZIP) size = gzip(text, out, room);
    if (kind == TKM_ZSTD) size = ZSTD_compress(out, room, text.data, text.size, 1);
    if (kind == TKM_XZ)
        assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (const void *)text.data,
                                                 text.size, out, &size, room),
                         LZMA_OK);
    file->size += size;
}

/* Three members, the second empty, with a record cut across them. */
static tkm_buffer compress(tkm_compression kind, tkm_bytes text) {
    tkm_buffer file = {0};
    size_t cut = below(text.size);
    add_member(&file, kind, tkm_bytes_slice(text, 0, cut));
    add_member(&file, kind, tkm_bytes_of(""));
    add_member(&file, kind, tkm_bytes_slice(text, cut, text.size));
    return file;
}

static void any_threads_and_chunks_give_the_same_documents(void **state) {
    (void)state;
    for (size_t round = 0; round < 12; round++) {
        assert_int_equal(tkm_path_remove("many", NULL), TKM_OK);
        assert_int_equal(tkm_folder_create("many", NULL), TKM_OK);
        tkm_buffer documents = {0};
        tkm_digest first = {0};
        for (size_t i = 0; i < 12; i++) {
            tkm_buffer text = {0};
            add_records(&text, &documents, 1 + below(100), 40);
            tkm_compression kind =
                (tkm_compression)(round % 2 ? 1 + below(3) : below(2) * below(4));
            tkm_buffer file = compress(kind, tkm_buffer_bytes(&text));
            tkm_error name;
            tkm_error_format(&name, "many/%02zu.jsonl%s", i, suffixes[kind]);
            write_file(name.message, tkm_buffer_bytes(&file));
            if (i == 0) first = tkm_digest_bytes(tkm_buffer_bytes(&file));
            tkm_buffer_free(&text);
            tkm_buffer_free(&file);
        }
        tkm_pass_settings settings = {(size_t)1 << below(17), 1 + below(9)};
        outcome result = read_path("many", defaults, settings);
        assert_documents(&result, tkm_buffer_bytes(&documents), "all");
        assert_true(tkm_digest_equal(result.digest, first));

        settings = (tkm_pass_settings){1 + below(5000), 1 + below(9), .start = result.middle};
        outcome rest = read_path("many", defaults, settings);
        tkm_bytes all = tkm_buffer_bytes(&documents);
        assert_documents(&rest, tkm_bytes_slice(all, result.size_at_middle, all.size), "resumed");
        outcome_free(&result);
        outcome_free(&rest);
        tkm_buffer_free(&documents);
    }
}

static void chunks_share_the_blocks_of_a_digest(void **state) {
    (void)state;
    tkm_buffer text = {0}, documents = {0};
    while (text.size < 2 * TKM_DIGEST_BLOCK + 1000) add_records(&text, &documents, 1, 20000);
    write_file("large.jsonl", tkm_buffer_bytes(&text));
    static const size_t chunk_sizes[] = {1000, 0, 5 * TKM_MIB};
    for (size_t i = 0; i < TKM_COUNT(chunk_sizes); i++) {
        outcome result = read_path("large.jsonl", defaults, (tkm_pass_settings){chunk_sizes[i], 5});
        assert_documents(&result, tkm_buffer_bytes(&documents), "large");
        assert_true(tkm_digest_equal(result.digest, tkm_digest_bytes(tkm_buffer_bytes(&text))));
        outcome_free(&result);
    }
    tkm_buffer_free(&text);
    tkm_buffer_free(&documents);
}

static void the_first_bad_line_is_the_one_reported(void **state) {
    (void)state;
    tkm_buffer text = {0}, documents = {0};
    add_records(&text, &documents, 2000, 60);
    for (size_t i = 0; i < 50; i++) append_string(&text, "{\"text\": null}\n");
    for (tkm_compression kind = TKM_PLAIN; kind <= TKM_XZ; kind++) {
        tkm_buffer file = compress(kind, tkm_buffer_bytes(&text));
        tkm_error name;
        tkm_error_format(&name, "bad.jsonl%s", suffixes[kind]);
        write_file(name.message, tkm_buffer_bytes(&file));
        for (size_t round = 0; round < 4; round++) {
            tkm_pass_settings settings = {1 + below(300), 7, .skips_errors = round == 0};
            outcome result = read_path(name.message, defaults, settings);
            assert_message(&result, ":2001: the field \"text\" is null");
            assert_int_equal(result.status, settings.skips_errors ? TKM_OK : TKM_ERR_FORMAT);
            assert_int_equal(result.skipped, settings.skips_errors ? 50 : 0);
            outcome_free(&result);
        }
        tkm_buffer_free(&file);
    }
    tkm_buffer_free(&text);
    tkm_buffer_free(&documents);
}

static tkm_status decompress_in_steps(tkm_compression kind, tkm_bytes file, size_t step,
                                      tkm_buffer *out, tkm_error *error) {
    tkm_decompressor *decompressor;
    TKM_TRY(tkm_decompressor_new(kind, &decompressor, error));
    tkm_status status = TKM_OK;
    out->size = 0;
    for (bool goes_on = true; status == TKM_OK && goes_on;) {
        size_t before = out->size, offered = TKM_MIN(step, file.size);
        tkm_bytes input = {file.data, offered};
        require(TKM_RESERVE(out, step, NULL) == TKM_OK, "out of memory");
        status = tkm_decompress(decompressor, &input, out, step, error);
        file = tkm_bytes_slice(file, offered - input.size, file.size);
        goes_on = offered > 0 || out->size > before;
    }
    tkm_decompressor_free(decompressor);
    return status;
}

static void compressed_data_may_arrive_in_any_steps_but_not_cut_short(void **state) {
    (void)state;
    tkm_buffer text = {0}, documents = {0}, out = {0};
    add_records(&text, &documents, 5, 30);
    tkm_error error;
    for (tkm_compression kind = TKM_GZIP; kind <= TKM_XZ; kind++) {
        tkm_buffer file = compress(kind, tkm_buffer_bytes(&text));
        for (size_t step = 1; step < 70; step++) {
            assert_ok(decompress_in_steps(kind, tkm_buffer_bytes(&file), step, &out, &error),
                      error);
            assert_true(tkm_bytes_equal(tkm_buffer_bytes(&out), tkm_buffer_bytes(&text)));
        }
        file.size = 0;
        add_member(&file, kind, tkm_buffer_bytes(&text));
        size_t member = file.size;
        add_member(&file, kind, tkm_buffer_bytes(&text));
        for (size_t size = 0; size < file.size; size++) {
            if (size == member) continue;
            assert_fails(decompress_in_steps(kind, (tkm_bytes){file.data, size}, 999, &out, &error),
                         error, TKM_ERR_FORMAT, "truncated");
        }
        append_string(&file, "garbage that follows");
        assert_fails(decompress_in_steps(kind, tkm_buffer_bytes(&file), 999, &out, &error), error,
                     TKM_ERR_FORMAT, "damaged");
        tkm_buffer_free(&file);
    }
    tkm_buffer_free(&text);
    tkm_buffer_free(&documents);
    tkm_buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_threads_and_chunks_give_the_same_documents),
        cmocka_unit_test(chunks_share_the_blocks_of_a_digest),
        cmocka_unit_test(the_first_bad_line_is_the_one_reported),
        cmocka_unit_test(compressed_data_may_arrive_in_any_steps_but_not_cut_short)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}
