/* Walks the record batches of an IPC stream in turn, and those of an IPC file by its footer. */
#include <inttypes.h>
#include <stdlib.h>

#include "columnar/arrow/batch.h"

enum { FOOTER_VERSION, FOOTER_SCHEMA, FOOTER_DICTIONARIES, FOOTER_BATCHES };
enum { FOOTER_BLOCK_SIZE = 24, MOST_PART_ROWS = 1 << 16 };

typedef struct arrow_state {
    tkm_ipc_column column;
    tkm_buffer footer; /* Empty for a stream. */
    tkm_flat_vector blocks, dictionary_blocks;
    /* The walk: */
    tkm_buffer metadata;
    tkm_arrow_message message;
    uint64_t offset, end; /* Of that message, with its body. */
    uint64_t rows_taken;
    bool has_ended;
    tkm_cells scratch; /* For reading dictionaries. */
} arrow_state;

static tkm_status fail_message(uint64_t offset, uint64_t row, tkm_error *error) {
    return tkm_fail_damaged(error,
                            "row %" PRIu64 ": the Arrow message at byte %" PRIu64 " cannot be read",
                            row + 1, offset);
}

static tkm_status read_message(tkm_column *column, uint64_t offset, tkm_error *error) {
    arrow_state *state = column->state;
    uint64_t room = column->file_size - TKM_MIN(offset, column->file_size);
    state->message = (tkm_arrow_message){0};
    state->rows_taken = 0;
    state->offset = offset;
    if (room == 0 && state->footer.size == 0)
        return tkm_fail_damaged(error, "row %" PRIu64 ": the Arrow stream lacks its end marker",
                                column->next_row + 1);
    if (room < TKM_ARROW_PREFIX_SIZE) return fail_message(offset, column->next_row, error);
    room -= TKM_ARROW_PREFIX_SIZE;
    TKM_TRY(tkm_column_read(column, offset, TKM_ARROW_PREFIX_SIZE, &state->metadata, error));
    size_t size = tkm_load32(state->metadata.data + 4);
    if (tkm_load32(state->metadata.data) != TKM_ARROW_MARKER ||
        size > TKM_MIN(room, TKM_MOST_METADATA))
        return fail_message(offset, column->next_row, error);
    if (size == 0 && state->footer.size == 0) {
        state->has_ended = true;
        if (room == 0) return TKM_OK;
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "has %" PRIu64
                        " bytes after the end of its Arrow stream; give each stream a "
                        "file of its own",
                        room);
    }
    TKM_TRY(tkm_column_read(column, offset + TKM_ARROW_PREFIX_SIZE, size, &state->metadata, error));
    if (!tkm_arrow_message_parse(tkm_buffer_bytes(&state->metadata), &state->message) ||
        state->message.body_size > room - size)
        return fail_message(offset, column->next_row, error);
    state->end = offset + TKM_ARROW_PREFIX_SIZE + size + state->message.body_size;
    return TKM_OK;
}

static tkm_status open_file(tkm_column *column, const char *field, tkm_error *error) {
    arrow_state *state = column->state;
    uint64_t offset;
    TKM_TRY(tkm_column_read_footer(column, "ARROW1", &state->footer, &offset, error));
    tkm_flat flat = {tkm_buffer_bytes(&state->footer)};
    size_t footer = tkm_flat_root(&flat), schema = tkm_flat_table(&flat, footer, FOOTER_SCHEMA);
    uint64_t version = tkm_flat_scalar(&flat, footer, FOOTER_VERSION, 2);
    state->blocks = tkm_flat_items(&flat, footer, FOOTER_BATCHES, FOOTER_BLOCK_SIZE);
    state->dictionary_blocks =
        tkm_flat_items(&flat, footer, FOOTER_DICTIONARIES, FOOTER_BLOCK_SIZE);
    return tkm_ipc_column_find(&flat, schema, version, field, &state->column, error);
}

static tkm_status read_schema(tkm_column *column, const char *field, tkm_error *error) {
    arrow_state *state = column->state;
    TKM_TRY(tkm_column_read(column, 0, TKM_MIN(column->file_size, 6), &state->metadata, error));
    state->column.gives_records = column->gives_records;
    state->column.shape.request = column->request;
    tkm_bytes start = tkm_buffer_bytes(&state->metadata);
    if (tkm_bytes_is(start, "ARROW1")) return open_file(column, field, error);
    if (start.size < 4 || tkm_load32(start.data) != TKM_ARROW_MARKER)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "is not an Arrow file or stream; one from before Arrow 0.15, or Feather 1, "
                        "must be written again with pyarrow");
    TKM_TRY(read_message(column, 0, error));
    tkm_arrow_message *schema = &state->message;
    if (schema->kind != TKM_ARROW_SCHEMA) return fail_message(0, 0, error);
    return tkm_ipc_column_find(&schema->flat, schema->header, schema->version, field,
                               &state->column, error);
}

static tkm_status open_arrow(tkm_column *column, const char *field, tkm_error *error) {
    const arrow_state *state = column->state;
    TKM_TRY(read_schema(column, field, error));
    column->holds_json = state->column.holds_json;
    return TKM_OK;
}

