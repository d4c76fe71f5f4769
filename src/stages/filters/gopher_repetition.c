/* Gopher's rules against repeated paragraphs, lines and runs of words (Rae et al. 2021, table A1).
 *
 * An n-gram can repeat only where both of its (n-1)-grams do. So only pairs of words are all looked
 * up, and each longer size works on the shrinking list of those that repeated. */
#include "stages/filters/filter.h"

/* Each threshold has the index and the name of its reason. That for n-grams is GRAMS + n. */
enum { PARAGRAPHS = 0, LINES = 2, GRAMS = 2, LONGEST_TOP_GRAM = 4, LONGEST_GRAM = 10 };

static const tkm_threshold thresholds[] = {
    {"dup_para_frac", 0.3, 1},
    {"dup_para_char_frac", 0.2, 1},
    {"dup_line_frac", 0.3, 1},
    {"dup_line_char_frac", 0.2, 1},
    {"top_2_gram", 0.2, 1},
    {"top_3_gram", 0.18, 1},
    {"top_4_gram", 0.16, 1},
    {"duplicated_5_n_grams", 0.15, 1},
    {"duplicated_6_n_grams", 0.14, 1},
    {"duplicated_7_n_grams", 0.13, 1},
    {"duplicated_8_n_grams", 0.12, 1},
    {"duplicated_9_n_grams", 0.11, 1},
    {"duplicated_10_n_grams", 0.10, 1},
    {NULL},
};

/* What lies between empty lines in the stripped text. */
static tkm_status list_paragraphs(tkm_web_page *page, tkm_error *error) {
    tkm_bytes all = tkm_strip(page->text);
    const char *start = all.data, *end = all.data + all.size;
    page->spans.size = 0;
    for (size_t i = 0; i < page->lines.size; i++) {
        tkm_bytes line = page->lines.data[i];
        if (line.size > 0 || line.data < start || line.data >= end) continue;
        if (line.data > start)
            TKM_TRY(
                TKM_PUSH(&page->spans, error, (tkm_bytes){start, (size_t)(line.data - 1 - start)}));
        start = line.data + 1;
    }
    return TKM_PUSH(&page->spans, error, (tkm_bytes){start, (size_t)(end - start)});
}

/* An empty line counts only as the first or the last. */
static tkm_status list_lines(tkm_web_page *page, tkm_error *error) {
    page->spans.size = 0;
    for (size_t i = 0; i < page->lines.size; i++)
        if (page->lines.data[i].size > 0 || i == 0 || i + 1 == page->lines.size)
            TKM_TRY(TKM_PUSH(&page->spans, error, page->lines.data[i]));
    return TKM_OK;
}

static tkm_status judge_spans(tkm_web_page *page, const double *limits, int rule,
                              tkm_filter_verdict *verdict, tkm_error *error) {
    tkm_repeats repeats;
    TKM_TRY(tkm_page_count_repeats(page, &repeats, error));
    if (tkm_share_exceeds(repeats.count, page->spans.size, limits[rule]))
        verdict->reason = rule;
    else if (tkm_share_exceeds(repeats.characters, page->characters, limits[rule + 1]))
        verdict->reason = rule + 1;
    return TKM_OK;
}

/* Lists all pairs of words. `keys` is indexed by word, and tells unequal n-grams apart. */
static void list_pairs(tkm_web_page *page) {
    const tkm_english_word *words = page->english.words.data;
    page->grams.size = page->english.words.size - 1;
    for (uint32_t i = 0; i < page->grams.size; i++) {
        page->grams.data[i].word = i;
        page->keys.data[i] = words[i].hash * 3 + words[i + 1].hash;
    }
}

/* Turns the repeated n-grams into the (n+1)-grams that may repeat. */
static void lengthen(tkm_web_page *page) {
    tkm_gram *grams = page->grams.data;
    size_t count = 0;
    for (size_t i = 1; i < page->grams.size; i++) {
        tkm_gram left = grams[i - 1], right = grams[i];
        page->keys.data[left.word] = (uint64_t)left.first << 32 | right.first;
        grams[count] = left;
        count += left.word + 1 == right.word;
    }
    page->grams.size = count;
}

