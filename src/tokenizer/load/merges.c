#include "tokenizer/load/merges.h"

#include <stdlib.h>

#include "base/thread.h"
#include "unicode/utf8.h"

enum {
    MERGES_PER_TASK = 16384,
    MERGES_PER_LOOKUP = 128,
    MAX_THREADS = 8,
    /* Trying every cut is quadratic in a token's length. */
    MAX_DERIVED_TOKEN_BYTES = 4096
};

tkm_status tkm_spelled_merges_add_half(tkm_spelled_merges *merges, tkm_bytes half,
                                       tkm_error *error) {
    if (half.size > UINT32_MAX - merges->text.size)
        return tkm_fail(error, TKM_ERR_LIMIT, "the merges are past the limit of 4 GiB");
    TKM_TRY(tkm_buffer_append(&merges->text, half.data, half.size, error));
    return TKM_PUSH(&merges->ends, error, (uint32_t)merges->text.size);
}

tkm_status tkm_spelled_merges_add_line(tkm_spelled_merges *merges, tkm_bytes line,
                                       tkm_error *error) {
    if (tkm_bytes_starts_with(line, tkm_bytes_of("#version"))) return TKM_OK;
    size_t spaces = 0, cut = 0;
    for (size_t i = 0; i < line.size; i++) {
        spaces += line.data[i] == ' ';
        cut = line.data[i] == ' ' ? i : cut;
    }
    if (spaces != 1)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "the merge \"%.*s\" is not two tokens with one space between them",
                        TKM_SHOW(line));
    TKM_TRY(tkm_spelled_merges_add_half(merges, tkm_bytes_slice(line, 0, cut), error));
    return tkm_spelled_merges_add_half(merges, tkm_bytes_slice(line, cut + 1, line.size), error);
}

void tkm_spelled_merges_free(tkm_spelled_merges *merges) {
    tkm_buffer_free(&merges->text);
    tkm_ids_free(&merges->ends);
}

typedef struct resolution {
    const tkm_spelled_merges *spelled;
    tkm_model_spec *model;
    size_t prefix_size;
    tkm_buffer joined[MAX_THREADS];
} resolution;

/* Trainers number tokens in the order of their merges, so one comparison mostly saves a lookup. */
static uint32_t find_merged(const tkm_vocab *vocab, tkm_bytes spelling, uint32_t previous) {
    if (vocab->distinct == vocab->entries.size) {
        for (uint32_t id = previous; id <= previous + 1; id++) {
            tkm_bytes guess = tkm_vocab_spelling(vocab, id);
            if (guess.data && tkm_bytes_equal(guess, spelling)) return id;
        }
    }
    return tkm_vocab_find(vocab, spelling);
}

/* `halves` lie one after the other, and `merge` has their ids and the result before it. */
static tkm_status complete_merge(const resolution *work, const tkm_bytes halves[2],
                                 tkm_merge *merge, tkm_buffer *joined, tkm_error *error) {
    tkm_bytes left = halves[0], right = halves[1], merged = {left.data, left.size + right.size};
    if (work->prefix_size > 0) {
        size_t dropped = TKM_MIN(work->prefix_size, right.size);
        joined->size = 0;
        TKM_TRY(tkm_buffer_append(joined, left.data, left.size, error));
        TKM_TRY(tkm_buffer_append(joined, right.data + dropped, right.size - dropped, error));
        merged = tkm_buffer_bytes(joined);
    }
    merge->merged = find_merged(&work->model->vocab, merged, merge->merged);
    if (merge->left != TKM_NO_ID && merge->right != TKM_NO_ID && merge->merged != TKM_NO_ID)
        return TKM_OK;
    tkm_bytes missing = merge->right == TKM_NO_ID ? right : merged;
    if (merge->left == TKM_NO_ID) missing = left;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "merge %td needs the token \"%.*s\", which is not in the vocabulary; use the "
                    "vocabulary and the merges of one tokenizer",
                    merge - work->model->merges.data + 1, TKM_SHOW(missing));
}

