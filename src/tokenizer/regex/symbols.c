#include "tokenizer/regex/symbols.h"

#include "unicode/table.h"
#include "unicode/utf8.h"

enum { FIRST_SHARED = 0x80, SYMBOL_COUNT = 0x100 };

/* Splits each symbol that lies partly inside `set` in two. */
static tkm_status refine(const tkm_ids *runs, const tkm_char_set *set, tkm_ids *refined,
                         tkm_error *error) {
    uint8_t renamed[SYMBOL_COUNT][2] = {{0}};
    unsigned unused = FIRST_SHARED;
    size_t run = 0, edge = 0;
    refined->size = 0;
    for (uint32_t at = FIRST_SHARED; at < TKM_CODE_POINT_COUNT;) {
        while (run < runs->size && runs->data[run] >> 8 <= at) run++;
        while (edge < set->size && set->data[edge] <= at) edge++;
        uint8_t *symbol = &renamed[(uint8_t)runs->data[run - 1]][edge % 2];
        if (!*symbol && unused == SYMBOL_COUNT)
            return tkm_fail(error, TKM_ERR_LIMIT,
                            "it tells over %d kinds of non-ASCII character apart",
                            SYMBOL_COUNT - FIRST_SHARED);
        if (!*symbol) *symbol = (uint8_t)unused++;
        TKM_TRY(TKM_PUSH(refined, error, at << 8 | *symbol));
        at = TKM_MIN(run < runs->size ? runs->data[run] >> 8 : TKM_CODE_POINT_COUNT,
                     edge < set->size ? set->data[edge] : TKM_CODE_POINT_COUNT);
    }
    return TKM_OK;
}

static tkm_status find_runs(const tkm_translation *translation, tkm_ids *runs, tkm_error *error) {
    tkm_ids refined = {0};
    tkm_status status = TKM_PUSH(runs, error, FIRST_SHARED << 8 | FIRST_SHARED);
    for (size_t i = 0; i < translation->sets.size && status == TKM_OK; i++) {
        status = refine(runs, &translation->sets.data[i], &refined, error);
        tkm_ids coarse = *runs;
        *runs = refined;
        refined = coarse;
    }
    tkm_ids_free(&refined);
    return status;
}

static void write_byte(char **at, unsigned byte) {
    static const char digits[] = "0123456789abcdef";
    memcpy(*at, (char[]){'\\', 'x', digits[byte >> 4], digits[byte & 15]}, 4);
    *at += 4;
}

/* `examples` has a character of each of the `count` symbols. */
static tkm_status write_class(const tkm_char_set *set, const uint32_t *examples, unsigned count,
                              tkm_buffer *source, tkm_error *error) {
    char class[SYMBOL_COUNT * 5 + 2] = "[", *at = class + 1;
    for (unsigned first = 0; first < count; first++) {
        if (!tkm_char_set_has(set, examples[first])) continue;
        unsigned last = first;
        while (last + 1 < count && tkm_char_set_has(set, examples[last + 1])) last++;
        write_byte(&at, first);
        if (last > first) {
            *at++ = '-';
            write_byte(&at, last);
        }
        first = last;
    }
    if (at == class + 1) return tkm_buffer_printf(source, error, "[^\\x00-\\xff]");
    *at++ = ']';
    return tkm_buffer_append(source, class, (size_t)(at - class), error);
}

tkm_status tkm_symbols_assign(tkm_symbols *symbols, const tkm_translation *translation,
                              tkm_buffer *source, tkm_error *error) {
    const tkm_ids *runs = &symbols->runs;
    TKM_TRY(find_runs(translation, &symbols->runs, error));
    uint32_t examples[SYMBOL_COUNT] = {0};
    unsigned count = 0;
    for (; count < FIRST_SHARED; count++)
        examples[count] = symbols->of_first_plane[count] = (uint8_t)count;
    for (size_t i = 0; i < runs->size; i++) {
        uint8_t symbol = (uint8_t)runs->data[i];
        size_t begin = runs->data[i] >> 8, end = sizeof symbols->of_first_plane;
        if (i + 1 < runs->size) end = TKM_MIN(end, runs->data[i + 1] >> 8);
        if (begin < end) memset(symbols->of_first_plane + begin, symbol, end - begin);
        if (symbol == count) examples[count++] = (uint32_t)begin;
    }
    for (size_t i = 0, use = 0; i < translation->outline.size; i++) {
        char c = translation->outline.data[i];
        if (c != TKM_SET_MARK[0])
            TKM_TRY(TKM_PUSH(source, error, c));
        else
            TKM_TRY(write_class(&translation->sets.data[translation->uses.data[use++]], examples,
                                count, source, error));
    }
    return TKM_OK;
}

void tkm_symbols_free(tkm_symbols *symbols) {
    tkm_ids_free(&symbols->runs);
}

size_t tkm_symbols_of(const tkm_symbols *symbols, tkm_bytes text, char *out) {
    tkm_runs runs = {symbols->runs.data, symbols->runs.size};
    size_t count = 0;
    for (size_t offset = 0; offset < text.size;) {
        uint32_t character = tkm_utf8_next(text.data, &offset);
        out[count++] =
            (char)(character < sizeof symbols->of_first_plane ? symbols->of_first_plane[character]
                                                              : tkm_runs_look_up(runs, character));
    }
    return count;
}
