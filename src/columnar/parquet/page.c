/* The numbers of fields and values are those of parquet.thrift. */
#include "columnar/parquet/page.h"

#include <inttypes.h>

#include "columnar/parquet/numbers.h"

enum {
    PAGE_TYPE = 1,
    PAGE_PLAIN_SIZE,
    PAGE_STORED_SIZE,
    PAGE_CRC,
    PAGE_V1,
    PAGE_DICTIONARY = 7,
    PAGE_V2
};
enum { V1_VALUES = 1, V1_ENCODING, V1_LEVEL_ENCODING, V1_REPETITION_ENCODING };
enum { V2_VALUES = 1, V2_ENCODING = 4, V2_DEFINITION_SIZE, V2_REPETITION_SIZE, V2_IS_COMPRESSED };
enum {
    PLAIN = 0,
    PLAIN_DICTIONARY = 2,
    RLE = 3,
    DELTA_NUMBERS = 5,
    DELTA_LENGTH = 6,
    DELTA_BYTES = 7,
    RLE_DICTIONARY,
    BYTE_STREAM_SPLIT
};

/* A dictionary's header begins with the same two fields. */
static void read_v1_header(tkm_wire *wire, tkm_page *page, bool is_dictionary) {
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);) {
        if (field.id == V1_VALUES)
            page->values = tkm_thrift_count(wire, field);
        else if (field.id == V1_ENCODING)
            page->encoding = tkm_thrift_count(wire, field);
        else if (field.id == V1_LEVEL_ENCODING && !is_dictionary)
            page->level_encoding = tkm_thrift_count(wire, field);
        else if (field.id == V1_REPETITION_ENCODING && !is_dictionary)
            page->repetition_encoding = tkm_thrift_count(wire, field);
        else
            tkm_thrift_skip(wire, field);
    }
}

static void read_v2_header(tkm_wire *wire, tkm_page *page) {
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);) {
        switch (field.id) {
        case V2_VALUES: page->values = tkm_thrift_count(wire, field); break;
        case V2_ENCODING: page->encoding = tkm_thrift_count(wire, field); break;
        case V2_DEFINITION_SIZE: page->definition_size = tkm_thrift_count(wire, field); break;
        case V2_REPETITION_SIZE: page->repetition_size = tkm_thrift_count(wire, field); break;
        case V2_IS_COMPRESSED: page->is_compressed = tkm_thrift_bool(wire, field); break;
        default: tkm_thrift_skip(wire, field);
        }
    }
}

tkm_page tkm_page_read_header(tkm_wire *wire) {
    tkm_page page = {.stored_size = UINT64_MAX,
                     .level_encoding = RLE,
                     .repetition_encoding = RLE,
                     .is_compressed = true};
    for (tkm_thrift_field field = {0}; tkm_thrift_next(wire, &field);) {
        switch (field.id) {
        case PAGE_TYPE: page.type = tkm_thrift_count(wire, field); break;
        case PAGE_PLAIN_SIZE: page.plain_size = tkm_thrift_count(wire, field); break;
        case PAGE_STORED_SIZE: page.stored_size = tkm_thrift_count(wire, field); break;
        case PAGE_CRC:
            page.has_crc = true;
            page.crc = (uint32_t)tkm_thrift_integer(wire, field);
            break;
        case PAGE_V1:
        case PAGE_DICTIONARY:
            tkm_thrift_enter_struct(wire, field);
            read_v1_header(wire, &page, field.id == PAGE_DICTIONARY);
            break;
        case PAGE_V2:
            tkm_thrift_enter_struct(wire, field);
            read_v2_header(wire, &page);
            break;
        default: tkm_thrift_skip(wire, field);
        }
    }
    if (page.stored_size > INT32_MAX || page.plain_size > INT32_MAX ||
        page.repetition_size + page.definition_size > TKM_MIN(page.stored_size, page.plain_size))
        tkm_wire_fail(wire);
    return page;
}

bool tkm_page_uses_dictionary(const tkm_page *page) {
    return page->encoding == PLAIN_DICTIONARY || page->encoding == RLE_DICTIONARY;
}

/* Decompresses, if need be, into room that `plain` has. */
static tkm_status open_body(const tkm_page_reading *reading, const tkm_page *page, tkm_bytes stored,
                            tkm_buffer *plain, tkm_wire *out, tkm_error *error) {
    size_t size = page->plain_size - page->repetition_size - page->definition_size;
    bool is_compressed = reading->codec != TKM_CODEC_NONE && page->is_compressed;
    *out = (tkm_wire){is_compressed ? (tkm_bytes){plain->data + plain->size, size} : stored};
    if (!is_compressed || size == 0) return TKM_OK;
    plain->size += size;
    return tkm_codec_decompress(&reading->memory->codecs, reading->codec, stored,
                                plain->data + plain->size - size, size, error);
}

