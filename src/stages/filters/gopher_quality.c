/* Gopher's rules for what looks like prose (Rae et al. 2021, appendix A.1.1). */
#include <math.h>

#include "stages/filters/filter.h"

enum {
    MIN_WORDS,
    MAX_WORDS,
    MIN_LENGTH,
    MAX_LENGTH,
    MAX_SYMBOLS,
    MAX_BULLETS,
    MAX_ELLIPSES,
    MIN_ALPHABETIC,
    MIN_STOP_WORDS
};

static const tkm_threshold thresholds[] = {
    [MIN_WORDS] = {"min_doc_words", 50, INFINITY},
    [MAX_WORDS] = {"max_doc_words", 100000, INFINITY},
    [MIN_LENGTH] = {"min_avg_word_length", 3, INFINITY},
    [MAX_LENGTH] = {"max_avg_word_length", 10, INFINITY},
    [MAX_SYMBOLS] = {"max_symbol_word_ratio", 0.1, INFINITY},
    [MAX_BULLETS] = {"max_bullet_lines_ratio", 0.9, 1},
    [MAX_ELLIPSES] = {"max_ellipsis_lines_ratio", 0.3, 1},
    [MIN_ALPHABETIC] = {"max_non_alpha_words_ratio", 0.8, 1}, /* Despite its name, a minimum. */
    [MIN_STOP_WORDS] = {"min_stop_words", 2, 8},
    {NULL},
};

/* Those that do not overlap. */
static size_t count_occurrences(tkm_bytes text, const char *string) {
    tkm_bytes wanted = tkm_bytes_of(string);
    size_t count = 0;
    for (const char *at = text.data, *end = at + text.size;
         (at = memchr(at, string[0], (size_t)(end - at))) != NULL;) {
        bool is_found = tkm_bytes_starts_with((tkm_bytes){at, (size_t)(end - at)}, wanted);
        count += is_found;
        at += is_found ? wanted.size : 1;
    }
    return count;
}

static bool has_stop_words(const tkm_english *english, double least) {
    static const char stop_words[][16] = {"the", "to", "of", "and", "that", "with", "be", "have"};
    size_t found = 0;
    for (size_t i = 0; i < TKM_COUNT(stop_words) && (double)found < least; i++) {
        uint64_t hash = tkm_hash_word(stop_words[i], strlen(stop_words[i]));
        size_t at = 0;
        while (at < english->words.size && english->words.data[at].hash != hash) at++;
        found += at < english->words.size;
    }
    return (double)found >= least;
}

static int judge_words(const tkm_web_page *page, const double *limits) {
    const tkm_english *english = &page->english;
    size_t all = english->words.size, words = all - english->symbols, characters = 0;
    if ((double)words < limits[MIN_WORDS]) return TKM_PAGE_SHORT;
    if (tkm_share_exceeds(words, 1, limits[MAX_WORDS])) return TKM_PAGE_LONG;
    for (size_t i = 0; i < all; i++) characters += english->words.data[i].characters;
    characters -= english->symbol_characters;
    if (words > 0 && (double)characters / (double)words < limits[MIN_LENGTH])
        return TKM_PAGE_SHORT_WORDS;
    if (tkm_share_exceeds(characters, words, limits[MAX_LENGTH])) return TKM_PAGE_LONG_WORDS;
    if (tkm_share_exceeds(count_occurrences(page->text, "#"), all, limits[MAX_SYMBOLS]))
        return TKM_PAGE_HASHES;
    size_t ellipses = count_occurrences(page->text, "...") + count_occurrences(page->text, "…");
    return tkm_share_exceeds(ellipses, all, limits[MAX_SYMBOLS]) ? TKM_PAGE_ELLIPSES : TKM_PASSES;
}

static int judge_lines(tkm_spans lines, const double *limits) {
    size_t bullets = 0, ellipses = 0;
    for (size_t i = 0; i < lines.size; i++) {
        tkm_bytes line = tkm_strip(lines.data[i]);
        bullets += tkm_bytes_starts_with(line, tkm_bytes_of("-")) ||
                   tkm_bytes_starts_with(line, tkm_bytes_of("•"));
        ellipses += tkm_bytes_ends_with(line, tkm_bytes_of("...")) ||
                    tkm_bytes_ends_with(line, tkm_bytes_of("…"));
    }
    if (tkm_share_exceeds(bullets, lines.size, limits[MAX_BULLETS])) return TKM_PAGE_BULLETS;
    return tkm_share_exceeds(ellipses, lines.size, limits[MAX_ELLIPSES]) ? TKM_PAGE_END_ELLIPSES
                                                                         : TKM_PASSES;
}

static int judge_language(const tkm_english *english, const double *limits) {
    size_t all = english->words.size;
    if (all > 0 && (double)(all - english->without_letters) / (double)all < limits[MIN_ALPHABETIC])
        return TKM_PAGE_FEW_LETTERS;
    return has_stop_words(english, limits[MIN_STOP_WORDS]) ? TKM_PASSES : TKM_PAGE_FEW_STOP_WORDS;
}

static tkm_status judge(tkm_web_page *page, const double *limits, tkm_filter_verdict *verdict,
                        tkm_error *error) {
    tkm_spans lines;
    TKM_TRY(tkm_page_split_words(page, error));
    TKM_TRY(tkm_page_split_lines(page, &lines, error));
    verdict->reason = judge_words(page, limits);
    if (verdict->reason == TKM_PASSES) verdict->reason = judge_lines(lines, limits);
    if (verdict->reason == TKM_PASSES) verdict->reason = judge_language(&page->english, limits);
    return TKM_OK;
}

const tkm_quality_filter tkm_gopher_quality = {"gopher-quality", thresholds, judge, TKM_PAGE_SHORT,
                                               TKM_PAGE_LOREM_IPSUM};
