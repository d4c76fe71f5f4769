/* A text column whose type is JSON, as `Json()` of `datasets` makes it. */
#include "base/json_scan.h"
#include "columnar/column.h"

static void decode_cell(tkm_bytes *cell, tkm_isa isa, char *out) {
    tkm_json json = tkm_json_start(*cell, isa, NULL);
    tkm_json_kind kind = tkm_json_peek(&json);
    size_t size = 0;
    bool is_text = kind == TKM_JSON_STRING && tkm_json_string_into(&json, out, &size) == TKM_OK &&
                   tkm_json_finish(&json) == TKM_OK;
    *cell = is_text ? (tkm_bytes){out, size}
                    : (tkm_bytes){NULL, kind == TKM_JSON_NULL ? 0 : TKM_CELL_NOT_A_STRING};
}

tkm_status tkm_cells_decode_json(tkm_cell_list *cells, tkm_buffer *room, tkm_error *error) {
    enum { MOST_GIB = 4 };
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    size_t total = TKM_JSON_SLACK;
    for (size_t i = 0; i < cells->size; i++) total += cells->data[i].size;
    /* A dictionary or a view can repeat a long text any number of times. */
    if (total > MOST_GIB * TKM_GIB)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "a batch of rows holds more than %d GiB of JSON; write smaller ones",
                        MOST_GIB);
    room->size = 0;
    TKM_TRY(TKM_RESERVE(room, total, error));
    for (size_t i = 0; i < cells->size; i++) {
        tkm_bytes *cell = &cells->data[i];
        if (cell->data) decode_cell(cell, isa, room->data + room->size);
        if (cell->data) room->size += cell->size;
    }
    return TKM_OK;
}
