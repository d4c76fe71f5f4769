#include "corpus/source/ahead.h"

#include <stdlib.h>

#include "base/temporary.h"

/* The temporary files take at most a fifth of the disk's room: a quarter of what they leave. */
enum { ROOM_PER_HELD_BYTE = 4, DISK_BLOCK = 4096 };

/* A claim that was made early. Its text is in `bytes`, or else in the temporary file. */
typedef struct early_chunk {
    uint64_t begin, end, progress, first_line;
    bool is_last;
    tkm_buffer bytes;
    uint64_t spooled_at;
} early_chunk;

typedef struct ahead_source {
    tkm_source base;
    tkm_source *stream;
    tkm_ahead_budget *budget;
    TKM_ARRAY(early_chunk) chunks;
    size_t next_chunk;
    uint64_t decoder_memory;
    tkm_file spool;
    uint64_t spool_size;
    tkm_status status; /* Of the claim after the last chunk. */
    tkm_fault fault;
} ahead_source;

static void count_decoder(ahead_source *self, uint64_t memory) {
    atomic_fetch_add(&self->budget->decoder_memory, memory - self->decoder_memory);
    self->decoder_memory = memory;
}

/* Decoders may take all of the memory, and chunks a quarter, since those can go to the disk. */
static bool has_memory_for_chunk(const tkm_ahead_budget *budget) {
    return atomic_load(&budget->chunk_memory) < budget->most_memory / 4;
}

static bool has_disk_for_chunk(ahead_source *self) {
    if (!self->spool.path &&
        tkm_temporary_create(self->base.reading->scratch, &self->spool, NULL) != TKM_OK)
        return false;
    uint64_t wanted = atomic_load(&self->budget->disk) + self->base.reading->settings.chunk_size;
    return wanted < tkm_temporary_room(&self->spool) / ROOM_PER_HELD_BYTE;
}

/* A decoder whose window has stopped growing goes on, whatever the others hold. */
static bool has_room(ahead_source *self) {
    const tkm_ahead_budget *budget = self->budget;
    uint64_t held = atomic_load(&budget->decoder_memory) + atomic_load(&budget->chunk_memory);
    bool is_growing =
        self->decoder_memory == 0 || self->decoder_memory < tkm_stream_source_memory(self->stream);
    if (is_growing && held >= budget->most_memory) return false;
    return has_memory_for_chunk(budget) || has_disk_for_chunk(self);
}

/* Each chunk has blocks of its own, so that they can be given back as it is read. */
static uint64_t spooled_size(uint64_t size) {
    return (size + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
}

static bool spool(ahead_source *self, const tkm_claim *claim, early_chunk *chunk) {
    size_t size = claim->end - claim->begin;
    if (!has_disk_for_chunk(self) ||
        tkm_file_write_at(&self->spool, self->spool_size, claim->bytes.data + TKM_PIECE_LEAD, size,
                          NULL) != TKM_OK)
        return false;
    chunk->spooled_at = self->spool_size;
    self->spool_size += spooled_size(size);
    atomic_fetch_add(&self->budget->disk, spooled_size(size));
    return true;
}

tkm_ahead_result tkm_ahead_source_advance(tkm_source *source, tkm_claim *workspace) {
    ahead_source *self = (ahead_source *)source;
    tkm_ahead_budget *budget = self->budget;
    if (!has_room(self) || TKM_RESERVE(&self->chunks, 1, NULL) != TKM_OK) return TKM_AHEAD_NO_ROOM;
    self->status = self->stream->ops->claim(self->stream, workspace);
    if (self->status != TKM_OK) {
        self->fault = workspace->collector.fault;
        return TKM_AHEAD_OVER;
    }
    /* A window takes memory only as it fills. */
    count_decoder(self, TKM_MIN(tkm_stream_source_memory(self->stream), workspace->end));
    early_chunk *chunk = &self->chunks.data[self->chunks.size++];
    *chunk = (early_chunk){workspace->begin, workspace->end, workspace->progress,
                           workspace->first_line, workspace->is_last};
    bool fits = has_memory_for_chunk(budget) && workspace->bytes.capacity < budget->most_memory / 4;
    if (fits || !spool(self, workspace, chunk)) {
        chunk->bytes = workspace->bytes;
        workspace->bytes = (tkm_buffer){0};
        atomic_fetch_add(&budget->chunk_memory, chunk->bytes.capacity);
    }
    return chunk->is_last ? TKM_AHEAD_OVER : TKM_AHEAD_DECODED;
}

static tkm_status claim_chunk(tkm_source *source, tkm_claim *claim) {
    ahead_source *self = (ahead_source *)source;
    count_decoder(self, 0);
    if (self->next_chunk == self->chunks.size) {
        if (self->status == TKM_OK) return self->stream->ops->claim(self->stream, claim);
        claim->collector.fault = self->fault;
        return self->status;
    }
    early_chunk *chunk = &self->chunks.data[self->next_chunk++];
    claim->begin = chunk->begin;
    claim->end = chunk->end;
    claim->progress = chunk->progress;
    claim->first_line = chunk->first_line;
    claim->is_last = chunk->is_last;
    claim->spooled_at = chunk->spooled_at;
    claim->is_spooled = !chunk->bytes.data;
    if (claim->is_spooled) return TKM_OK;
    atomic_fetch_sub(&self->budget->chunk_memory, chunk->bytes.capacity);
    tkm_buffer_free(&claim->bytes);
    claim->bytes = chunk->bytes;
    chunk->bytes = (tkm_buffer){0};
    return TKM_OK;
}

static tkm_status load_chunk(tkm_source *source, tkm_claim *claim) {
    ahead_source *self = (ahead_source *)source;
    if (claim->is_spooled) {
        tkm_error *error = &claim->collector.fault.error;
        size_t size = claim->end - claim->begin;
        TKM_TRY(TKM_RESERVE(&claim->bytes, TKM_PIECE_LEAD + size, error));
        TKM_TRY(tkm_file_read_at(&self->spool, claim->spooled_at,
                                 claim->bytes.data + TKM_PIECE_LEAD, size, error));
        tkm_temporary_discard(&self->spool, claim->spooled_at, spooled_size(size));
    }
    return self->stream->ops->load(self->stream, claim);
}

static void destroy(tkm_source *source) {
    ahead_source *self = (ahead_source *)source;
    for (size_t i = 0; i < self->chunks.size; i++) tkm_buffer_free(&self->chunks.data[i].bytes);
    free(self->chunks.data);
    tkm_file_close(&self->spool);
    atomic_fetch_sub(&self->budget->disk, self->spool_size);
    tkm_source_free(self->stream);
}

tkm_status tkm_ahead_source_open(const tkm_reading *reading, size_t file, tkm_ahead_budget *budget,
                                 tkm_source **out, tkm_error *error) {
    static const tkm_source_ops ops = {claim_chunk, load_chunk, destroy};
    tkm_corpus_position start = {file, 0};
    ahead_source *self = tkm_source_new(sizeof *self, &ops, reading, start, out);
    if (!self) return tkm_fail_memory(error);
    self->budget = budget;
    return tkm_stream_source_open(reading, start, &self->stream, error);
}
