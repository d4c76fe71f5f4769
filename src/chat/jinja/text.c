#include "chat/jinja/text.h"

#include "unicode/classes.h"

jinja_output_start tkm_jinja_open(jinja_run *run) {
    jinja_output_start opened = {run->text.size, run->piece_floor};
    run->piece_floor = run->pieces.size;
    run->open_strings++;
    return opened;
}

static jinja_value mix(jinja_run *run, jinja_value string, const jinja_piece *written,
                       size_t count) {
    if (run->mixtures.size >> JINJA_ORIGIN_BITS) tkm_jinja_charge(run, SIZE_MAX);
    tkm_jinja_charge(run, sizeof(jinja_mixture));
    jinja_piece *pieces = tkm_jinja_alloc(run, count, sizeof *pieces);
    for (size_t i = 0; i < count; i++)
        pieces[i] = (jinja_piece){written[i].begin - written[0].begin, written[i].origin};
    jinja_check(run, TKM_PUSH(&run->mixtures, run->error,
                              (jinja_mixture){string.text, pieces, string.size, (uint32_t)count}));
    string = jinja_with_origin(string, run->mixtures.size - 1);
    string.is_mixed = true;
    return string;
}

jinja_value tkm_jinja_close(jinja_run *run, jinja_output_start opened) {
    size_t size = run->text.size - opened.text_size;
    char *text = tkm_jinja_alloc(run, size, 1);
    if (size > 0) memcpy(text, run->text.data + opened.text_size, size);
    jinja_value string = jinja_string((tkm_bytes){text, size});
    size_t count = run->pieces.size - run->piece_floor;
    if (count == 1) string = jinja_with_origin(string, run->pieces.data[run->piece_floor].origin);
    if (count > 1) string = mix(run, string, run->pieces.data + run->piece_floor, count);
    run->text.size = opened.text_size;
    run->pieces.size = run->piece_floor;
    run->piece_floor = opened.piece_floor;
    run->open_strings--;
    return string;
}

void tkm_jinja_write_bytes(jinja_run *run, tkm_bytes text, uint32_t origin) {
    if (text.size == 0 && origin == 0) return;
    if (TKM_UNLIKELY(text.size > run->max_text - run->text.size))
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT,
                          "the template writes more than %zu MiB, the limit for this conversation",
                          run->max_text / TKM_MIB);
    jinja_spend(run, 1 + text.size / 32);
    size_t count = run->pieces.size;
    if (count == run->piece_floor || run->pieces.data[count - 1].origin != origin) {
        tkm_jinja_charge(run, sizeof(jinja_piece));
        jinja_check(run, TKM_PUSH(&run->pieces, run->error,
                                  (jinja_piece){(uint32_t)run->text.size, origin}));
    }
    jinja_check(run, tkm_buffer_append(&run->text, text.data, text.size, run->error));
}

