/* C4's rules (Raffel et al. 2020): keep the lines that are sentences, and drop a page that has
 * too few of those, or code, or filler. */
#include <math.h>

#include "stages/filters/filter.h"
#include "stages/words/characters.h"
#include "unicode/utf8.h"

enum {
    MIN_SENTENCES,
    MIN_WORDS,
    MAX_WORD_LENGTH,
    REMOVES_CITATIONS,
    NEEDS_PUNCTUATION,
    BANS_LOREM,
    BANS_JAVASCRIPT,
    BANS_BRACKET,
    BANS_POLICY
};

static const tkm_threshold thresholds[] = {
    [MIN_SENTENCES] = {"min_num_sentences", 5, INFINITY},
    [MIN_WORDS] = {"min_words_per_line", 3, INFINITY},
    [MAX_WORD_LENGTH] = {"max_word_length", 1000, INFINITY},
    [REMOVES_CITATIONS] = {"remove_citations", 1, 1},
    [NEEDS_PUNCTUATION] = {"filter_no_terminal_punct", 1, 1},
    [BANS_LOREM] = {"filter_lorem_ipsum", 1, 1},
    [BANS_JAVASCRIPT] = {"filter_javascript", 1, 1},
    [BANS_BRACKET] = {"filter_curly_bracket", 1, 1},
    [BANS_POLICY] = {"filter_policy", 1, 1},
    {NULL},
};

/* Here words are parted by white space alone. It reads no further than it must. */
static bool has_fitting_words(tkm_bytes line, const double *limits) {
    double longest = limits[MAX_WORD_LENGTH] > 0 ? limits[MAX_WORD_LENGTH] : INFINITY;
    size_t words = 0, length = 0;
    for (size_t at = 0; at < line.size;) {
        if (!(tkm_classes_of(tkm_utf8_next(line.data, &at)) & TKM_CHAR_SPACE)) {
            words += length++ == 0;
            if ((double)length > longest) return false;
            continue;
        }
        length = 0;
        if ((double)words < limits[MIN_WORDS]) continue;
        if ((double)(line.size - at) <= longest) return true;
        /* No word before the last space within the limit can be too long. */
        const char *space = memrchr(line.data + at, ' ', (size_t)longest);
        if (space) at = (size_t)(space - line.data);
    }
    return (double)words >= limits[MIN_WORDS];
}

/* `text` begins with "[". */
static size_t citation_size(tkm_bytes text) {
    static const char *const named[] = {"[edit]", "[citation needed]"};
    for (size_t i = 0; i < TKM_COUNT(named); i++)
        if (tkm_bytes_starts_with(text, tkm_bytes_of(named[i]))) return strlen(named[i]);
    size_t at = 1;
    while (at < text.size && text.data[at] >= '0' && text.data[at] <= '9') at++;
    return at < text.size && text.data[at] == ']' ? at + 1 : 0;
}

/* Returns the size of the copy. */
static size_t copy_line(tkm_bytes line, bool removes_citations, char *out) {
    size_t size = 0;
    while (line.size > 0) {
        const char *bracket = removes_citations ? memchr(line.data, '[', line.size) : NULL;
        size_t plain = bracket ? (size_t)(bracket - line.data) : line.size;
        size_t citation = bracket ? citation_size(tkm_bytes_slice(line, plain, line.size)) : 0;
        plain += bracket && citation == 0;
        memcpy(out + size, line.data, plain);
        size += plain;
        line = tkm_bytes_slice(line, plain + citation, line.size);
    }
    return size;
}

static bool ends_sentence(tkm_bytes line) {
    char last = (char)(line.size > 0 ? line.data[line.size - 1] : ' ');
    if (last == '.') return !tkm_bytes_ends_with(line, tkm_bytes_of("..."));
    return last == '?' || last == '!' || last == '"' || last == '\'';
}

/* Each banned phrase holds one of five rare triples of letters, which vector code can look for. */
static bool may_have_phrase(tkm_bytes line) {
    const uint8_t *bytes = (const uint8_t *)line.data;
    uint8_t found = 0;
    for (size_t i = 2; i < line.size; i++) {
        uint8_t a = bytes[i - 2] | 0x20, b = bytes[i - 1] | 0x20, c = bytes[i] | 0x20;
        found |= (uint8_t)(((a == 'p') & (b == 's') & (c == 'u')) |
                           ((a == 'j') & (b == 'a') & (c == 'v')) |
                           ((a == 'f') & (b == ' ') & (c == 'u')) |
                           ((a == 'v') & (b == 'a') & (c == 'c')) |
                           ((a == 'k') & (b == 'i') & (c == 'e')));
    }
    return found;
}

