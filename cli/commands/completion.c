/* Shell completion. Each shell's script only passes the typed words back to this command, so the
 * offers always come from the flag tables of the program that will run. */
#include <string.h>

#include "frame.h"

static const struct {
    const char *name, *script;
} shells[] = {
    {"bash", "_tokenmill() {\n"
             "    mapfile -t COMPREPLY < <(tokenmill completion bash -- "
             "\"${COMP_WORDS[@]:1:COMP_CWORD}\" | cut -f 1)\n"
             "}\n"
             "complete -o default -F _tokenmill tokenmill\n"},
    {"zsh", "#compdef tokenmill\n"
            "_tokenmill() {\n"
            "    local -a offers\n"
            "    offers=(${(f)\"$(tokenmill completion zsh -- \"${(@)words[2,CURRENT]}\")\"})\n"
            "    offers=(${offers/$'\\t'/:})\n"
            "    if (($#offers)); then _describe tokenmill offers; else _files; fi\n"
            "}\n"
            "if [[ $funcstack[1] == _tokenmill ]]; then _tokenmill; else compdef _tokenmill "
            "tokenmill; fi\n"},
    {"fish", "function __tokenmill_offers\n"
             "    set -l words (commandline -opc)\n"
             "    set -l last (commandline -ct)\n"
             "    tokenmill completion fish -- $words[2..] \"$last\"\n"
             "end\n"
             "complete -c tokenmill -f -n 'count (__tokenmill_offers) >/dev/null' "
             "-a '(__tokenmill_offers)'\n"},
};
enum { SHELL_COUNT = sizeof shells / sizeof *shells };

/* Prints `lead` and `name` if together they go on from `typed`. */
static void offer(const char *typed, const char *lead, const char *name, const char *meaning) {
    char word[256];
    snprintf(word, sizeof word, "%s%s", lead, name);
    if (strncmp(word, typed, strlen(typed)) != 0) return;
    printf("%s%s%s\n", word, meaning ? "\t" : "", meaning ? meaning : "");
}

static const cli_command *command_named(const char *name) {
    const cli_command *const *command = cli_commands;
    while (*command && strcmp((*command)->name, name) != 0) command++;
    return *command;
}

/* The flag of "--name", "--name=VALUE" or "-n". */
static const cli_flag *flag_of(const cli_command *command, const char *word) {
    size_t size = strcspn(word, "=");
    if (word[0] != '-' || size < 2) return NULL;
    for (const cli_flag_group *const *group = cli_groups_of(command); *group; group++)
        for (const cli_flag *flag = (*group)->flags; flag->name; flag++)
            if (word[1] == '-'
                    ? strlen(flag->name) == size - 2 && strncmp(flag->name, word + 2, size - 2) == 0
                    : size == 2 && flag->short_name == word[1])
                return flag;
    return NULL;
}

static void offer_choices(const cli_flag *flag, const char *typed, const char *lead) {
    for (const char *const *choice = flag ? flag->choices : NULL; choice && *choice; choice++)
        offer(typed, lead, *choice, NULL);
}

static void offer_flags(const cli_command *command, const char *typed) {
    for (const cli_flag_group *const *group = cli_groups_of(command); *group; group++)
        for (const cli_flag *flag = (*group)->flags; flag->name; flag++)
            offer(typed, "--", flag->name, flag->help);
    offer(typed, "--", "help", "show the options and examples");
}

/* `words` follow the command's name. With no offer, the shell completes a file's name. */
static void complete_arguments(const cli_command *command, cli_list words) {
    size_t last = words.size - 1;
    const char *typed = words.data[last], *before = last > 0 ? words.data[last - 1] : "";
    for (size_t i = 0; i < last; i++)
        if (strcmp(words.data[i], "--") == 0) return;
    /* bash makes a word of the "=" in --name=VALUE. */
    if (strcmp(typed, "=") == 0) typed = "";
    if (strcmp(before, "=") == 0 && last > 1) before = words.data[last - 2];

    const cli_flag *flag = strchr(before, '=') ? NULL : flag_of(command, before);
    const char *equals = strchr(typed, '=');
    if (flag && flag->kind != CLI_BOOL) {
        offer_choices(flag, typed, "");
    } else if (equals) {
        char lead[128];
        snprintf(lead, sizeof lead, "%.*s", (int)(equals + 1 - typed), typed);
        offer_choices(flag_of(command, typed), typed, lead);
    } else if (typed[0] == '-') {
        offer_flags(command, typed);
    } else if (last == 0 && strcmp(command->name, "completion") == 0) {
        for (size_t i = 0; i < SHELL_COUNT; i++) offer(typed, "", shells[i].name, NULL);
    }
}

static void complete(cli_list words) {
    const cli_command *command = command_named(words.data[0]);
    if (words.size == 1 || (words.size == 2 && strcmp(words.data[0], "help") == 0)) {
        for (const cli_command *const *each = cli_commands; *each; each++)
            offer(words.data[words.size - 1], "", (*each)->name, (*each)->summary);
    } else if (command) {
        complete_arguments(command, (cli_list){words.data + 1, words.size - 1});
    }
}

static int run(const cli_args *args) {
    cli_list operands = cli_operands(args);
    for (size_t i = 0; i < SHELL_COUNT; i++) {
        if (strcmp(shells[i].name, operands.data[0]) != 0) continue;
        if (operands.size == 1)
            fputs(shells[i].script, stdout);
        else
            complete((cli_list){operands.data + 1, operands.size - 1});
        return CLI_EXIT_OK;
    }
    return cli_usage_error("the shell must be bash, zsh or fish, not '%s'", operands.data[0]);
}

static const cli_example examples[] = {
    {"In ~/.bashrc; the same with zsh in ~/.zshrc, after compinit",
     "eval \"$(tokenmill completion bash)\""},
    {"In ~/.config/fish/config.fish", "tokenmill completion fish | source"},
    {0},
};

const cli_command cli_command_completion = {
    .name = "completion",
    .usage = "bash|zsh|fish [-- WORD...]",
    .summary = "print a script that completes commands, options and their choices",
    .description = "'make install' puts the scripts where the shells find them. With words, it "
                   "prints the offers for the last one, which is how the scripts call it.",
    .min_operands = 1,
    .max_operands = CLI_UNLIMITED,
    .examples = examples,
    .run = run,
};
