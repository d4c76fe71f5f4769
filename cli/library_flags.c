/* The flags that are made from the library's table of options. */
#include <stdlib.h>
#include <string.h>

#include "frame.h"

enum { MAX_GROUPS = 32, MAX_FLAGS = 256, MAX_NAME = 48 };

const cli_flag_group cli_library_flags = {0};

static struct {
    const cli_command *command;
    const cli_flag_group *list[MAX_GROUPS + 1];
    cli_flag_group groups[MAX_GROUPS];
    cli_flag flags[MAX_FLAGS];
    char names[MAX_FLAGS][MAX_NAME];
    size_t group_count, flag_count;
} made;

static void add_flag(cli_flag flag) {
    if (made.flag_count == MAX_FLAGS - 1) abort();
    made.flags[made.flag_count++] = flag;
}

static const char *flag_name(const char *prefix, const tkm_option *option) {
    char *name = made.names[made.flag_count];
    snprintf(name, MAX_NAME, "%s%s", prefix, option->name);
    for (char *at = name; (at = strchr(at, '_'));) *at = '-';
    return name;
}

static void add_option(const tkm_option *option) {
    cli_flag_kind kind = option->kind == TKM_OPTION_SWITCH  ? CLI_BOOL
                         : option->kind == TKM_OPTION_COUNT ? CLI_COUNT
                                                            : CLI_STRINGS;
    add_flag((cli_flag){flag_name("", option), option->short_name, kind, option->value_name,
                        option->help, option->choices,
                        .sets_names = option->kind == TKM_OPTION_PAIR, .option = option});
    if (kind == CLI_BOOL) add_flag((cli_flag){flag_name("no-", option), .option = option});
}

static bool has_flag(const tkm_option *option) {
    return (option->commands & made.command->job) && !(option->traits & TKM_OPTION_NO_FLAG);
}

/* `own` are the command's own flags of that title, or NULL. */
static void add_group(const char *title, const cli_flag *own) {
    if (made.group_count == MAX_GROUPS) abort();
    made.groups[made.group_count] = (cli_flag_group){title, &made.flags[made.flag_count]};
    made.list[made.group_count] = &made.groups[made.group_count];
    made.group_count++;
    for (; own && own->name; own++) add_flag(*own);
    const tkm_option *option = NULL;
    for (size_t i = 0; (option = tkm_option_at(i)); i++)
        if (has_flag(option) && strcmp(option->group, title) == 0) add_option(option);
    add_flag((cli_flag){0});
}

static bool has_title(const cli_flag_group *const *groups, const char *title) {
    for (; *groups; groups++)
        if ((*groups)->title && strcmp((*groups)->title, title) == 0) return true;
    return false;
}

static void add_library_groups(void) {
    const tkm_option *option = NULL;
    for (size_t i = 0; (option = tkm_option_at(i)); i++)
        if (has_flag(option) && !has_title(made.command->groups, option->group) &&
            !has_title(made.list, option->group))
            add_group(option->group, NULL);
}

const cli_flag_group *const *cli_groups_of(const cli_command *command) {
    if (made.command == command) return made.list;
    memset(&made, 0, sizeof made);
    made.command = command;
    for (const cli_flag_group *const *group = command->groups; group && *group; group++) {
        if (*group == &cli_library_flags)
            add_library_groups();
        else
            add_group((*group)->title, (*group)->flags);
    }
    return made.list;
}

/* A new string in which \n, \r, \t, \f and \\ stand for what they do in C: shells make those hard
 * to type. NULL when memory runs out. */
static char *unescape(const char *typed) {
    static const char letters[] = "nrtf\\", meanings[] = "\n\r\t\f\\";
    char *text = malloc(strlen(typed) + 1);
    if (!text) return NULL;
    char *to = text;
    for (; *typed; typed++) {
        const char *letter = typed[0] == '\\' && typed[1] ? strchr(letters, typed[1]) : NULL;
        *to++ = *(letter ? &meanings[letter - letters] : typed);
        if (letter) typed++;
    }
    *to = 0;
    return text;
}

tkm_status cli_library_flag_set(tkm_option_values *options, const cli_flag *flag, const char *text,
                                tkm_error *error) {
    if (!(flag->option->traits & TKM_OPTION_ESCAPES))
        return tkm_option_set(options, flag->name, flag->kind == CLI_BOOL ? "true" : text, error);
    char *meant = unescape(text);
    if (!meant) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    tkm_status status = tkm_option_set(options, flag->name, meant, error);
    free(meant);
    return status;
}
