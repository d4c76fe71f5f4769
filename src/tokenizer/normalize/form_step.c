/* NFC, NFD, NFKC and NFKD. */
#include "tokenizer/normalize/edit.h"
#include "tokenizer/normalize/step.h"
#include "tokenizer/normalize/stops.h"
#include "unicode/utf8.h"

typedef struct form_step {
    tkm_form form;
    tkm_stop_set stops;
} form_step;

static tkm_status decompose(tkm_bytes text, bool compatible, tkm_changes *changes,
                            tkm_error *error) {
    changes->size = 0;
    for (size_t offset = 0; offset < text.size;) {
        uint32_t parts[TKM_MAX_DECOMPOSITION];
        size_t count = tkm_decompose(tkm_utf8_next(text.data, &offset), compatible, parts);
        TKM_TRY(TKM_RESERVE(changes, count, error));
        for (size_t i = 0; i < count; i++)
            changes->data[changes->size++] = (tkm_change){parts[i], i == 0};
    }
    return TKM_OK;
}

/* A counting sort: it keeps equal ranks in order, and is linear however many marks pile up. */
static tkm_status sort_marks(tkm_change *marks, size_t count, tkm_changes *spare,
                             tkm_error *error) {
    size_t starts[TKM_RANK_COUNT + 1] = {0};
    TKM_TRY(TKM_RESERVE(spare, count, error));
    for (size_t i = 0; i < count; i++) starts[tkm_combining_rank(marks[i].character) + 1]++;
    for (size_t rank = 1; rank < TKM_RANK_COUNT; rank++) starts[rank] += starts[rank - 1];
    for (size_t i = 0; i < count; i++)
        spare->data[starts[tkm_combining_rank(marks[i].character)]++] = marks[i];
    memcpy(marks, spare->data, count * sizeof *marks);
    return TKM_OK;
}

static tkm_status reorder(tkm_changes *changes, tkm_changes *spare, tkm_error *error) {
    for (size_t begin = 0, end; begin < changes->size; begin = end + 1) {
        bool is_sorted = true;
        unsigned last_rank = 0;
        for (end = begin; end < changes->size; end++) {
            unsigned rank = tkm_combining_rank(changes->data[end].character);
            if (rank == 0) break;
            is_sorted &= rank >= last_rank;
            last_rank = rank;
        }
        if (!is_sorted) TKM_TRY(sort_marks(changes->data + begin, end - begin, spare, error));
    }
    return TKM_OK;
}

/* A character joins the last starter unless a mark of at least its rank stands between them. */
static void compose(tkm_changes *changes) {
    tkm_change *starter = NULL;
    unsigned last_rank = 0;
    size_t kept = 0;
    for (size_t i = 0; i < changes->size; i++) {
        tkm_change next = changes->data[i];
        unsigned rank = tkm_combining_rank(next.character);
        uint32_t composite = starter && (last_rank == 0 || last_rank < rank)
                                 ? tkm_compose(starter->character, next.character)
                                 : 0;
        if (composite) {
            *starter = (tkm_change){composite, starter->consumed + next.consumed};
            continue;
        }
        if (rank == 0) starter = &changes->data[kept];
        last_rank = rank;
        changes->data[kept++] = next;
    }
    changes->size = kept;
}

tkm_status tkm_append_form(tkm_form form, tkm_aligned_text text, tkm_aligned_buffer *out,
                           tkm_normalizer_scratch *scratch, tkm_error *error) {
    TKM_TRY(decompose(text.text, form == TKM_NFKD || form == TKM_NFKC, &scratch->changes, error));
    TKM_TRY(reorder(&scratch->changes, &scratch->sorted, error));
    if (form == TKM_NFC || form == TKM_NFKC) compose(&scratch->changes);
    return tkm_changes_apply(&scratch->changes, text, out, error);
}

static tkm_status plain(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                        tkm_normalizer_scratch *scratch, tkm_error *error) {
    TKM_TRY(tkm_append_form(((const form_step *)self)->form, *text, out, scratch, error));
    *text = tkm_aligned_view(out);
    return TKM_OK;
}

/* Such a character stays as it is unless a later one joins it, and nothing reaches across it. */
static bool is_barrier(tkm_form form, uint32_t character) {
    return !tkm_form_may_change(form, character) && tkm_combining_rank(character) == 0;
}

/* Moves `*offset` to the next barrier, and tells whether the quick check passes all before it. */
static bool skip_to_barrier(tkm_form form, tkm_bytes text, size_t *offset) {
    bool is_normal = true;
    unsigned last_rank = 0;
    for (size_t next = *offset; next < text.size; *offset = next) {
        uint32_t character = tkm_utf8_next(text.data, &next);
        if (is_barrier(form, character)) break;
        unsigned rank = tkm_combining_rank(character);
        is_normal &= !tkm_form_may_change(form, character) && rank >= last_rank;
        last_rank = rank;
    }
    return is_normal;
}

static tkm_status tuned(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                        tkm_normalizer_scratch *scratch, tkm_error *error) {
    const form_step *step = self;
    tkm_bytes source = text->text;
    tkm_edit edit = tkm_edit_start(*text, out);
    tkm_stops stops;
    tkm_stops_start(&stops, &step->stops, source);
    for (size_t begin, end = 0; (begin = tkm_stops_next(&stops, end)) < source.size;) {
        end = begin;
        if (skip_to_barrier(step->form, source, &end)) continue;
        if (begin > 0) tkm_utf8_previous(source.data, &begin);
        tkm_aligned_text stretch = tkm_aligned_slice(*text, begin, end);
        tkm_aligned_buffer *normal = &scratch->stages[0];
        tkm_aligned_reset(normal, out->is_aligned);
        TKM_TRY(tkm_append_form(step->form, stretch, normal, scratch, error));
        if (tkm_bytes_equal(tkm_buffer_bytes(&normal->text), stretch.text)) continue;
        TKM_TRY(tkm_edit_cut(&edit, begin, end, 0, error));
        TKM_TRY(tkm_aligned_append(out, tkm_aligned_view(normal), error));
    }
    return tkm_edit_finish(&edit, text, error);
}

static tkm_status init(void *self, const json_t *json, unsigned variant, tkm_error *error) {
    (void)json;
    form_step *step = self;
    step->form = (tkm_form)variant;
    for (uint32_t character = 0; character < TKM_FIRST_PLANE; character++)
        if (!is_barrier(step->form, character)) tkm_stop_set_add(&step->stops, character);
    return tkm_stop_set_start(&step->stops, error);
}

const tkm_step_ops tkm_form_step = {sizeof(form_step), init, plain, tuned};
