/* Checked stdout, and what a terminal changes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "frame.h"
#include "tokenmill/escape.h"

static tkm_status write_failed(tkm_error *error) {
    return cli_error(error, TKM_ERR_IO, "cannot write to standard output: %s",
                     strerror(errno ? errno : EIO));
}

tkm_status cli_write(const void *data, size_t size, tkm_error *error) {
    return size == 0 || fwrite(data, 1, size, stdout) == size ? TKM_OK : write_failed(error);
}

tkm_status cli_flush(tkm_error *error) {
    errno = 0;
    return fflush(stdout) == 0 && !ferror(stdout) ? TKM_OK : write_failed(error);
}

int cli_print_escaped(tkm_bytes text) {
    int width = 0;
    size_t printed = 0;
    for (size_t at = 0, size; at < text.size; at += size) {
        char escape[TKM_ESCAPE_SIZE];
        size = tkm_escape_character((tkm_bytes){text.data + at, text.size - at}, escape);
        width += *escape ? (int)strlen(escape) : 1;
        if (!*escape) continue;
        fwrite(text.data + printed, 1, at - printed, stdout);
        fputs(escape, stdout);
        printed = at + size;
    }
    if (printed < text.size) fwrite(text.data + printed, 1, text.size - printed, stdout);
    return width;
}

void cli_print_json_string(tkm_bytes text) {
    static const char special[] = "\"\\\n\r\t";
    putchar('"');
    size_t printed = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *found = memchr(special, text.data[i], sizeof special - 1);
        if (!found) continue;
        cli_print_escaped((tkm_bytes){text.data + printed, i - printed});
        printf("\\%c", "\"\\nrt"[found - special]);
        printed = i + 1;
    }
    if (printed < text.size)
        cli_print_escaped((tkm_bytes){text.data + printed, text.size - printed});
    putchar('"');
}

void cli_print_json_text(tkm_bytes json) {
    for (const char *at = json.data, *end = at + json.size; at < end;) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        if (!line_end) line_end = end;
        cli_print_escaped((tkm_bytes){at, (size_t)(line_end - at)});
        putchar('\n');
        at = line_end + (line_end < end);
    }
}

bool cli_is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

size_t cli_terminal_width(FILE *stream) {
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

const char *cli_color(FILE *stream, cli_style style) {
    static const char *const sequences[] = {
        [CLI_PLAIN] = "\033[0m",  [CLI_BOLD] = "\033[1m",      [CLI_DIM] = "\033[2m",
        [CLI_RED] = "\033[1;31m", [CLI_YELLOW] = "\033[1;33m",
    };
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool refused = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0);
    return !refused && cli_is_terminal(stream) ? sequences[style] : "";
}