static void close_arrow(void *opaque) {
    arrow_state *state = opaque;
    tkm_record_shape_free(&state->column.shape);
    tkm_ipc_dictionaries_free(&state->column.dictionaries);
    tkm_cells_free(&state->scratch);
    tkm_buffer_free(&state->footer);
    tkm_buffer_free(&state->metadata);
}

static tkm_status take_dictionary(const tkm_column *column, tkm_error *error) {
    arrow_state *state = column->state;
    tkm_arrow_message *message = &state->message;
    state->rows_taken = message->rows;
    tkm_ipc_dictionary *dictionary =
        tkm_ipc_dictionary_find(&state->column.dictionaries, message->dictionary_id);
    if (!dictionary) return TKM_OK;
    TKM_TRY(tkm_cells_clear(&state->scratch, error));
    tkm_ipc_body body = {&column->file, state->end - message->body_size, message,
                         state->scratch.memory, error};
    tkm_status status = tkm_ipc_dictionary_read(dictionary, &body);
    return status == TKM_ERR_FORMAT ? fail_message(state->offset, column->next_row, error) : status;
}

static tkm_status next_message(tkm_column *column, tkm_error *error) {
    arrow_state *state = column->state;
    uint64_t offset = state->end;
    bool may_be_dictionary = true;
    if (state->footer.size > 0) {
        /* A file's dictionaries all apply from its first batch on, wherever they lie. */
        may_be_dictionary =
            state->column.dictionaries.size > 0 && state->dictionary_blocks.count > 0;
        tkm_flat_vector *blocks = may_be_dictionary ? &state->dictionary_blocks : &state->blocks;
        state->has_ended = blocks->count == 0;
        if (state->has_ended) return TKM_OK;
        offset = tkm_load64(state->footer.data + blocks->start);
        blocks->start += FOOTER_BLOCK_SIZE;
        blocks->count--;
        /* A footer that named one delta many times would fill the memory. */
        if (may_be_dictionary && offset < state->end) return fail_message(offset, 0, error);
    }
    TKM_TRY(read_message(column, offset, error));
    const tkm_arrow_message *message = &state->message;
    if (state->has_ended) return TKM_OK;
    if (may_be_dictionary && message->kind == TKM_ARROW_DICTIONARY)
        return take_dictionary(column, error);
    tkm_arrow_node first;
    if (message->kind == TKM_ARROW_BATCH && tkm_arrow_node_at(message, 0, &first) &&
        first.length == message->rows)
        return TKM_OK;
    return fail_message(offset, column->next_row, error);
}

static tkm_status next_rows(tkm_column *column, size_t target_bytes, tkm_column_part *part,
                            double *share_passed, tkm_error *error) {
    arrow_state *state = column->state;
    const tkm_arrow_message *batch = &state->message;
    while (!state->has_ended && state->rows_taken == batch->rows)
        TKM_TRY(next_message(column, error));
    if (state->has_ended) return TKM_OK;
    /* A later message may change a dictionary, so these rows cannot wait. */
    part->is_in_turn = state->column.dictionaries.size > 0;
    part->offset = state->offset;
    part->size = state->end - state->offset;
    part->skipped_rows = state->rows_taken;
    part->rows = batch->rows - state->rows_taken;
    if (!batch->compression) {
        uint64_t size = tkm_ipc_column_size(&state->column, batch);
        if (batch->rows > size) return fail_message(state->offset, column->next_row, error);
        uint64_t rows = target_bytes / (size / batch->rows) + 1;
        part->rows = TKM_MIN(part->rows, TKM_MIN(rows, (uint64_t)MOST_PART_ROWS));
    }
    state->rows_taken += part->rows;
    double in_batch = (double)state->rows_taken / (double)batch->rows;
    *share_passed =
        ((double)part->offset + in_batch * (double)part->size) / (double)column->file_size;
    return TKM_OK;
}

static tkm_status decode_rows(const tkm_column *column, const tkm_column_part *part,
                              tkm_cells *cells, tkm_error *error) {
    const arrow_state *state = column->state;
    tkm_buffer *metadata = &cells->memory->plain;
    TKM_TRY(tkm_column_read(column, part->offset, TKM_ARROW_PREFIX_SIZE, metadata, error));
    size_t size = tkm_load32(metadata->data + 4), head = TKM_ARROW_PREFIX_SIZE + size;
    if (head > part->size) return fail_message(part->offset, part->first_row, error);
    TKM_TRY(tkm_column_read(column, part->offset + TKM_ARROW_PREFIX_SIZE, size, metadata, error));
    tkm_arrow_message batch;
    tkm_ipc_body body = {&column->file, part->offset + head, &batch, cells->memory, error};
    tkm_status status = TKM_ERR_FORMAT;
    if (tkm_arrow_message_parse(tkm_buffer_bytes(metadata), &batch) &&
        batch.kind == TKM_ARROW_BATCH && batch.body_size == part->size - head)
        status = tkm_ipc_column_decode(
            &state->column, &body, (tkm_row_range){part->skipped_rows, part->rows}, &cells->rows);
    return status == TKM_ERR_FORMAT ? fail_message(part->offset, part->first_row, error) : status;
}

const tkm_column_reader tkm_arrow_reader = {sizeof(arrow_state), open_arrow, next_rows, decode_rows,
                                            close_arrow};
