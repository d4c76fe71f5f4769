#include "tokenizer/automaton/states.h"

/* With TKM_MOST_STATES, this bounds the time that a load spends on any pattern. */
enum { MOST_ITEMS = 1 << 17 };

tkm_status tkm_state_list_push(tkm_state_list *list, uint32_t item) {
    return tkm_state_list_insert(list, list->size, item);
}

tkm_status tkm_state_list_insert(tkm_state_list *list, size_t first, uint32_t item) {
    size_t at = first;
    while (at < list->size && list->items[at] < item) at++;
    if (at < list->size && list->items[at] == item) return TKM_OK;
    if (list->size == TKM_LONGEST_STATE) return TKM_NOT_COMPILED;
    for (size_t i = list->size++; i > at; i--) list->items[i] = list->items[i - 1];
    list->items[at] = item;
    return TKM_OK;
}

tkm_status tkm_states_begin(tkm_states *states, const tkm_state_list *start, tkm_error *error) {
    uint32_t number;
    states->items.size = states->ends.size = 0;
    memset(states->slots, 0, sizeof states->slots);
    TKM_TRY(tkm_states_number(states, &(tkm_state_list){0}, &number, error));
    return tkm_states_number(states, start, &number, error);
}

static size_t begin_of(const tkm_states *states, size_t number) {
    return number > 0 ? states->ends.data[number - 1] : 0;
}

tkm_status tkm_states_number(tkm_states *states, const tkm_state_list *list, uint32_t *number,
                             tkm_error *error) {
    uint64_t hash = list->size;
    for (size_t i = 0; i < list->size; i++)
        hash = (hash + list->items[i] + 1) * UINT64_C(0x9E3779B97F4A7C15);
    size_t slot = (size_t)(hash >> 40) % TKM_COUNT(states->slots);
    for (; states->slots[slot]; slot = (slot + 1) % TKM_COUNT(states->slots)) {
        *number = states->slots[slot] - 1U;
        size_t begin = begin_of(states, *number);
        if (states->ends.data[*number] - begin == list->size &&
            memcmp(states->items.data + begin, list->items, list->size * sizeof *list->items) == 0)
            return TKM_OK;
    }
    if (states->ends.size == TKM_MOST_STATES || states->items.size > MOST_ITEMS)
        return TKM_NOT_COMPILED;
    *number = (uint32_t)states->ends.size;
    TKM_TRY(tkm_ids_append(&states->items, list->items, list->size, error));
    TKM_TRY(TKM_PUSH(&states->ends, error, (uint32_t)states->items.size));
    states->slots[slot] = (uint16_t)states->ends.size;
    return TKM_OK;
}

void tkm_states_get(const tkm_states *states, size_t number, tkm_state_list *list) {
    size_t begin = begin_of(states, number);
    list->size = (uint32_t)(states->ends.data[number] - begin);
    memcpy(list->items, states->items.data + begin, list->size * sizeof *list->items);
}

void tkm_states_free(tkm_states *states) {
    tkm_ids_free(&states->items);
    tkm_ids_free(&states->ends);
}
