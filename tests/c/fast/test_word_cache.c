#include <stdio.h>

#include "random.h"
#include "testing.h"
#include "tokenizer/fast/cache.h"

/* More than one probe takes. */
enum { WORDS = 1100 };

typedef struct made_up_model {
    uint32_t salt;
    size_t misses;
    bool fails;
} made_up_model;

/* From none to nine ids, up to the highest allowed, that depend on every byte. */
static tkm_status made_up_ids(void *context, tkm_bytes word, tkm_ids *ids, tkm_error *error) {
    made_up_model *model = context;
    model->misses++;
    uint32_t hash = model->salt;
    for (size_t i = 0; i < word.size; i++) hash = (hash ^ (uint8_t)word.data[i]) * 16777619 + 1;
    for (uint32_t i = 0; i < (hash >> 8) % 10; i++)
        TKM_TRY(TKM_PUSH(ids, error, (hash * (i + 1)) >> 8));
    return TKM_OK;
}

static tkm_status resolve(void *context, tkm_miss *misses, size_t count, tkm_ids *found,
                          tkm_error *error) {
    if (((made_up_model *)context)->fails) return tkm_fail_memory(error);
    for (size_t i = count; i-- > 0;) {
        misses[i].begin = found->size;
        TKM_TRY(made_up_ids(context, misses[i].word, found, error));
        misses[i].end = found->size;
    }
    return TKM_OK;
}

/* In lists of any length, so that each ends in another place of a vector. */
static void add_in_lists(tkm_cache *cache, tkm_cache_client *client, tkm_word_list words,
                         uint64_t *seed, tkm_ids *ids) {
    uint32_t ends[WORDS];
    for (size_t first = 0, count; first < words.count; first += count) {
        count = 1 + next_random(seed) % (words.count - first);
        uint32_t begin = first > 0 ? words.ends[first - 1] : 0;
        for (size_t i = 0; i < count; i++) ends[i] = words.ends[first + i] - begin;
        tkm_word_list list = {{words.text.data + begin, ends[count - 1]}, ends, count};
        assert_int_equal(tkm_cache_add(cache, client, list, ids, NULL), TKM_OK);
    }
    assert_int_equal(tkm_cache_flush(cache, client, ids, NULL), TKM_OK);
}

static void run_batches(tkm_isa isa, size_t batches, uint64_t distinct_words,
                        made_up_model models[2]) {
    tkm_cache cache = {0};
    assert_int_equal(tkm_cache_open(&cache, NULL), TKM_OK);
    cache.isa = isa;
    tkm_ids got = {0}, wanted = {0};
    uint64_t seed = 2;
    tkm_cache_client clients[2] = {{TKM_STAGE_PIECE, resolve, &models[0]},
                                   {TKM_STAGE_PART, resolve, &models[1]}};
    for (size_t batch = 0; batch < batches; batch++) {
        made_up_model direct = models[batch % 2];
        char text[WORDS * 128] = {0};
        uint32_t ends[WORDS], size = 0;
        size_t got_ends[WORDS], wanted_ends[WORDS];
        got.size = wanted.size = 0;
        for (size_t i = 0; i < WORDS; i++) {
            /* Words are filled up with NULs, so that some differ only in their size. */
            uint64_t word = next_random(&seed) % (next_random(&seed) % 2 ? distinct_words : 600);
            uint32_t word_size = (uint32_t)(word % 3 ? 6 + word % 13 : 6 + word % 100);
            if (word % 50 == 1) word_size = (uint32_t)word / 50 % 6;
            char digits[7];
            snprintf(digits, sizeof digits, "%06x", (unsigned)(word / 4 & 0xFFFFFF));
            if (word % 7 > 0) memcpy(text + size, digits, TKM_MIN(word_size, 6));
            assert_int_equal(
                made_up_ids(&direct, (tkm_bytes){text + size, word_size}, &wanted, NULL), TKM_OK);
            ends[i] = size += word_size;
            wanted_ends[i] = wanted.size;
        }
        tkm_word_list words = {{text, size}, ends, WORDS};
        if (batch % 3 == 0) {
            add_in_lists(&cache, &clients[batch % 2], words, &seed, &got);
        } else {
            assert_int_equal(
                tkm_cache_encode(&cache, &clients[batch % 2], words, &got, got_ends, NULL), TKM_OK);
            assert_memory_equal(got_ends, wanted_ends, sizeof got_ends);
        }
        assert_int_equal(got.size, wanted.size);
        assert_memory_equal(got.data, wanted.data, got.size * sizeof *got.data);
    }
    tkm_ids_free(&got);
    tkm_ids_free(&wanted);
    tkm_cache_client_close(&clients[0]);
    tkm_cache_client_close(&clients[1]);
    tkm_cache_close(&cache);
}

