#include "columnar/arrow/dictionaries.h"

#include <stdlib.h>

#include "columnar/arrow/batch.h"

static int by_id(const void *left, const void *right) {
    uint64_t a = ((const tkm_ipc_dictionary *)left)->id;
    uint64_t b = ((const tkm_ipc_dictionary *)right)->id;
    return (a > b) - (a < b);
}

tkm_status tkm_ipc_dictionaries_init(tkm_ipc_dictionaries *all, const tkm_record_shape *shape,
                                     tkm_error *error) {
    for (size_t i = 0; i < shape->schema.size; i++) {
        const tkm_schema_field *field = &shape->schema.data[i];
        if (field->kind == TKM_FIELD_DICTIONARY && shape->fields[i].is_chosen)
            TKM_TRY(TKM_PUSH(all, error, (tkm_ipc_dictionary){field->ipc.dictionary_id, field}));
    }
    if (all->size == 0) return TKM_OK;
    qsort(all->data, all->size, sizeof *all->data, by_id);
    size_t distinct = 1;
    for (size_t i = 1; i < all->size; i++)
        if (all->data[i].id != all->data[distinct - 1].id) all->data[distinct++] = all->data[i];
    all->size = distinct;
    return TKM_OK;
}

void tkm_ipc_dictionaries_free(tkm_ipc_dictionaries *all) {
    for (size_t i = 0; i < all->size; i++) {
        free(all->data[i].values.data);
        tkm_arena_free(&all->data[i].arena);
    }
    free(all->data);
}

tkm_ipc_dictionary *tkm_ipc_dictionary_find(const tkm_ipc_dictionaries *all, uint64_t id) {
    if (all->size == 0) return NULL;
    return bsearch(&(tkm_ipc_dictionary){id}, all->data, all->size, sizeof *all->data, by_id);
}

tkm_status tkm_ipc_dictionary_read(tkm_ipc_dictionary *dictionary, tkm_ipc_body *body) {
    if (!body->batch->is_delta) {
        tkm_arena_free(&dictionary->arena);
        dictionary->values.size = dictionary->decompressed = 0;
    }
    /* The body reads into the dictionary's own arena, and counts against its own limit. */
    tkm_arena borrowed = body->memory->arena;
    body->memory->arena = dictionary->arena;
    body->decompressed = dictionary->decompressed;
    tkm_arrow_array values;
    tkm_status status = tkm_ipc_read_dictionary_values(body, dictionary->field, &values);
    dictionary->arena = body->memory->arena;
    dictionary->decompressed = body->decompressed;
    body->memory->arena = borrowed;
    TKM_TRY(status);
    if (dictionary->values.size > 0) {
        const tkm_arrow_array *last = &dictionary->values.data[dictionary->values.size - 1];
        values.first_index = last->first_index + last->length;
    }
    return TKM_PUSH(&dictionary->values, body->error, values);
}
