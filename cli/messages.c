/* Single lines: errors, warnings and notes on stderr, and lines of a report on stdout. */
#include <stdarg.h>

#include "cli.h"
#include "tokenmill/escape.h"
#include "tokenmill/storage.h"

typedef struct line {
    char text[2048];
} line;

/* Lines quote users' names and text, which must neither break them nor drive the terminal. */
static line format_line(bool is_message, const char *format, va_list values) {
    line raw, out;
    vsnprintf(raw.text, sizeof raw.text, format, values);
    if (is_message) tkm_hide_secrets(raw.text);
    tkm_escape_line(raw.text, out.text, sizeof out.text);
    return out;
}

void cli_print_line(const char *format, ...) {
    va_list values;
    va_start(values, format);
    puts(format_line(false, format, values).text);
    va_end(values);
}

static void print_message(const char *prefix, cli_style style, const char *format, va_list values) {
    cli_progress_clear();
    fflush(stdout);
    fprintf(stderr, "%s%s%s%s\n", cli_color(stderr, style), prefix, cli_color(stderr, CLI_PLAIN),
            format_line(true, format, values).text);
}

#define PRINT_MESSAGE(prefix, style, format)                                                       \
    do {                                                                                           \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        print_message(prefix, style, format, values);                                              \
        va_end(values);                                                                            \
    } while (0)

int cli_fail(const char *format, ...) {
    PRINT_MESSAGE("tokenmill: ", CLI_RED, format);
    return CLI_EXIT_FAILURE;
}

int cli_usage_error(const char *format, ...) {
    PRINT_MESSAGE("tokenmill: ", CLI_RED, format);
    return CLI_EXIT_USAGE;
}

void cli_warn(const char *format, ...) {
    PRINT_MESSAGE("tokenmill: warning: ", CLI_YELLOW, format);
}

void cli_note(const char *format, ...) {
    PRINT_MESSAGE("", CLI_PLAIN, format);
}

void cli_on_warning(void *context, const char *message) {
    (void)context;
    cli_warn("%s", message);
}

int cli_report(tkm_status status, const tkm_error *error) {
    if (status == TKM_OK) return CLI_EXIT_OK;
    cli_fail("%s", error->message);
    return status == TKM_ERR_ARGUMENT ? CLI_EXIT_USAGE : CLI_EXIT_FAILURE;
}

tkm_status cli_error(tkm_error *error, tkm_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    if (error) vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    return status;
}
