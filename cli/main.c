#include <signal.h>
#include <string.h>

#include "frame.h"

static const char *program = "tokenmill";

const char *cli_program(void) {
    return program;
}

static const cli_command *find_command(const char *name) {
    cli_suggestion suggestion = {{name, strlen(name)}};
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) return *command;
        cli_suggestion_offer(&suggestion, (*command)->name);
    }
    if (suggestion.best)
        cli_usage_error("unknown command '%s'; did you mean '%s'?", name, suggestion.best);
    else
        cli_usage_error("unknown command '%s'; 'tokenmill --help' lists the commands", name);
    return NULL;
}

static int run_command(const char *name, char **words) {
    const cli_command *command = find_command(name);
    if (!command) return CLI_EXIT_USAGE;
    cli_args args;
    tkm_error error;
    int exit_status = cli_report(cli_args_parse(&args, command, words, &error), &error);
    if (exit_status == CLI_EXIT_OK && args.wants_help)
        cli_print_help(command);
    else if (exit_status == CLI_EXIT_OK)
        exit_status = command->run(&args);
    cli_args_free(&args);
    return exit_status;
}

static int dispatch(char **words) {
    const char *first = words[0];
    if (!first) {
        cli_print_overview(stderr);
        return CLI_EXIT_USAGE;
    }
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0) {
        printf("tokenmill %s\n", tkm_version());
        return CLI_EXIT_OK;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        if (words[1]) return run_command(words[1], (char *[]){"--help", NULL});
        cli_print_overview(stdout);
        return CLI_EXIT_OK;
    }
    return run_command(first, words + 1);
}

int main(int argc, char **argv) {
    /* A file size limit should fail the write, which is reported, and not kill the process. */
    signal(SIGXFSZ, SIG_IGN);
    if (argc > 0) program = argv[0];
    tkm_error error;
    int exit_status = cli_report(cli_set_storage(&error), &error);
    if (exit_status == CLI_EXIT_OK) exit_status = dispatch(argv + (argc > 0));
    cli_progress_clear();
    tkm_status flushed = cli_flush(&error);
    if (exit_status == CLI_EXIT_OK) return cli_report(flushed, &error);
    cli_raise_caught_signal();
    return exit_status;
}
