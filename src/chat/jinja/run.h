/* The memory, limits and failures of one parse or rendering.
 *
 * Any function that takes a run may fail, and then jumps back to tkm_jinja_guard(). All memory
 * belongs to the run, so nothing in between needs to clean up. */
#ifndef TKM_CHAT_JINJA_RUN_H
#define TKM_CHAT_JINJA_RUN_H

#include <setjmp.h>
#include <time.h>

#include "base/arena.h"
#include "chat/jinja/value.h"

#define JINJA_MAX_SOURCE TKM_MIB
#define JINJA_MAX_DEPTH 256

/* Each of these is a base, and a share for every byte of the input. */
#define JINJA_BASE_STEPS 20000000
#define JINJA_STEPS_PER_BYTE 256
#define JINJA_BASE_MEMORY (256 * TKM_MIB)
#define JINJA_MEMORY_PER_BYTE 64
#define JINJA_BASE_TEXT (16 * TKM_MIB)
#define JINJA_TEXT_PER_BYTE 16

/* Bytes of one origin, up to where the next piece begins. An empty string leaves an empty piece. */
typedef struct jinja_piece {
    uint32_t begin, origin;
} jinja_piece;

/* The origins of a string, shared by all its slices. */
typedef struct jinja_mixture {
    const char *text;
    const jinja_piece *pieces;
    uint32_t size, piece_count;
} jinja_mixture;

typedef struct jinja_block {
    size_t begin, end;
} jinja_block;

/* Start from {0}. */
struct jinja_run {
    /* The output, and above it the strings that are being built. */
    tkm_buffer text;
    TKM_ARRAY(jinja_piece) pieces;
    size_t piece_floor; /* The pieces below it belong to an outer string. */
    unsigned open_strings;

    TKM_ARRAY(jinja_block) generated; /* Where the output's {% generation %} blocks are. */
    unsigned hidden_generation_line;  /* Of one that wrote into a string, not the output; or 0. */

    TKM_ARRAY(jinja_value) stack;
    TKM_ARRAY(jinja_mixture) mixtures;
    tkm_buffer scratch;
    jinja_value *globals;
    const struct tm *date; /* NULL for the present. */

    char *room;
    size_t room_size;
    tkm_buffer first_block; /* Kept from one rendering to the next. */
    tkm_arena further_blocks;

    size_t memory, max_memory, max_text;
    uint64_t steps, max_steps;
    unsigned depth;

    const char *name; /* Of the template. With `line`, unless that is 0, it starts each message. */
    unsigned line;
    tkm_error *error;
    tkm_status status;
    jmp_buf on_failure;
};

/* Forgets every value, and sets the limits for an input of this size. */
void tkm_jinja_reset(jinja_run *run, size_t input_size);
void tkm_jinja_run_free(jinja_run *run);

tkm_status tkm_jinja_guard(jinja_run *run, void (*work)(jinja_run *run, void *context),
                           void *context, tkm_error *error);

TKM_PRINTF(3)
_Noreturn void tkm_jinja_fail_as(jinja_run *run, tkm_status status, const char *format, ...);

/* Where Jinja fails too, and where it does not. */
#define jinja_fail(run, ...) tkm_jinja_fail_as(run, TKM_ERR_FORMAT, __VA_ARGS__)
#define jinja_unsupported(run, what, ...)                                                          \
    tkm_jinja_fail_as(run, TKM_ERR_UNSUPPORTED, what " is not supported", ##__VA_ARGS__)

/* Passes on the failure of a call that wrote to `run->error`. */
_Noreturn void tkm_jinja_abort(jinja_run *run, tkm_status status);

static inline void jinja_check(jinja_run *run, tkm_status status) {
    if (TKM_UNLIKELY(status != TKM_OK)) tkm_jinja_abort(run, status);
}

/* Aligned for values, and not zeroed. */
void *tkm_jinja_alloc(jinja_run *run, size_t count, size_t item_size);

/* Counts memory that is held elsewhere against the limit. */
void tkm_jinja_charge(jinja_run *run, size_t size);

static inline void jinja_spend(jinja_run *run, size_t steps) {
    run->steps += steps;
    if (TKM_UNLIKELY(run->steps > run->max_steps))
        tkm_jinja_fail_as(
            run, TKM_ERR_LIMIT,
            "the template takes more than %llu steps, the limit for this conversation",
            (unsigned long long)run->max_steps);
}

/* For a quick pass over text, as by memcpy(). */
static inline void jinja_spend_bytes(jinja_run *run, size_t size) {
    jinja_spend(run, size / 32);
}

/* Every recursion goes through these. */
static inline void jinja_enter(jinja_run *run) {
    if (TKM_UNLIKELY(++run->depth > JINJA_MAX_DEPTH))
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT,
                          "blocks, expressions, calls or data nest more than %d deep",
                          JINJA_MAX_DEPTH);
    jinja_spend(run, 1);
}

static inline void jinja_leave(jinja_run *run) {
    run->depth--;
}

#endif
