/* Handing out chunks in order. One reader at a time has the turn to claim; the lock is held only
 * to pass the turn on, never during reading or decoding. */
#include <pthread.h>
#include <stdlib.h>

#include "corpus/lookahead.h"
#include "corpus/prefetch.h"
#include "corpus/source/stream.h"

#define DEFAULT_CHUNK_SIZE TKM_MIB

/* What may be decoded ahead, for each thread. The second fits in a thread's share of --memory. */
#define USUAL_AHEAD_BYTES (32 * TKM_MIB)
#define SCARCE_AHEAD_BYTES (8 * TKM_MIB)

enum {
    MAX_STEPS_AHEAD = 64, /* In one call, so that every caller comes back soon. */
    MAX_IDLE_CHUNKS = 4   /* A buffer that one huge record grew past this is released. */
};

typedef struct earliest_fault {
    tkm_status status; /* TKM_OK while there is none. */
    uint64_t chunk;
    tkm_fault fault;
} earliest_fault;

struct tkm_pass {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    tkm_reading reading;
    tkm_isa isa;

    bool is_turn_taken;
    size_t busy_readers;
    uint64_t next_index;
    tkm_corpus_position next;
    uint64_t stored_before; /* The size of the files before `next`. */
    tkm_source *source;     /* The one at `next`, if it is open. */
    tkm_archive *archive;
    tkm_lookahead ahead;
    tkm_prefetch prefetch;
    earliest_fault failure, first_skip;
};

struct tkm_chunk_reader {
    tkm_pass *pass;
    tkm_source *source; /* Kept while the chunk lives, since documents may point into it. */
    tkm_claim claim;
    tkm_chunk chunk;
};

tkm_status tkm_pass_new(const tkm_corpus *corpus, const tkm_pass_settings *settings, tkm_pass **out,
                        tkm_error *error) {
    *out = NULL;
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    TKM_TRY(tkm_corpus_check_folders(corpus, error));
    tkm_pass *pass = malloc(sizeof *pass);
    tkm_file_sum *sums = calloc(corpus->entries.size + 1, sizeof *sums);
    if (!pass || !sums) {
        free(pass);
        free(sums);
        return tkm_fail_memory(error);
    }
    *pass = (tkm_pass){PTHREAD_MUTEX_INITIALIZER,
                       PTHREAD_COND_INITIALIZER,
                       {corpus, *settings, sums, NULL, &pass->archive},
                       isa,
                       .next = settings->start};
    pass->reading.settings.threads = TKM_MAX(settings->threads, 1);
    pass->reading.settings.chunk_size =
        settings->chunk_size ? TKM_MIN(settings->chunk_size, TKM_GIB) : DEFAULT_CHUNK_SIZE;
    if (settings->end.file == 0 && settings->end.offset == 0)
        pass->reading.settings.end.file = corpus->entries.size;
    for (size_t i = 0; i < TKM_MIN(settings->start.file, corpus->entries.size); i++)
        pass->stored_before += corpus->entries.data[i].file.size;
    tkm_pass_set_room(pass, NULL, false);
    *out = pass;
    return TKM_OK;
}

void tkm_pass_set_room(tkm_pass *pass, const char *scratch, bool saves_memory) {
    const tkm_pass_settings *settings = &pass->reading.settings;
    uint64_t each = (saves_memory ? SCARCE_AHEAD_BYTES : USUAL_AHEAD_BYTES);
    pass->reading.scratch = scratch;
    pass->ahead.budget.most_memory = each * settings->threads;
    tkm_prefetch_init(&pass->prefetch, &pass->reading, saves_memory);
}

static void release(tkm_source **source) {
    if (*source && atomic_fetch_sub(&(*source)->users, 1) == 1) tkm_source_free(*source);
    *source = NULL;
}

void tkm_pass_free(tkm_pass *pass) {
    if (!pass) return;
    release(&pass->source);
    for (size_t i = 0; i < TKM_COUNT(pass->ahead.slots); i++)
        tkm_source_free(pass->ahead.slots[i].source);
    tkm_archive_free(pass->archive);
    tkm_prefetch_end(&pass->prefetch);
    pthread_cond_destroy(&pass->changed);
    pthread_mutex_destroy(&pass->lock);
    free(pass->reading.sums);
    free(pass);
}

tkm_status tkm_pass_digest(tkm_pass *pass, size_t file, tkm_digest *digest, uint64_t *size,
                           tkm_error *error) {
    const tkm_corpus_file *listed = tkm_corpus_file_at(pass->reading.corpus, file);
    tkm_file_sum *sum = &pass->reading.sums[file];
    if (!sum->is_known && listed->is_one_shot)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "%s: has no digest before its end", listed->path);
    const tkm_entry *entry = &pass->reading.corpus->entries.data[file];
    if (listed->version) {
        *sum = (tkm_file_sum){tkm_digest_block(tkm_bytes_of(listed->version)), listed->size};
    } else if (!sum->is_known && entry->member) {
        TKM_TRY(tkm_member_digest(entry, &pass->archive, &sum->digest, error));
        sum->size = listed->size;
    } else if (!sum->is_known) {
        TKM_TRY(tkm_digest_file(listed->path, pass->reading.settings.threads, &sum->digest,
                                &sum->size, error));
    }
    sum->is_known = true;
    *digest = sum->digest;
    *size = sum->size;
    return TKM_OK;
}

