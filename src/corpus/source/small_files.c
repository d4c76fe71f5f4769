/* A run of small files as one chunk. The claim touches no file, so threads open them side by side.
 */
#include "corpus/source/source.h"
#include "corpus/source/stream.h"
#include "corpus/text/lines.h"

/* Opening a file costs about as much as reading this many bytes of it. */
enum { OPENING_COST = 4096 };

static tkm_status claim_files(tkm_source *source, tkm_claim *claim) {
    claim->is_last = true;
    for (size_t i = 0; i < source->end_file - source->file; i++)
        claim->progress += source->entry[i].file.size;
    return TKM_OK;
}

static tkm_status load_file(const tkm_reading *reading, size_t index, char *data,
                            tkm_collector *collector) {
    const tkm_dialect *dialect = &reading->corpus->dialect;
    const tkm_entry *entry = &reading->corpus->entries.data[index];
    tkm_error *error = &collector->fault.error;
    size_t size = entry->file.size;
    tkm_file file;
    TKM_TRY(tkm_entry_open(entry, &file, error));
    tkm_status status = tkm_file_read_at(&file, 0, data, size, error);
    tkm_file_close(&file);
    TKM_TRY(status);
    if (tkm_needs_digest(reading, entry))
        reading->sums[index] =
            (tkm_file_sum){tkm_digest_bytes((tkm_bytes){data, size}), size, true};

    if (tkm_is_separated_text(entry, dialect)) size = tkm_unify_line_ends(data, size);
    tkm_layout layout;
    TKM_TRY(tkm_layout_read(&layout, dialect, collector->request, entry,
                            (tkm_bytes){data, TKM_MIN(size, TKM_HEAD_SIZE)}, error));
    return tkm_piece_parse(&(tkm_piece){data, size, 0, true, {index, 0, 1}, &layout, collector});
}

static tkm_status load_files(tkm_source *source, tkm_claim *claim) {
    size_t count = source->end_file - source->file;
    TKM_TRY(TKM_RESERVE(&claim->bytes, claim->progress + count * TKM_PIECE_LEAD,
                        &claim->collector.fault.error));
    char *data = claim->bytes.data;
    for (size_t i = 0; i < count; i++) {
        TKM_TRY(
            load_file(source->reading, source->file + i, data + TKM_PIECE_LEAD, &claim->collector));
        data += TKM_PIECE_LEAD + source->entry[i].file.size;
    }
    return TKM_OK;
}

tkm_status tkm_small_files_open(const tkm_reading *reading, tkm_corpus_position start,
                                tkm_source **out, tkm_error *error) {
    static const tkm_source_ops ops = {claim_files, load_files, NULL};
    const tkm_corpus *corpus = reading->corpus;
    size_t end = start.file, chunk_size = reading->settings.chunk_size;
    for (uint64_t cost = 0; start.offset == 0 && end < reading->settings.end.file; end++) {
        const tkm_entry *entry = &corpus->entries.data[end];
        if (!tkm_is_stored_as_text(entry, &corpus->dialect) || cost + entry->file.size > chunk_size)
            break;
        cost += entry->file.size + OPENING_COST;
    }
    if (end == start.file) return TKM_OK;
    if (!tkm_source_new(sizeof **out, &ops, reading, start, out)) return tkm_fail_memory(error);
    (*out)->end_file = end;
    return TKM_OK;
}
