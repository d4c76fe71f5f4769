/* Dates and timestamps as JSON strings, in ISO 8601 as Python's isoformat() writes it. */
#include <inttypes.h>
#include <time.h>

#include "columnar/records.h"

enum { SECONDS_PER_DAY = 86400, JULIAN_DAY_OF_1970 = 2440588 };

tkm_status tkm_record_put_time(tkm_record_writer *writer, const tkm_schema_field *field,
                               tkm_bytes value) {
    int64_t ticks =
        value.size == 4 ? (int32_t)tkm_load32(value.data) : (int64_t)tkm_load64(value.data);
    int64_t per_second = 1, fraction = 0;
    for (unsigned i = 0; i < field->second_digits; i++) per_second *= 10;
    time_t seconds = value.size == 4 ? ticks * SECONDS_PER_DAY : ticks / per_second;
    if (value.size > 4 && (fraction = ticks % per_second) < 0) {
        fraction += per_second;
        seconds--;
    }
    /* An INT96, which Spark writes by default, has the day's nanoseconds and then the day. */
    if (value.size == TKM_INT96_BYTES)
        seconds += ((int64_t)tkm_load32(value.data + 8) - JULIAN_DAY_OF_1970) * SECONDS_PER_DAY;
    struct tm parts;
    tkm_buffer *out = writer->text;
    if (!gmtime_r(&seconds, &parts))
        return tkm_buffer_printf(out, writer->error, "%" PRId64, ticks);
    TKM_TRY(tkm_buffer_printf(out, writer->error, "\"%04" PRId64 "-%02d-%02d",
                              parts.tm_year + INT64_C(1900), parts.tm_mon + 1, parts.tm_mday));
    if (field->value == TKM_CELL_DATE) return tkm_record_put(writer, tkm_bytes_of("\""));
    TKM_TRY(tkm_buffer_printf(out, writer->error, "T%02d:%02d:%02d", parts.tm_hour, parts.tm_min,
                              parts.tm_sec));
    int64_t nanoseconds = fraction * (1000000000 / per_second);
    bool is_fine = nanoseconds % 1000 != 0;
    if (fraction > 0)
        TKM_TRY(tkm_buffer_printf(out, writer->error, ".%0*" PRId64, is_fine ? 9 : 6,
                                  is_fine ? nanoseconds : nanoseconds / 1000));
    return tkm_record_put(writer, tkm_bytes_of(field->is_utc ? "+00:00\"" : "\""));
}