const char *tkm_pass_first_skip(tkm_pass *pass) {
    if (pass->first_skip.status == TKM_OK) return NULL;
    tkm_fault_locate(&pass->first_skip.fault, pass->reading.corpus);
    return pass->first_skip.fault.error.message;
}

tkm_status tkm_chunk_reader_new(tkm_pass *pass, tkm_chunk_reader **out, tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    (*out)->pass = pass;
    (*out)->claim.collector.isa = pass->isa;
    (*out)->claim.collector.skips_errors = pass->reading.settings.skips_errors;
    (*out)->claim.collector.keeps_records = pass->reading.settings.gives_records;
    (*out)->claim.collector.request = pass->reading.settings.fields;
    return TKM_OK;
}

void tkm_chunk_reader_free(tkm_chunk_reader *reader) {
    if (!reader) return;
    tkm_cells_free(&reader->claim.cells);
    tkm_shared_part_release(&reader->claim.shared);
    release(&reader->source);
    tkm_buffer_free(&reader->claim.bytes);
    tkm_buffer_free(&reader->claim.collector.scratch);
    tkm_buffer_free(&reader->claim.collector.members);
    tkm_arena_free(&reader->claim.collector.kept);
    free(reader->claim.collector.documents.data);
    free(reader);
}

static void empty(tkm_chunk_reader *reader) {
    tkm_claim *claim = &reader->claim;
    size_t usual = TKM_MAX(reader->pass->reading.settings.chunk_size, DEFAULT_CHUNK_SIZE);
    if (claim->bytes.capacity > MAX_IDLE_CHUNKS * usual) tkm_buffer_free(&claim->bytes);
    tkm_shared_part_release(&claim->shared);
    release(&reader->source);
    claim->begin = claim->end = claim->progress = 0;
    claim->is_last = claim->is_spooled = false;
    claim->bytes.size = claim->collector.documents.size = claim->collector.skipped = 0;
    claim->collector.fault.place = (tkm_place){0};
    claim->collector.counts_from_start = false;
    claim->collector.end_line = 0;
    tkm_arena_free(&claim->collector.kept);
}

/* Entered and left with the lock held. */
static void work_ahead(tkm_chunk_reader *reader, tkm_ahead_slot *slot) {
    tkm_pass *pass = reader->pass;
    uint64_t chunk = pass->next_index;
    slot->is_busy = true;
    pthread_mutex_unlock(&pass->lock);
    tkm_lookahead_advance(&pass->ahead, &pass->reading, slot, chunk, &reader->claim);
    empty(reader);
    pthread_mutex_lock(&pass->lock);
    slot->is_busy = false;
    pthread_cond_broadcast(&pass->changed);
}

/* With the lock held. False if the pass is over. */
static bool take_turn(tkm_chunk_reader *reader) {
    tkm_pass *pass = reader->pass;
    for (size_t steps = 0; pass->is_turn_taken && pass->failure.status == TKM_OK;) {
        tkm_ahead_slot *slot = NULL;
        if (steps < MAX_STEPS_AHEAD)
            slot =
                tkm_lookahead_find(&pass->ahead, &pass->reading, pass->next.file, pass->next_index);
        steps += slot != NULL;
        if (slot)
            work_ahead(reader, slot);
        else
            pthread_cond_wait(&pass->changed, &pass->lock);
    }
    if (pass->failure.status != TKM_OK ||
        !tkm_position_is_before(pass->next, pass->reading.settings.end))
        return false;
    pass->is_turn_taken = true;
    pass->busy_readers++;
    reader->chunk.index = pass->next_index++;

    tkm_ahead_slot *slot = tkm_lookahead_slot(&pass->ahead, pass->next.file);
    while (slot->is_busy) pthread_cond_wait(&pass->changed, &pass->lock);
    if (slot->source) {
        pass->source = slot->source;
        slot->source = NULL;
    }
    return true;
}

/* With the turn, and without the lock. */
static tkm_status claim_next(tkm_chunk_reader *reader) {
    tkm_pass *pass = reader->pass;
    tkm_claim *claim = &reader->claim;
    if (!pass->source) {
        tkm_prefetch_advance(&pass->prefetch, &pass->reading,
                             pass->next.file + (pass->next.offset > 0), pass->stored_before);
        tkm_source *opened;
        tkm_status status =
            tkm_source_open(&pass->reading, pass->next, &opened, &claim->collector.fault.error);
        pass->source = opened;
        TKM_TRY(status);
    }
    tkm_source *source = reader->source = pass->source;
    atomic_fetch_add(&source->users, 1);
    TKM_TRY(source->ops->claim(source, claim));
    tkm_corpus_position end = pass->reading.settings.end;
    if (source->file == end.file && claim->end > end.offset) {
        claim->end = end.offset;
        claim->is_last = false;
    }
    reader->chunk.progress = pass->stored_before + claim->progress;
    reader->chunk.end = (tkm_corpus_position){source->file, claim->end};
    tkm_prefetch_advance(&pass->prefetch, &pass->reading, source->file + 1, reader->chunk.progress);
    if (claim->is_last) {
        reader->chunk.end = (tkm_corpus_position){source->end_file, 0};
        pass->stored_before = reader->chunk.progress;
        release(&pass->source);
    }
    return TKM_OK;
}

