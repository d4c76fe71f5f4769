#include "tokenizer/automaton/alphabet.h"

#include "tokenizer/automaton/states.h"
#include "unicode/table.h"
#include "unicode/utf8.h"

static tkm_status refine(const tkm_ids *runs, const tkm_char_set *set, tkm_alphabet *refined,
                         tkm_error *error) {
    uint8_t renamed[TKM_MOST_CLASSES][2] = {{0}}; /* The new class + 1. */
    size_t run = 0, edge = 0;
    for (uint32_t at = 0; at < TKM_CODE_POINT_COUNT;) {
        while (run < runs->size && runs->data[run] >> 8 <= at) run++;
        while (edge < set->size && set->data[edge] <= at) edge++;
        uint8_t *class = &renamed[run > 0 ? (uint8_t)runs->data[run - 1] : 0][edge % 2];
        if (!*class) {
            if (refined->size == TKM_MOST_CLASSES) return TKM_NOT_COMPILED;
            refined->examples[refined->size++] = at;
            *class = (uint8_t)refined->size;
        }
        TKM_TRY(TKM_PUSH(&refined->runs, error, at << 8 | (*class - 1U)));
        at = TKM_MIN(run < runs->size ? runs->data[run] >> 8 : TKM_CODE_POINT_COUNT,
                     edge < set->size ? set->data[edge] : TKM_CODE_POINT_COUNT);
    }
    return TKM_OK;
}

tkm_status tkm_alphabet_refine(tkm_alphabet *alphabet, const tkm_char_set *set, tkm_error *error) {
    tkm_alphabet refined = {0};
    tkm_status status = refine(&alphabet->runs, set, &refined, error);
    tkm_ids_free(&alphabet->runs);
    *alphabet = refined;
    return status;
}

unsigned tkm_alphabet_class(const tkm_alphabet *alphabet, uint32_t character) {
    return tkm_runs_look_up((tkm_runs){alphabet->runs.data, alphabet->runs.size}, character);
}

uint64_t tkm_alphabet_classes(const tkm_alphabet *alphabet, const tkm_char_set *set) {
    uint64_t classes = 0;
    for (unsigned class = 0; class < alphabet->size; class ++)
        classes |= (uint64_t)tkm_char_set_has(set, alphabet->examples[class]) << class;
    return classes;
}
