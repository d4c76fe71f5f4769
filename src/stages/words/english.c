#include "stages/words/english.h"

#include <stdlib.h>

#include "stages/words/affixes.h"
#include "stages/words/characters.h"
#include "unicode/classes.h"
#include "unicode/utf8.h"

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* `any` and `all` are the classes that some and that all of its characters have. */
TKM_ALWAYS_INLINE void append(tkm_english *english, tkm_bytes word, uint32_t characters,
                              unsigned any, unsigned all) {
    bool is_symbol = all & TKM_CHAR_SYMBOL;
    english->without_letters += !(any & TKM_CHAR_LETTER);
    english->symbols += is_symbol;
    english->symbol_characters += is_symbol ? characters : 0;
    english->words.data[english->words.size++] =
        (tkm_english_word){tkm_hash_word(word.data, word.size),
                           (uint32_t)(word.data - english->runs.text.data), characters};
}

static void add_word(tkm_english *english, tkm_bytes word) {
    unsigned any = 0, all = ~0U;
    uint32_t characters = 0;
    for (size_t at = 0; at < word.size; characters++) {
        unsigned classes = tkm_classes_of(tkm_utf8_next(word.data, &at));
        any |= classes;
        all &= classes;
    }
    if (characters > 0) append(english, word, characters, any, all);
}

/* What is left when nothing more comes off the ends. */
static void split_core(tkm_english *english, tkm_bytes core) {
    size_t start = 0;
    for (size_t at = tkm_utf8_size(core.data[0]); at < core.size;) {
        unsigned classes = tkm_classes_of(tkm_utf8_at(core.data, at));
        size_t infix = classes & (TKM_CHAR_LETTER | TKM_CHAR_DIGIT) ? 0 : tkm_infix_size(core, at);
        if (infix == 0) {
            at += tkm_utf8_size(core.data[at]);
            continue;
        }
        if (start == 0 && tkm_is_web_address(core)) break;
        add_word(english, tkm_bytes_slice(core, start, at));
        add_word(english, tkm_bytes_slice(core, at, at + infix));
        start = at += infix;
    }
    size_t clitic = start == 0 ? tkm_clitic_size(core) : 0;
    add_word(english, tkm_bytes_slice(core, start, core.size - clitic));
    add_word(english, tkm_bytes_slice(core, core.size - clitic, core.size));
}

/* `rest` has no white space. */
static void split_stretch(tkm_english *english, tkm_bytes rest) {
    uint32_t *suffixes = english->suffixes.data;
    size_t count = 0;
    while (rest.size > 0) {
        if (tkm_is_fixed_word(rest)) {
            add_word(english, rest);
            break;
        }
        size_t prefix = tkm_prefix_size(rest);
        add_word(english, tkm_bytes_slice(rest, 0, prefix));
        rest = tkm_bytes_slice(rest, prefix, rest.size);
        if (rest.size == 0 || (prefix > 0 && tkm_is_fixed_word(rest))) continue;
        size_t suffix = tkm_suffix_size(rest);
        if (suffix > 0) suffixes[count++] = (uint32_t)suffix;
        rest.size -= suffix;
        if (prefix + suffix == 0) {
            split_core(english, rest);
            break;
        }
    }
    for (const char *at = rest.data + rest.size; count > 0; at += suffixes[count])
        add_word(english, (tkm_bytes){at, suffixes[--count]});
}

/* Numbers, lone marks and words of other alphabets are common, and need no rule. */
static bool add_if_plain(tkm_english *english, tkm_bytes run) {
    size_t at = 0;
    uint32_t characters = 1;
    unsigned classes = tkm_classes_of(tkm_utf8_next(run.data, &at));
    unsigned kind = classes & TKM_CHAR_LETTER ? TKM_CHAR_LETTER : classes & TKM_CHAR_DIGIT;
    if (classes & TKM_CHAR_SPACE) return false;
    for (; at < run.size; characters++)
        if (!(tkm_classes_of(tkm_utf8_next(run.data, &at)) & kind)) return false;
    append(english, run, characters, classes, classes);
    return true;
}

/* A run may still hold white space from beyond ASCII. */
static void split_run(tkm_english *english, tkm_bytes run) {
    if (add_if_plain(english, run)) return;
    size_t start = 0;
    for (size_t at = 0; at < run.size;) {
        size_t end = at;
        uint32_t character = tkm_utf8_next(run.data, &at);
        if (character < 0x80 || !tkm_is_whitespace(character)) continue;
        split_stretch(english, tkm_bytes_slice(run, start, end));
        start = at;
    }
    split_stretch(english, tkm_bytes_slice(run, start, run.size));
}

