#include "columnar/arrow/body.h"

enum { MOST_GIB = 4, VIEW_SIZE = 16, MOST_INLINE = 12 };

/* A buffer of the batch: in the file, or decompressed. */
typedef struct stored_buffer {
    uint64_t offset, size;
    char *plain;
} stored_buffer;

static tkm_status allocate(const tkm_ipc_body *body, uint64_t size, char **out) {
    *out = tkm_arena_alloc(&body->memory->arena, size + 1, 1);
    return *out ? TKM_OK : tkm_fail_memory(body->error);
}

static tkm_status copy_from(const tkm_ipc_body *body, const stored_buffer *buffer, uint64_t begin,
                            size_t size, void *out) {
    if (buffer->plain)
        memcpy(out, buffer->plain + begin, size);
    else if (tkm_file_read_at(body->file, buffer->offset + begin, out, size, body->error) != TKM_OK)
        return TKM_ERR_IO;
    return TKM_OK;
}

/* The caller may overwrite `*out`. */
static tkm_status take(const tkm_ipc_body *body, const stored_buffer *buffer, uint64_t first,
                       uint64_t count, size_t width, char **out) {
    if (first > buffer->size / width || count > buffer->size / width - first) return TKM_ERR_FORMAT;
    if (buffer->plain) {
        *out = buffer->plain + first * width;
        return TKM_OK;
    }
    TKM_TRY(allocate(body, count * width, out));
    return copy_from(body, buffer, first * width, count * width, *out);
}

static tkm_status decompress(tkm_ipc_body *body, uint64_t size, stored_buffer *buffer) {
    if (!tkm_codec_can_expand(body->codec, buffer->size, size)) return TKM_ERR_FORMAT;
    if (size > MOST_GIB * TKM_GIB - body->decompressed)
        return tkm_fail(body->error, TKM_ERR_LIMIT,
                        "a compressed batch holds more than %d GiB of text; write it with smaller "
                        "batches, or uncompressed",
                        MOST_GIB);
    body->decompressed += size;
    tkm_buffer *room = &body->memory->stored;
    TKM_TRY(TKM_RESERVE(room, buffer->size, body->error));
    TKM_TRY(copy_from(body, buffer, 0, buffer->size, room->data));
    tkm_bytes stored = {room->data, buffer->size};
    TKM_TRY(allocate(body, size, &buffer->plain));
    buffer->size = size;
    if (size == 0) return TKM_OK;
    return tkm_codec_decompress(&body->memory->codecs, body->codec, stored, buffer->plain, size,
                                body->error);
}

/* A compressed buffer begins with its plain size, or with -1 if it was stored as it is. */
static tkm_status open_buffer(tkm_ipc_body *body, uint64_t index, stored_buffer *out) {
    tkm_arrow_buffer place;
    if (!tkm_arrow_buffer_at(body->batch, index, &place)) return TKM_ERR_FORMAT;
    *out = (stored_buffer){body->offset + place.offset, place.size};
    if (body->codec == TKM_CODEC_NONE || place.size == 0) return TKM_OK;
    uint64_t size;
    if (place.size < sizeof size) return TKM_ERR_FORMAT;
    TKM_TRY(copy_from(body, out, 0, sizeof size, &size));
    *out = (stored_buffer){out->offset + sizeof size, out->size - sizeof size};
    return size == UINT64_MAX ? TKM_OK : decompress(body, size, out);
}

static tkm_status read_items(tkm_ipc_body *body, uint64_t index, tkm_row_range items, size_t width,
                             char **out) {
    stored_buffer buffer;
    TKM_TRY(open_buffer(body, index, &buffer));
    return take(body, &buffer, items.first, items.count, width, out);
}

tkm_status tkm_ipc_read_bits(tkm_ipc_body *body, uint64_t buffer, tkm_row_range rows,
                             tkm_bytes *out) {
    unsigned shift = rows.first % 8;
    tkm_row_range bytes = {rows.first / 8, (shift + rows.count + 7) / 8};
    char *data;
    TKM_TRY(read_items(body, buffer, bytes, 1, &data));
    for (size_t i = 0; shift > 0 && i < bytes.count; i++) {
        unsigned next = i + 1 < bytes.count ? (uint8_t)data[i + 1] : 0;
        data[i] = (char)(((uint8_t)data[i] | next << 8) >> shift);
    }
    *out = (tkm_bytes){data, bytes.count};
    return TKM_OK;
}

tkm_status tkm_ipc_read_numbers(tkm_ipc_body *body, uint64_t buffer, tkm_row_range rows,
                                size_t width, tkm_bytes *out) {
    char *data;
    TKM_TRY(read_items(body, buffer, rows, width, &data));
    *out = (tkm_bytes){data, rows.count * width};
    return TKM_OK;
}

static uint64_t offset_at(const char *offsets, size_t width, size_t row) {
    return width == 4 ? tkm_load32(offsets + 4 * row) : tkm_load64(offsets + 8 * row);
}

