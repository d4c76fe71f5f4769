#include "base/thread.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/spelling.h"

/* cpu.max holds "QUOTA PERIOD", or "max PERIOD" where there is no limit. */
static size_t container_cpu_limit(void) {
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file) return SIZE_MAX;
    char line[64] = "";
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    if (!rest) return SIZE_MAX;
    size_t quota = strtoul(line, &rest, 10), period = strtoul(rest, NULL, 10);
    return quota > 0 && period > 0 ? (quota + period - 1) / period : SIZE_MAX;
}

size_t tkm_cpu_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
#endif
    size_t limit = container_cpu_limit();
    return count < 1 ? 1 : TKM_MIN((size_t)count, limit);
}

typedef struct task_queue {
    tkm_task_fn run;
    void *context;
    size_t tasks;
    tkm_respeller respeller;
    atomic_size_t next;
    atomic_bool failed;
} task_queue;

typedef struct worker {
    task_queue *queue;
    pthread_t thread;
    size_t index, last_task;
    tkm_status status;
    tkm_error error;
} worker;

static void *take_tasks(void *argument) {
    worker *self = argument;
    task_queue *queue = self->queue;
    tkm_respell_on_thread(queue->respeller);
    while (!atomic_load(&queue->failed)) {
        self->last_task = atomic_fetch_add(&queue->next, 1);
        if (self->last_task >= queue->tasks) break;
        self->status = queue->run(queue->context, self->index, self->last_task, &self->error);
        if (self->status != TKM_OK) atomic_store(&queue->failed, true);
    }
    return NULL;
}

tkm_status tkm_parallel_for(size_t threads, size_t tasks, tkm_task_fn run, void *context,
                            tkm_error *error) {
    threads = TKM_MIN(threads, tasks);
    if (threads <= 1) {
        for (size_t task = 0; task < tasks; task++) TKM_TRY(run(context, 0, task, error));
        return TKM_OK;
    }
    worker *workers = calloc(threads, sizeof *workers);
    if (!workers) return tkm_fail_memory(error);
    task_queue queue = {
        .run = run, .context = context, .tasks = tasks, .respeller = tkm_thread_respeller()};
    size_t started = 1;
    for (; started < threads; started++) {
        workers[started].queue = &queue;
        workers[started].index = started;
        /* Where the system allows no more threads, those that run do all the work. */
        if (pthread_create(&workers[started].thread, NULL, take_tasks, &workers[started])) break;
    }
    workers[0].queue = &queue;
    take_tasks(&workers[0]);

    const worker *first_failed = NULL;
    for (size_t i = 0; i < started; i++) {
        if (i > 0) pthread_join(workers[i].thread, NULL);
        if (workers[i].status == TKM_OK) continue;
        if (!first_failed || workers[i].last_task < first_failed->last_task)
            first_failed = &workers[i];
    }
    tkm_status status = first_failed ? first_failed->status : TKM_OK;
    if (first_failed && error) *error = first_failed->error;
    free(workers);
    return status;
}
