/* How messages name options.
 *
 * A message is written with flags, as in "lower --length" or "pass --quoting none". For Python, and
 * while a recipe is read, a hook respells the flags in the message's format string before the
 * arguments are filled in. Users' paths and values are arguments, so they are never changed. */
#ifndef TKM_BASE_SPELLING_H
#define TKM_BASE_SPELLING_H

#include "base/common.h"

/* Copies `text` with its flags respelled, and its printf conversions in their order. False if
 * that does not fit. */
typedef bool (*tkm_respell_fn)(const void *context, const char *text, char *out, size_t capacity);

typedef struct tkm_respeller {
    tkm_respell_fn respell; /* NULL for none. */
    const void *context;
} tkm_respeller;

/* The process's hook, and one that wins over it on this thread. tkm_parallel_for() passes the
 * second on to the threads that it starts. */
void tkm_respell_in_process(tkm_respell_fn respell);
void tkm_respell_on_thread(tkm_respeller respeller);
tkm_respeller tkm_thread_respeller(void);

/* Gives `text` itself where no hook is set, and otherwise `out`. */
const char *tkm_respell(const char *text, char *out, size_t capacity);

/* For text of our own that has a flag, and goes into a message as an argument:
 * tkm_fail(error, status, "%s is empty", tkm_spell(flag).text). */
typedef struct tkm_spelled {
    char text[160];
} tkm_spelled;

tkm_spelled tkm_spell(const char *text);
tkm_spelled tkm_spell_option(const char *name); /* From a name such as "shard_tokens". */

#endif