static bool has(tkm_bytes text, const char *phrase) {
    return text.size > 0 && memmem(text.data, text.size, phrase, strlen(phrase)) != NULL;
}

static bool has_policy(tkm_bytes lowered) {
    static const char *const phrases[] = {"terms of use", "privacy policy", "cookie policy",
                                          "uses cookies", "use of cookies", "use cookies"};
    for (size_t i = 0; i < TKM_COUNT(phrases); i++)
        if (has(lowered, phrases[i])) return true;
    return false;
}

/* Whether the line stays. It may also reject the whole page. `room` is as large as the line. */
static bool judge_line(tkm_bytes line, const double *limits, char *room,
                       tkm_filter_verdict *verdict) {
    tkm_bytes lowered = {room, may_have_phrase(line) ? line.size : 0};
    for (size_t i = 0; i < lowered.size; i++)
        room[i] = (char)(line.data[i] + (line.data[i] >= 'A' && line.data[i] <= 'Z' ? 0x20 : 0));
    if (limits[BANS_LOREM] > 0 && has(lowered, "lorem ipsum"))
        verdict->reason = TKM_PAGE_LOREM_IPSUM;
    else if (limits[BANS_JAVASCRIPT] > 0 && has(lowered, "javascript"))
        return false;
    else if (limits[BANS_BRACKET] > 0 && memchr(line.data, '{', line.size))
        verdict->reason = TKM_PAGE_CURLY_BRACKET;
    return !(limits[BANS_POLICY] > 0 && has_policy(lowered));
}

/* Counts line by line, until there are enough. */
static tkm_status judge_sentences(tkm_web_page *page, double least, tkm_filter_verdict *verdict,
                                  tkm_error *error) {
    size_t sentences = 0;
    page->has_words = false;
    for (tkm_bytes rest = tkm_buffer_bytes(&page->rewritten); (double)sentences < least;) {
        const char *end = memchr(rest.data, '\n', rest.size);
        if (!end) return tkm_filter_rejects(verdict, TKM_PAGE_FEW_SENTENCES);
        size_t size = (size_t)(end - rest.data);
        TKM_TRY(tkm_english_split(&page->english, page->isa, (tkm_bytes){rest.data, size}, error));
        sentences += tkm_english_sentences(&page->english);
        rest = tkm_bytes_slice(rest, size + 1, rest.size);
    }
    return TKM_OK;
}

static tkm_status judge(tkm_web_page *page, const double *limits, tkm_filter_verdict *verdict,
                        tkm_error *error) {
    tkm_spans lines;
    tkm_buffer *kept = &page->rewritten;
    size_t kept_lines = kept->size = 0;
    TKM_TRY(tkm_page_split_lines(page, &lines, error));
    TKM_TRY(TKM_RESERVE(kept, page->text.size + 1, error));
    TKM_TRY(TKM_RESERVE(&page->lowered, page->text.size, error));
    for (size_t i = 0; i < lines.size && verdict->reason == TKM_PASSES; i++) {
        tkm_bytes read = tkm_strip(lines.data[i]);
        char *copy = kept->data + kept->size;
        tkm_bytes line = {copy, copy_line(read, limits[REMOVES_CITATIONS] > 0, copy)};
        if ((limits[NEEDS_PUNCTUATION] > 0 && !ends_sentence(line)) ||
            !has_fitting_words(read, limits) ||
            !judge_line(line, limits, page->lowered.data, verdict))
            continue;
        copy[line.size] = '\n';
        kept->size += line.size + 1;
        kept_lines += line.size > 0;
    }
    verdict->text = tkm_strip(tkm_buffer_bytes(kept));
    /* Each line is at least one sentence. */
    if (verdict->reason != TKM_PASSES || (double)kept_lines >= limits[MIN_SENTENCES]) return TKM_OK;
    return judge_sentences(page, limits[MIN_SENTENCES], verdict, error);
}

const tkm_quality_filter tkm_c4 = {"c4", thresholds, judge, TKM_PAGE_LOREM_IPSUM,
                                   TKM_PAGE_UNPUNCTUATED};
