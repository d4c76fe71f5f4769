/* Lines of text. LF, CRLF and a lone CR end one; nothing else does. */
#ifndef TKM_CORPUS_TEXT_LINES_H
#define TKM_CORPUS_TEXT_LINES_H

#include "base/common.h"

typedef struct tkm_lines {
    const char *at, *end; /* `at` is where the next line starts. */
    const char *lf, *cr;  /* Remembered, so that a kind of end that is absent is sought once. */
    uint64_t count;       /* Lines given so far. */
} tkm_lines;

static inline const char *tkm_find_or_end(const char *at, const char *end, char byte) {
    const char *found = memchr(at, byte, (size_t)(end - at));
    return found ? found : end;
}

static inline tkm_lines tkm_lines_of(tkm_bytes text) {
    const char *end = text.data + text.size;
    return (tkm_lines){text.data, end, tkm_find_or_end(text.data, end, '\n'),
                       tkm_find_or_end(text.data, end, '\r'), 0};
}

/* The next line without its end. The bytes before `at` are never read again, and may change. */
static inline bool tkm_lines_next(tkm_lines *lines, tkm_bytes *line) {
    if (lines->at == lines->end) return false;
    if (lines->lf < lines->at) lines->lf = tkm_find_or_end(lines->at, lines->end, '\n');
    if (lines->cr < lines->at) lines->cr = tkm_find_or_end(lines->at, lines->end, '\r');
    const char *stop = TKM_MIN(lines->lf, lines->cr);
    *line = (tkm_bytes){lines->at, (size_t)(stop - lines->at)};
    if (stop < lines->end) stop += stop + 1 == lines->lf && lines->lf < lines->end ? 2 : 1;
    lines->at = stop;
    lines->count++;
    return true;
}

static inline bool tkm_is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

static inline bool tkm_is_blank(tkm_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != ' ' && text.data[i] != '\t' && !tkm_is_line_end(text.data[i]))
            return false;
    }
    return true;
}

/* Counts the line ends of a text that arrives in pieces. Start from {0}. */
typedef struct tkm_line_counter {
    uint64_t count;
    bool is_after_cr;
} tkm_line_counter;

void tkm_line_counter_add(tkm_line_counter *counter, tkm_bytes text);
uint64_t tkm_count_line_ends(tkm_bytes text);

/* Turns every line end into LF, in place, and returns the new size. */
size_t tkm_unify_line_ends(char *text, size_t size);

#endif
