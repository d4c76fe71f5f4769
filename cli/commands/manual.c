/* The reference of all commands, as Markdown or a man page, made from their declarations. */
#include <ctype.h>
#include <string.h>

#include "frame.h"

/* What stands before and after each kind of text. */
typedef struct delimiters {
    const char *before, *after;
} delimiters;

typedef struct markup {
    void (*print_top)(void);
    void (*print_prose)(const char *text);
    void (*print_code)(const char *text);
    delimiters section, subsection, paragraph, block, term, meaning;
} markup;

/* Quotes and hyphens would otherwise be set as other characters, which no shell takes. */
static void print_roff(const char *text) {
    for (const char *at = text; *at; at++) {
        static const char special[] = "\\-'`~^\"";
        static const char *const escapes[] = {"e", "-", "(aq", "(ga", "(ti", "(ha", "(dq"};
        const char *found = strchr(special, *at);
        if (*at == '.' && (at == text || at[-1] == '\n')) fputs("\\&", stdout);
        if (found)
            printf("\\%s", escapes[found - special]);
        else
            putchar(*at);
    }
}

static void print_man_top(void) {
    printf(".\\\" -*- coding: utf-8 -*-\n.TH TOKENMILL 1 \"\" \"tokenmill %s\"\n.ad l\n.nh\n"
           ".SH NAME\ntokenmill \\- " CLI_PURPOSE "\n",
           tkm_version());
}

static void print_markdown(const char *text) {
    for (; *text; text++) {
        if (strchr("\\`*<[", *text)) putchar('\\');
        putchar(*text);
    }
}

static void print_plain(const char *text) {
    fputs(text, stdout);
}

static void print_markdown_top(void) {
    puts("<!-- Made by `make generated` from the flag tables in cli/. -->\n\n# Commands");
}

static const markup markups[] = {
    {print_markdown_top,
     print_markdown,
     print_plain,
     {"\n## ", "\n"},
     {"\n### ", "\n"},
     {"\n", "\n"},
     {"\n```sh\n", "```\n"},
     {"- `", "`: "},
     {"", "\n"}},
    {print_man_top,
     print_roff,
     print_roff,
     {".SH ", "\n"},
     {".SS ", "\n"},
     {".PP\n", "\n"},
     {".PP\n.RS 4\n.nf\n", ".fi\n.RE\n"},
     {".TP\n\\fB", "\\fR\n"},
     {"", "\n"}},
};

static void print_delimited(const markup *style, delimiters around, const char *text) {
    fputs(around.before, stdout);
    style->print_prose(text);
    fputs(around.after, stdout);
}

static void print_item(const markup *style, const char *term, const char *meaning) {
    fputs(style->term.before, stdout);
    style->print_code(term);
    fputs(style->term.after, stdout);
    print_delimited(style, style->meaning, meaning);
}

static void print_code_line(const markup *style, const char *lead, const char *text) {
    style->print_code(lead);
    style->print_code(text);
    putchar('\n');
}

static void print_flags(const markup *style, const cli_flag_group *group) {
    print_delimited(style, style->subsection, group->title);
    for (const cli_flag *flag = group->flags; flag->name; flag++) {
        if (!flag->help) continue;
        char term[320];
        cli_flag_synopsis(flag, term, sizeof term);
        print_item(style, term, flag->help);
    }
}

static void print_command(const markup *style, const cli_command *command) {
    char line[256];
    snprintf(line, sizeof line, "tokenmill %s", command->name);
    print_delimited(style, style->section, line);
    snprintf(line, sizeof line, "%c%s.", toupper(command->summary[0]), command->summary + 1);
    print_delimited(style, style->paragraph, line);
    snprintf(line, sizeof line, "tokenmill %s ", command->name);
    fputs(style->block.before, stdout);
    print_code_line(style, line, command->usage);
    fputs(style->block.after, stdout);
    if (command->description) print_delimited(style, style->paragraph, command->description);
    for (const cli_flag_group *const *group = cli_groups_of(command); *group; group++)
        print_flags(style, *group);
    print_delimited(style, style->subsection, "Examples");
    fputs(style->block.before, stdout);
    for (const cli_example *example = command->examples; example->purpose; example++) {
        print_code_line(style, example == command->examples ? "# " : "\n# ", example->purpose);
        print_code_line(style, "", example->line);
    }
    fputs(style->block.after, stdout);
}

static void print_overview(const markup *style) {
    print_delimited(style, style->section, "Overview");
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_item(style, (*command)->name, (*command)->summary);
    print_delimited(
        style, style->paragraph,
        "Data goes to standard output, and progress and messages to standard error. The "
        "exit status is 0 on success, 1 on failure and 2 on wrong usage. A count may be "
        "written 100k, 1.5M, 1e9, 10B or 2GiB, and a fraction 5%. Two different values for a flag "
        "that takes one are wrong usage, except that the last --threads or --memory counts.");
}

static void print_environment(const markup *style) {
    static const char *const variables[][2] = {
        {"HF_HUB_CACHE, HF_HOME", "where the Hugging Face cache is, as for the hf client"},
        {"HF_HUB_OFFLINE", "never run the hf client to fetch what the cache lacks"},
        {"NO_COLOR", "print no colours"},
        {"TOKENMILL_ISA", "use this instruction set, such as scalar or avx2"},
        {"TOKENMILL_CHUNK_BYTES", "the input that a thread takes at once"},
        {"TOKENMILL_CHECKPOINT_BYTES", "the input per thread between checkpoints"},
    };
    print_delimited(style, style->section, "Environment");
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        print_item(style, variables[i][0], variables[i][1]);
}

static int run(const cli_args *args) {
    const markup *style = &markups[cli_choice(args, "format", 0)];
    style->print_top();
    print_overview(style);
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_command(style, *command);
    print_environment(style);
    return CLI_EXIT_OK;
}

static const cli_flag flags[] = {
    {"format", 0, CLI_CHOICE, NULL, "the markup (default markdown)",
     CLI_CHOICES("markdown", "man")},
    {0},
};

static const cli_flag_group group = {"Options", flags};

static const cli_example examples[] = {
    {"Read it where the man page is not installed", "tokenmill manual --format man | man -l -"},
    {0},
};

const cli_command cli_command_manual = {
    .name = "manual",
    .usage = "[--format markdown|man]",
    .summary = "print the reference of all commands",
    .groups = CLI_GROUPS(&group),
    .examples = examples,
    .run = run,
};
