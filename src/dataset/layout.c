#include "dataset/layout.h"

#include <inttypes.h>
#include <strings.h>

#include "dataset/format.h"

static const tkm_format_ops *const formats[] = {[TKM_FORMAT_HF] = &tkm_format_hf,
                                                [TKM_FORMAT_MEGATRON] = &tkm_format_megatron,
                                                [TKM_FORMAT_NPY] = &tkm_format_npy,
                                                [TKM_FORMAT_RAW] = &tkm_format_raw,
                                                [TKM_FORMAT_LLMC] = &tkm_format_llmc};

static const struct {
    const char *name;
    size_t size;
    uint64_t most_vocab;
} types[] = {[TKM_ID_AUTO] = {"auto", 0, 0},
             [TKM_ID_UINT16] = {"uint16", 2, UINT64_C(1) << 16},
             [TKM_ID_UINT32] = {"uint32", 4, UINT64_C(1) << 32},
             [TKM_ID_INT32] = {"int32", 4, UINT64_C(1) << 31},
             [TKM_ID_INT64] = {"int64", 8, UINT64_MAX},
             [TKM_ID_INT8] = {"int8", 1, 0}};

const char *tkm_dataset_format_name(tkm_dataset_format format) {
    return (size_t)format < TKM_COUNT(formats) ? formats[format]->name : NULL;
}

const char *tkm_id_type_name(tkm_id_type type) {
    return (size_t)type < TKM_COUNT(types) ? types[type].name : NULL;
}

size_t tkm_id_type_size(tkm_id_type type) {
    return (size_t)type < TKM_COUNT(types) ? types[type].size : 0;
}

tkm_status tkm_dataset_format_parse(const char *name, tkm_dataset_format *out, tkm_error *error) {
    for (size_t i = 0; i < TKM_COUNT(formats); i++) {
        if (strcasecmp(name, formats[i]->name) != 0) continue;
        *out = (tkm_dataset_format)i;
        return TKM_OK;
    }
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "unknown format \"%.60s\"; use hf, megatron, npy, raw or llmc", name);
}

tkm_status tkm_id_type_parse(const char *name, tkm_id_type *out, tkm_error *error) {
    for (size_t i = 0; i <= TKM_ID_INT64; i++) {
        if (strcasecmp(name, types[i].name) != 0) continue;
        *out = (tkm_id_type)i;
        return TKM_OK;
    }
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "unknown dtype \"%.60s\"; use uint16, uint32, int32 or int64", name);
}

const tkm_format_ops *tkm_format_of(const tkm_dataset_layout *layout) {
    return formats[layout->format];
}

bool tkm_format_has_index(const tkm_dataset_layout *layout) {
    const tkm_format_ops *format = tkm_format_of(layout);
    return format->index_suffix && (layout->row_length == 0 || format->indexes_fixed_rows);
}

bool tkm_format_has_lengths_file(const tkm_dataset_layout *layout) {
    return layout->seq_lengths && !tkm_format_of(layout)->has_columns;
}

static bool format_holds(const tkm_format_ops *format, tkm_id_type type) {
    for (const tkm_id_type *wide = format->wide_types; *wide != TKM_ID_AUTO; wide++)
        if (*wide == type) return true;
    return type == TKM_ID_UINT16;
}

static tkm_status settle_id_type(tkm_dataset_layout *layout, tkm_error *error) {
    const tkm_format_ops *format = tkm_format_of(layout);
    tkm_id_type wide = format->wide_types[0];
    /* Nothing in a raw file tells its reader the width, and nanoGPT assumes 16 bits. */
    if (layout->id_type == TKM_ID_AUTO && layout->format == TKM_FORMAT_RAW &&
        layout->vocab_size > format->most_uint16_vocab)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the tokenizer has ids up to %" PRIu32 ", which need 32 bits, but a raw "
                        "file has no header and nanoGPT reads it as uint16; give --dtype uint32 "
                        "and make your reader match, or use --format npy",
                        layout->vocab_size - 1);
    if (layout->id_type == TKM_ID_AUTO)
        layout->id_type = layout->vocab_size <= format->most_uint16_vocab ? TKM_ID_UINT16 : wide;
    const char *name = tkm_id_type_name(layout->id_type);
    if (!format_holds(format, layout->id_type))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the %s format cannot hold ids as %s; use --dtype uint16 or %s",
                        format->name, name ? name : "that type", types[wide].name);
    if (layout->vocab_size > types[layout->id_type].most_vocab)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the tokenizer has ids up to %" PRIu32 ", which %s cannot hold; leave out "
                        "--dtype, or use a wider one",
                        layout->vocab_size - 1, name);
    return TKM_OK;
}

static tkm_status settle_shard_tokens(tkm_dataset_layout *layout, tkm_error *error) {
    const tkm_format_ops *format = tkm_format_of(layout);
    if (layout->shard_tokens == 0) layout->shard_tokens = format->default_shard_tokens;
    if (format->most_shard_tokens && layout->shard_tokens > format->most_shard_tokens)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "a shard of the %s format holds at most %" PRIu64
                        " ids; lower --shard-tokens",
                        format->name, format->most_shard_tokens);
    uint64_t length = layout->row_length;
    if (length && layout->shard_tokens)
        layout->shard_tokens = TKM_MAX(layout->shard_tokens / length, 1) * length;
    return TKM_OK;
}

static tkm_status check_columns(const tkm_dataset_layout *layout, tkm_error *error) {
    const tkm_format_ops *format = tkm_format_of(layout);
    tkm_dataset_columns columns = tkm_dataset_columns_of(layout);
    for (size_t i = 0; i < columns.count && !format->has_columns; i++)
        if (columns.roles[i] != TKM_COLUMN_IDS && columns.roles[i] != TKM_COLUMN_LENGTHS)
            return tkm_fail(error, TKM_ERR_ARGUMENT,
                            "the %s format holds ids only, so it cannot hold the column %s; use "
                            "--format hf",
                            format->name, columns.names[i]);
    if (layout->pairs && (columns.count > 3 || layout->row_length))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "a preference pair is a row of its own, with no other column");
    return TKM_OK;
}

tkm_status tkm_dataset_layout_settle(tkm_dataset_layout *layout, tkm_error *error) {
    const char *name = tkm_dataset_format_name(layout->format);
    if (!name) return tkm_fail(error, TKM_ERR_ARGUMENT, "unknown format %d", (int)layout->format);
    if (layout->row_length > TKM_MOST_ROW_TOKENS)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "a row holds at most %" PRIu64 " ids; lower --length", TKM_MOST_ROW_TOKENS);
    TKM_TRY(check_columns(layout, error));
    if (layout->labels && layout->vocab_size > types[TKM_ID_INT32].most_vocab)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "labels cannot hold ids of 2^31 or more");
    if (layout->seq_lengths && (layout->row_length == 0) != tkm_format_of(layout)->has_columns)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "rows with seq_lengths are padded in every format but hf");
    TKM_TRY(settle_id_type(layout, error));
    return settle_shard_tokens(layout, error);
}

tkm_status tkm_split_name_check(const char *name, tkm_error *error) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    size_t size = strlen(name);
    if (size > 0 && size <= 100 && strspn(name, allowed) == size) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "\"%.120s\" cannot name a split; use up to 100 letters, digits and underscores",
                    name);
}
