/* A Parquet or Arrow file. The claim reads page or batch headers; decoding is parallel. */
#include "corpus/source/source.h"
#include "corpus/source/stream.h"

typedef struct column_source {
    tkm_source base;
    tkm_column *column;
    uint64_t progress;
    tkm_file file;
    tkm_block_sums *sums;
    size_t next_block;
} column_source;

static tkm_status claim_part(tkm_source *source, tkm_claim *claim) {
    column_source *self = (column_source *)source;
    tkm_column_part *part = &claim->part;
    do {
        TKM_TRY(tkm_column_next(self->column, source->reading->settings.chunk_size, part,
                                &claim->batch.fault.error));
        self->progress += part->file_bytes;
    } while (part->rows > 0 && part->first_row + part->rows <= source->offset);

    uint64_t size = source->entry->file.size;
    claim->is_last = part->rows == 0;
    claim->begin = source->offset;
    claim->end = source->offset = part->first_row + part->rows;
    claim->progress = claim->is_last ? size : TKM_MIN(self->progress, size);
    /* The digest covers the other columns too. It keeps pace, so pages come from the disk once. */
    claim->first_block = self->next_block;
    if (self->sums) self->next_block = tkm_digest_block_count(claim->progress);
    claim->end_block = self->next_block;
    return TKM_OK;
}

static tkm_status load_part(tkm_source *source, tkm_claim *claim) {
    column_source *self = (column_source *)source;
    tkm_error *error = &claim->batch.fault.error;
    for (size_t block = claim->first_block; block < claim->end_block; block++)
        TKM_TRY(tkm_block_sums_read(self->sums, &self->file, block, error));
    if (claim->is_last) return TKM_OK;
    TKM_TRY(tkm_column_decode(self->column, &claim->part, &claim->cells, error));
    size_t passed = claim->begin - claim->part.first_row;
    return tkm_batch_add_rows(&claim->batch, claim->cells.rows.data + passed,
                              claim->cells.rows.size - passed, source->file, claim->begin);
}

static void destroy(tkm_source *source) {
    column_source *self = (column_source *)source;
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
    TKM_TRY(tkm_entry_open(entry, &self->file, error));
    TKM_TRY(tkm_column_open(
        entry->file.path, entry->format == TKM_FORMAT_ARROW ? TKM_COLUMN_ARROW : TKM_COLUMN_PARQUET,
        reading->corpus->dialect.field.data, &self->column, error));
    if (!reading->settings.wants_digests || start.offset > 0) return TKM_OK;
    return tkm_block_sums_new(entry->file.size, &reading->sums[start.file], &self->sums, error);
}