tkm_status tkm_ipc_read_offsets(tkm_ipc_body *body, uint64_t buffer, tkm_row_range rows,
                                size_t width, tkm_bytes *out, tkm_row_range *items) {
    char *data;
    TKM_TRY(read_items(body, buffer, (tkm_row_range){rows.first, rows.count + 1}, width, &data));
    uint64_t first = offset_at(data, width, 0), end = offset_at(data, width, rows.count);
    if (first > end) return TKM_ERR_FORMAT;
    for (size_t row = 0; row <= rows.count; row++) {
        uint64_t offset = offset_at(data, width, row) - first;
        memcpy(data + row * width, &offset, width);
    }
    *items = (tkm_row_range){first, end - first};
    *out = (tkm_bytes){data, (rows.count + 1) * width};
    return TKM_OK;
}

/* What some views use of one data buffer. */
typedef struct view_target {
    stored_buffer buffer;
    uint64_t begin, end, used;
    char *gathered; /* Where the texts are copied, if they lie far apart, as after a sort. */
} view_target;

typedef struct text_view {
    uint32_t size, prefix, buffer, begin;
} text_view;

/* NULL for a short text, and for a view that leads nowhere, as that of a null may. */
static view_target *target_of(const text_view *view, view_target *targets, size_t count) {
    if (view->size <= MOST_INLINE || view->buffer >= count) return NULL;
    view_target *target = &targets[view->buffer];
    return (uint64_t)view->begin + view->size <= target->buffer.size ? target : NULL;
}

static tkm_status read_target(const tkm_ipc_body *body, view_target *target, tkm_bytes *out) {
    if (target->used == 0) return TKM_OK;
    uint64_t span = target->end - target->begin;
    if (span / 2 > target->used) {
        TKM_TRY(allocate(body, target->used, &target->gathered));
        *out = (tkm_bytes){target->gathered, 0};
        return TKM_OK;
    }
    char *data;
    TKM_TRY(take(body, &target->buffer, target->begin, span, 1, &data));
    *out = (tkm_bytes){data, span};
    return TKM_OK;
}

static tkm_status move_view(const tkm_ipc_body *body, text_view *view, const view_target *target,
                            tkm_bytes *data) {
    if (!target->gathered) {
        view->begin -= (uint32_t)target->begin;
        return TKM_OK;
    }
    TKM_TRY(
        copy_from(body, &target->buffer, view->begin, view->size, target->gathered + data->size));
    view->begin = (uint32_t)data->size;
    data->size += view->size;
    return TKM_OK;
}

static tkm_status read_viewed(tkm_ipc_body *body, uint64_t first_buffer, char *views, size_t rows,
                              tkm_bytes *data, size_t count) {
    view_target *targets = tkm_arena_alloc(&body->memory->arena, count + 1, sizeof *targets);
    if (!targets) return tkm_fail_memory(body->error);
    for (size_t i = 0; i < count; i++)
        TKM_TRY(open_buffer(body, first_buffer + i, &targets[i].buffer));
    text_view view;
    for (size_t row = 0; row < rows; row++) {
        memcpy(&view, views + row * VIEW_SIZE, VIEW_SIZE);
        view_target *target = target_of(&view, targets, count);
        if (!target) continue;
        target->begin = target->used ? TKM_MIN(target->begin, view.begin) : view.begin;
        target->end = TKM_MAX(target->end, (uint64_t)view.begin + view.size);
        target->used += view.size;
    }
    for (size_t i = 0; i < count; i++) TKM_TRY(read_target(body, &targets[i], &data[i]));
    for (size_t row = 0; row < rows; row++) {
        memcpy(&view, views + row * VIEW_SIZE, VIEW_SIZE);
        const view_target *target = target_of(&view, targets, count);
        if (target) TKM_TRY(move_view(body, &view, target, &data[view.buffer]));
        memcpy(views + row * VIEW_SIZE, &view, VIEW_SIZE);
    }
    return TKM_OK;
}

tkm_status tkm_ipc_read_text(tkm_ipc_body *body, uint64_t buffer, tkm_row_range rows,
                             tkm_arrow_array *out) {
    tkm_bytes *data = tkm_arena_alloc(&body->memory->arena, out->data_count + 1, sizeof *data);
    if (!data) return tkm_fail_memory(body->error);
    out->data = data;
    if (out->layout != TKM_TEXT_VIEWS) {
        tkm_row_range bytes;
        TKM_TRY(tkm_ipc_read_offsets(body, buffer, rows, out->layout == TKM_TEXT_OFFSETS32 ? 4 : 8,
                                     &out->entries, &bytes));
        return tkm_ipc_read_numbers(body, buffer + 1, bytes, 1, data);
    }
    char *views;
    TKM_TRY(read_items(body, buffer, rows, VIEW_SIZE, &views));
    out->entries = (tkm_bytes){views, rows.count * VIEW_SIZE};
    return read_viewed(body, buffer + 1, views, rows.count, data, out->data_count);
}
