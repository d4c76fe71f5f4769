/* Damaged files from memory, where a sanitizer sees every read past their end. */
#include "testing.h"

#include "replay/difference.h"
#include "store/torch_load.h"
#include "store/torch_view.h"

/* [{"t": torch.tensor([[1, 2, 3], [4, 5, 6]], dtype=torch.int8).t(), "n": (-2, 1.5, b"a")}] in the
 * legacy format. Octal escapes, since a hexadecimal one would swallow the letter after it. */
static const char recording[] = "\200\2\212\12\154\374\234\106\371\40\152\250\120\31."
                                "\200\2M\351\3."
                                "\200\2}\214\15little_endian\210s."
                                "\200\4]\224}\224(\214\1t"
                                "ctorch._utils\n_rebuild_tensor_v2\n("
                                "(\214\7storagectorch\nCharStorage\n\214\1k\214\3cpuK\6NtQ"
                                "K\0K\3K\2\206K\1K\3\206\211"
                                "\214\13collections\214\13OrderedDict\223)RtR"
                                "\214\1n\212\1\376G\77\370\0\0\0\0\0\0"
                                "c_codecs\nencode\n\214\1a\214\6latin1\206R\207ua."
                                "\200\2]\214\1ka."
                                "\6\0\0\0\0\0\0\0\1\2\3\4\5\6";
static const size_t recording_size = sizeof recording - 1;

static void the_recording_is_read(void **state) {
    (void)state;
    tkm_arena arena = {0};
    tkm_value root;
    tkm_error error;
    assert_ok(tkm_torch_load((tkm_bytes){recording, recording_size}, NULL, &arena, &root, &error),
              error);
    const tkm_value *dict = tkm_value_item(&root, 0);
    const tkm_tensor *tensor = tkm_value_tensor(tkm_value_find(dict, "t"));
    static const char transposed[] = {1, 4, 2, 5, 3, 6};
    for (size_t i = 0; i < TKM_COUNT(transposed); i++)
        assert_int_equal(*tkm_view_element(tensor, i), transposed[i]);
    const tkm_value *others = tkm_value_find(dict, "n");
    assert_int_equal(tkm_value_integer(tkm_value_item(others, 0)), -2);
    assert_true(tkm_value_real(tkm_value_item(others, 1)) == 1.5);
    assert_true(tkm_bytes_is(tkm_value_bytes(tkm_value_item(others, 2)), "a"));
    tkm_arena_free(&arena);
}

/* What is accepted is compared with itself, which reads all of it. */
static tkm_status load_changed(size_t size, size_t at, char byte) {
    char *copy = malloc(size);
    require(copy, "out of memory");
    memcpy(copy, recording, size);
    copy[at] = byte;
    tkm_arena arena = {0};
    tkm_value root;
    tkm_error error = {""};
    tkm_status status = tkm_torch_load((tkm_bytes){copy, size}, NULL, &arena, &root, &error);
    tkm_difference found = {0};
    if (status == TKM_OK)
        assert_false(tkm_find_difference(&root, &root, &found));
    else
        require(error.message[0] && status != TKM_ERR_MEMORY, "byte %zu as %d", at, byte);
    tkm_arena_free(&arena);
    free(copy);
    return status;
}

static void every_prefix_is_refused(void **state) {
    (void)state;
    for (size_t size = 1; size < recording_size; size++)
        assert_int_equal(load_changed(size, 0, recording[0]), TKM_ERR_FORMAT);
}

static void every_changed_byte_is_refused_or_harmless(void **state) {
    (void)state;
    for (size_t at = 0; at < recording_size; at++)
        for (int byte = 0; byte < 256; byte++) load_changed(recording_size, at, (char)byte);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_recording_is_read),
        cmocka_unit_test(every_prefix_is_refused),
        cmocka_unit_test(every_changed_byte_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
