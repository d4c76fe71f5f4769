/* Turning a request to stop into a flag, so that long work can end in good order. */
#include <signal.h>
#include <stdatomic.h>

#include "frame.h"

static atomic_int caught;

static void end_by(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number) {
    if (atomic_exchange(&caught, number) != 0) end_by(number);
}

void cli_catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction inherited;
        /* A signal that the parent ignores, as nohup does, stays ignored. */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

bool cli_cancelled(void) {
    return atomic_load(&caught) != 0;
}

void cli_raise_caught_signal(void) {
    if (cli_cancelled()) end_by(atomic_load(&caught));
}
