/* Errors, warnings and notes on stderr. */
#include <stdarg.h>

#include "cli.h"

static void print_message(const char *prefix, cli_style style, const char *format, va_list values) {
    char message[2048];
    vsnprintf(message, sizeof message, format, values);
    /* Messages quote users' names and text, which must not break the line or drive the terminal. */
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F) *at = ' ';
    cli_progress_clear();
    fflush(stdout);
    fprintf(stderr, "%s%s%s%s\n", cli_color(stderr, style), prefix, cli_color(stderr, CLI_PLAIN),
            message);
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
