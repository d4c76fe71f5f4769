#include <stdlib.h>

#include "base/cpu.h"
#include "random.h"
#include "testing.h"
#include "tokenizer/model/kinds.h"

enum { LETTERS = 3, MERGES = 60, LONGEST_WORD = 700 };

/* The definition of BPE, with no regard for time. */
static size_t merge_plainly(const tkm_model_spec *spec, uint32_t *ids, uint32_t *firsts,
                            size_t count) {
    for (uint32_t i = 0; i < count; i++) firsts[i] = i;
    for (;; count--) {
        size_t best = MERGES, place = 0;
        for (size_t i = 0; i + 1 < count; i++) {
            size_t rank = MERGES; /* The last listing of a pair counts. */
            for (size_t r = 0; r < MERGES; r++) {
                if (spec->merges.data[r].left == ids[i] && spec->merges.data[r].right == ids[i + 1])
                    rank = r;
            }
            if (rank < best) best = rank, place = i;
        }
        if (best == MERGES) return count;
        ids[place] = spec->merges.data[best].merged;
        memmove(ids + place + 1, ids + place + 2, (count - place - 2) * sizeof *ids);
        memmove(firsts + place + 1, firsts + place + 2, (count - place - 2) * sizeof *ids);
    }
}

static void check_word(const tkm_model_spec *spec, const tkm_pairs *pairs, size_t count,
                       uint64_t *seed) {
    tkm_merge_fn *variants[] = {
        tkm_merge_scalar,
#if defined(__x86_64__)
        tkm_merge_avx2
#endif
    };
    uint32_t word[LONGEST_WORD] = {0}, wanted[LONGEST_WORD], wanted_firsts[LONGEST_WORD];
    for (size_t i = 0; i < count; i++) word[i] = (uint32_t)(next_random(seed) % LETTERS);
    memcpy(wanted, word, sizeof word);
    size_t kept = merge_plainly(spec, wanted, wanted_firsts, count);
    for (size_t isa = 0; isa < TKM_COUNT(variants) && tkm_isa_available((tkm_isa)isa); isa++) {
        uint32_t ids[LONGEST_WORD], firsts[LONGEST_WORD];
        uint32_t *work = malloc(tkm_merge_work_size(count) * sizeof *work);
        require(work, "out of memory");
        memcpy(ids, word, sizeof word);
        tkm_merge_job job = {ids, count, firsts};
        variants[isa](pairs, &job, 1, work);
        assert_int_equal(job.count, kept);
        assert_memory_equal(ids, wanted, kept * sizeof *ids);
        assert_memory_equal(firsts, wanted_firsts, kept * sizeof *ids);
        free(work);
    }
}

static void merging_follows_the_definition_for_any_ranks(void **state) {
    (void)state;
    static const size_t sizes[] = {0,  1,  2,  7,  15,  16,  17,  31,
                                   32, 62, 63, 64, 255, 256, 257, LONGEST_WORD};
    uint64_t seed = 3;
    for (int round = 0; round < 12; round++) {
        tkm_merge merges[MERGES];
        for (uint32_t i = 0; i < MERGES; i++) {
            uint32_t known = LETTERS + i / 4;
            merges[i] = (tkm_merge){(uint32_t)(next_random(&seed) % known),
                                    (uint32_t)(next_random(&seed) % known),
                                    LETTERS + i / (1 + (uint32_t)round % 3)};
        }
        /* Shuffled, so that a merge can make a pair that ranks better than itself. */
        for (size_t i = 1; round % 2 && i < MERGES; i++) {
            size_t other = next_random(&seed) % (i + 1);
            tkm_merge moved = merges[i];
            merges[i] = merges[other];
            merges[other] = moved;
        }
        tkm_model_spec spec = {.merges = {merges, MERGES}};
        tkm_pairs pairs = {0};
        assert_int_equal(tkm_pairs_build(&pairs, &spec, NULL), TKM_OK);
        for (size_t i = 0; i < TKM_COUNT(sizes); i++) check_word(&spec, &pairs, sizes[i], &seed);
        tkm_pairs_free(&pairs);
    }
}