static tkm_status resolve_task(void *context, size_t worker, size_t task, tkm_error *error) {
    resolution *work = context;
    tkm_bytes text = tkm_buffer_bytes(&work->spelled->text), halves[2 * MERGES_PER_LOOKUP] = {{0}};
    const uint32_t *ends = work->spelled->ends.data;
    size_t end = TKM_MIN((task + 1) * MERGES_PER_TASK, work->model->merges.size);
    uint32_t previous = 0, ids[2 * MERGES_PER_LOOKUP];
    for (size_t first = task * MERGES_PER_TASK; first < end; first += MERGES_PER_LOOKUP) {
        size_t count = TKM_MIN(end - first, (size_t)MERGES_PER_LOOKUP);
        for (size_t i = 0, half = 2 * first; i < 2 * count; i++, half++)
            halves[i] = tkm_bytes_slice(text, half > 0 ? ends[half - 1] : 0, ends[half]);
        tkm_vocab_find_many(&work->model->vocab, halves, 2 * count, ids);
        for (size_t i = 0; i < count; i++) {
            tkm_merge *merge = &work->model->merges.data[first + i];
            *merge = (tkm_merge){ids[2 * i], ids[2 * i + 1], previous};
            TKM_TRY(complete_merge(work, &halves[2 * i], merge, &work->joined[worker], error));
            previous = merge->merged;
        }
    }
    return TKM_OK;
}

tkm_status tkm_spelled_merges_resolve(const tkm_spelled_merges *merges, tkm_model_spec *model,
                                      tkm_error *error) {
    size_t count = merges->ends.size / 2;
    TKM_TRY(TKM_RESERVE(&model->merges, count, error));
    model->merges.size = count;
    const char *prefix = model->continuing_subword_prefix;
    resolution work = {merges, model, prefix ? strlen(prefix) : 0};
    size_t threads = tkm_cpu_count();
    tkm_status status = tkm_parallel_for(TKM_MIN(threads, (size_t)MAX_THREADS),
                                         (count + MERGES_PER_TASK - 1) / MERGES_PER_TASK,
                                         resolve_task, &work, error);
    for (size_t i = 0; i < MAX_THREADS; i++) tkm_buffer_free(&work.joined[i]);
    return status;
}

/* A merge with the keys that it sorts by, all ascending. */
typedef struct candidate {
    double keys[4];
    tkm_merge merge;
} candidate;

typedef TKM_ARRAY(candidate) candidates;

static int compare_candidates(const void *a, const void *b) {
    const double *first = ((const candidate *)a)->keys, *second = ((const candidate *)b)->keys;
    for (size_t i = 0; i < TKM_COUNT(((candidate *)0)->keys); i++)
        if (first[i] != second[i]) return first[i] < second[i] ? -1 : 1;
    return 0;
}

static candidate make_candidate(const tkm_model_spec *model, tkm_merge_order order, tkm_merge merge,
                                tkm_bytes left, tkm_bytes right) {
    if (order == TKM_MERGES_BY_ID) return (candidate){{merge.merged, (double)left.size}, merge};
    if (order == TKM_MERGES_BY_RANK) return (candidate){{merge.merged, merge.left}, merge};
    return (candidate){{-model->scores.data[merge.merged], -(double)tkm_utf8_count(left),
                        -(double)tkm_utf8_count(right), merge.merged},
                       merge};
}

/* Ways to cut tokens in two. They are looked up many at a time, so that the waits for memory
 * overlap. */
enum { CUTS_AT_ONCE = 256 };
typedef struct token_cuts {
    tkm_bytes lefts[CUTS_AT_ONCE], rights[CUTS_AT_ONCE];
    uint32_t merged[CUTS_AT_ONCE];
    size_t count;
} token_cuts;

