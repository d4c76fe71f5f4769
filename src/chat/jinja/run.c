#include "chat/jinja/run.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/spelling.h"

#define BLOCK_SIZE (16 * TKM_KIB)
#define MAX_KEPT_BLOCK (4 * TKM_MIB)

void tkm_jinja_reset(jinja_run *run, size_t input_size) {
    tkm_arena_free(&run->further_blocks);
    /* A block as large as the last rendering needed spares the next one every allocation. If it
     * cannot be had, the old one serves. */
    size_t wanted = TKM_MIN(run->memory, MAX_KEPT_BLOCK);
    if (wanted > run->first_block.capacity) (void)TKM_RESERVE(&run->first_block, wanted, NULL);
    run->room = run->first_block.data;
    run->room_size = run->first_block.capacity;

    run->text.size = run->pieces.size = run->generated.size = 0;
    run->stack.size = run->mixtures.size = run->piece_floor = 0;
    run->open_strings = run->hidden_generation_line = run->depth = run->line = 0;
    run->memory = run->steps = 0;
    run->max_steps = JINJA_BASE_STEPS + (uint64_t)JINJA_STEPS_PER_BYTE * input_size;
    run->max_memory = JINJA_BASE_MEMORY + JINJA_MEMORY_PER_BYTE * input_size;
    run->max_text = TKM_MIN(JINJA_BASE_TEXT + JINJA_TEXT_PER_BYTE * input_size, TKM_GIB);
}

void tkm_jinja_run_free(jinja_run *run) {
    tkm_buffer_free(&run->text);
    tkm_buffer_free(&run->scratch);
    tkm_buffer_free(&run->first_block);
    tkm_arena_free(&run->further_blocks);
    free(run->pieces.data);
    free(run->generated.data);
    free(run->stack.data);
    free(run->mixtures.data);
}

tkm_status tkm_jinja_guard(jinja_run *run, void (*work)(jinja_run *run, void *context),
                           void *context, tkm_error *error) {
    run->error = error;
    run->status = TKM_OK;
    if (setjmp(run->on_failure) == 0) work(run, context);
    run->error = NULL;
    return run->status;
}

void tkm_jinja_abort(jinja_run *run, tkm_status status) {
    if (run->line > 0) tkm_error_prefix(run->error, "%s, line %u", run->name, run->line);
    run->status = status;
    longjmp(run->on_failure, 1);
}

void tkm_jinja_fail_as(jinja_run *run, tkm_status status, const char *format, ...) {
    tkm_error cause, respelled;
    format = tkm_respell(format, respelled.message, sizeof respelled.message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    tkm_error_format(run->error, "%s", cause.message);
    tkm_jinja_abort(run, status);
}

void tkm_jinja_charge(jinja_run *run, size_t size) {
    if (TKM_UNLIKELY(size > run->max_memory - run->memory))
        tkm_jinja_fail_as(run, TKM_ERR_LIMIT,
                          "the template needs more than %zu MiB, the limit for this conversation",
                          run->max_memory / TKM_MIB);
    run->memory += size;
}

void *tkm_jinja_alloc(jinja_run *run, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || count > UINT32_MAX) size = SIZE_MAX / 2;
    size = (size + 7) & ~(size_t)7;
    tkm_jinja_charge(run, size);
    if (TKM_UNLIKELY(size > run->room_size || !run->room)) {
        bool is_large = size > BLOCK_SIZE / 4;
        char *block = tkm_arena_alloc(&run->further_blocks, is_large ? size : BLOCK_SIZE, 1);
        if (!block) tkm_jinja_abort(run, tkm_fail_memory(run->error));
        if (is_large) return block;
        run->room = block;
        run->room_size = BLOCK_SIZE;
    }
    run->room += size;
    run->room_size -= size;
    return run->room - size;
}
