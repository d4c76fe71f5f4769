/* Runs a target under libFuzzer. Its own limits count time on the clock; these count CPU time, so
 * that a busy machine neither shortens a run nor makes an input seem to hang. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#include "fuzz.h"

enum { MOST_SECONDS_PER_INPUT = 20 };

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static long run_seconds; /* 0 means no end. */

static void on_hang(int signal_number) {
    (void)signal_number;
    abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *seconds = getenv("FUZZ_CPU_SECONDS");
    run_seconds = seconds ? strtol(seconds, NULL, 10) : 0;
    signal(SIGPROF, on_hang);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {MOST_SECONDS_PER_INPUT}}, NULL);
    fuzz_target((tkm_bytes){(const char *)data, size});
    /* libFuzzer takes this signal as a request to print its statistics and stop. */
    if (run_seconds > 0 && clock() / CLOCKS_PER_SEC >= run_seconds) raise(SIGUSR1);
    return 0;
}
