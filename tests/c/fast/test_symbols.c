/* The shortcuts before byte-level merging, on vocabularies that no trainer would make. */
#include <stdlib.h>

#include "random.h"
#include "testing.h"
#include "tokenizer/fast/junctions.h"
#include "tokenizer/fast/symbols.h"
#include "tokenizer/split/byte_alphabet.h"

enum { MOST_CHARACTERS = 12, MOST_BYTES = 4 * MOST_CHARACTERS, TRAINED_MERGES = 70 };

/* They share first, middle and last bytes. */
static tkm_bytes random_word(uint64_t *seed, char room[MOST_BYTES + 1]) {
    static const char *const characters[] = {" ",      "a",      "\u0430", "\u0431",    "\u04B0",
                                             "\u4E30", "\u4E31", "\u5C30", "\U00030C30"};
    char *end = room;
    for (size_t left = 1 + next_random(seed) % MOST_CHARACTERS; left > 0; left--)
        end = stpcpy(end, characters[next_random(seed) % TKM_COUNT(characters)]);
    return (tkm_bytes){room, (size_t)(end - room)};
}

static uint32_t add_token(tkm_vocab *vocab, tkm_bytes bytes) {
    char room[2 * MOST_BYTES];
    tkm_bytes spelling = {room, tkm_byte_alphabet_spell(bytes, room)};
    if (tkm_vocab_find(vocab, spelling) == TKM_NO_ID)
        assert_int_equal(tkm_vocab_add(vocab, spelling, (uint32_t)vocab->entries.size, NULL),
                         TKM_OK);
    return tkm_vocab_find(vocab, spelling);
}

/* Each merge joins two neighbouring stretches of a word. A shuffle then ranks some too early. */
static tkm_model_spec random_model(uint64_t *seed, size_t swaps) {
    tkm_model_spec spec = {.kind = TKM_MODEL_BPE};
    for (int byte = 0; byte < 256; byte++)
        add_token(&spec.vocab, (tkm_bytes){&(char){(char)byte}, 1});
    char room[MOST_BYTES + 1];
    while (spec.merges.size < TRAINED_MERGES) {
        tkm_bytes word = random_word(seed, room);
        size_t reach = 1 + spec.merges.size / 16, begin = next_random(seed) % word.size;
        size_t cut = begin + 1 + next_random(seed) % reach,
               end = cut + 1 + next_random(seed) % reach;
        if (end > word.size) continue;
        tkm_merge merge = {add_token(&spec.vocab, tkm_bytes_slice(word, begin, cut))};
        merge.right = add_token(&spec.vocab, tkm_bytes_slice(word, cut, end));
        merge.merged = add_token(&spec.vocab, tkm_bytes_slice(word, begin, end));
        assert_int_equal(TKM_PUSH(&spec.merges, NULL, merge), TKM_OK);
    }
    for (; swaps > 0; swaps--) {
        tkm_merge *one = &spec.merges.data[next_random(seed) % TRAINED_MERGES], moved = *one;
        tkm_merge *other = &spec.merges.data[next_random(seed) % TRAINED_MERGES];
        *one = *other;
        *other = moved;
    }
    return spec;
}

static int by_merged_id(const void *a, const void *b) {
    return (int)((const tkm_merge *)a)->merged - (int)((const tkm_merge *)b)->merged;
}

static size_t merge(const tkm_model *model, tkm_merge_job job) {
    tkm_model_scratch scratch = {0};
    assert_int_equal(tkm_bpe_merge(model, &scratch, &job, 1, NULL), TKM_OK);
    tkm_model_scratch_free(&scratch);
    return job.count;
}

/* Returns how many symbols the shortcuts spared. */
static size_t check_word(const tkm_model *model, const tkm_symbol_tables *tables,
                         const tkm_junctions *junctions, tkm_bytes word) {
    uint32_t wanted[MOST_BYTES], got[MOST_BYTES], ends[MOST_BYTES];
    for (size_t i = 0; i < word.size; i++) wanted[i] = (uint8_t)word.data[i];
    size_t wanted_count = merge(model, (tkm_merge_job){wanted, word.size});
    size_t parts = tkm_junctions_split(junctions, word, 0, ends), count = 0, spared = 0;
    for (size_t i = 0, begin = 0; i < parts; begin = ends[i++]) {
        tkm_bytes part = tkm_bytes_slice(word, begin, ends[i]);
        tkm_merge_job job = {got + count, tkm_write_byte_level_symbols(tables, part, got + count)};
        if (tkm_ascii_prefix(part) == part.size)
            job.ascii_ranks = &tables->ascii_ranks, job.ascii = part.data;
        spared += part.size - job.count;
        count += merge(model, job);
    }
    require(count == wanted_count && memcmp(got, wanted, count * sizeof *got) == 0, "%s",
            word.data);
    return spared;
}

static void whole_characters_and_junctions_change_no_id(void **state) {
    (void)state;
    uint32_t byte_ids[256];
    for (uint32_t byte = 0; byte < 256; byte++) byte_ids[byte] = byte;
    uint64_t seed = 6;
    size_t spared = 0;
    for (size_t round = 0; round < 240; round++) {
        tkm_model_spec spec = random_model(&seed, round % 3 * 8);
        if (round % 4 == 0)
            qsort(spec.merges.data, TRAINED_MERGES, sizeof(tkm_merge), by_merged_id);
        tkm_model *model;
        tkm_symbol_tables *tables;
        tkm_junctions *junctions;
        assert_int_equal(tkm_model_create(&spec, &model, NULL), TKM_OK);
        assert_int_equal(tkm_symbol_tables_create(model, byte_ids, true, &tables, NULL), TKM_OK);
        assert_int_equal(tkm_junctions_create(&spec.vocab, true, &junctions, NULL), TKM_OK);
        char room[MOST_BYTES + 1];
        for (int i = 0; i < 300; i++)
            spared += check_word(model, tables, junctions, random_word(&seed, room));
        free(junctions);
        free(tables);
        tkm_model_free(model);
        tkm_model_spec_free(&spec);
    }
    assert_true(spared > 20000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_characters_and_junctions_change_no_id)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