static tkm_status fail_encoding(uint64_t encoding, const char *what, tkm_error *error) {
    static const char *const names[] = {
        [RLE] = "RLE", "BIT_PACKED", "DELTA_BINARY_PACKED", [9] = "BYTE_STREAM_SPLIT"};
    const char *name = encoding < TKM_COUNT(names) ? names[encoding] : NULL;
    return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                    "has %s in encoding %" PRIu64 " (%s), which is not read; write the file again "
                    "with pyarrow",
                    what, encoding, name ? name : "unknown");
}

/* A `width` of 0 is for text, which lies behind its length. */
static void read_plain(tkm_wire *body, uint32_t width, tkm_bytes *out, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = tkm_wire_take(body, width ? width : tkm_wire_fixed(body, 4));
    /* Text left over means that rows were lost. Some writers pad with zeros. */
    if (body->rest.size >= 4 && tkm_load32(body->rest.data) != 0) tkm_wire_fail(body);
}

static void read_indices(tkm_wire *body, tkm_cell_memory *memory, tkm_bytes *out, size_t count) {
    const tkm_cell_list *entries = &memory->dictionary.entries;
    uint32_t *indices = memory->numbers.data;
    tkm_parquet_read_runs(body, (unsigned)tkm_wire_fixed(body, 1), indices, count);
    for (size_t i = 0; i < count && !body->failed; i++) {
        if (indices[i] < entries->size)
            out[i] = entries->data[indices[i]];
        else
            tkm_wire_fail(body);
    }
}

static void read_delta_lengths(tkm_wire *body, uint32_t *lengths, tkm_bytes *out, size_t count) {
    tkm_parquet_read_deltas(body, lengths, sizeof *lengths, count);
    for (size_t i = 0; i < count && !body->failed; i++) out[i] = tkm_wire_take(body, lengths[i]);
}

/* Each text is a prefix of the one before it, and then bytes of its own. */
static tkm_status read_delta_bytes(tkm_wire *body, tkm_cell_memory *memory, tkm_bytes *out,
                                   size_t count, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&memory->prefixes, count, error));
    uint32_t *prefixes = memory->prefixes.data;
    tkm_parquet_read_deltas(body, prefixes, sizeof *prefixes, count);
    read_delta_lengths(body, memory->numbers.data, out, count);
    if (body->failed) return TKM_ERR_FORMAT;
    uint64_t total = 0, previous_size = 0;
    for (size_t i = 0; i < count; i++) {
        if (prefixes[i] > previous_size) return TKM_ERR_FORMAT;
        previous_size = prefixes[i] + out[i].size;
        total += previous_size;
    }
    if (total > INT32_MAX)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "a page holds more than 2 GiB of text; write it with smaller pages");
    char *text = tkm_arena_alloc(&memory->arena, total + 1, 1);
    if (!text) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (i > 0) memcpy(text, out[i - 1].data, prefixes[i]);
        memcpy(text + prefixes[i], out[i].data, out[i].size);
        out[i] = (tkm_bytes){text, prefixes[i] + out[i].size};
        text += out[i].size;
    }
    return TKM_OK;
}

/* Gives each as a byte. */
static tkm_status read_booleans(const tkm_page *page, tkm_wire *body, uint32_t *bits,
                                tkm_bytes *out, size_t count, tkm_error *error) {
    if (page->encoding == RLE) {
        tkm_wire_fixed(body, 4);
        tkm_parquet_read_runs(body, 1, bits, count);
    } else if (page->encoding == PLAIN) {
        tkm_bytes packed = tkm_wire_take(body, (count + 7) / 8);
        for (size_t i = 0; i < count && !body->failed; i++)
            bits[i] = (unsigned char)packed.data[i / 8] >> i % 8 & 1;
    } else {
        return fail_encoding(page->encoding, "booleans", error);
    }
    if (body->failed) return TKM_ERR_FORMAT;
    for (size_t i = 0; i < count; i++) out[i] = (tkm_bytes){bits[i] ? "\1" : "", 1};
    return TKM_OK;
}

/* BYTE_STREAM_SPLIT stores the first bytes of all numbers, then their second bytes, and so on. */
static tkm_status read_coded_numbers(const tkm_page_reading *reading, const tkm_page *page,
                                     tkm_wire *body, tkm_bytes *out, size_t count,
                                     tkm_error *error) {
    size_t width = reading->leaf.width;
    if (page->encoding == DELTA_BYTES) {
        TKM_TRY(read_delta_bytes(body, reading->memory, out, count, error));
        for (size_t i = 0; i < count; i++)
            if (out[i].size != width) return TKM_ERR_FORMAT;
        return TKM_OK;
    }
    if (page->encoding != BYTE_STREAM_SPLIT &&
        (page->encoding != DELTA_NUMBERS || (width != 4 && width != 8)))
        return fail_encoding(page->encoding, "numbers", error);
    char *numbers = tkm_arena_alloc(&reading->memory->arena, count, width);
    if (!numbers) return tkm_fail_memory(error);
    if (page->encoding == DELTA_NUMBERS) {
        tkm_parquet_read_deltas(body, numbers, width, count);
    } else {
        if (body->rest.size != count * width) return TKM_ERR_FORMAT;
        for (size_t i = 0; i < count * width; i++)
            numbers[i] = body->rest.data[i % width * count + i / width];
    }
    for (size_t i = 0; i < count; i++) out[i] = (tkm_bytes){numbers + i * width, width};
    return body->failed ? TKM_ERR_FORMAT : TKM_OK;
}

