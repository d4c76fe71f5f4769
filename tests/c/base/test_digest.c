#include <unistd.h>
#include <xxhash.h>

#include "testing.h"

#include "base/cpu.h"
#include "base/digest.h"
#include "base/file.h"

enum { MOST_SIZE = 2 * TKM_DIGEST_BLOCK + 5 };

/* Straight from the definition, with the xxHash library. */
static tkm_digest reference_digest(tkm_bytes bytes) {
    XXH128_canonical_t blocks[3], whole;
    size_t count = 0;
    for (size_t at = 0; at < bytes.size; at += TKM_DIGEST_BLOCK)
        XXH128_canonicalFromHash(
            &blocks[count++],
            XXH3_128bits(bytes.data + at, TKM_MIN(TKM_DIGEST_BLOCK, bytes.size - at)));
    XXH128_canonicalFromHash(&whole, XXH3_128bits(count ? blocks : NULL, count * sizeof *blocks));
    tkm_digest digest;
    memcpy(&digest, &whole, sizeof digest);
    return digest;
}

static void check_every_way(tkm_bytes bytes, const char *path) {
    tkm_error error;
    tkm_digest expected = reference_digest(bytes), found;
    assert_true(tkm_digest_equal(tkm_digest_bytes(bytes), expected));
    assert_ok(tkm_digest_file(path, 3, &found, NULL, &error), error);
    assert_true(tkm_digest_equal(found, expected));

    tkm_digester *digester;
    assert_ok(tkm_digester_new(&digester, &error), error);
    tkm_bytes block = tkm_bytes_slice(bytes, 0, TKM_MIN(bytes.size, TKM_DIGEST_BLOCK));
    tkm_digester_add(digester, block);
    assert_true(tkm_digest_equal(tkm_digester_finish_block(digester), tkm_digest_block(block)));
    for (size_t at = 0, step = 1; at < bytes.size; at += step, step = step * 3 + 1)
        tkm_digester_add(digester, tkm_bytes_slice(bytes, at, TKM_MIN(at + step, bytes.size)));
    assert_true(tkm_digest_equal(tkm_digester_finish(digester), expected));
    tkm_digester_free(digester);
}

static void every_way_and_instruction_set_gives_one_digest(void **state) {
    (void)state;
    static const char *const isa_names[] = {"scalar", "avx2", "avx512"};
    static const size_t sizes[] = {0, 1, 241, TKM_DIGEST_BLOCK, MOST_SIZE};
    char *data = malloc(MOST_SIZE), path[] = "/tmp/tokenmill-test-XXXXXX";
    require(data && close(mkstemp(path)) == 0, "cannot set up");
    for (size_t i = 0; i < MOST_SIZE; i++) data[i] = (char)(i * i >> 11);
    for (size_t i = 0; i < TKM_COUNT(sizes); i++) {
        tkm_error error;
        assert_ok(tkm_file_save(path, (tkm_bytes){data, sizes[i]}, &error), error);
        for (tkm_isa isa = TKM_ISA_SCALAR; isa <= TKM_ISA_AVX512 && tkm_isa_available(isa); isa++) {
            setenv("TOKENMILL_ISA", isa_names[isa], 1);
            check_every_way((tkm_bytes){data, sizes[i]}, path);
        }
    }
    unlink(path);
    free(data);
}

static void sha256_gives_the_published_value(void **state) {
    (void)state;
    tkm_error error;
    tkm_hex sum;
    assert_ok(tkm_sha256_bytes(tkm_bytes_of("abc"), &sum, &error), error);
    assert_string_equal(sum.text,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_and_instruction_set_gives_one_digest),
        cmocka_unit_test(sha256_gives_the_published_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
