/* NumPy's .npy, version 1.0: a matrix where rows have one length, else all the ids in a line. */
#include <inttypes.h>
#include <stdio.h>

#include "dataset/formats/flat.h"

tkm_npy_header tkm_npy_header_of(tkm_id_type type, uint64_t count, uint64_t row_length) {
    enum { PREFIX_SIZE = 10, TEXT_SIZE = sizeof(tkm_npy_header) - PREFIX_SIZE };
    tkm_npy_header header = {{'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, TEXT_SIZE, 0}};
    char columns[24] = "", *text = header.bytes + PREFIX_SIZE;
    if (row_length) snprintf(columns, sizeof columns, " %" PRIu64, row_length);
    int size = snprintf(text, TEXT_SIZE,
                        "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%" PRIu64 ",%s), }",
                        tkm_id_type_name(type)[0], tkm_id_type_size(type), count, columns);
    memset(text + size, ' ', TEXT_SIZE - size);
    text[TEXT_SIZE - 1] = '\n';
    return header;
}

static tkm_npy_header data_header(const tkm_dataset_layout *layout, uint64_t rows,
                                  uint64_t tokens) {
    return tkm_npy_header_of(layout->id_type, layout->row_length ? rows : tokens,
                             layout->row_length);
}

static tkm_status close_shard(const tkm_shard *shard, tkm_error *error) {
    tkm_npy_header header = data_header(shard->layout, shard->rows, shard->tokens);
    return tkm_flat_shard_close(shard, &header, error);
}

static tkm_status read_shard(const tkm_mapped_shard *shard, tkm_batches *out, tkm_error *error) {
    tkm_npy_header header = data_header(shard->layout, shard->rows, shard->tokens);
    return tkm_flat_shard_read(shard, &header, out, error);
}

const tkm_format_ops tkm_format_npy = {
    .name = "npy",
    .data_suffix = ".npy",
    .index_suffix = TKM_OFFSETS_SUFFIX,
    .most_uint16_vocab = 1 << 16,
    .wide_types = {TKM_ID_UINT32, TKM_ID_INT32, TKM_ID_INT64},
    .header_size = sizeof(tkm_npy_header),
    .close_shard = close_shard,
    .read_shard = read_shard,
    .row_span = tkm_flat_row_span,
};
