/* Running work on several threads. No thread outlives its call, so fork() is safe between calls. */
#ifndef TKM_BASE_THREAD_H
#define TKM_BASE_THREAD_H

#include "base/error.h"

/* The CPUs that this process may use: its affinity mask, within its container's quota. */
size_t tkm_cpu_count(void);

/* `worker` is below the thread count, and no two threads have the same one. */
typedef tkm_status (*tkm_task_fn)(void *context, size_t worker, size_t task, tkm_error *error);

/* Runs tasks 0 to `tasks` - 1, started in order, on up to `threads` threads; the caller's is worker
 * 0. After a failure no task starts, and the lowest failed task's error is returned. */
tkm_status tkm_parallel_for(size_t threads, size_t tasks, tkm_task_fn run, void *context,
                            tkm_error *error);

#endif
