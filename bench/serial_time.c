/* Loaded into `tokenmill pack` with LD_PRELOAD, it prints the CPU seconds from the moment that the
 * staging folder is made, which is after the tokenizer has loaded: in all; while only one thread
 * was awake; under a lock while others were awake; and inside calls that write to a file. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static atomic_flag guard = ATOMIC_FLAG_INIT;
static atomic_int awake = 1;
static int64_t began, alone_since, alone, clock_cost;
static atomic_int_fast64_t locked, writing;
static _Thread_local int64_t locked_since;
static _Thread_local int locks_held;

static int64_t nanoseconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Reading a thread's clock is a system call, which takes longer than most locks are held. */
__attribute__((constructor)) static void find_clock_cost(void) {
    enum { READINGS = 1000 };
    int64_t first = nanoseconds(CLOCK_THREAD_CPUTIME_ID), last = first;
    for (int i = 0; i < READINGS; i++) last = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    clock_cost = (last - first) / READINGS;
}

static void count_awake(int change) {
    while (atomic_flag_test_and_set(&guard)) sched_yield();
    int64_t now = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    if (awake <= 1 && began) alone += now - alone_since;
    alone_since = now;
    awake += change;
    atomic_flag_clear(&guard);
}

static void count_locks(int change) {
    int64_t now = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    if (locks_held > 0 && awake > 1 && began) locked += now - locked_since - clock_cost;
    locked_since = now;
    locks_held += change;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int mkdir(const char *path, mode_t mode) {
    if (!began) began = alone_since = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    return NEXT(mkdir)(path, mode);
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    int status = NEXT(pthread_mutex_lock)(mutex);
    count_locks(1);
    return status;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    count_locks(-1);
    int status = NEXT(pthread_mutex_unlock)(mutex);
    return status;
}

static void sleep_or_wake(int change) {
    count_locks(change);
    count_awake(change);
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    sleep_or_wake(-1);
    int status = NEXT(pthread_cond_wait)(condition, mutex);
    sleep_or_wake(1);
    return status;
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *until) {
    sleep_or_wake(-1);
    int status = NEXT(pthread_cond_timedwait)(condition, mutex, until);
    sleep_or_wake(1);
    return status;
}

typedef struct start {
    void *(*run)(void *);
    void *argument;
} start;

static void *run_thread(void *given) {
    start self = *(start *)given;
    free(given);
    void *result = self.run(self.argument);
    count_awake(-1);
    return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
    start *self = malloc(sizeof *self);
    if (!self) abort();
    *self = (start){run, argument};
    count_awake(1);
    return NEXT(pthread_create)(thread, attributes, run_thread, self);
}

int pthread_join(pthread_t thread, void **result) {
    count_awake(-1);
    int status = NEXT(pthread_join)(thread, result);
    count_awake(1);
    return status;
}

ssize_t pwrite64(int file, const void *data, size_t size, off64_t offset) {
    int is_direct = (fcntl(file, F_GETFL) & O_DIRECT) != 0; /* Such a write sleeps. */
    if (is_direct) count_awake(-1);
    int64_t before = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    ssize_t written = NEXT(pwrite64)(file, data, size, offset);
    writing += nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before;
    if (is_direct) count_awake(1);
    return written;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

__attribute__((destructor)) static void report(void) {
    count_awake(0);
    int64_t all = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - began;
    if (began)
        printf("%g %g %g %g\n", (double)all * 1e-9, (double)alone * 1e-9, (double)locked * 1e-9,
               (double)writing * 1e-9);
}
