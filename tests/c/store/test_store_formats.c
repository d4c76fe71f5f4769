/* Our writers against our readers, and the readers against seeded damage. */
#include <stdio.h>

#include "base/file.h"
#include "export/plan.h"
#include "store/gguf.h"
#include "store/safetensors.h"
#include "store/zip.h"
#include "testing.h"

enum { MUTATIONS = 20000 };

static tkm_error error;
static char path[] = "store-formats-XXXXXX/file";

static int make_folder(void **state) {
    (void)state;
    char *slash = strchr(path, '/');
    *slash = '\0';
    bool made = mkdtemp(path) != NULL;
    *slash = '/';
    return !made;
}

static int remove_folder(void **state) {
    (void)state;
    *strchr(path, '/') = '\0';
    return tkm_path_remove(path, NULL) != TKM_OK;
}

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 33;
}

static void require_inside(tkm_bytes file, const void *data, size_t size) {
    size_t offset = (uintptr_t)data - (uintptr_t)file.data;
    require(offset <= file.size && size <= file.size - offset, "a view lies outside its file");
}

/* Each copy has a block of its exact size, so that the sanitizer sees a read past its end. */
static void survive_mutations(tkm_bytes original, tkm_status (*read)(tkm_bytes)) {
    static const char telling[] = "\xFF\x00\x80\x01\x39-\"[";
    assert_ok(read(original), error);
    uint64_t seed = 5;
    size_t refused = 0;
    for (size_t round = 0; round < MUTATIONS; round++) {
        size_t size = round % 8 ? original.size : 1 + next_random(&seed) % original.size;
        char *copy = malloc(size);
        require(copy, "out of memory");
        memcpy(copy, original.data, size);
        for (size_t edits = 1 + next_random(&seed) % 3; edits > 0; edits--) {
            size_t at = next_random(&seed) % size, run = (size_t)1 << next_random(&seed) % 4;
            uint64_t choice = next_random(&seed);
            int byte = round % 2 ? (int)choice : telling[choice % (sizeof telling - 1)];
            memset(copy + at, byte, TKM_MIN(run, size - at));
        }
        error.message[0] = '\0';
        tkm_status status = read((tkm_bytes){copy, size});
        require(status != TKM_ERR_MEMORY, "round %zu asked for too much memory", round);
        require(status == TKM_OK || error.message[0], "round %zu failed in silence", round);
        refused += status != TKM_OK;
        free(copy);
    }
    assert_in_range(refused, MUTATIONS / 10, MUTATIONS - MUTATIONS / 200);
}

static tkm_status read_zip(tkm_bytes file) {
    tkm_zip zip;
    TKM_TRY(tkm_zip_open(&zip, file, &error));
    for (size_t i = 0; i < zip.count; i++) {
        require_inside(file, zip.entries[i].content.data, zip.entries[i].content.size);
        assert_true(tkm_name_stays_inside(tkm_bytes_of(zip.entries[i].name)));
    }
    tkm_zip_close(&zip);
    return TKM_OK;
}

static void archives_round_trip_and_survive_damage(void **state) {
    (void)state;
    tkm_named_bytes files[] = {
        {"a/config.json", {"{}", 2}}, {"a/empty.txt", {"", 0}}, {"z.txt", {"PK\5\6", 4}}};
    tkm_export_plan plan = {.files = {files, TKM_COUNT(files)}};
    assert_ok(tkm_export_write_zip(&plan, path, &error), error);
    tkm_bytes file;
    tkm_zip zip;
    assert_ok(tkm_file_map(path, &file, &error), error);
    assert_ok(tkm_zip_open(&zip, file, &error), error);
    for (size_t i = 0; i < TKM_COUNT(files); i++)
        assert_true(tkm_bytes_equal(tkm_zip_find(&zip, files[i].name)->content, files[i].content));
    tkm_zip_close(&zip);
    survive_mutations(file, read_zip);
    tkm_file_unmap(&file);
}

static tkm_status read_safetensors(tkm_bytes file) {
    tkm_arena arena = {0};
    tkm_tensors tensors = {0};
    tkm_members metadata;
    tkm_status status = tkm_safetensors_read(file, &arena, &tensors, &metadata, &error);
    for (size_t i = 0; status == TKM_OK && i < tensors.size; i++) {
        const tkm_tensor *tensor = &tensors.data[i];
        require_inside(file, tensor->data, tensor->size);
        assert_int_equal(tkm_tensor_elements(tensor) * tkm_tensor_type_bits(tensor->type),
                         tensor->size * 8);
    }
    free(tensors.data);
    tkm_arena_free(&arena);
    return status;
}

