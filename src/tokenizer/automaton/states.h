/* Numbers the states of an automaton while it is built. A state is described by a list of numbers,
 * and equal lists get the same number. */
#ifndef TKM_TOKENIZER_AUTOMATON_STATES_H
#define TKM_TOKENIZER_AUTOMATON_STATES_H

#include "base/buffer.h"

/* Every automaton here has these two. Nothing is accepted from the dead state. */
enum { TKM_DEAD_STATE, TKM_START_STATE };
enum { TKM_MOST_STATES = 4096, TKM_LONGEST_STATE = 128 };

/* Not an error for the user: the general pre-tokenizer takes what cannot be compiled. */
#define TKM_NOT_COMPILED TKM_ERR_UNSUPPORTED

typedef struct tkm_state_list {
    uint32_t size;
    uint32_t items[TKM_LONGEST_STATE];
} tkm_state_list;

/* Start from {0}. */
typedef struct tkm_states {
    tkm_ids items, ends;
    uint16_t slots[2 * TKM_MOST_STATES]; /* A hash table of each state's number + 1. */
} tkm_states;

/* Both append an item. The second keeps the items from `first` on sorted and distinct. */
tkm_status tkm_state_list_push(tkm_state_list *list, uint32_t item);
tkm_status tkm_state_list_insert(tkm_state_list *list, size_t first, uint32_t item);

/* Forgets all states. The empty list then becomes TKM_DEAD_STATE, and `start` TKM_START_STATE. */
tkm_status tkm_states_begin(tkm_states *states, const tkm_state_list *start, tkm_error *error);

/* A list that is new gets the next number. */
tkm_status tkm_states_number(tkm_states *states, const tkm_state_list *list, uint32_t *number,
                             tkm_error *error);
void tkm_states_get(const tkm_states *states, size_t number, tkm_state_list *list);
void tkm_states_free(tkm_states *states);

#endif
