#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/spelling.h"
#include "tokenmill/escape.h"
#include "tokenmill/storage.h"

/* Messages quote users' files, which must not break the line or drive the terminal. */
static void format_line(char *line, size_t capacity, const char *format, va_list arguments) {
    char respelled[sizeof(tkm_error)];
    tkm_error raw;
    vsnprintf(raw.message, sizeof raw.message, tkm_respell(format, respelled, sizeof respelled),
              arguments);
    tkm_hide_secrets(raw.message);
    tkm_escape_line(raw.message, line, capacity);
}

void tkm_error_format(tkm_error *error, const char *format, ...) {
    if (!error) return;
    tkm_error formatted; /* An argument may be the old message. */
    va_list arguments;
    va_start(arguments, format);
    format_line(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    *error = formatted;
}

int tkm_error_from_errno(tkm_error *error, const char *path, const char *action) {
    int cause = errno;
    tkm_error_format(error, "%s: cannot %s: %s", path, action, strerror(cause));
    return cause;
}

void tkm_error_prefix(tkm_error *error, const char *format, ...) {
    if (!error) return;
    tkm_error place;
    va_list arguments;
    va_start(arguments, format);
    format_line(place.message, sizeof place.message, format, arguments);
    va_end(arguments);
    tkm_error_format(error, "%s: %s", place.message, error->message);
}

void tkm_error_append(tkm_error *error, const char *format, ...) {
    if (!error) return;
    size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    format_line(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}

void tkm_warn(tkm_warning_fn callback, void *context, const char *format, ...) {
    if (!callback) return;
    tkm_error warning;
    va_list arguments;
    va_start(arguments, format);
    format_line(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    callback(context, warning.message);
}