/* Keeps the n-grams that repeat, and leaves the count of each at its first word in `counts`. */
static tkm_status keep_repeated(tkm_web_page *page, tkm_error *error) {
    TKM_TRY(tkm_page_clear_table(page, page->grams.size, error));
    tkm_gram *grams = page->grams.data;
    const uint64_t *keys = page->keys.data;
    uint32_t *table = page->table.data, *counts = page->counts.data;
    size_t size = page->grams.size, mask = page->table.size - 1;
    unsigned shift = (unsigned)__builtin_clzll(mask);
    for (size_t i = 0; i < size; i++) {
        uint32_t word = grams[i].word, first;
        uint64_t key = keys[word];
        size_t slot = key * UINT64_C(0x9E3779B97F4A7C15) >> shift;
        /* An empty slot is read as this word, so that only a collision takes a branch. */
        for (;; slot = (slot + 1) & mask) {
            first = TKM_MIN(table[slot] - 1, word);
            if (TKM_LIKELY(keys[first] == key)) break;
        }
        table[slot] = first + 1;
        grams[i].first = first;
        counts[word] = 0;
        counts[first]++;
    }
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        grams[kept] = grams[i];
        kept += counts[grams[i].first] > 1;
    }
    page->grams.size = kept;
    return TKM_OK;
}

static size_t gram_characters(const tkm_web_page *page, size_t word, size_t n) {
    size_t characters = 0;
    for (size_t i = word; i < word + n; i++) characters += page->english.words.data[i].characters;
    return characters;
}

/* The characters, with spaces, in all copies of the most frequent n-gram; of equals, the first. */
static size_t top_gram_characters(const tkm_web_page *page, size_t n) {
    size_t top = 0, count = 1;
    for (size_t i = 0; i < page->grams.size; i++) {
        uint32_t first = page->grams.data[i].first;
        if (page->counts.data[first] <= count) continue;
        top = first;
        count = page->counts.data[first];
    }
    return (gram_characters(page, top, n) + n - 1) * count;
}

/* The characters in the n-grams that were met before. Those that begin inside such a one are not
 * met. It uses up `counts`. */
static size_t repeated_characters(tkm_web_page *page, size_t n) {
    size_t characters = 0, next = 0;
    for (size_t i = 0; i < page->grams.size; i++) {
        tkm_gram gram = page->grams.data[i];
        if (gram.word < next) continue;
        if (page->counts.data[gram.first] == 0) {
            characters += gram_characters(page, gram.word, n);
            next = gram.word + n;
        }
        page->counts.data[gram.first] = 0;
    }
    return characters;
}

static tkm_status judge_grams(tkm_web_page *page, const double *limits, tkm_filter_verdict *verdict,
                              tkm_error *error) {
    TKM_TRY(tkm_page_split_words(page, error));
    size_t words = page->english.words.size;
    page->grams.size = 0;
    TKM_TRY(TKM_RESERVE(&page->grams, words, error));
    TKM_TRY(TKM_RESERVE(&page->keys, words, error));
    TKM_TRY(TKM_RESERVE(&page->counts, words, error));
    for (size_t n = 2; n <= LONGEST_GRAM && n <= words; n++) {
        if (n == 2)
            list_pairs(page);
        else
            lengthen(page);
        TKM_TRY(keep_repeated(page, error));
        size_t characters =
            n <= LONGEST_TOP_GRAM ? top_gram_characters(page, n) : repeated_characters(page, n);
        if (tkm_share_exceeds(characters, page->characters, limits[GRAMS + n]))
            return tkm_filter_rejects(verdict, GRAMS + (int)n);
    }
    return TKM_OK;
}

static tkm_status judge(tkm_web_page *page, const double *limits, tkm_filter_verdict *verdict,
                        tkm_error *error) {
    if (page->text.size == 0) return tkm_filter_rejects(verdict, TKM_PAGE_EMPTY);
    TKM_TRY(list_paragraphs(page, error));
    TKM_TRY(judge_spans(page, limits, PARAGRAPHS, verdict, error));
    if (verdict->reason != TKM_PASSES) return TKM_OK;
    TKM_TRY(list_lines(page, error));
    TKM_TRY(judge_spans(page, limits, LINES, verdict, error));
    return verdict->reason == TKM_PASSES ? judge_grams(page, limits, verdict, error) : TKM_OK;
}

const tkm_quality_filter tkm_gopher_repetition = {"gopher-repetition", thresholds, judge,
                                                  TKM_PAGE_REPEATS, TKM_PAGE_SHORT};
