/* The progress bar: one line on a terminal's stderr, redrawn in place. */
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include "frame.h"
#include "tokenmill/escape.h"

enum { BAR_CELLS = 16, LINE_CAPACITY = 256 };
static const double redraw_seconds = 0.1;

static struct {
    char label[32];
    double started_at, drawn_at;
    uint64_t done_at_start; /* Work that a resumed run found done says nothing about its rate. */
    bool visible;
} bar;

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

CLI_PRINTF(2) static void append(char *line, const char *format, ...) {
    size_t used = strlen(line);
    va_list values;
    va_start(values, format);
    vsnprintf(line + used, LINE_CAPACITY - used, format, values);
    va_end(values);
}

/* In falling order of interest, since a narrow terminal cuts the end off. */
static void describe(char *line, cli_progress progress, double elapsed) {
    bool bounded = progress.total > 0 && progress.done <= progress.total;
    append(line, "%s", progress.label);
    if (bounded) {
        double share = (double)progress.done / (double)progress.total;
        append(line, " [%-*.*s] %3d%%", BAR_CELLS, (int)(share * BAR_CELLS), "################",
               (int)(share * 100));
    } else {
        append(line, "  %s", cli_format_size(progress.done).text);
    }
    if (progress.done > bar.done_at_start && elapsed > 0) {
        double rate = (double)(progress.done - bar.done_at_start) / elapsed;
        append(line, "  %s/s", cli_format_size((uint64_t)rate).text);
        if (bounded)
            append(line, "  %s left",
                   cli_format_duration((double)(progress.total - progress.done) / rate).text);
    }
    if (progress.tokens) append(line, "  %s tokens", cli_format_count(progress.tokens).text);
}

void cli_progress_show(cli_progress progress) {
    double now = cli_seconds();
    if (strncmp(bar.label, progress.label, sizeof bar.label - 1) != 0) {
        snprintf(bar.label, sizeof bar.label, "%s", progress.label);
        bar.started_at = now;
        bar.done_at_start = progress.done;
    }
    if (now - bar.drawn_at < redraw_seconds) return;
    bar.drawn_at = now;
    if (!cli_is_terminal(stderr)) return;
    char line[LINE_CAPACITY] = "";
    describe(line, progress, now - bar.started_at);
    char shown[LINE_CAPACITY];
    size_t width = cli_terminal_width(stderr);
    tkm_escape_line(line, shown, width < sizeof shown ? width : sizeof shown);
    fprintf(stderr, "\r%s\033[K", shown);
    bar.visible = true;
}

void cli_progress_clear(void) {
    if (bar.visible) fputs("\r\033[K", stderr);
    bar.visible = false;
}
