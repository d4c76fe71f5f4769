/* Ids and nothing else, as nanoGPT maps them. */
#include "dataset/formats/flat.h"

static tkm_status close_shard(const tkm_shard *shard, tkm_error *error) {
    return tkm_flat_shard_close(shard, "", error);
}

static tkm_status read_shard(const tkm_mapped_shard *shard, tkm_batches *out, tkm_error *error) {
    return tkm_flat_shard_read(shard, "", out, error);
}

const tkm_format_ops tkm_format_raw = {
    .name = "raw",
    .data_suffix = ".bin",
    .index_suffix = TKM_OFFSETS_SUFFIX,
    .cuts_rows = true,
    .most_uint16_vocab = 1 << 16,
    .wide_types = {TKM_ID_UINT32, TKM_ID_INT32, TKM_ID_INT64},
    .close_shard = close_shard,
    .read_shard = read_shard,
    .row_span = tkm_flat_row_span,
};
