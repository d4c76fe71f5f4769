#include "stages/words/folded.h"

#include <stdlib.h>

#include "unicode/classes.h"
#include "unicode/forms.h"
#include "unicode/lowercase.h"
#include "unicode/utf8.h"

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

enum { SHARP_S = 0xDF, FINAL_SIGMA = 0x3C2, DOTLESS_I = 0x131, PADDING = 16 };

/* Three letters do not come back from upper case, so they are written as what does. */
static size_t write_folded(uint32_t character, char *out) {
    uint32_t lower[2];
    tkm_lowercase(character, lower);
    if (lower[0] == SHARP_S) {
        out[0] = out[1] = 's';
        return 2;
    }
    if (lower[0] == DOTLESS_I) lower[0] = 'i';
    return tkm_utf8_encode(lower[0] + (lower[0] == FINAL_SIGMA), out);
}

/* A run that is long, or not all ASCII, may hold any number of words. */
static void fold_run(tkm_folded *words, size_t at, size_t end) {
    const char *text = words->runs.text.data;
    char *letters = words->letters.data;
    size_t size = words->letters.size, count = words->starts.size;
    bool is_in_word = false;
    uint32_t last = 0; /* The character just before, if it was written; it begins at `last_at`. */
    size_t last_at = 0;
    while (at < end) {
        if ((unsigned char)text[at] < 0x80) {
            if (!is_in_word) words->starts.data[count++] = (uint32_t)size;
            last = (unsigned char)text[at++];
            last_at = size;
            letters[size++] = (char)(last | 0x20);
            is_in_word = true;
            continue;
        }
        uint32_t character = tkm_utf8_next(text, &at);
        /* An accent that is saved apart from its letter joins it, as in NFC. */
        uint32_t joined =
            last && tkm_form_may_change(TKM_NFC, character) ? tkm_compose(last, character) : 0;
        if (joined) {
            last = joined;
            size = last_at + write_folded(joined, letters + last_at);
            continue;
        }
        bool stands_alone = tkm_spacing_of(character) != TKM_SPACED;
        uint32_t marks = is_in_word || stands_alone ? TKM_MARKS : 0;
        if (!tkm_in_categories(character, TKM_LETTERS | TKM_NUMBERS | marks)) {
            is_in_word = false;
            last = 0;
            continue;
        }
        if (!is_in_word || stands_alone) words->starts.data[count++] = (uint32_t)size;
        last = character;
        last_at = size;
        size += write_folded(character, letters + size);
        is_in_word = !stands_alone;
    }
    words->letters.size = size;
    words->starts.size = count;
}

tkm_status tkm_fold_words(tkm_folded *words, tkm_isa isa, tkm_bytes text, tkm_error *error) {
    words->letters.size = words->starts.size = 0;
    TKM_TRY(tkm_byte_runs_find(&words->runs, isa, TKM_RUN_ALPHANUMERIC, text, error));
    /* A few letters of two bytes have three in lower case. */
    TKM_TRY(TKM_RESERVE(&words->letters, text.size + text.size / 2 + PADDING, error));
    TKM_TRY(TKM_RESERVE(&words->starts, text.size / 2 + 2, error));
    const char *copy = words->runs.text.data;
    char *letters = words->letters.data;
    uint32_t *starts = words->starts.data;
    size_t size = 0, count = 0;
    const uint32_t *edge = words->runs.edges.data, *last = edge + words->runs.edges.size;
    for (; edge != last; edge += 2) {
        size_t length = edge[1] - edge[0];
        tkm_word_head head = tkm_head_of(copy + edge[0], length);
        if (TKM_UNLIKELY(length > sizeof head || (head.low | head.high) & EACH_BYTE(0x80))) {
            words->letters.size = size;
            words->starts.size = count;
            fold_run(words, edge[0], edge[1]);
            size = words->letters.size;
            count = words->starts.size;
            continue;
        }
        /* Digits already have the bit that makes a letter small. */
        head = (tkm_word_head){head.low | EACH_BYTE(0x20), head.high | EACH_BYTE(0x20)};
        memcpy(letters + size, &head.low, 8);
        memcpy(letters + size + 8, &head.high, 8);
        starts[count++] = (uint32_t)size;
        size += length;
    }
    starts[count] = (uint32_t)size;
    memset(letters + size, 0, PADDING);
    words->letters.size = size;
    words->starts.size = count;
    return TKM_OK;
}

void tkm_folded_free(tkm_folded *words) {
    tkm_buffer_free(&words->letters);
    free(words->starts.data);
    tkm_byte_runs_free(&words->runs);
}
