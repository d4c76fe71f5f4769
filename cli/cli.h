/* What a command needs: its declaration, its parsed flags, and ways to report.
 *
 * A command is the file commands/NAME.c, which defines `const cli_command cli_command_NAME`; the
 * build finds it. Flags that several commands share are groups in flags/. */
#ifndef TKM_CLI_H
#define TKM_CLI_H

#include <stdio.h>

#include "tokenmill/option.h"

#define CLI_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { CLI_EXIT_OK = 0, CLI_EXIT_FAILURE = 1, CLI_EXIT_USAGE = 2 };

/* Declaring a command. */

typedef enum cli_flag_kind {
    CLI_BOOL,
    CLI_STRING,
    CLI_STRINGS,  /* May be repeated. Other kinds refuse a second, different value. */
    CLI_COUNT,    /* A whole number, which may be written 100k, 1.5M, 1e9, 10B or 2GiB. */
    CLI_NUMBER,   /* Any finite number. */
    CLI_FRACTION, /* From 0 to 1, which may be written 5%. */
    CLI_CHOICE
} cli_flag_kind;

typedef struct cli_flag {
    const char *name; /* Without the dashes. NULL ends a table. */
    char short_name;  /* 0 for none. */
    cli_flag_kind kind;
    const char *value_name;     /* Such as "FILE". NULL for CLI_BOOL and CLI_CHOICE. */
    const char *help;           /* A phrase, which --help wraps. It names the default. */
    const char *const *choices; /* For CLI_CHOICE; see CLI_CHOICES. */
    uint64_t min, max;          /* For CLI_COUNT. A `max` of 0 means no limit. */
    bool required;
    bool sets_names;          /* For CLI_STRINGS of NAME=VALUE, where a name has one value. */
    const tkm_option *option; /* For a flag that is made from the library's table. */
} cli_flag;

#define CLI_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct cli_flag_group {
    const char *title;
    const cli_flag *flags;
} cli_flag_group;

/* Stands for the library's options, in their own groups. Those whose group has the title of one
 * that the command lists join that one. */
extern const cli_flag_group cli_library_flags;

#define CLI_GROUPS(...) ((const cli_flag_group *const[]){__VA_ARGS__, NULL})

typedef struct cli_example {
    const char *purpose; /* NULL ends a table. */
    const char *line;    /* As typed, from "tokenmill" on. */
} cli_example;

typedef struct cli_args cli_args;

#define CLI_UNLIMITED SIZE_MAX

typedef struct cli_command {
    const char *name;
    const char *usage;       /* What follows the name: "INPUT... -t TOKENIZER -o OUT". */
    const char *summary;     /* A phrase for the list of commands. */
    const char *description; /* Paragraphs, which --help wraps. May be NULL. */
    size_t min_operands, max_operands;
    const cli_flag_group *const *groups; /* See CLI_GROUPS. May be NULL. */
    const cli_example *examples;
    int (*run)(const cli_args *args); /* Returns the exit status. */
    uint32_t job;                     /* A TKM_FOR_* bit, if it takes cli_library_flags. */
    const char *repeated_flag;        /* One that others take once, and this command many times. */
} cli_command;

/* Every command, in order of name, then NULL. */
extern const cli_command *const cli_commands[];

/* Reading the command line. The values have been checked and live until the process ends. Asking
 * for a flag that the command does not declare aborts. */

typedef struct cli_list {
    const char *const *data;
    size_t size;
} cli_list;

const char *cli_program(void); /* The name or path that started this process. */
cli_list cli_operands(const cli_args *args);
bool cli_given(const cli_args *args, const char *name);
const char *cli_string(const cli_args *args, const char *name); /* NULL if absent. */
cli_list cli_strings(const cli_args *args, const char *name);
uint64_t cli_count(const cli_args *args, const char *name, uint64_t fallback);
double cli_number(const cli_args *args, const char *name, double fallback); /* Fractions too. */
int cli_choice(const cli_args *args, const char *name, int fallback);       /* Its index. */

/* What cli_library_flags were given. */
const tkm_option_values *cli_option_values(const cli_args *args);

/* Messages, each one line on stderr. Those that return a value return the exit status. */

/* Prints the error unless `status` is TKM_OK. TKM_ERR_ARGUMENT counts as wrong usage. */
int cli_report(tkm_status status, const tkm_error *error);
CLI_PRINTF(1) int cli_fail(const char *format, ...);
CLI_PRINTF(1) int cli_usage_error(const char *format, ...);
CLI_PRINTF(1) void cli_warn(const char *format, ...);
CLI_PRINTF(1) void cli_note(const char *format, ...);    /* With no prefix, as in a summary. */
void cli_on_warning(void *context, const char *message); /* A tkm_warning_fn. */

/* Fills `error` and returns `status`, for helpers that report as the library does. */
CLI_PRINTF(3) tkm_status cli_error(tkm_error *error, tkm_status status, const char *format, ...);

/* Output. Commands may also use printf(): stdout is checked once more before the process ends. */

tkm_status cli_write(const void *data, size_t size, tkm_error *error);
tkm_status cli_flush(tkm_error *error);
bool cli_is_terminal(FILE *stream);

/* Prints one line of up to 2 kB, with spaces for the control characters in users' text. */
CLI_PRINTF(1) void cli_print_line(const char *format, ...);

/* Prints users' text with an escape for each character that could drive the terminal. Returns the
 * number of characters printed. */
int cli_print_escaped(tkm_bytes text);

/* Prints finished JSON in the same way, which keeps its meaning, and ends the line. */
void cli_print_json_text(tkm_bytes json);

/* Prints a JSON string, quotes included. `text` must be UTF-8. */
void cli_print_json_string(tkm_bytes text);

/* Parses JSON that the library wrote; NULL if it is none. Running out of memory ends the process,
 * and no other thread may use the library meanwhile. */
struct json_t *cli_parse_json(const char *text, size_t size);

typedef enum cli_style { CLI_PLAIN, CLI_BOLD, CLI_DIM, CLI_RED, CLI_YELLOW } cli_style;

/* The escape sequence for `style`, or "" where `stream` should get no colour. */
const char *cli_color(FILE *stream, cli_style style);

/* Short texts by value, to be used as printf("%s", cli_format_size(n).text). */
typedef struct cli_text {
    char text[32];
} cli_text;

cli_text cli_format_size(uint64_t bytes);     /* 1.23 GB */
cli_text cli_format_count(uint64_t count);    /* 1,234,567 */
cli_text cli_format_duration(double seconds); /* 0.42 s, 3 min 07 s, 2 h 05 min */

/* Long work. */

double cli_seconds(void); /* On a monotonic clock. */

/* From here on the first SIGINT, SIGTERM or SIGHUP only sets a flag, and the process ends by that
 * signal once the command has returned a failure. A second one ends it at once. */
void cli_catch_signals(void);
bool cli_cancelled(void);

typedef struct cli_progress {
    const char *label;    /* A new label starts a new measure of rate. */
    uint64_t done, total; /* In bytes. A `total` of 0 means unknown. */
    uint64_t tokens;      /* Shown unless 0. */
} cli_progress;

/* Draws a bar with rate and time left, if stderr is a terminal. It is cheap to call often, from one
 * thread at a time. Any message erases the bar, and so does the command's end. */
void cli_progress_show(cli_progress progress);
void cli_progress_clear(void);

#endif
