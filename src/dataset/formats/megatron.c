/* Megatron's IndexedDataset. The .bin holds bare ids. The .idx holds a header, then each row's
 * length (int32), each row's byte offset (int64), and the first row of each document with one more
 * for the end (int64). Here each row is a document. */
#include <stdlib.h>

#include "dataset/formats/flat.h"

typedef struct index_header {
    char magic[9], version[8], type_code, rows[8], document_bounds[8];
} index_header;

static index_header header_of(tkm_id_type type, uint64_t rows) {
    static const char codes[] = {[TKM_ID_UINT16] = 8, [TKM_ID_INT32] = 4, [TKM_ID_INT64] = 5};
    index_header header = {"MMIDIDX", {1}, codes[type]};
    uint64_t bounds = rows + 1;
    memcpy(header.rows, &rows, sizeof rows);
    memcpy(header.document_bounds, &bounds, sizeof bounds);
    return header;
}

static uint64_t index_size(uint64_t rows) {
    return sizeof(index_header) + 4 * rows + 8 * rows + 8 * (rows + 1);
}

/* `*begin` is the first token of row `first`, and moves past these rows. */
static tkm_status write_rows(const tkm_shard *shard, uint64_t first, tkm_row_ends *rows,
                             uint64_t *begin, tkm_error *error) {
    uint32_t lengths[TKM_BATCH_ROWS];
    uint64_t *values = rows->ends;
    size_t count = rows->count, id_size = tkm_id_type_size(shard->layout->id_type);
    for (size_t i = 0; i < count; i++) {
        uint64_t end = rows->ends[i];
        TKM_TRY(tkm_shard_check_row(shard, end - *begin, error));
        lengths[i] = (uint32_t)(end - *begin);
        values[i] = *begin * id_size;
        *begin = end;
    }
    uint64_t lengths_at = sizeof(index_header), offsets_at = lengths_at + 4 * shard->rows;
    uint64_t documents_at = offsets_at + 8 * shard->rows;
    TKM_TRY(tkm_output_write(shard->index, lengths_at + 4 * first, lengths, 4 * count, error));
    TKM_TRY(tkm_output_write(shard->index, offsets_at + 8 * first, values, 8 * count, error));
    for (size_t i = 0; i < count; i++) values[i] = first + i;
    return tkm_output_write(shard->index, documents_at + 8 * first, values, 8 * count, error);
}

static tkm_status close_shard(const tkm_shard *shard, tkm_error *error) {
    TKM_TRY(tkm_flat_data_close(shard, "", error));
    index_header header = header_of(shard->layout->id_type, shard->rows);
    TKM_TRY(tkm_output_write(shard->index, 0, &header, sizeof header, error));
    tkm_row_ends rows;
    for (uint64_t row = 0, begin = 0; row < shard->rows; row += rows.count) {
        TKM_TRY(tkm_shard_row_ends(shard, row, &rows, error));
        TKM_TRY(write_rows(shard, row, &rows, &begin, error));
    }
    uint64_t size = index_size(shard->rows);
    TKM_TRY(tkm_output_write(shard->index, size - 8, &shard->rows, 8, error));
    return tkm_output_end(shard->index, size, error);
}

static tkm_status add_data_path_list(const tkm_dataset_summary *dataset,
                                     const tkm_split_summary *split, tkm_error *error) {
    tkm_buffer text = {0};
    char *name = tkm_format("%s.data-path.txt", split->name);
    tkm_status status = name ? TKM_OK : tkm_fail_memory(error);
    for (size_t i = 0; i < split->data_files.size && status == TKM_OK; i++) {
        const char *file = split->data_files.data[i];
        status =
            tkm_buffer_printf(&text, error, "%.*s\n", (int)(strlen(file) - strlen(".bin")), file);
    }
    if (status == TKM_OK)
        status = dataset->add_file(dataset->context, name, tkm_buffer_bytes(&text), error);
    tkm_buffer_free(&text);
    free(name);
    return status;
}

static tkm_status describe(const tkm_dataset_summary *dataset, tkm_error *error) {
    if (dataset->layout->shard_tokens == 0) return TKM_OK;
    for (size_t i = 0; i < dataset->split_count; i++)
        TKM_TRY(add_data_path_list(dataset, &dataset->splits[i], error));
    return TKM_OK;
}

static tkm_status read_shard(const tkm_mapped_shard *shard, tkm_batches *out, tkm_error *error) {
    index_header header = header_of(shard->layout->id_type, shard->rows);
    if (shard->index.size != index_size(shard->rows) ||
        memcmp(tkm_paged(shard->pager, shard->index.data, sizeof header), &header, sizeof header) !=
            0)
        return TKM_ERR_FORMAT;
    return tkm_flat_data_read(shard, "", shard->index.data + sizeof header, out, error);
}

static uint64_t byte_offset(const tkm_row_batch *batch, uint64_t row) {
    return tkm_load64(tkm_paged(batch->pager, batch->index + 4 * batch->rows + 8 * row, 8));
}

static tkm_row_span row_span(const tkm_row_batch *batch, uint64_t row, size_t id_size) {
    uint64_t begin = byte_offset(batch, row) / id_size;
    return (tkm_row_span){begin,
                          begin + tkm_load32(tkm_paged(batch->pager, batch->index + 4 * row, 4))};
}

static bool index_is_sound(const tkm_row_batch *batch, const tkm_dataset_layout *layout) {
    const char *documents = batch->index + 12 * batch->rows;
    uint64_t tokens = 0, id_size = tkm_id_type_size(layout->id_type);
    for (uint64_t row = 0; row < batch->rows; row++) {
        uint64_t length = tkm_load32(batch->index + 4 * row);
        if (layout->row_length && length != layout->row_length) return false;
        if (byte_offset(batch, row) != tokens * id_size) return false;
        if (tkm_load64(documents + 8 * row) != row) return false;
        tokens += length;
    }
    return tkm_load64(documents + 8 * batch->rows) == batch->rows;
}

const tkm_format_ops tkm_format_megatron = {
    .name = "megatron",
    .data_suffix = ".bin",
    .index_suffix = ".idx",
    .indexes_fixed_rows = true,
    .most_uint16_vocab = 65499, /* Megatron's own switch, in DType.optimal_dtype(). */
    .wide_types = {TKM_ID_INT32, TKM_ID_INT64},
    .close_shard = close_shard,
    .describe = describe,
    .read_shard = read_shard,
    .row_span = row_span,
    .index_is_sound = index_is_sound,
};