static void safetensors_round_trip_and_survive_damage(void **state) {
    (void)state;
    static const uint16_t values[] = {1, 2, 3, 4, 5, 6}, transposed[] = {1, 4, 2, 5, 3, 6};
    const tkm_tensor written[] = {
        {"bytes", TKM_TENSOR_U8, 1, (uint64_t[]){3}, NULL, "abc", 3},
        {"turned", TKM_TENSOR_U16, 2, (uint64_t[]){3, 2}, (uint64_t[]){1, 3}, values, 12},
        {"none", TKM_TENSOR_F32, 2, (uint64_t[]){0, 7}, NULL, "", 0},
    };
    const char *const pairs[] = {"format", "pt", NULL};
    assert_ok(tkm_safetensors_save(path, written, TKM_COUNT(written), pairs, &error), error);
    tkm_bytes file;
    tkm_arena arena = {0};
    tkm_tensors read = {0};
    tkm_members metadata;
    assert_ok(tkm_file_map(path, &file, &error), error);
    assert_ok(tkm_safetensors_read(file, &arena, &read, &metadata, &error), error);
    assert_int_equal(read.size, 3);
    assert_memory_equal(read.data[1].data, transposed, sizeof transposed);
    assert_int_equal((uintptr_t)read.data[1].data % 8, 0);
    assert_memory_equal(read.data[2].data, "abc", 3);
    assert_true(tkm_bytes_is(tkm_members_get(&metadata, "format"), "\"pt\""));
    free(read.data);
    tkm_arena_free(&arena);
    survive_mutations(file, read_safetensors);
    tkm_file_unmap(&file);
}

static void gathering_may_start_and_stop_inside_a_row(void **state) {
    (void)state;
    const tkm_tensor rows = {"",           TKM_TENSOR_U8, 2, (uint64_t[]){3, 3}, (uint64_t[]){4, 1},
                             "abc.def.ghi"};
    for (size_t first = 0; first < 9; first++) {
        for (size_t count = 1; first + count <= 9; count++) {
            char out[9];
            tkm_tensor_gather(&rows, first, count, out);
            assert_memory_equal(out, &"abcdefghi"[first], count);
        }
    }
}

static tkm_status read_gguf(tkm_bytes content) {
    tkm_store *store;
    tkm_bytes file;
    tkm_gguf gguf;
    assert_ok(
        tkm_store_from_memory("memory", &(tkm_named_bytes){"m.gguf", content}, 1, &store, &error),
        error);
    assert_ok(tkm_store_read(store, "m.gguf", &file, &error), error);
    tkm_status status = tkm_gguf_open(&gguf, store, "m.gguf", &error);
    for (size_t i = 0; i < gguf.tensor_count; i++)
        require_inside(file, gguf.tensors[i].data, gguf.tensors[i].size);
    for (const tkm_gguf_value *value = gguf.values; value && value < gguf.values + gguf.value_count;
         value++) {
        tkm_bytes rest = value->items;
        require_inside(file, rest.data, rest.size);
        for (size_t i = 0; value->type == TKM_GGUF_STRING && i < value->count; i++) {
            tkm_bytes string = tkm_gguf_next_string(&rest);
            require_inside(value->items, string.data, string.size);
        }
    }
    tkm_gguf_close(&gguf);
    tkm_store_free(store);
    return status;
}

#define U32(low) low "\0\0\0"
#define U64(low) low "\0\0\0\0\0\0\0"

static void gguf_survives_damage(void **state) {
    (void)state;
    /* clang-format off */
    static const char file[320] =
        "GGUF" U32("\3") U64("\2") U64("\3")
        U64("\21") "general.alignment" U32("\4") U32("\10")
        U64("\1") "s" U32("\11") U32("\10") U64("\2") U64("\2") "ab" U64("\0")
        U64("\1") "f" U32("\11") U32("\6") U64("\1") U32("\0")
        U64("\1") "a" U32("\2") U64("\2") U64("\2") U32("\0") U64("\0")
        U64("\1") "q" U32("\1") U64("\40") U32("\10") U64("\20");
    /* clang-format on */
    survive_mutations((tkm_bytes){file, sizeof file}, read_gguf);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(archives_round_trip_and_survive_damage),
        cmocka_unit_test(safetensors_round_trip_and_survive_damage),
        cmocka_unit_test(gathering_may_start_and_stop_inside_a_row),
        cmocka_unit_test(gguf_survives_damage),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
