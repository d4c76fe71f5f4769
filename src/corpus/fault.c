/* Putting the file and the exact line or row before a message. */
#include <inttypes.h>

#include "corpus/collector.h"
#include "corpus/source/stream.h"
#include "corpus/text/lines.h"

static tkm_status count_lines(const tkm_entry *entry, uint64_t size, tkm_line_counter *lines) {
    tkm_file file = {0};
    tkm_status status = size ? tkm_entry_open(entry, &file, NULL) : TKM_OK;
    char block[32 * 1024];
    for (uint64_t at = 0; status == TKM_OK && at < size; at += sizeof block) {
        tkm_bytes text = {block, TKM_MIN(sizeof block, size - at)};
        status = tkm_file_read_at(&file, at, block, text.size, NULL);
        if (status == TKM_OK) tkm_line_counter_add(lines, text);
    }
    tkm_file_close(&file);
    return status;
}

void tkm_fault_locate(tkm_fault *fault, const tkm_corpus *corpus) {
    tkm_place_prefix(fault->place, corpus, &fault->error);
    fault->place.number = 0;
}

void tkm_place_prefix(tkm_place place, const tkm_corpus *corpus, tkm_error *error) {
    if (place.number == 0) return;
    const tkm_entry *entry = &corpus->entries.data[place.file];
    const char *path = entry->file.path;
    tkm_line_counter lines = {0};
    if (tkm_format_is_columnar(entry->format) || entry->format == TKM_FORMAT_CALLBACK)
        tkm_error_prefix(error, "%s: row %" PRIu64, path, place.number);
    else if (place.counts_items && place.uncounted == 0)
        tkm_error_prefix(error, "%s: record %" PRIu64, path, place.number);
    else if (place.counts_items) /* Such a piece begins with the comma before its first item. */
        tkm_error_prefix(error, "%s: record %" PRIu64 " after byte %" PRIu64, path,
                         place.number - 1, place.uncounted);
    else if (count_lines(entry, place.uncounted, &lines) == TKM_OK)
        tkm_error_prefix(error, "%s:%" PRIu64, path, lines.count + place.number);
    else
        tkm_error_prefix(error, "%s: after byte %" PRIu64, path, place.uncounted);
}
