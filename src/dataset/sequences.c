#include "dataset/sequences.h"

#include "dataset/formats/flat.h"

tkm_status tkm_sequences_store(const tkm_shard *shard, const tkm_placed_rows *run,
                               const tkm_stretch *stretch, tkm_error *error) {
    tkm_sequence items[TKM_BATCH_ROWS];
    uint64_t first = stretch->at.sequences - stretch->at.shard_first_sequence;
    uint64_t first_row = stretch->at.rows - stretch->at.shard_first_row;
    for (size_t done = 0, row = 0; done < stretch->sequences;) {
        size_t count = TKM_MIN(stretch->sequences - done, TKM_COUNT(items));
        for (size_t i = 0, sequence = stretch->first_sequence + done; i < count; i++, sequence++) {
            while (run->row_sequences[stretch->first_row + row] <= sequence) row++;
            items[i] = (tkm_sequence){(uint32_t)(first_row + row), run->sequence_lengths[sequence]};
        }
        TKM_TRY(tkm_file_write_at(&shard->scratch[TKM_SCRATCH_SEQUENCES],
                                  (first + done) * sizeof *items, items, count * sizeof *items,
                                  error));
        done += count;
    }
    return TKM_OK;
}

tkm_status tkm_sequences_load(const tkm_shard *shard, uint64_t first, tkm_sequence_block *out,
                              tkm_error *error) {
    out->count = TKM_MIN(shard->sequences - first, TKM_COUNT(out->items));
    return tkm_file_read_at(&shard->scratch[TKM_SCRATCH_SEQUENCES], first * sizeof *out->items,
                            out->items, out->count * sizeof *out->items, error);
}

tkm_status tkm_lengths_file_write(const tkm_shard *shard, tkm_error *error) {
    if (shard->rows > INT32_MAX)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "%s: can describe at most %d rows; make smaller shards with --shard-tokens",
                        tkm_output_name(shard->lengths), INT32_MAX);
    tkm_npy_header header = tkm_npy_header_of(TKM_ID_INT32, 2, shard->sequences);
    TKM_TRY(tkm_output_write(shard->lengths, 0, &header, sizeof header, error));
    tkm_sequence_block block;
    uint32_t values[TKM_COUNT(block.items)];
    uint64_t rows_at = sizeof header, lengths_at = rows_at + 4 * shard->sequences;
    for (uint64_t done = 0; done < shard->sequences; done += block.count) {
        TKM_TRY(tkm_sequences_load(shard, done, &block, error));
        for (size_t i = 0; i < block.count; i++) values[i] = block.items[i].row;
        TKM_TRY(
            tkm_output_write(shard->lengths, rows_at + 4 * done, values, 4 * block.count, error));
        for (size_t i = 0; i < block.count; i++) values[i] = block.items[i].length;
        TKM_TRY(tkm_output_write(shard->lengths, lengths_at + 4 * done, values, 4 * block.count,
                                 error));
    }
    return tkm_output_end(shard->lengths, lengths_at + 4 * shard->sequences, error);
}

bool tkm_lengths_file_read(tkm_bytes file, tkm_row_batch *batch) {
    if (file.size < sizeof(tkm_npy_header)) return false;
    uint64_t count = (file.size - sizeof(tkm_npy_header)) / 8;
    tkm_npy_header header = tkm_npy_header_of(TKM_ID_INT32, 2, count);
    batch->sequences = count;
    batch->sequence_index = file.data + sizeof header;
    batch->values[TKM_COLUMN_LENGTHS] = batch->sequence_index + 4 * count;
    return file.size == sizeof header + 8 * count &&
           memcmp(tkm_paged(batch->pager, file.data, sizeof header), &header, sizeof header) == 0;
}

static uint64_t first_of_row(const tkm_row_batch *batch, uint64_t row) {
    uint64_t low = 0, high = batch->sequences;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (tkm_load32(tkm_paged(batch->pager, batch->sequence_index + 4 * middle, 4)) < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool tkm_row_batch_sequences(const tkm_row_batch *batch, const tkm_dataset_layout *layout,
                             uint64_t row, tkm_row_span *out) {
    if (tkm_format_has_lengths_file(layout)) {
        *out = (tkm_row_span){first_of_row(batch, row), first_of_row(batch, row + 1)};
    } else {
        const char *offsets = tkm_paged(batch->pager, batch->sequence_index + 4 * row, 8);
        *out = (tkm_row_span){tkm_load32(offsets), tkm_load32(offsets + 4)};
    }
    return out->begin < out->end && out->end <= batch->sequences;
}
