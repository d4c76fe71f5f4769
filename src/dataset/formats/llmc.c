/* The shards of llm.c: its GPT-2 header before 16-bit ids, its Llama 3 header before 32-bit ones.
 */
#include "dataset/formats/flat.h"

typedef struct llmc_header {
    uint32_t magic, version, tokens, unused[253];
} llmc_header;

static llmc_header header_of(const tkm_dataset_layout *layout, uint64_t tokens) {
    if (layout->id_type == TKM_ID_UINT16) return (llmc_header){20240520, 1, (uint32_t)tokens};
    return (llmc_header){20240801, 7, (uint32_t)tokens};
}

static tkm_status close_shard(const tkm_shard *shard, tkm_error *error) {
    llmc_header header = header_of(shard->layout, shard->tokens);
    return tkm_flat_shard_close(shard, &header, error);
}

static tkm_status read_shard(const tkm_mapped_shard *shard, tkm_batches *out, tkm_error *error) {
    llmc_header header = header_of(shard->layout, shard->tokens);
    return tkm_flat_shard_read(shard, &header, out, error);
}

const tkm_format_ops tkm_format_llmc = {
    .name = "llmc",
    .data_suffix = ".bin",
    .index_suffix = TKM_OFFSETS_SUFFIX,
    .cuts_rows = true,
    .default_shard_tokens = 100000000,
    .most_shard_tokens = INT32_MAX,
    .most_uint16_vocab = 1 << 16,
    .wide_types = {TKM_ID_UINT32},
    .header_size = sizeof(llmc_header),
    .close_shard = close_shard,
    .read_shard = read_shard,
    .row_span = tkm_flat_row_span,
};
