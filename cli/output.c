/* Checked stdout, and what a terminal changes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "frame.h"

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

void cli_print_json_string(tkm_bytes text) {
    static const char special[] = "\"\\\n\r\t";
    putchar('"');
    size_t printed = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte >= ' ' && byte != '"' && byte != '\\') continue;
        fwrite(text.data + printed, 1, i - printed, stdout);
        printed = i + 1;
        const char *found = memchr(special, byte, sizeof special - 1);
        if (found)
            printf("\\%c", "\"\\nrt"[found - special]);
        else
            printf("\\u%04x", byte);
    }
    if (printed < text.size) fwrite(text.data + printed, 1, text.size - printed, stdout);
    putchar('"');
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
