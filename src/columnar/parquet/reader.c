/* Walks a column's pages by their headers, and decodes runs of them. */
#include "columnar/parquet/reader.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <stdlib.h>

#include "columnar/parquet/page.h"

/* A few bytes can stand for any number of nulls, and each row takes memory. */
enum { MOST_PAGE_ROWS = 1 << 25 };

/* A page's header is read with what follows it. */
#define FIRST_HEADER_READ (2 * TKM_KIB)

/* So that only the wanted columns of an object are fetched. */
static tkm_status expect_chunks(const tkm_column *column, tkm_error *error) {
    const tkm_parquet_footer *footer = &((const tkm_parquet_state *)column->state)->footer;
    if (!column->file.object) return TKM_OK;
    tkm_byte_range *ranges = calloc(footer->chunks.size + 1, sizeof *ranges);
    if (!ranges) return tkm_fail_memory(error);
    for (size_t i = 0; i < footer->chunks.size; i++) {
        const tkm_parquet_chunk *chunk = &footer->chunks.data[i];
        ranges[i] =
            (tkm_byte_range){chunk->offset, chunk->offset + chunk->stored_size + FIRST_HEADER_READ};
    }
    tkm_status status = tkm_file_expect(&column->file, ranges, footer->chunks.size, error);
    free(ranges);
    return status;
}

static tkm_status open_parquet(tkm_column *column, const char *field, tkm_error *error) {
    tkm_parquet_state *state = column->state;
    TKM_TRY(tkm_column_read(column, 0, TKM_MIN(column->file_size, 4), &state->scratch, error));
    tkm_bytes magic = tkm_buffer_bytes(&state->scratch);
    if (tkm_bytes_is(magic, "PARE"))
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "is encrypted Parquet; decrypt it first");
    if (!tkm_bytes_is(magic, "PAR1"))
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "is not a Parquet file, which begins with \"PAR1\"; check that it was "
                        "fetched whole, and is not a Git LFS pointer");
    TKM_TRY(tkm_column_read_footer(column, "PAR1", &state->scratch, &state->pages_end, error));
    state->footer.shape.request = column->request;
    TKM_TRY(tkm_parquet_footer_parse(tkm_buffer_bytes(&state->scratch), field,
                                     column->gives_records, &state->footer, error));
    tkm_buffer_free(&state->scratch);
    column->holds_json = state->footer.holds_json;
    return expect_chunks(column, error);
}

static void close_parquet(void *opaque) {
    tkm_parquet_state *state = opaque;
    tkm_parquet_footer_free(&state->footer);
    tkm_buffer_free(&state->scratch);
}

static tkm_status fail_page(uint64_t offset, uint64_t row, const char *problem, tkm_error *error) {
    return tkm_fail_damaged(error, "row %" PRIu64 ": the page at byte %" PRIu64 " %s", row + 1,
                            offset, problem);
}

/* A header's size is not stored, and its statistics may be long, so ever more is read. */
static tkm_status read_header_at(const tkm_column *column, uint64_t offset, uint64_t row,
                                 tkm_buffer *scratch, tkm_page *page, uint64_t *body_offset,
                                 tkm_error *error) {
    const tkm_parquet_state *state = column->state;
    uint64_t room = state->pages_end - TKM_MIN(offset, state->pages_end);
    for (size_t size = FIRST_HEADER_READ; size <= 128 * TKM_MIB; size *= 16) {
        TKM_TRY(tkm_column_read(column, offset, TKM_MIN(size, room), scratch, error));
        tkm_wire wire = {tkm_buffer_bytes(scratch)};
        *page = tkm_page_read_header(&wire);
        size_t header_size = scratch->size - wire.rest.size;
        *body_offset = offset + header_size;
        if (!wire.failed && page->stored_size <= room - header_size) return TKM_OK;
        if (!wire.failed || size >= room) break;
    }
    return fail_page(offset, row, "has no sound header", error);
}

static tkm_status check_rows(const tkm_parquet_state *state, const tkm_page *page, uint64_t row,
                             tkm_error *error) {
    if (page->values > state->rows_left)
        return fail_page(state->offset, row, "has more rows than its row group", error);
    if (page->values <= MOST_PAGE_ROWS) return TKM_OK;
    return tkm_fail(error, TKM_ERR_LIMIT,
                    "row %" PRIu64 ": a page has more than %d rows; write it with smaller pages",
                    row + 1, MOST_PAGE_ROWS);
}

/* Adds the next page to the part, and its likely bytes of text to `weight`. */
static tkm_status take_page(tkm_column *column, tkm_column_part *part, uint64_t *weight,
                            tkm_error *error) {
    tkm_parquet_state *state = column->state;
    uint64_t row = part->first_row + part->rows, body_offset;
    tkm_page page;
    TKM_TRY(
        read_header_at(column, state->offset, row, &state->scratch, &page, &body_offset, error));
    if (!tkm_codec_can_expand((tkm_codec)part->codec, page.stored_size, page.plain_size))
        return fail_page(state->offset, row, "states an impossible size", error);
    if (page.type == TKM_PAGE_DICTIONARY) {
        if (state->dictionary_offset || part->rows)
            return fail_page(state->offset, row, "is a dictionary out of place", error);
        state->dictionary_offset = state->offset;
        state->dictionary_size = page.plain_size;
    } else if (tkm_page_has_rows(&page)) {
        TKM_TRY(check_rows(state, &page, row, error));
        if (part->rows == 0) part->offset = state->offset;
        part->rows += page.values;
        part->size = body_offset + page.stored_size - part->offset;
        state->rows_left -= page.values;
        *weight += page.plain_size + page.values;
        if (tkm_page_uses_dictionary(&page)) {
            part->dictionary_offset = state->dictionary_offset;
            *weight += state->dictionary_size;
        }
    }
    state->offset = body_offset + page.stored_size;
    return TKM_OK;
}

