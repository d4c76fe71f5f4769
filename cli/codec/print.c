#include "codec/print.h"

#include <string.h>

#include "cli.h"
#include "tokenmill/escape.h"

#define MAX_DIGITS 20
#define MAX_LABEL 16

/* printf() would take several times as long as the encoding. */
typedef struct printer {
    size_t size;
    char bytes[8192];
} printer;

static void flush(printer *out) {
    if (out->size > 0) fwrite(out->bytes, 1, out->size, stdout);
    out->size = 0;
}

static inline void put_number(printer *out, const char *label, uint64_t number) {
    if (sizeof out->bytes - out->size < MAX_LABEL + MAX_DIGITS) flush(out);
    char digits[2 * MAX_DIGITS] = "";
    size_t first = MAX_DIGITS;
    do digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    size_t size = out->size;
    while (*label) out->bytes[size++] = *label++;
    memcpy(out->bytes + size, digits + first, MAX_DIGITS);
    out->size = size + MAX_DIGITS - first;
}

void cli_print_ids(const uint32_t *ids, size_t count, bool *has_begun) {
    printer out;
    out.size = 0;
    for (size_t i = 0; i < count; i++) put_number(&out, i > 0 || *has_begun ? " " : "", ids[i]);
    flush(&out);
    *has_begun |= count > 0;
}

void cli_print_labelled_row(const tkm_ids *ids, const char *mask) {
    printer out;
    out.size = 0;
    fputs("{\"ids\": [", stdout);
    for (size_t i = 0; i < ids->size; i++) put_number(&out, i > 0 ? ", " : "", ids->data[i]);
    flush(&out);
    if (mask) fputs("], \"labels\": [", stdout);
    for (size_t i = 0; mask && i < ids->size; i++) {
        if (mask[i])
            put_number(&out, i > 0 ? ", " : "", ids->data[i]);
        else
            put_number(&out, i > 0 ? ", -" : "-", 100);
    }
    flush(&out);
    fputs("]}\n", stdout);
}

void cli_print_json_row(const tkm_encoding *encoding, size_t row) {
    size_t begin = encoding->row_offsets[row];
    size_t end = encoding->row_offsets[row + 1];
    printer out;
    out.size = 0;
    fputs("{\"ids\": [", stdout);
    for (size_t i = begin; i < end; i++) put_number(&out, i > begin ? ", " : "", encoding->ids[i]);
    flush(&out);
    if (encoding->offsets) {
        fputs("], \"offsets\": [", stdout);
        for (size_t i = begin; i < end; i++) {
            put_number(&out, i > begin ? "], [" : "[", encoding->offsets[2 * i]);
            put_number(&out, ", ", encoding->offsets[2 * i + 1]);
        }
        flush(&out);
        if (end > begin) putchar(']');
    }
    fputs("]}\n", stdout);
}

void cli_print_offset_lines(const tkm_encoding *encoding, size_t row) {
    size_t begin = encoding->row_offsets[row];
    size_t end = encoding->row_offsets[row + 1];
    printer out;
    out.size = 0;
    for (size_t i = begin; i < end; i++) {
        put_number(&out, i > begin ? "\n" : "", encoding->ids[i]);
        put_number(&out, "\t", encoding->offsets[2 * i]);
        put_number(&out, "\t", encoding->offsets[2 * i + 1]);
    }
    flush(&out);
    if (end > begin) putchar('\n');
}

void cli_print_visibly(tkm_bytes text, const char *color, const char *plain) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    fputs(color, stdout);
    for (size_t i = 0, size; i < text.size; i += size) {
        char escape[TKM_ESCAPE_SIZE];
        size = tkm_escape_character((tkm_bytes){text.data + i, text.size - i}, escape);
        if (!*escape || bytes[i] == '\t')
            fwrite(bytes + i, 1, size, stdout);
        else if (bytes[i] == '\n')
            printf("%s%s\n%s", *color ? "\u21B5" : "", plain, color);
        else if (bytes[i] <= 0x7F)
            printf("\xE2\x90%c", bytes[i] == 0x7F ? 0xA1 : 0x80 + bytes[i]);
        else
            fputs(escape, stdout);
    }
    fputs(plain, stdout);
}

static void print_token(tkm_bytes text, size_t index, const char *plain) {
    static const char *const colors[] = {"\033[30;46m", "\033[30;43m"};
    if (!*plain && index > 0) fputs("\u2502", stdout);
    cli_print_visibly(text, *plain ? colors[index % 2] : "", plain);
}

void cli_print_tokens_in_text(const tkm_tokenizer *tokenizer, const tkm_encoding *encoding,
                              size_t row, tkm_bytes text) {
    const char *plain = cli_color(stdout, CLI_PLAIN);
    size_t last = encoding->row_offsets[row + 1];
    size_t done = 0;
    size_t shown = 0;
    for (size_t i = encoding->row_offsets[row]; i < last; i++) {
        if (encoding->special_mask[i]) {
            print_token(tkm_tokenizer_id_to_token(tokenizer, encoding->ids[i]), shown++, plain);
            continue;
        }
        /* Text that no token covers goes with the next, and tokens in one character go together. */
        size_t end = encoding->offsets[2 * i + 1];
        if (end > text.size || i + 1 == last || encoding->special_mask[i + 1]) end = text.size;
        if (end <= done) continue;
        print_token((tkm_bytes){text.data + done, end - done}, shown++, plain);
        done = end;
    }
    putchar('\n');
}
