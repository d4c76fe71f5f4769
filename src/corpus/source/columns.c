/* A Parquet or Arrow file. The claim reads page or batch headers; decoding is parallel. */
#include <stdlib.h>

#include "corpus/source/source.h"
#include "corpus/source/unwrap.h"

/* DuckDB writes pages of 100 MB, and a dictionary can repeat a long text in every row. One such
 * part in each reader, with its ids, would take too much memory: it is decoded in the claim. */
enum { MAX_OWN_CHUNKS = 16, MAX_OWN_DICTIONARY_ROWS = 4096 };

typedef struct column_source {
    tkm_source base;
    tkm_column *column;
    tkm_column_part part;
    tkm_shared_part *shared;
    uint64_t stored_before; /* The file's bytes before `part`. */
    tkm_file file;
    tkm_block_sums *sums;
    size_t next_block;
} column_source;

void tkm_shared_part_release(tkm_shared_part **part) {
    if (*part && atomic_fetch_sub(&(*part)->users, 1) == 1) {
        tkm_cells_free(&(*part)->cells);
        free(*part);
    }
    *part = NULL;
}

/* Steps to the part that holds the source's next row. */
static tkm_status next_part(column_source *self, tkm_error *error) {
    size_t chunk_size = self->base.reading->settings.chunk_size;
    tkm_column_part *part = &self->part;
    tkm_shared_part_release(&self->shared);
    do {
        self->stored_before += part->file_bytes;
        TKM_TRY(tkm_column_next(self->column, chunk_size, part, error));
    } while (part->rows > 0 && part->first_row + part->rows <= self->base.offset);
    bool may_swell = part->dictionary_offset && part->rows > MAX_OWN_DICTIONARY_ROWS;
    if (part->rows == 0 ||
        (part->file_bytes <= MAX_OWN_CHUNKS * chunk_size && !may_swell && !part->is_in_turn))
        return TKM_OK;
    self->shared = calloc(1, sizeof *self->shared);
    if (!self->shared) return tkm_fail_memory(error);
    atomic_init(&self->shared->users, 1);
    return tkm_column_decode(self->column, part, &self->shared->cells, error);
}

/* How many rows of the part lie before the end of a chunk that starts after `passed` of them. */
static uint64_t rows_after_chunk(const column_source *self, uint64_t passed) {
    if (!self->shared) return self->part.rows;
    const tkm_bytes *rows = self->shared->cells.rows.data;
    for (size_t size = 0;
         size < self->base.reading->settings.chunk_size && passed < self->part.rows;)
        size += rows[passed++].size + sizeof(tkm_document);
    return passed;
}

static tkm_status claim_part(tkm_source *source, tkm_claim *claim) {
    column_source *self = (column_source *)source;
    const tkm_column_part *part = &self->part;
    if (source->offset >= part->first_row + part->rows)
        TKM_TRY(next_part(self, &claim->collector.fault.error));
    claim->part = *part;
    claim->is_last = part->rows == 0;
    claim->progress = source->entry->file.size;
    if (!claim->is_last) {
        uint64_t passed = rows_after_chunk(self, source->offset - part->first_row);
        claim->begin = source->offset;
        claim->end = source->offset = part->first_row + passed;
        claim->progress =
            TKM_MIN(claim->progress, self->stored_before + part->file_bytes / part->rows * passed);
        claim->shared = self->shared;
        if (claim->shared) atomic_fetch_add(&claim->shared->users, 1);
    }
    /* The digest covers the other columns too. It keeps pace, so pages come from the disk once. */
    claim->first_block = self->next_block;
    if (self->sums) self->next_block = tkm_digest_block_count(claim->progress);
    claim->end_block = self->next_block;
    return TKM_OK;
}

static tkm_status load_part(tkm_source *source, tkm_claim *claim) {
    column_source *self = (column_source *)source;
    tkm_error *error = &claim->collector.fault.error;
    for (size_t block = claim->first_block; block < claim->end_block; block++)
        TKM_TRY(tkm_block_sums_read(self->sums, &self->file, block, error));
    if (claim->is_last) return TKM_OK;
    if (!claim->shared)
        TKM_TRY(tkm_column_decode(self->column, &claim->part, &claim->cells, error));
    const tkm_cells *cells = claim->shared ? &claim->shared->cells : &claim->cells;
    return tkm_collector_add_rows(
        &claim->collector, cells->rows.data + (claim->begin - claim->part.first_row),
        claim->end - claim->begin, tkm_text_field_of_rows(source->reading), source->file,
        claim->begin);
}

static void destroy(tkm_source *source) {
    column_source *self = (column_source *)source;
    tkm_shared_part_release(&self->shared);
    tkm_column_free(self->column);
    tkm_file_close(&self->file);
    tkm_block_sums_free(self->sums);
}

tkm_status tkm_column_source_open(const tkm_reading *reading, tkm_corpus_position start,
                                  tkm_source **out, tkm_error *error) {
    static const tkm_source_ops ops = {claim_part, load_part, destroy};
    column_source *self = tkm_source_new(sizeof *self, &ops, reading, start, out);
    if (!self) return tkm_fail_memory(error);
    const tkm_entry *entry = self->base.entry;
    bool is_unwrapped;
    TKM_TRY(tkm_table_open(entry, reading->scratch, &self->file, &is_unwrapped, error));
    tkm_column_format format =
        entry->format == TKM_FORMAT_ARROW ? TKM_COLUMN_ARROW : TKM_COLUMN_PARQUET;
    const char *field = tkm_main_column(reading);
    if (tkm_reads_whole_rows(reading))
        TKM_TRY(tkm_column_open_records(&self->file, format, field, tkm_row_request_of(reading),
                                        &self->column, error));
    else
        TKM_TRY(tkm_column_open(&self->file, format, field, &self->column, error));
    if (!tkm_needs_digest(reading, entry) || start.offset > 0 || is_unwrapped) return TKM_OK;
    return tkm_block_sums_new(entry->file.size, &reading->sums[start.file], &self->sums, error);
}