static void keep_if_earliest(earliest_fault *kept, tkm_status status, uint64_t chunk,
                             const tkm_fault *fault) {
    if (status != TKM_OK && (kept->status == TKM_OK || chunk < kept->chunk))
        *kept = (earliest_fault){status, chunk, *fault};
}

/* A file that has changed explains any other failure, and spoils a chunk that has none. */
static tkm_status check_unchanged(tkm_chunk_reader *reader, size_t file, tkm_status status) {
    tkm_fault fault;
    size_t end = reader->source ? reader->source->end_file : file + 1;
    const tkm_corpus *corpus = reader->pass->reading.corpus;
    tkm_status change = tkm_corpus_check_files(corpus, file, end, &fault.error);
    if (change == TKM_OK && status == TKM_ERR_IO &&
        tkm_corpus_check_objects(corpus, file, end, &fault.error) == TKM_ERR_MISMATCH)
        change = TKM_ERR_MISMATCH;
    if (change == TKM_OK) return status;
    fault.place = (tkm_place){0};
    reader->claim.collector.fault = fault;
    return change;
}

/* Entered with the lock and the turn, and left with the lock. */
static tkm_status read_in_turn(tkm_chunk_reader *reader) {
    tkm_pass *pass = reader->pass;
    tkm_collector *collector = &reader->claim.collector;
    size_t file = pass->next.file;
    pthread_mutex_unlock(&pass->lock);
    tkm_status status = claim_next(reader);
    if (status != TKM_OK) status = check_unchanged(reader, file, status);
    pthread_mutex_lock(&pass->lock);
    pass->is_turn_taken = false;
    if (status == TKM_OK) {
        pass->next = reader->chunk.end;
        pthread_cond_broadcast(&pass->changed);
        pthread_mutex_unlock(&pass->lock);
        status = reader->source->ops->load(reader->source, &reader->claim);
        status = check_unchanged(reader, file, status);
        pthread_mutex_lock(&pass->lock);
    }
    keep_if_earliest(&pass->failure, status, reader->chunk.index, &collector->fault);
    if (collector->skipped > 0)
        keep_if_earliest(&pass->first_skip, TKM_ERR_FORMAT, reader->chunk.index,
                         &collector->first_skip);
    pass->busy_readers--;
    if (pass->failure.status != TKM_OK) pthread_cond_broadcast(&pass->changed);
    return status;
}

/* With the lock held. A chunk that is still being read may come earlier and fail too. */
static tkm_status report_failure(tkm_pass *pass, tkm_error *error) {
    while (pass->busy_readers > 0) pthread_cond_wait(&pass->changed, &pass->lock);
    tkm_fault_locate(&pass->failure.fault, pass->reading.corpus);
    if (error) *error = pass->failure.fault.error;
    return pass->failure.status;
}

tkm_status tkm_chunk_reject(tkm_chunk_reader *reader, const tkm_document *document,
                            tkm_status status, tkm_error *error) {
    tkm_pass *pass = reader->pass;
    tkm_collector *collector = &reader->claim.collector;
    if (status == TKM_ERR_UNSUPPORTED && !collector->skips_errors) return TKM_ERR_FORMAT;
    collector->fault.error = *error;
    status = tkm_collector_reject(collector, document->place, status);
    *error = collector->fault.error;
    if (status != TKM_OK) return status;
    pthread_mutex_lock(&pass->lock);
    keep_if_earliest(&pass->first_skip, TKM_ERR_FORMAT, reader->chunk.index,
                     &collector->first_skip);
    pthread_mutex_unlock(&pass->lock);
    return TKM_OK;
}

tkm_status tkm_chunk_read(tkm_chunk_reader *reader, const tkm_chunk **chunk, tkm_error *error) {
    tkm_pass *pass = reader->pass;
    empty(reader);
    pthread_mutex_lock(&pass->lock);
    bool has_turn = take_turn(reader);
    tkm_status status = has_turn ? read_in_turn(reader) : pass->failure.status;
    if (status != TKM_OK) status = report_failure(pass, error);
    pthread_mutex_unlock(&pass->lock);

    const tkm_collector *collector = &reader->claim.collector;
    reader->chunk.documents = collector->documents.data;
    reader->chunk.count = collector->documents.size;
    reader->chunk.skipped = collector->skipped;
    reader->chunk.counts_from_start = collector->counts_from_start;
    reader->chunk.end_line = collector->end_line;
    *chunk = has_turn && status == TKM_OK ? &reader->chunk : NULL;
    return status;
}