static tkm_status next_pages(tkm_column *column, size_t target_bytes, tkm_column_part *part,
                             double *share_passed, tkm_error *error) {
    tkm_parquet_state *state = column->state;
    if (state->rows_left == 0) {
        if (state->next_chunk == state->footer.chunks.size) return TKM_OK;
        const tkm_parquet_chunk *chunk = &state->footer.chunks.data[state->next_chunk++];
        state->offset = chunk->offset;
        state->rows_left = chunk->rows;
        state->dictionary_offset = state->dictionary_size = 0;
    }
    part->codec = state->footer.chunks.data[state->next_chunk - 1].codec;
    /* Stopping at half keeps a part near the target, and pages of about that size apart. */
    for (uint64_t weight = 0;
         state->rows_left > 0 && (part->rows == 0 || weight < target_bytes / 2);)
        TKM_TRY(take_page(column, part, &weight, error));
    *share_passed = (double)(part->first_row + part->rows) / state->footer.rows;
    return TKM_OK;
}

static tkm_status check_crc(const tkm_page *page, tkm_bytes stored, uint64_t offset, uint64_t row,
                            tkm_error *error) {
    if (!page->has_crc ||
        crc32_gzip_refl(0, (const unsigned char *)stored.data, stored.size) == page->crc)
        return TKM_OK;
    return fail_page(offset, row, "fails its checksum", error);
}

static tkm_status explain(tkm_status status, uint64_t offset, uint64_t row, tkm_error *error) {
    return status == TKM_ERR_FORMAT ? fail_page(offset, row, "cannot be decoded", error) : status;
}

/* A worker keeps the last dictionary, since all the pages of a row group share it. */
static tkm_status load_dictionary(const tkm_column *column, const tkm_column_part *part,
                                  const tkm_page_reading *reading, tkm_error *error) {
    tkm_cell_memory *memory = reading->memory;
    uint64_t offset = part->dictionary_offset, row = part->first_row, body_offset;
    if (memory->dictionary.column == column->serial && memory->dictionary.offset == offset)
        return TKM_OK;
    memory->dictionary.column = memory->dictionary.entries.size = 0;
    if (offset == 0) return TKM_OK;
    tkm_page page;
    tkm_buffer *stored = &memory->dictionary.stored;
    TKM_TRY(read_header_at(column, offset, row, stored, &page, &body_offset, error));
    TKM_TRY(tkm_column_read(column, body_offset, page.stored_size, stored, error));
    TKM_TRY(check_crc(&page, tkm_buffer_bytes(stored), offset, row, error));
    TKM_TRY(explain(tkm_page_decode_dictionary(reading, &page, tkm_buffer_bytes(stored), error),
                    offset, row, error));
    memory->dictionary.column = column->serial;
    memory->dictionary.offset = offset;
    return TKM_OK;
}

/* Rows point into the decompressed pages, so that room must not move while they are decoded. */
static tkm_status reserve_plain(tkm_cell_memory *memory, tkm_error *error) {
    size_t size = 0;
    for (tkm_wire pages = {tkm_buffer_bytes(&memory->stored)}; pages.rest.size > 0;) {
        tkm_page page = tkm_page_read_header(&pages);
        tkm_wire_take(&pages, page.stored_size);
        if (!pages.failed && tkm_page_has_rows(&page)) size += page.plain_size;
    }
    memory->plain.size = 0;
    return TKM_RESERVE(&memory->plain, size, error);
}

static tkm_status decode_pages(const tkm_column *column, const tkm_column_part *part,
                               tkm_cells *cells, tkm_error *error) {
    const tkm_parquet_state *state = column->state;
    tkm_cell_memory *memory = cells->memory;
    tkm_page_reading reading = {(tkm_codec)part->codec, state->footer.leaf, memory};
    TKM_TRY(load_dictionary(column, part, &reading, error));
    TKM_TRY(tkm_column_read(column, part->offset, part->size, &memory->stored, error));
    TKM_TRY(reserve_plain(memory, error));
    for (tkm_wire pages = {tkm_buffer_bytes(&memory->stored)}; cells->rows.size < part->rows;) {
        uint64_t offset = part->offset + part->size - pages.rest.size;
        uint64_t row = part->first_row + cells->rows.size;
        tkm_page page = tkm_page_read_header(&pages);
        tkm_bytes stored = tkm_wire_take(&pages, page.stored_size);
        if (!pages.failed && !tkm_page_has_rows(&page)) continue;
        if (pages.failed || page.values > part->rows - cells->rows.size)
            return fail_page(offset, row, "changed while it was being read", error);
        TKM_TRY(check_crc(&page, stored, offset, row, error));
        TKM_TRY(explain(tkm_page_decode_rows(&reading, &page, stored, &cells->rows, error), offset,
                        row, error));
    }
    return TKM_OK;
}

const tkm_column_reader tkm_parquet_reader = {sizeof(tkm_parquet_state), open_parquet, next_pages,
                                              decode_pages, close_parquet};
