#include "stages/filters/page.h"

#include <stdlib.h>

#include "base/digest_kernel.h"
#include "stages/words/characters.h"
#include "unicode/utf8.h"

/* Whether a line break other than LF ends with `byte`: VT, FF, CR, the three separators of ASCII,
 * NEL, and the two of Unicode. The last can be mistaken, which only costs time. */
static uint8_t may_be_odd_break(uint8_t before, uint8_t byte) {
    return (uint8_t)(((uint8_t)(byte - '\v') < 3) | ((uint8_t)(byte - 0x1C) < 3) |
                     ((before == 0xC2) & (byte == 0x85)) |
                     ((before == 0x80) & ((byte | 1) == 0xA9)));
}

/* Sums of one byte, and no branch, so that the compiler makes vector code of the inner loop. */
static void survey(tkm_web_page *page) {
    const uint8_t *text = (const uint8_t *)page->text.data;
    size_t size = page->text.size, characters = size;
    uint8_t odd = size > 0 ? may_be_odd_break(0, text[0]) : 0;
    for (size_t from = 1; from < size; from += 240) {
        uint8_t continuations = 0;
        for (size_t i = from, end = TKM_MIN(from + 240, size); i < end; i++) {
            continuations = (uint8_t)(continuations + ((text[i] & 0xC0) == 0x80));
            odd |= may_be_odd_break(text[i - 1], text[i]);
        }
        characters -= continuations;
    }
    page->characters = characters;
    page->has_odd_breaks = odd;
}

static tkm_status unify_line_ends(tkm_web_page *page, tkm_error *error) {
    tkm_bytes text = page->text;
    page->unified.size = 0;
    TKM_TRY(TKM_RESERVE(&page->unified, text.size, error));
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != '\r' || i + 1 == text.size || text.data[i + 1] != '\n')
            page->unified.data[page->unified.size++] = text.data[i];
    page->text = tkm_buffer_bytes(&page->unified);
    survey(page);
    return TKM_OK;
}

tkm_status tkm_page_load(tkm_web_page *page, tkm_bytes text, tkm_error *error) {
    page->text = text;
    page->has_words = false;
    page->lines.size = 0;
    survey(page);
    if (page->has_odd_breaks) TKM_TRY(unify_line_ends(page, error));
    for (const char *at = page->text.data, *end = at + page->text.size;;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        TKM_TRY(TKM_PUSH(&page->lines, error, (tkm_bytes){at, (size_t)((stop ? stop : end) - at)}));
        if (!stop) return TKM_OK;
        at = stop + 1;
    }
}

tkm_status tkm_page_split_words(tkm_web_page *page, tkm_error *error) {
    if (page->has_words) return TKM_OK;
    page->has_words = true;
    return tkm_english_split(&page->english, page->isa, page->text, error);
}

static bool is_line_break(uint32_t character) {
    return (character >= '\n' && character <= '\r') || (character >= 0x1C && character <= 0x1E) ||
           character == 0x85 || character == 0x2028 || character == 0x2029;
}

tkm_status tkm_page_split_lines(tkm_web_page *page, tkm_spans *out, tkm_error *error) {
    *out = page->lines;
    if (page->has_odd_breaks) {
        size_t start = 0;
        page->spans.size = 0;
        for (size_t at = 0; at < page->text.size;) {
            size_t end = at;
            if (!is_line_break(tkm_utf8_next(page->text.data, &at))) continue;
            TKM_TRY(TKM_PUSH(&page->spans, error, tkm_bytes_slice(page->text, start, end)));
            start = at;
        }
        TKM_TRY(TKM_PUSH(&page->spans, error, tkm_bytes_slice(page->text, start, page->text.size)));
        *out = page->spans;
    }
    out->size -= out->data[out->size - 1].size == 0;
    return TKM_OK;
}

tkm_status tkm_page_clear_table(tkm_web_page *page, size_t count, tkm_error *error) {
    /* A small table is kept sparse, because each collision is a mispredicted branch. */
    size_t size = 16, least = count < 16384 ? 6 * count : 2 * count;
    while (size < least) size *= 2;
    page->table.size = 0;
    TKM_TRY(TKM_RESERVE(&page->table, size, error));
    memset(page->table.data, 0, size * sizeof *page->table.data);
    page->table.size = size;
    return TKM_OK;
}

tkm_status tkm_page_count_repeats(tkm_web_page *page, tkm_repeats *out, tkm_error *error) {
    *out = (tkm_repeats){0};
    if (page->spans.size < 2) return TKM_OK;
    TKM_TRY(tkm_page_clear_table(page, page->spans.size, error));
    const tkm_bytes *spans = page->spans.data;
    uint32_t *table = page->table.data;
    size_t mask = page->table.size - 1;
    for (size_t i = 0; i < page->spans.size; i++) {
        size_t slot = XXH3_64bits(spans[i].data, spans[i].size) & mask;
        while (table[slot] && !tkm_bytes_equal(spans[table[slot] - 1], spans[i]))
            slot = (slot + 1) & mask;
        if (table[slot]) {
            out->count++;
            out->characters += tkm_utf8_count(spans[i]);
        }
        table[slot] = (uint32_t)i + 1;
    }
    return TKM_OK;
}

tkm_bytes tkm_strip(tkm_bytes text) {
    size_t start = 0, end = text.size;
    for (size_t at = 0; at < end; start = at)
        if (!(tkm_classes_of(tkm_utf8_next(text.data, &at)) & TKM_CHAR_SPACE)) break;
    for (size_t at = end; at > start; end = at)
        if (!(tkm_classes_of(tkm_utf8_previous(text.data, &at)) & TKM_CHAR_SPACE)) break;
    return tkm_bytes_slice(text, start, end);
}

void tkm_page_free(tkm_web_page *page) {
    tkm_english_free(&page->english);
    tkm_buffer_free(&page->unified);
    tkm_buffer_free(&page->rewritten);
    tkm_buffer_free(&page->lowered);
    free(page->lines.data);
    free(page->spans.data);
    free(page->table.data);
    free(page->keys.data);
    free(page->counts.data);
    free(page->grams.data);
}