static tkm_status try_cuts(const tkm_model_spec *model, tkm_merge_order order, token_cuts *cuts,
                           candidates *found, tkm_error *error) {
    uint32_t lefts[CUTS_AT_ONCE], rights[CUTS_AT_ONCE];
    tkm_vocab_find_many(&model->vocab, cuts->lefts, cuts->count, lefts);
    size_t kept = 0;
    for (size_t i = 0; i < cuts->count; i++) {
        cuts->lefts[kept] = cuts->lefts[i];
        cuts->rights[kept] = cuts->rights[i];
        cuts->merged[kept] = cuts->merged[i];
        lefts[kept] = lefts[i];
        kept += lefts[i] != TKM_NO_ID;
    }
    cuts->count = 0;
    tkm_vocab_find_many(&model->vocab, cuts->rights, kept, rights);
    for (size_t i = 0; i < kept; i++) {
        tkm_merge merge = {lefts[i], rights[i], cuts->merged[i]};
        if (merge.right == TKM_NO_ID) continue;
        TKM_TRY(TKM_PUSH(found, error,
                         make_candidate(model, order, merge, cuts->lefts[i], cuts->rights[i])));
    }
    return TKM_OK;
}

static tkm_status find_candidates(const tkm_model_spec *model, tkm_merge_order order,
                                  candidates *found, tkm_error *error) {
    const tkm_vocab *vocab = &model->vocab;
    bool has_repeats = vocab->distinct < vocab->entries.size;
    token_cuts cuts = {0};
    for (size_t entry = 0; entry < vocab->entries.size; entry++) {
        tkm_bytes token = tkm_vocab_entry_spelling(vocab, entry);
        uint32_t id = vocab->entries.data[entry].id;
        if (token.size > MAX_DERIVED_TOKEN_BYTES)
            return tkm_fail(error, TKM_ERR_LIMIT, "a token of %zu bytes is past the limit of %d",
                            token.size, MAX_DERIVED_TOKEN_BYTES);
        if (has_repeats && tkm_vocab_find(vocab, token) != id) continue;
        for (size_t cut = 1; cut < token.size; cut++) {
            cuts.lefts[cuts.count] = tkm_bytes_slice(token, 0, cut);
            cuts.rights[cuts.count] = tkm_bytes_slice(token, cut, token.size);
            cuts.merged[cuts.count] = id;
            cuts.count += !tkm_utf8_is_continuation(token.data[cut]);
            if (cuts.count == CUTS_AT_ONCE) TKM_TRY(try_cuts(model, order, &cuts, found, error));
        }
    }
    return try_cuts(model, order, &cuts, found, error);
}

/* Tokens usually come in the order of the first key, and then only each one's cuts need sorting. */
static void sort_candidates(candidates *found) {
    candidate *all = found->data;
    bool rises = true;
    for (size_t i = 1; i < found->size; i++) rises &= all[i - 1].keys[0] <= all[i].keys[0];
    for (size_t begin = 0, end = 0; begin < found->size; begin = end) {
        while (end < found->size && (!rises || all[end].keys[0] == all[begin].keys[0])) end++;
        end = TKM_MAX(end, begin + 1);
        qsort(all + begin, end - begin, sizeof *all, compare_candidates);
    }
}

tkm_status tkm_derive_merges(tkm_model_spec *model, tkm_merge_order order, tkm_error *error) {
    candidates found = {0};
    tkm_status status = TKM_RESERVE(&found, model->vocab.entries.size, error);
    if (status == TKM_OK) status = find_candidates(model, order, &found, error);
    if (status == TKM_OK) status = TKM_RESERVE(&model->merges, found.size, error);
    if (status == TKM_OK) {
        sort_candidates(&found);
        for (size_t i = 0; i < found.size; i++) model->merges.data[i] = found.data[i].merge;
        model->merges.size = found.size;
    }
    free(found.data);
    return status;
}
