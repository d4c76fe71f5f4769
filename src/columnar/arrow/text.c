#include "columnar/arrow/text.h"

enum { VIEW_SIZE = 16, MOST_INLINE = 12 };

static bool holds_rows(const tkm_arrow_text *text, uint64_t first, size_t count) {
    for (size_t i = 0; i < text->validity_count; i++) {
        tkm_validity validity = text->validities[i];
        if (validity.bits.size > 0 && (validity.first + count + 7) / 8 > validity.bits.size)
            return false;
    }
    if (text->layout == TKM_TEXT_VIEWS) return first + count <= text->entries.size / VIEW_SIZE;
    size_t offset_size = text->layout == TKM_TEXT_OFFSETS32 ? 4 : 8;
    return text->data_count == 1 && first + count < text->entries.size / offset_size;
}

static bool is_null(const tkm_arrow_text *text, size_t row) {
    for (size_t i = 0; i < text->validity_count; i++) {
        tkm_validity validity = text->validities[i];
        uint64_t bit = validity.first + row;
        if (validity.bits.size > 0 && !((unsigned char)validity.bits.data[bit / 8] >> bit % 8 & 1))
            return true;
    }
    return false;
}

static bool slice(tkm_bytes data, uint64_t begin, uint64_t end, tkm_bytes *out) {
    if (begin > end || end > data.size) return false;
    *out = begin < end ? tkm_bytes_slice(data, begin, end) : tkm_bytes_of("");
    return true;
}

static bool read_view(const tkm_arrow_text *text, const char *view, tkm_bytes *out) {
    uint64_t size = tkm_load32(view), buffer = tkm_load32(view + 8), begin = tkm_load32(view + 12);
    if (size > MOST_INLINE)
        return buffer < text->data_count && slice(text->data[buffer], begin, begin + size, out);
    *out = (tkm_bytes){view + 4, size};
    return true;
}

static bool read_row(const tkm_arrow_text *text, uint64_t row, tkm_bytes *out) {
    const char *entries = text->entries.data;
    if (text->layout == TKM_TEXT_VIEWS) return read_view(text, entries + VIEW_SIZE * row, out);
    if (text->layout == TKM_TEXT_OFFSETS32)
        return slice(text->data[0], tkm_load32(entries + 4 * row),
                     tkm_load32(entries + 4 * row + 4), out);
    return slice(text->data[0], tkm_load64(entries + 8 * row), tkm_load64(entries + 8 * row + 8),
                 out);
}

bool tkm_arrow_text_at(const tkm_arrow_text *text, uint64_t row, tkm_bytes *out) {
    return holds_rows(text, row, 1) && read_row(text, row, out);
}

tkm_status tkm_arrow_text_cells(const tkm_arrow_text *text, uint64_t first, size_t count,
                                tkm_cell_list *cells, tkm_error *error) {
    if (!holds_rows(text, first, count)) return TKM_ERR_FORMAT;
    TKM_TRY(TKM_RESERVE(cells, count, error));
    for (size_t i = 0; i < count; i++) {
        tkm_bytes *cell = &cells->data[cells->size + i];
        *cell = (tkm_bytes){0};
        if (!is_null(text, i) && !read_row(text, first + i, cell)) return TKM_ERR_FORMAT;
    }
    cells->size += count;
    return TKM_OK;
}
