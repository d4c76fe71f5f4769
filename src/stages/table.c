#include "stages/stage.h"

/* The row STAGE(name) stands for `tkm_name_stage`, which that stage's file defines. */
#define STAGES(STAGE)                                                                              \
    STAGE(where)                                                                                   \
    STAGE(conversations)                                                                           \
    STAGE(rules)                                                                                   \
    STAGE(filter)                                                                                  \
    STAGE(decontaminate)                                                                           \
    STAGE(dedup)                                                                                   \
    STAGE(fim)                                                                                     \
    STAGE(chat)

#define DECLARE(name) extern const tkm_stage_ops tkm_##name##_stage;
#define ADDRESS(name) &tkm_##name##_stage,

STAGES(DECLARE)
const tkm_stage_ops *const tkm_stages[] = {STAGES(ADDRESS) NULL};

_Static_assert(TKM_COUNT(tkm_stages) <= TKM_MOST_STAGES, "raise TKM_MOST_STAGES");

size_t tkm_stage_place(const char *name) {
    size_t place = 0;
    while (strcmp(tkm_stages[place]->name, name) != 0) place++;
    return place;
}

static uint32_t count_names(const char *const *names) {
    uint32_t count = 0;
    while (names && names[count]) count++;
    return count;
}

uint32_t tkm_first_outcome(size_t stage, bool of_changes) {
    uint32_t first = of_changes ? count_names(tkm_stages[stage]->reasons) : 0;
    for (size_t i = 0; i < stage; i++)
        first += count_names(tkm_stages[i]->reasons) + count_names(tkm_stages[i]->changes);
    return first;
}

tkm_outcome tkm_outcome_at(size_t number) {
    for (size_t stage = 0; tkm_stages[stage]; stage++) {
        const tkm_stage_ops *ops = tkm_stages[stage];
        if (number < count_names(ops->reasons))
            return (tkm_outcome){stage, ops->reasons[number], true};
        number -= count_names(ops->reasons);
        if (number < count_names(ops->changes))
            return (tkm_outcome){stage, ops->changes[number], false};
        number -= count_names(ops->changes);
    }
    return (tkm_outcome){0};
}

void tkm_stages_review(const char *source, const tkm_tally *tally, tkm_warning_fn warn,
                       void *context) {
    uint64_t reached = tally->documents + tally->removed;
    for (size_t stage = 0; tkm_stages[stage]; stage++) {
        const tkm_outcome_count *reasons = tally->outcomes + tkm_first_outcome(stage, false);
        if (tkm_stages[stage]->review)
            tkm_stages[stage]->review(&(tkm_stage_review){source, reached, reasons, warn, context});
        for (size_t i = 0; i < count_names(tkm_stages[stage]->reasons); i++)
            reached -= reasons[i].documents;
    }
}
