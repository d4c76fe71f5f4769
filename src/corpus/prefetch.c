#include "corpus/prefetch.h"

#include "base/storage/fetcher.h"
#include "base/storage/object_file.h"

/* A request to S3 brings about 80 MB/s, and a thread encodes up to twice that. */
enum { REQUESTS_PER_THREAD = 2, LEAST_REQUESTS = 8 };

void tkm_prefetch_init(tkm_prefetch *prefetch, const tkm_reading *reading, bool saves_memory) {
    const tkm_corpus *corpus = reading->corpus;
    size_t threads = reading->settings.threads;
    size_t requests =
        saves_memory ? threads : TKM_MAX(REQUESTS_PER_THREAD * threads, (size_t)LEAST_REQUESTS);
    for (size_t i = 0; i < corpus->entries.size; i++) {
        if (!corpus->entries.data[i].address) continue;
        prefetch->window = TKM_MIN(requests, (size_t)TKM_MOST_REQUESTS) * TKM_MOST_READ_BYTES;
        return;
    }
}

/* Returns how far the file is now dealt with. A table is opened by its two ends. */
static uint64_t offer(const tkm_entry *entry, uint64_t offset) {
    tkm_pinned_object object = tkm_entry_object(entry);
    if (!entry->address || entry->member) return entry->file.size;
    if (!tkm_format_is_columnar(entry->format))
        return TKM_MAX(tkm_object_prefetch(object, offset, true), offset);
    bool is_offered = tkm_object_prefetch(object, 0, false) &&
                      tkm_object_prefetch(object, object.size - 1, false);
    return is_offered ? object.size : offset;
}

void tkm_prefetch_advance(tkm_prefetch *prefetch, const tkm_reading *reading, size_t file,
                          uint64_t progress) {
    if (prefetch->window == 0) return;
    if (!prefetch->holds_fetcher) {
        tkm_fetcher_hold(prefetch->window);
        prefetch->holds_fetcher = true;
        prefetch->first_progress = progress;
    }
    /* It starts short, since some passes take only a sample. */
    uint64_t reach = TKM_MIN(prefetch->window, TKM_MIB + 4 * (progress - prefetch->first_progress));
    for (tkm_corpus_position *next = &prefetch->next; next->file < reading->settings.end.file;) {
        const tkm_entry *entry = &reading->corpus->entries.data[next->file];
        if (next->file < file || next->offset >= entry->file.size) {
            prefetch->stored_before += entry->file.size;
            *next = (tkm_corpus_position){next->file + 1};
            continue;
        }
        if (prefetch->stored_before + next->offset >= progress + reach) return;
        uint64_t end = offer(entry, next->offset);
        if (end == next->offset) return;
        next->offset = end;
    }
}

void tkm_prefetch_end(tkm_prefetch *prefetch) {
    if (prefetch->holds_fetcher) tkm_fetcher_release();
}