/* The top bit of each byte that is no ASCII letter. */
TKM_ALWAYS_INLINE uint64_t mark_others(uint64_t bytes) {
    uint64_t small = (bytes | EACH_BYTE(0x20)) & EACH_BYTE(0x7F);
    return (bytes | ~(small + EACH_BYTE(0x80 - 'a')) | (small + EACH_BYTE(0x7F - 'z'))) &
           EACH_BYTE(0x80);
}

TKM_ALWAYS_INLINE bool is_all_letters(const char *word, size_t size) {
    tkm_word_head mask = tkm_head_mask(size);
    return !((mark_others(tkm_load64(word)) & mask.low) |
             (mark_others(tkm_load64(word + 8)) & mask.high) | (size > sizeof mask));
}

/* Nearly all runs that are not just letters are letters and one such mark. */
static bool ends_in_plain_mark(const char *run, size_t size) {
    unsigned char last = (unsigned char)run[size - 1];
    if (size < 2 || !is_all_letters(run, size - 1) || last >= 0x80) return false;
    if (last == '.') return run[size - 2] >= 'a' && !tkm_is_fixed_word((tkm_bytes){run, size});
    return tkm_ascii_classes[last] & (TKM_CHAR_PEELED | TKM_CHAR_QUOTE);
}

TKM_ALWAYS_INLINE tkm_english_word short_word(const char *text, uint32_t start, uint32_t size) {
    tkm_word_head head = tkm_head_of(text + start, size);
    return (tkm_english_word){tkm_hash_pair(head.low, head.high), start, size};
}

tkm_status tkm_english_split(tkm_english *english, tkm_isa isa, tkm_bytes text, tkm_error *error) {
    english->words.size = english->without_letters = 0;
    english->symbols = english->symbol_characters = 0;
    TKM_TRY(tkm_byte_runs_find(&english->runs, isa, TKM_RUN_NOT_SPACE, text, error));
    /* There is always room for two words, as many as its edges, of each run that is still to come.
     */
    TKM_TRY(TKM_RESERVE(&english->words, english->runs.edges.size, error));
    const char *copy = english->runs.text.data;
    tkm_english_word *words = english->words.data;
    size_t count = 0, marks = 0;
    const uint32_t *edge = english->runs.edges.data, *last = edge + english->runs.edges.size;
    for (; edge != last; edge += 2) {
        uint32_t start = edge[0], size = edge[1] - start;
        if (TKM_LIKELY(is_all_letters(copy + start, size))) {
            words[count++] = short_word(copy, start, size);
        } else if (ends_in_plain_mark(copy + start, size)) {
            words[count++] = short_word(copy, start, size - 1);
            words[count++] = short_word(copy, start + size - 1, 1);
            marks++;
        } else {
            english->words.size = count;
            TKM_TRY(TKM_RESERVE(&english->words, size + (size_t)(last - edge), error));
            TKM_TRY(TKM_RESERVE(&english->suffixes, size, error));
            split_run(english, (tkm_bytes){copy + start, size});
            words = english->words.data;
            count = english->words.size;
        }
    }
    english->words.size = count;
    english->without_letters += marks;
    english->symbols += marks;
    english->symbol_characters += marks;
    return TKM_OK;
}

static bool is_punctuation(const char *text, tkm_english_word word) {
    size_t at = word.start;
    for (uint32_t i = 0; i < word.characters; i++)
        if (!tkm_in_categories(tkm_utf8_next(text, &at), TKM_PUNCTUATION)) return false;
    return true;
}

size_t tkm_english_sentences(const tkm_english *english) {
    const char *text = english->runs.text.data;
    size_t sentences = english->words.size > 0;
    bool has_ended = false;
    for (size_t i = 0; i < english->words.size; i++) {
        tkm_english_word word = english->words.data[i];
        if (word.characters == 1 &&
            tkm_classes_of(tkm_utf8_at(text, word.start)) & TKM_CHAR_TERMINAL) {
            has_ended = true;
        } else if (has_ended && !is_punctuation(text, word)) {
            has_ended = false;
            sentences++;
        }
    }
    return sentences;
}

void tkm_english_free(tkm_english *english) {
    free(english->words.data);
    free(english->suffixes.data);
    tkm_byte_runs_free(&english->runs);
}
