/* What main() needs from the files beside it. Commands use cli.h alone, except those that
 * describe the others. */
#ifndef TKM_CLI_FRAME_H
#define TKM_CLI_FRAME_H

#include "cli.h"

#define CLI_PURPOSE "turn text into exact token ids and trainer-ready datasets"

/* One declared flag and what the command line gave it. */
typedef struct cli_value {
    const cli_flag *flag;
    const char **texts;
    size_t times;
    uint64_t count;
    double number;
    int choice;
} cli_value;

struct cli_args {
    const cli_command *command;
    cli_value *values;
    size_t value_count;
    const char **operands;
    size_t operand_count;
    tkm_option_values *options;
    bool wants_help;
};

/* The command's groups, with cli_library_flags spelled out; NULL ends them. They live until the
 * next call for another command. A switch's --no- form follows it, and has no help. */
const cli_flag_group *const *cli_groups_of(const cli_command *command);

/* Gives the library the text of a flag that is made from its table. */
tkm_status cli_library_flag_set(tkm_option_values *options, const cli_flag *flag, const char *text,
                                tkm_error *error);

/* `words` follow the command's name and end in NULL. Release `args` on failure too. */
tkm_status cli_args_parse(cli_args *args, const cli_command *command, char **words,
                          tkm_error *error);
void cli_args_free(cli_args *args);

/* Converts `text` as the value's flag demands. */
tkm_status cli_value_parse(cli_value *value, const char *text, tkm_error *error);

/* The flag's value as --help shows it: "FILE", "a|b|c" or "". */
void cli_flag_placeholder(const cli_flag *flag, char *out, size_t capacity);

/* "-o, --output OUT" */
void cli_flag_synopsis(const cli_flag *flag, char *out, size_t capacity);

void cli_print_overview(FILE *stream);
void cli_print_help(const cli_command *command);

/* Finds the name that a mistyped one resembles most. Start from {typed}. */
typedef struct cli_suggestion {
    tkm_bytes typed;
    const char *best; /* NULL while nothing is close. */
    size_t distance;
} cli_suggestion;

void cli_suggestion_offer(cli_suggestion *suggestion, const char *name);

size_t cli_terminal_width(FILE *stream);

/* Ends the process by the signal that was caught, if any, so that a calling script stops too. */
void cli_raise_caught_signal(void);

/* Lets the library reach addresses. It starts nothing. */
tkm_status cli_set_storage(tkm_error *error);

#endif
