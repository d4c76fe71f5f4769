/* Numbers as people read them. */
#include <inttypes.h>

#include "cli.h"

cli_text cli_format_size(uint64_t bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 999.5; unit++) value /= 1000;
    int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995);
    cli_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, units[unit]);
    return out;
}

cli_text cli_format_count(uint64_t count) {
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    cli_text out = {{0}};
    char *at = out.text;
    for (int i = 0; i < size; i++) {
        if (i > 0 && (size - i) % 3 == 0) *at++ = ',';
        *at++ = digits[i];
    }
    return out;
}

cli_text cli_format_duration(double seconds) {
    cli_text out;
    unsigned whole = seconds < 1e9 ? (unsigned)(seconds + 0.5) : 1000000000;
    if (whole < 60)
        snprintf(out.text, sizeof out.text, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%u min %02u s", whole / 60, whole % 60);
    else
        snprintf(out.text, sizeof out.text, "%u h %02u min", whole / 3600, whole / 60 % 60);
    return out;
}
