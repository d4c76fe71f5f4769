#include "dataset/formats/flat.h"

tkm_status tkm_flat_data_close(const tkm_shard *shard, const void *header, tkm_error *error) {
    size_t header_size = tkm_format_of(shard->layout)->header_size;
    TKM_TRY(tkm_output_write(shard->data, 0, header, header_size, error));
    return tkm_output_end(
        shard->data, header_size + shard->tokens * tkm_id_type_size(shard->layout->id_type), error);
}

tkm_status tkm_flat_data_read(const tkm_mapped_shard *shard, const void *header, const char *index,
                              tkm_batches *out, tkm_error *error) {
    size_t header_size = tkm_format_of(shard->layout)->header_size;
    uint64_t size = header_size + shard->tokens * tkm_id_type_size(shard->layout->id_type);
    if (shard->data.size != size ||
        memcmp(tkm_paged(shard->pager, shard->data.data, header_size), header, header_size) != 0)
        return TKM_ERR_FORMAT;
    return TKM_PUSH(
        out, error,
        (tkm_row_batch){0, shard->rows, shard->tokens, {shard->data.data + header_size}, index});
}

static tkm_status write_offsets(const tkm_shard *shard, tkm_error *error) {
    const struct {
        tkm_npy_header header;
        uint64_t first_offset;
    } start = {tkm_npy_header_of(TKM_ID_INT64, shard->rows + 1, 0), 0};
    TKM_TRY(tkm_output_write(shard->index, 0, &start, sizeof start, error));
    tkm_row_ends rows;
    for (uint64_t row = 0; row < shard->rows; row += rows.count) {
        TKM_TRY(tkm_shard_row_ends(shard, row, &rows, error));
        TKM_TRY(tkm_output_write(shard->index, sizeof start + 8 * row, rows.ends, 8 * rows.count,
                                 error));
    }
    return tkm_output_end(shard->index, sizeof start + 8 * shard->rows, error);
}

tkm_status tkm_flat_shard_close(const tkm_shard *shard, const void *header, tkm_error *error) {
    TKM_TRY(tkm_flat_data_close(shard, header, error));
    return shard->index ? write_offsets(shard, error) : TKM_OK;
}

tkm_status tkm_flat_shard_read(const tkm_mapped_shard *shard, const void *header, tkm_batches *out,
                               tkm_error *error) {
    if (shard->layout->row_length) return tkm_flat_data_read(shard, header, NULL, out, error);
    tkm_npy_header expected = tkm_npy_header_of(TKM_ID_INT64, shard->rows + 1, 0);
    if (shard->index.size != sizeof expected + 8 * (shard->rows + 1) ||
        memcmp(tkm_paged(shard->pager, shard->index.data, sizeof expected), &expected,
               sizeof expected) != 0)
        return TKM_ERR_FORMAT;
    return tkm_flat_data_read(shard, header, shard->index.data + sizeof expected, out, error);
}

tkm_row_span tkm_flat_row_span(const tkm_row_batch *batch, uint64_t row, size_t id_size) {
    (void)id_size;
    const char *offsets = tkm_paged(batch->pager, batch->index + 8 * row, 16);
    return (tkm_row_span){tkm_load64(offsets), tkm_load64(offsets + 8)};
}
