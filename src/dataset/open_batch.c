/* Closing each batch of a shard as soon as its ids are written, by whichever thread comes last. The
 * file then has no gaps behind the writers, so its blocks are digested as they fill, and not read
 * again by one thread at the shard's end. */
#include "dataset/labels.h"
#include "dataset/shard.h"

static bool closes_batches(const tkm_dataset_layout *layout) {
    return tkm_format_of(layout)->close_batch && !layout->pairs;
}

tkm_batch_start tkm_first_open_batch(const tkm_dataset_layout *layout, const tkm_write_cursor *at) {
    uint64_t header_size = tkm_format_of(layout)->header_size;
    if (!closes_batches(layout)) return (tkm_batch_start){header_size};
    return (tkm_batch_start){header_size + at->batch_offset,
                             at->batch_first_row - at->shard_first_row,
                             at->batch_first_token - at->shard_first_token,
                             at->batch_first_sequence - at->shard_first_sequence};
}

static uint64_t before_in_batch(const tkm_write_cursor *at) {
    return at->tokens - at->batch_first_token + at->rows - at->batch_first_row;
}

static tkm_status find_batch(const tkm_writer *writer, tkm_open_shard *shard, uint64_t first_row,
                             tkm_open_batch **out, tkm_error *error) {
    size_t i = 0;
    while (i < shard->batches.size && shard->batches.data[i].first_row != first_row) i++;
    if (i == shard->batches.size) {
        /* A resumed run begins inside a batch. */
        const tkm_write_cursor *start = &writer->splits[shard->split].start;
        uint64_t written = start->batch_first_row == first_row ? before_in_batch(start) : 0;
        TKM_TRY(TKM_PUSH(&shard->batches, error, (tkm_open_batch){first_row, written}));
    }
    *out = &shard->batches.data[i];
    return TKM_OK;
}

/* Under the writer's lock. Where the batch is complete, `*so_far` becomes the shard up to its end.
 */
static tkm_status count(const tkm_writer *writer, tkm_open_shard *shard, const tkm_stretch *stretch,
                        tkm_shard *so_far, tkm_error *error) {
    const tkm_write_cursor *at = &stretch->at;
    tkm_open_batch *batch = NULL;
    TKM_TRY(find_batch(writer, shard, at->batch_first_row, &batch, error));
    batch->written += stretch->tokens + stretch->rows;
    if (stretch->ends_batch) {
        batch->total = before_in_batch(at) + stretch->tokens + stretch->rows;
        batch->end_row = at->rows + stretch->rows - at->shard_first_row;
        batch->end_sequence = at->sequences + stretch->sequences - at->shard_first_sequence;
    }
    if (batch->written != batch->total) return TKM_OK;
    *so_far = shard->files;
    so_far->labels = tkm_label_pieces_take(&shard->files.labels, at->batch_first_row);
    so_far->rows = batch->end_row;
    so_far->sequences = batch->end_sequence;
    *batch = shard->batches.data[--shard->batches.size];
    return TKM_OK;
}

tkm_status tkm_shard_count_in_batch(tkm_writer *writer, tkm_open_shard *shard,
                                    const tkm_stretch *stretch, tkm_error *error) {
    if (!closes_batches(&writer->layout) || stretch->ends_shard) return TKM_OK;
    tkm_shard so_far = {0};
    pthread_mutex_lock(&writer->lock);
    tkm_status status = count(writer, shard, stretch, &so_far, error);
    pthread_mutex_unlock(&writer->lock);
    if (!so_far.layout) return status;
    status = tkm_format_of(&writer->layout)
                 ->close_batch(&so_far, tkm_first_open_batch(&writer->layout, &stretch->at), error);
    pthread_mutex_lock(&writer->lock);
    tkm_label_pieces_add(&writer->used_labels, so_far.labels);
    pthread_mutex_unlock(&writer->lock);
    return status;
}