static tkm_bytes random_token(uint64_t *seed, char token[6]) {
    size_t size = next_random(seed) % 7;
    for (size_t i = 0; i < size; i++)
        token[i] = (char)(next_random(seed) % (i == 1 ? 256 : 4) * 85);
    return (tkm_bytes){token, size};
}

static void the_trie_finds_what_the_vocabulary_finds(void **state) {
    (void)state;
    uint64_t seed = 4;
    char room[6];
    tkm_vocab vocab = {0};
    for (uint32_t id = 0; id < 20000; id++)
        assert_int_equal(tkm_vocab_add(&vocab, random_token(&seed, room), id, NULL), TKM_OK);
    tkm_trie trie = {0};
    assert_int_equal(tkm_trie_build(&trie, &vocab, NULL), TKM_OK);
    for (int round = 0; round < 100000; round++) {
        tkm_bytes token = random_token(&seed, room);
        uint32_t node = TKM_TRIE_ROOT;
        for (size_t i = 0; i < token.size && node != TKM_TRIE_NOWHERE; i++)
            node = tkm_trie_step(&trie, node, token.data[i]);
        assert_int_equal(trie.data[node].id, tkm_vocab_find(&vocab, token));
    }
    free(trie.data);
    tkm_vocab_free(&vocab);
}

static tkm_bytes random_text(uint64_t *seed, size_t kinds, size_t length, char *room) {
    static const char *const characters[] = {"a", "b", "\u2581", "\u00E9", "?"};
    size_t size = 0;
    while (length-- > 0)
        size = (size_t)(stpcpy(room + size, characters[next_random(seed) % kinds]) - room);
    return (tkm_bytes){room, size};
}

static void many_words_score_as_each_does_alone(void **state) {
    (void)state;
    enum { WORDS = 150, LONGEST = 500 };
    static char texts[WORDS][3 * LONGEST + 1];
    uint64_t seed = 5;
    for (int round = 0; round < 40; round++) {
        /* Few scores make ties common, and one kind of character makes more tokens than room. */
        size_t kinds = 1 + (size_t)round % 4;
        tkm_model_spec spec = {.kind = TKM_MODEL_UNIGRAM, .unk_id = 5};
        for (uint32_t id = 0; id < 200; id++) {
            tkm_bytes token = random_text(&seed, kinds, 1 + next_random(&seed) % 9, texts[0]);
            assert_int_equal(tkm_vocab_add(&spec.vocab, token, id, NULL), TKM_OK);
            double score = -0.1 * (double)(next_random(&seed) % 9);
            assert_int_equal(TKM_PUSH(&spec.scores, NULL, score), TKM_OK);
        }
        tkm_model *model;
        assert_int_equal(tkm_model_create(&spec, &model, NULL), TKM_OK);
        tkm_bytes words[WORDS];
        for (size_t i = 0; i < WORDS; i++)
            words[i] = random_text(&seed, i % 9 ? kinds : 5,
                                   1 + next_random(&seed) % (i % 50 ? 12 : LONGEST), texts[i]);
        tkm_model_scratch scratch = {0};
        tkm_ids got = {0}, wanted = {0};
        size_t ends[WORDS];
        assert_int_equal(tkm_unigram_encode_many(model, words, WORDS, &scratch, &got, ends, NULL),
                         TKM_OK);
        for (size_t i = 0; i < WORDS; i++) {
            assert_int_equal(tkm_model_encode(model, words[i], &scratch, &wanted, NULL, NULL),
                             TKM_OK);
            assert_int_equal(ends[i], wanted.size);
        }
        assert_memory_equal(got.data, wanted.data, got.size * sizeof *got.data);
        tkm_ids_free(&got);
        tkm_ids_free(&wanted);
        tkm_model_scratch_free(&scratch);
        tkm_model_free(model);
        tkm_model_spec_free(&spec);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_follows_the_definition_for_any_ranks),
        cmocka_unit_test(many_words_score_as_each_does_alone),
        cmocka_unit_test(the_trie_finds_what_the_vocabulary_finds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