/* The first piece that holds `offset`, or is empty and lies there; else the last. */
static size_t piece_at(const jinja_mixture *mixture, size_t offset) {
    size_t low = 0, high = mixture->piece_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (mixture->pieces[middle].begin < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < mixture->piece_count && mixture->pieces[low].begin == offset ? low : low - 1;
}

void tkm_jinja_write(jinja_run *run, jinja_value string) {
    if (!string.is_mixed) {
        tkm_jinja_write_bytes(run, jinja_bytes(string), string.origin);
        return;
    }
    const jinja_mixture *mixture = &run->mixtures.data[string.origin];
    size_t begin = (size_t)(string.text - mixture->text);
    size_t end = begin + string.size;
    for (size_t i = piece_at(mixture, begin); i < mixture->piece_count; i++) {
        jinja_piece piece = mixture->pieces[i];
        size_t piece_end =
            i + 1 < mixture->piece_count ? mixture->pieces[i + 1].begin : mixture->size;
        if (piece.begin >= end && piece_end > end) break;
        size_t from = TKM_MAX(begin, piece.begin);
        size_t size = TKM_MIN(end, piece_end) - from;
        if (size > 0 || piece.begin == piece_end)
            tkm_jinja_write_bytes(run, (tkm_bytes){mixture->text + from, size}, piece.origin);
    }
}

void tkm_jinja_write_repeated(jinja_run *run, jinja_value string, int64_t count) {
    for (int64_t i = 0; i < count && string.size > 0; i++) tkm_jinja_write(run, string);
}

jinja_value tkm_jinja_substring(jinja_run *run, jinja_value string, size_t begin, size_t end) {
    jinja_spend(run, 1);
    string.text += begin;
    string.size = (uint32_t)(end - begin);
    return string;
}

static uint32_t origin_at(jinja_run *run, jinja_value string, size_t at) {
    if (!string.is_mixed) return string.origin;
    const jinja_mixture *mixture = &run->mixtures.data[string.origin];
    size_t offset = (size_t)(string.text - mixture->text) + at;
    size_t i = piece_at(mixture, offset + 1);
    return mixture->pieces[mixture->pieces[i].begin > offset ? i - 1 : i].origin;
}

void tkm_jinja_write_rewritten(jinja_run *run, jinja_value string, jinja_rewrite rewrite) {
    rewrite.text = jinja_bytes(string);
    jinja_spend(run, string.size / 2);
    size_t written = 0;
    for (size_t at = 0, end = 0; at < string.size; at = end) {
        tkm_bytes replacement = rewrite.replace(&rewrite, tkm_utf8_next(string.text, &end), at);
        if (!replacement.data) continue;
        if (written < at) tkm_jinja_write(run, tkm_jinja_substring(run, string, written, at));
        tkm_jinja_write_bytes(run, replacement, origin_at(run, string, at));
        written = end;
    }
    tkm_jinja_write(run, tkm_jinja_substring(run, string, written, string.size));
}

size_t tkm_jinja_offset_of(jinja_run *run, jinja_value string, size_t index) {
    size_t at = 0;
    for (; index > 0 && at < string.size; index--) at += tkm_utf8_size(string.text[at]);
    jinja_spend(run, at / 8);
    return at;
}

size_t tkm_jinja_find(jinja_run *run, tkm_bytes text, tkm_bytes needle, size_t from) {
    const char *found = memmem(text.data + from, text.size - from, needle.data, needle.size);
    size_t at = found ? (size_t)(found - text.data) : text.size;
    jinja_spend(run, 1 + (at - from + needle.size) / 16);
    return found ? at : SIZE_MAX;
}

size_t tkm_jinja_find_last(jinja_run *run, tkm_bytes text, tkm_bytes needle, size_t end) {
    for (; end >= needle.size; end--) {
        size_t begin = end - needle.size;
        jinja_spend(run, 1 + needle.size / 32);
        if (memcmp(text.data + begin, needle.data, needle.size) == 0) return begin;
    }
    return SIZE_MAX;
}

bool tkm_jinja_is_space(uint32_t character) {
    return tkm_is_whitespace(character) || (character >= 0x1C && character <= 0x1F);
}

static bool is_stripped(jinja_run *run, jinja_value string, size_t at, jinja_value characters) {
    jinja_spend(run, 1);
    if (characters.kind != JINJA_STRING) return tkm_jinja_is_space(tkm_utf8_at(string.text, at));
    tkm_bytes character = {string.text + at, tkm_utf8_size(string.text[at])};
    return tkm_jinja_find(run, jinja_bytes(characters), character, 0) != SIZE_MAX;
}

jinja_value tkm_jinja_strip(jinja_run *run, jinja_value string, jinja_value characters, int sides) {
    if (jinja_is_given(characters)) tkm_jinja_need_string(run, characters);
    size_t begin = 0, end = string.size;
    while (sides & JINJA_LEFT && begin < end && is_stripped(run, string, begin, characters))
        begin += tkm_utf8_size(string.text[begin]);
    for (size_t last = end; sides & JINJA_RIGHT && begin < end; end = last) {
        tkm_utf8_previous(string.text, &last);
        if (!is_stripped(run, string, last, characters)) break;
    }
    return tkm_jinja_substring(run, string, begin, end);
}

jinja_value tkm_jinja_replace(jinja_run *run, jinja_value string, jinja_value old,
                              jinja_value replacement, int64_t count) {
    size_t at = tkm_jinja_find(run, jinja_bytes(string), jinja_bytes(old), 0);
    if (at == SIZE_MAX) return string;
    jinja_output_start opened = tkm_jinja_open(run);
    size_t written = 0;
    for (; at != SIZE_MAX && count != 0; count -= count > 0) {
        tkm_jinja_write(run, tkm_jinja_substring(run, string, written, at));
        tkm_jinja_write(run, replacement);
        written = at + old.size;
        if (old.size > 0)
            at = tkm_jinja_find(run, jinja_bytes(string), jinja_bytes(old), written);
        else
            at = at < string.size ? at + tkm_utf8_size(string.text[at]) : SIZE_MAX;
    }
    tkm_jinja_write(run, tkm_jinja_substring(run, string, written, string.size));
    return jinja_like(tkm_jinja_close(run, opened), string);
}

static bool ends_line(uint32_t character) {
    return (character >= '\n' && character <= '\r') || (character >= 0x1C && character <= 0x1E) ||
           character == 0x85 || character == 0x2028 || character == 0x2029;
}

jinja_value tkm_jinja_split_lines(jinja_run *run, jinja_value string, bool keeps_ends) {
    jinja_spend(run, string.size / 4);
    size_t base = run->stack.size;
    size_t begin = 0;
    for (size_t at = 0, next = 0; at < string.size; at = next) {
        if (!ends_line(tkm_utf8_next(string.text, &next))) continue;
        next += string.text[at] == '\r' && next < string.size && string.text[next] == '\n';
        tkm_jinja_push(run, tkm_jinja_substring(run, string, begin, keeps_ends ? next : at));
        begin = next;
    }
    if (begin < string.size)
        tkm_jinja_push(run, tkm_jinja_substring(run, string, begin, string.size));
    return tkm_jinja_collect(run, JINJA_LIST, base);
}

jinja_value tkm_jinja_pad(jinja_run *run, jinja_value string, int64_t width, char align,
                          jinja_value fill) {
    int64_t length = (int64_t)tkm_jinja_length(run, string);
    if (width <= length) return string;
    int64_t margin = width - length;
    int64_t left = align == '<' ? 0 : align == '>' ? margin : margin / 2 + (margin & width & 1);
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_write_repeated(run, fill, left);
    tkm_jinja_write(run, string);
    tkm_jinja_write_repeated(run, fill, margin - left);
    return jinja_like(tkm_jinja_close(run, opened), string);
}

static tkm_bytes html_entity(jinja_rewrite *self, uint32_t character, size_t at) {
    (void)self, (void)at;
    switch (character) {
    case '&': return tkm_bytes_of("&amp;");
    case '<': return tkm_bytes_of("&lt;");
    case '>': return tkm_bytes_of("&gt;");
    case '\'': return tkm_bytes_of("&#39;");
    case '"': return tkm_bytes_of("&#34;");
    default: return (tkm_bytes){0};
    }
}

jinja_value tkm_jinja_escape(jinja_run *run, jinja_value string) {
    if (string.is_markup) return string;
    jinja_output_start opened = tkm_jinja_open(run);
    tkm_jinja_write_rewritten(run, string, (jinja_rewrite){html_entity});
    string = tkm_jinja_close(run, opened);
    string.is_markup = true;
    return string;
}