static tkm_status read_values(const tkm_page_reading *reading, const tkm_page *page, tkm_wire *body,
                              tkm_bytes *out, size_t count, tkm_error *error) {
    tkm_cell_memory *memory = reading->memory;
    if (count == 0) return TKM_OK;
    TKM_TRY(TKM_RESERVE(&memory->numbers, count, error));
    if (reading->leaf.is_boolean)
        return read_booleans(page, body, memory->numbers.data, out, count, error);
    if (reading->leaf.width && page->encoding != PLAIN && !tkm_page_uses_dictionary(page))
        return read_coded_numbers(reading, page, body, out, count, error);
    switch (page->encoding) {
    case PLAIN: read_plain(body, reading->leaf.width, out, count); break;
    case PLAIN_DICTIONARY:
    case RLE_DICTIONARY: read_indices(body, memory, out, count); break;
    case DELTA_LENGTH: read_delta_lengths(body, memory->numbers.data, out, count); break;
    case DELTA_BYTES: return read_delta_bytes(body, memory, out, count, error);
    default: return fail_encoding(page->encoding, "text", error);
    }
    return body->failed ? TKM_ERR_FORMAT : TKM_OK;
}

tkm_status tkm_page_decode_dictionary(const tkm_page_reading *reading, const tkm_page *page,
                                      tkm_bytes stored, tkm_error *error) {
    if (page->encoding != PLAIN && page->encoding != PLAIN_DICTIONARY)
        return fail_encoding(page->encoding, "a dictionary", error);
    tkm_buffer *plain = &reading->memory->dictionary.plain;
    tkm_cell_list *entries = &reading->memory->dictionary.entries;
    plain->size = entries->size = 0;
    tkm_wire body;
    TKM_TRY(TKM_RESERVE(plain, page->plain_size, error));
    TKM_TRY(open_body(reading, page, stored, plain, &body, error));
    if (page->values > body.rest.size / (reading->leaf.width ? reading->leaf.width : 4))
        return TKM_ERR_FORMAT;
    TKM_TRY(TKM_RESERVE(entries, page->values, error));
    read_plain(&body, reading->leaf.width, entries->data, page->values);
    if (body.failed) return TKM_ERR_FORMAT;
    entries->size = page->values;
    return TKM_OK;
}

/* Fills `levels`, and counts those that are at the most. */
static tkm_status read_levels(tkm_wire *wire, uint32_t most, tkm_numbers *levels, size_t count,
                              size_t *at_most, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(levels, count, error));
    tkm_parquet_read_runs(wire, 32 - (unsigned)__builtin_clz(most), levels->data, count);
    if (wire->failed) return TKM_ERR_FORMAT;
    *at_most = 0;
    for (size_t i = 0; i < count; i++) {
        if (levels->data[i] > most) return TKM_ERR_FORMAT;
        *at_most += levels->data[i] == most;
    }
    return TKM_OK;
}

tkm_status tkm_page_decode_rows(const tkm_page_reading *reading, const tkm_page *page,
                                tkm_bytes stored, tkm_cell_list *rows, tkm_error *error) {
    tkm_cell_memory *memory = reading->memory;
    tkm_wire whole = {stored}, body;
    tkm_wire repetitions = {tkm_wire_take(&whole, page->repetition_size)};
    tkm_wire definitions = {tkm_wire_take(&whole, page->definition_size)};
    TKM_TRY(open_body(reading, page, whole.rest, &memory->plain, &body, error));

    size_t count = page->values, present = count;
    if (reading->leaf.most_repetition > 0) {
        if (page->repetition_encoding != RLE)
            return fail_encoding(page->repetition_encoding, "levels", error);
        if (page->type == TKM_PAGE_DATA)
            repetitions.rest = tkm_wire_take(&body, tkm_wire_fixed(&body, 4));
        TKM_TRY(read_levels(&repetitions, reading->leaf.most_repetition, &memory->repetitions,
                            count, &(size_t){0}, error));
    }
    uint32_t most = reading->leaf.most_definition;
    if (most > 0) {
        if (page->level_encoding != RLE)
            return fail_encoding(page->level_encoding, "levels", error);
        if (page->type == TKM_PAGE_DATA)
            definitions.rest = tkm_wire_take(&body, tkm_wire_fixed(&body, 4));
        TKM_TRY(read_levels(&definitions, most, &memory->levels, count, &present, error));
    }
    TKM_TRY(TKM_RESERVE(rows, count, error));
    tkm_bytes *cells = rows->data + rows->size;
    TKM_TRY(read_values(reading, page, &body, cells, present, error));
    /* Only texts are stored, so move them back to their rows, from the end. */
    for (size_t row = count; row > present; row--)
        cells[row - 1] = memory->levels.data[row - 1] == most ? cells[--present] : (tkm_bytes){0};
    rows->size += count;
    return TKM_OK;
}
