#include "dataset/closing.h"

#include <stdlib.h>

#include "dataset/sequences.h"

static tkm_status find_rows(tkm_closing_batch *batch, tkm_error *error) {
    tkm_row_ends ahead;
    TKM_TRY(tkm_shard_row_ends(batch->shard, batch->first.row, &ahead, error));
    uint32_t *offsets = batch->offsets[TKM_PER_TOKEN];
    size_t row = 0;
    for (; row < ahead.count && offsets[row] < TKM_BATCH_TOKENS; row++) {
        uint64_t end = ahead.ends[row] - batch->first.token;
        TKM_TRY(tkm_shard_check_row(batch->shard, end - offsets[row], error));
        offsets[row + 1] = (uint32_t)end;
    }
    batch->rows = row;
    return TKM_OK;
}

static tkm_status find_sequences(tkm_closing_batch *batch, tkm_error *error) {
    tkm_sequence_block ahead;
    for (uint32_t count = 0; batch->first.sequence + count < batch->shard->sequences;) {
        TKM_TRY(tkm_sequences_load(batch->shard, batch->first.sequence + count, &ahead, error));
        for (size_t i = 0; i < ahead.count; i++) {
            uint32_t row = ahead.items[i].row - (uint32_t)batch->first.row;
            if (row >= batch->rows) return TKM_OK;
            batch->offsets[TKM_PER_SEQUENCE][row + 1] = ++count;
        }
    }
    return TKM_OK;
}

/* In a pair's row, the tokens that are marked as trained are the chosen ones. */
static tkm_status find_thirds(tkm_closing_batch *batch, tkm_error *error) {
    size_t tokens = tkm_closing_count(batch, TKM_PER_TOKEN);
    char *trained = malloc(tokens + 1);
    if (!trained) return tkm_fail_memory(error);
    tkm_status status = tkm_file_read_at(&batch->shard->scratch[TKM_SCRATCH_TRAINED],
                                         batch->first.token, trained, tokens, error);
    const uint32_t *rows = batch->offsets[TKM_PER_TOKEN];
    for (size_t row = 0; row < batch->rows && status == TKM_OK; row++) {
        uint32_t bounds[4] = {rows[row], rows[row], 0, rows[row + 1]};
        while (bounds[1] < bounds[3] && !trained[bounds[1]]) bounds[1]++;
        for (bounds[2] = bounds[1]; bounds[2] < bounds[3] && trained[bounds[2]];) bounds[2]++;
        for (size_t third = 0; third < 3; third++) {
            uint32_t *offsets = batch->offsets[TKM_PER_PROMPT_TOKEN + third];
            offsets[row + 1] = offsets[row] + bounds[third + 1] - bounds[third];
        }
    }
    free(trained);
    return status;
}

tkm_status tkm_closing_batch_load(const tkm_shard *shard, tkm_batch_start first,
                                  tkm_closing_batch **out, tkm_error *error) {
    tkm_closing_batch *batch = *out = calloc(1, sizeof *batch);
    if (!batch) return tkm_fail_memory(error);
    batch->shard = shard;
    batch->first = first;
    batch->ids_offset = first.offset + tkm_format_of(shard->layout)->batch_header_size;
    TKM_TRY(find_rows(batch, error));
    TKM_TRY(find_sequences(batch, error));
    return shard->layout->pairs ? find_thirds(batch, error) : TKM_OK;
}

tkm_status tkm_output_fill(tkm_output *file, uint64_t offset, uint64_t size, char value,
                           tkm_error *error) {
    char bytes[64 * 1024];
    memset(bytes, value, TKM_MIN(size, sizeof bytes));
    for (uint64_t done = 0; done < size; done += sizeof bytes)
        TKM_TRY(tkm_output_write(file, offset + done, bytes, TKM_MIN(size - done, sizeof bytes),
                                 error));
    return TKM_OK;
}
