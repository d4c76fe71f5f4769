/* FineWeb's own rules, against pages that are mostly lists and menus (Penedo et al. 2024). */
#include <math.h>

#include "stages/filters/filter.h"
#include "stages/words/characters.h"
#include "unicode/utf8.h"

enum { MIN_PUNCTUATED, MAX_SHORT, SHORT_LENGTH, MAX_REPEATED, MAX_BREAKS };

static const tkm_threshold thresholds[] = {
    [MIN_PUNCTUATED] = {"line_punct_thr", 0.12, 1},
    [MAX_SHORT] = {"short_line_thr", 0.67, 1},
    [SHORT_LENGTH] = {"short_line_length", 30, INFINITY},
    [MAX_REPEATED] = {"char_duplicates_ratio", 0.01, 1},
    [MAX_BREAKS] = {"new_line_ratio", 0.3, INFINITY},
    {NULL},
};

static bool is_short(tkm_bytes line, double length) {
    return (double)line.size <= length || ((double)line.size <= length * TKM_UTF8_MAX_SIZE &&
                                           (double)tkm_utf8_count(line) <= length);
}

/* Spaces between other characters part words, so a page has more words than those. Most pages pass
 * by this count alone, and are never split. */
static size_t count_word_gaps(tkm_bytes text) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    size_t gaps = 0;
    for (size_t from = 1; from < text.size; from += 240) {
        uint8_t some = 0;
        for (size_t i = from, end = TKM_MIN(from + 240, text.size); i < end; i++)
            some += (bytes[i - 1] == ' ') & ((uint8_t)(bytes[i] - '!') < 0x7F - '!');
        gaps += some;
    }
    return gaps;
}

static tkm_status judge(tkm_web_page *page, const double *limits, tkm_filter_verdict *verdict,
                        tkm_error *error) {
    size_t punctuated = 0, short_lines = 0, breaks = page->lines.size - 1;
    page->spans.size = 0;
    for (size_t i = 0; i < page->lines.size; i++) {
        tkm_bytes line = page->lines.data[i];
        if (tkm_strip(line).size == 0) continue;
        TKM_TRY(TKM_PUSH(&page->spans, error, line));
        size_t end = line.size;
        punctuated += (tkm_classes_of(tkm_utf8_previous(line.data, &end)) & TKM_CHAR_TERMINAL) != 0;
        short_lines += is_short(line, limits[SHORT_LENGTH]);
    }
    size_t lines = page->spans.size;
    if (lines == 0) return tkm_filter_rejects(verdict, TKM_PAGE_EMPTY);
    if ((double)punctuated / (double)lines < limits[MIN_PUNCTUATED])
        return tkm_filter_rejects(verdict, TKM_PAGE_UNPUNCTUATED);
    if (tkm_share_exceeds(short_lines, lines, limits[MAX_SHORT]))
        return tkm_filter_rejects(verdict, TKM_PAGE_SHORT_LINES);
    tkm_repeats repeats;
    TKM_TRY(tkm_page_count_repeats(page, &repeats, error));
    if (tkm_share_exceeds(repeats.characters, page->characters - breaks, limits[MAX_REPEATED]))
        return tkm_filter_rejects(verdict, TKM_PAGE_REPEATED);
    if (!page->has_words &&
        !tkm_share_exceeds(breaks, TKM_MAX(count_word_gaps(page->text), 1), limits[MAX_BREAKS]))
        return TKM_OK;
    TKM_TRY(tkm_page_split_words(page, error));
    if (tkm_share_exceeds(breaks, page->english.words.size, limits[MAX_BREAKS]))
        verdict->reason = TKM_PAGE_LIST;
    return TKM_OK;
}

const tkm_quality_filter tkm_fineweb = {"fineweb", thresholds, judge, TKM_PAGE_UNPUNCTUATED,
                                        TKM_PAGE_EMPTY};