static void ids_stay_right_when_lines_and_ring_overflow(void **state) {
    (void)state;
    made_up_model models[2] = {{1}, {2}};
    tkm_isa best;
    assert_int_equal(tkm_isa_select(&best, NULL), TKM_OK);
    run_batches(best, 1400, 2000000, models);
    assert_true(models[0].misses > 200000);
    run_batches(TKM_ISA_SCALAR, 200, 20000, models);
}

static void a_known_word_is_not_worked_out_again(void **state) {
    (void)state;
    made_up_model models[2] = {{1}, {2}};
    tkm_isa best;
    assert_int_equal(tkm_isa_select(&best, NULL), TKM_OK);
    run_batches(best, 400, 600, models);
    /* Three words in a hundred are too long to keep. */
    assert_true(models[0].misses < 600 + 200 * WORDS * 4 / 100);
}

static void ids_and_ends_keep_their_place_among_words(void **state) {
    (void)state;
    enum { TEXTS = 6000 };
    static char texts[TEXTS][8];
    static size_t got_ends[TEXTS], wanted_ends[TEXTS];
    tkm_cache cache = {0};
    assert_int_equal(tkm_cache_open(&cache, NULL), TKM_OK);
    made_up_model model = {1};
    tkm_cache_client client = {TKM_STAGE_PIECE, resolve, &model};
    tkm_ids got = {0}, wanted = {0};
    uint64_t seed = 8;
    for (uint32_t i = 0; i < TEXTS; i++) {
        uint32_t size = (uint32_t)snprintf(texts[i], sizeof texts[i], "%u",
                                           (unsigned)(next_random(&seed) % 900));
        tkm_word_list words = {{texts[i], size}, &size, next_random(&seed) % 4 > 0};
        assert_int_equal(tkm_cache_add(&cache, &client, words, &got, NULL), TKM_OK);
        if (words.count > 0)
            assert_int_equal(made_up_ids(&model, words.text, &wanted, NULL), TKM_OK);
        /* One run of ids is longer than all that the cache holds back. */
        for (size_t left = i == TEXTS / 2 ? 30000 : next_random(&seed) % 2; left > 0; left--) {
            assert_int_equal(tkm_cache_add_id(&cache, &client, i, &got, NULL), TKM_OK);
            assert_int_equal(TKM_PUSH(&wanted, NULL, i), TKM_OK);
        }
        assert_int_equal(tkm_cache_note_end(&cache, &client, &got_ends[i], &got, NULL), TKM_OK);
        wanted_ends[i] = wanted.size;
    }
    assert_int_equal(tkm_cache_flush(&cache, &client, &got, NULL), TKM_OK);
    assert_memory_equal(got_ends, wanted_ends, sizeof got_ends);
    assert_int_equal(got.size, wanted.size);
    assert_memory_equal(got.data, wanted.data, got.size * sizeof *got.data);
    tkm_ids_free(&got);
    tkm_ids_free(&wanted);
    tkm_cache_client_close(&client);
    tkm_cache_close(&cache);
}

static void a_failure_leaves_nothing_for_the_next_text(void **state) {
    (void)state;
    tkm_cache cache = {0};
    assert_int_equal(tkm_cache_open(&cache, NULL), TKM_OK);
    made_up_model model = {1, .fails = true};
    tkm_cache_client client = {TKM_STAGE_PIECE, resolve, &model};
    tkm_ids got = {0}, wanted = {0};
    tkm_word_list first = {{"onetwo", 6}, (uint32_t[]){3, 6}, 2},
                  second = {{"mill", 4}, &(uint32_t){4}, 1};
    assert_int_equal(tkm_cache_encode(&cache, &client, first, &got, NULL, NULL), TKM_ERR_MEMORY);
    model.fails = false;
    assert_int_equal(tkm_cache_encode(&cache, &client, second, &got, NULL, NULL), TKM_OK);
    assert_int_equal(made_up_ids(&model, second.text, &wanted, NULL), TKM_OK);
    assert_int_equal(got.size, wanted.size);
    assert_memory_equal(got.data, wanted.data, got.size * sizeof *got.data);
    tkm_ids_free(&got);
    tkm_ids_free(&wanted);
    tkm_cache_client_close(&client);
    tkm_cache_close(&cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_stay_right_when_lines_and_ring_overflow),
        cmocka_unit_test(ids_and_ends_keep_their_place_among_words),
        cmocka_unit_test(a_failure_leaves_nothing_for_the_next_text),
        cmocka_unit_test(a_known_word_is_not_worked_out_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
