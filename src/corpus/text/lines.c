#include "corpus/text/lines.h"

uint64_t tkm_count_line_ends(tkm_bytes text) {
    if (text.size == 0) return 0;
    tkm_lines lines = tkm_lines_of(text);
    for (tkm_bytes line; tkm_lines_next(&lines, &line);) continue;
    return lines.count - !tkm_is_line_end(text.data[text.size - 1]);
}

void tkm_line_counter_add(tkm_line_counter *counter, tkm_bytes text) {
    if (text.size == 0) return;
    counter->count += tkm_count_line_ends(text) - (counter->is_after_cr && text.data[0] == '\n');
    counter->is_after_cr = text.data[text.size - 1] == '\r';
}

size_t tkm_unify_line_ends(char *text, size_t size) {
    const char *end = text + size, *from = tkm_find_or_end(text, end, '\r');
    char *to = text + (from - text);
    while (from < end) {
        from++;
        if (from == end || *from != '\n') *to++ = '\n';
        size_t run = (size_t)(tkm_find_or_end(from, end, '\r') - from);
        memmove(to, from, run);
        to += run;
        from += run;
    }
    return (size_t)(to - text);
}
