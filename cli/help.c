/* --help, made from the commands' declarations. */
#include <string.h>

#include "frame.h"

enum { HELP_WIDTH = 80, FLAG_COLUMN = 30 };

static void print_heading(FILE *stream, const char *title) {
    fprintf(stream, "\n%s%s:%s\n", cli_color(stream, CLI_BOLD), title,
            cli_color(stream, CLI_PLAIN));
}

/* The cursor is at column `indent`, where every further line starts too. */
static void print_wrapped(const char *text, int indent) {
    int column = indent;
    while (*text) {
        int size = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + size > HELP_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", size, text);
        text += size;
        if (*text == '\n') column = printf("\n%*s", indent, "") - 1;
        if (*text) text++;
    }
    putchar('\n');
}

void cli_flag_synopsis(const cli_flag *flag, char *out, size_t capacity) {
    char placeholder[256], short_form[] = {'-', flag->short_name, ',', ' ', '\0'};
    cli_flag_placeholder(flag, placeholder, sizeof placeholder);
    bool has_no_form = flag->option && flag->kind == CLI_BOOL;
    snprintf(out, capacity, "%s--%s%s%s", flag->short_name ? short_form : "", flag->name,
             has_no_form    ? ", --no-"
             : *placeholder ? " "
                            : "",
             has_no_form ? flag->name : placeholder);
}

static void print_flag(const cli_flag *flag) {
    char synopsis[320];
    cli_flag_synopsis(flag, synopsis, sizeof synopsis);
    int column = printf("%*s%s", flag->short_name ? 2 : 6, "", synopsis);
    if (column + 2 > FLAG_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", FLAG_COLUMN - column, "");
    print_wrapped(flag->help, FLAG_COLUMN);
}

void cli_print_help(const cli_command *command) {
    printf("tokenmill %s: %s\n", command->name, command->summary);
    print_heading(stdout, "Usage");
    printf("  tokenmill %s %s\n", command->name, command->usage);
    if (command->description) {
        putchar('\n');
        print_wrapped(command->description, 0);
    }
    for (const cli_flag_group *const *group = cli_groups_of(command); *group; group++) {
        print_heading(stdout, (*group)->title);
        for (const cli_flag *flag = (*group)->flags; flag->name; flag++)
            if (flag->help) print_flag(flag);
    }
    print_heading(stdout, "Examples");
    for (const cli_example *example = command->examples; example->purpose; example++)
        printf("%s  %s# %s%s\n  %s\n", example == command->examples ? "" : "\n",
               cli_color(stdout, CLI_DIM), example->purpose, cli_color(stdout, CLI_PLAIN),
               example->line);
}

void cli_print_overview(FILE *stream) {
    fputs("tokenmill: " CLI_PURPOSE "\n", stream);
    print_heading(stream, "Usage");
    fputs("  tokenmill COMMAND [ARGUMENTS]\n  tokenmill --version\n", stream);
    print_heading(stream, "Commands");
    for (const cli_command *const *command = cli_commands; *command; command++)
        fprintf(stream, "  %-16s %s\n", (*command)->name, (*command)->summary);
    print_heading(stream, "Example");
    fputs("  tokenmill pack corpus.jsonl -t gpt2 --length 1024 -o packed\n\n"
          "'tokenmill COMMAND --help' shows a command's options and examples.\n",
          stream);
}
