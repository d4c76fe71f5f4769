/* Matching the words of a command line with a command's flags. */
#include <stdlib.h>
#include <string.h>

#include "frame.h"

static tkm_status out_of_memory(tkm_error *error) {
    return cli_error(error, TKM_ERR_MEMORY, "out of memory");
}

/* Counts the declared flags, and lists them in `values` unless it is NULL. */
static size_t list_flags(const cli_command *command, cli_value *values) {
    size_t count = 0;
    for (const cli_flag_group *const *group = cli_groups_of(command); *group; group++)
        for (const cli_flag *flag = (*group)->flags; flag->name; flag++, count++)
            if (values) values[count].flag = flag;
    return count;
}

static cli_value *find_long(const cli_args *args, tkm_bytes name) {
    for (size_t i = 0; i < args->value_count; i++) {
        const char *known = args->values[i].flag->name;
        if (strlen(known) == name.size && memcmp(known, name.data, name.size) == 0)
            return &args->values[i];
    }
    return NULL;
}

static cli_value *find_short(const cli_args *args, char name) {
    for (size_t i = 0; i < args->value_count; i++)
        if (args->values[i].flag->short_name == name) return &args->values[i];
    return NULL;
}

static tkm_status unknown_flag(const cli_args *args, const char *word, tkm_error *error) {
    const char *name = word + strspn(word, "-");
    cli_suggestion suggestion = {{name, strcspn(name, "=")}};
    for (size_t i = 0; i < args->value_count; i++)
        cli_suggestion_offer(&suggestion, args->values[i].flag->name);
    int shown = (int)strcspn(word, "=");
    if (suggestion.best)
        return cli_error(error, TKM_ERR_ARGUMENT, "unknown option %.*s; did you mean --%s?", shown,
                         word, suggestion.best);
    return cli_error(error, TKM_ERR_ARGUMENT, "unknown option %.*s; see 'tokenmill %s --help'",
                     shown, word, args->command->name);
}

/* Finds the flag of "--name[=VALUE]" or "-n[VALUE]". `*attached` is the value, or NULL. */
static cli_value *match_flag(const cli_args *args, const char *word, const char **attached) {
    bool is_long = word[1] == '-';
    tkm_bytes name = {word + 1 + is_long, strcspn(word + 1 + is_long, "=")};
    *attached = name.data[name.size] ? name.data + name.size + 1 : NULL;
    if (is_long) return find_long(args, name);
    if (name.size == 1) return find_short(args, word[1]);
    /* "-threads" lacks a dash; it must not be taken for "-t hreads". */
    if (find_long(args, name)) return NULL;
    *attached = word + 2;
    return find_short(args, word[1]);
}

static bool takes_many(const cli_command *command, const cli_flag *flag) {
    if (command->repeated_flag && strcmp(command->repeated_flag, flag->name) == 0) return true;
    /* A script may override these, since the result is the same. */
    if (strcmp(flag->name, "threads") == 0 || strcmp(flag->name, "memory") == 0) return true;
    return flag->option ? flag->option->traits & TKM_OPTION_LIST : flag->kind == CLI_STRINGS;
}

/* The earlier text that `text` would replace, or NULL. */
static const char *find_replaced(const cli_args *args, const cli_value *value, const char *text) {
    bool sets_names = value->flag->sets_names;
    if (!sets_names && takes_many(args->command, value->flag)) return NULL;
    size_t name_size = sets_names ? strcspn(text, "=") + 1 : 0;
    for (size_t i = 0; i < value->times; i++) {
        const char *earlier = value->texts[i];
        if (strncmp(earlier, text, name_size) == 0 && strcmp(earlier, text) != 0) return earlier;
    }
    return NULL;
}

/* Whoever gives two values most likely wants both, and must not get one in silence. */
static tkm_status refuse_second(const cli_args *args, const cli_flag *flag, const char *first,
                                const char *second, tkm_error *error) {
    const char *advice = "give one of them";
    if (strcmp(flag->name, "where") == 0) advice = "join the conditions with `and` or `or`";
    if (strcmp(flag->name, "tokenizer") == 0)
        advice = "run it once for each, or compare them with `tokenmill count`";
    return cli_error(error, TKM_ERR_ARGUMENT,
                     "--%s is given twice, as '%.200s' and '%.200s', but %s takes one; %s",
                     flag->name, first, second, args->command->name, advice);
}

static tkm_status record(cli_args *args, cli_value *value, const char *text, tkm_error *error) {
    const char *replaced = find_replaced(args, value, text);
    if (replaced) return refuse_second(args, value->flag, replaced, text, error);
    const char **texts = realloc(value->texts, (value->times + 1) * sizeof *texts);
    if (!texts) return out_of_memory(error);
    value->texts = texts;
    texts[value->times++] = text;
    tkm_status status = value->flag->option
                            ? cli_library_flag_set(args->options, value->flag, text, error)
                            : TKM_OK;
    return status == TKM_OK ? cli_value_parse(value, text, error) : status;
}

/* Leaves `*word` at the last word that the flag used. */
static tkm_status take_flag(cli_args *args, char ***word, tkm_error *error) {
    const char *text = NULL;
    cli_value *value = match_flag(args, **word, &text);
    if (!value) return unknown_flag(args, **word, error);
    const cli_flag *flag = value->flag;
    if (flag->kind == CLI_BOOL) {
        if (text) return cli_error(error, TKM_ERR_ARGUMENT, "--%s takes no value", flag->name);
        return record(args, value, "", error);
    }
    if (!text) {
        text = *++*word;
        bool is_flag = text && strncmp(text, "--", 2) == 0 &&
                       find_long(args, (tkm_bytes){text + 2, strcspn(text + 2, "=")});
        if (!text || is_flag) {
            char placeholder[128];
            cli_flag_placeholder(flag, placeholder, sizeof placeholder);
            return cli_error(error, TKM_ERR_ARGUMENT, "--%s needs a value: --%s %s", flag->name,
                             flag->name, placeholder);
        }
    }
    return record(args, value, text, error);
}

static tkm_status check_complete(const cli_args *args, tkm_error *error) {
    const cli_command *command = args->command;
    if (args->operand_count < command->min_operands)
        return cli_error(error, TKM_ERR_ARGUMENT, "too few arguments; usage: tokenmill %s %s",
                         command->name, command->usage);
    if (args->operand_count > command->max_operands)
        return cli_error(error, TKM_ERR_ARGUMENT,
                         "unexpected argument '%s'; usage: tokenmill %s %s",
                         args->operands[command->max_operands], command->name, command->usage);
    for (size_t i = 0; i < args->value_count; i++) {
        const cli_flag *flag = args->values[i].flag;
        if (flag->required && args->values[i].times == 0)
            return cli_error(error, TKM_ERR_ARGUMENT, "--%s is required; usage: tokenmill %s %s",
                             flag->name, command->name, command->usage);
    }
    return TKM_OK;
}

tkm_status cli_args_parse(cli_args *args, const cli_command *command, char **words,
                          tkm_error *error) {
    size_t word_count = 0;
    while (words[word_count]) word_count++;
    *args = (cli_args){command};
    args->values = calloc(list_flags(command, NULL) + 1, sizeof *args->values);
    args->operands = calloc(word_count + 1, sizeof *args->operands);
    if (!args->values || !args->operands ||
        tkm_option_values_new(command->job, &args->options, error) != TKM_OK)
        return out_of_memory(error);
    args->value_count = list_flags(command, args->values);

    bool flags_ended = false;
    for (char **word = words; *word; word++) {
        if (flags_ended || (*word)[0] != '-' || (*word)[1] == '\0') {
            args->operands[args->operand_count++] = *word;
        } else if (strcmp(*word, "--") == 0) {
            flags_ended = true;
        } else if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            args->wants_help = true;
            return TKM_OK;
        } else {
            tkm_status status = take_flag(args, &word, error);
            if (status != TKM_OK) return status;
        }
    }
    return check_complete(args, error);
}

void cli_args_free(cli_args *args) {
    for (size_t i = 0; i < args->value_count; i++) free(args->values[i].texts);
    free(args->values);
    free(args->operands);
    tkm_option_values_free(args->options);
}

static const cli_value *declared(const cli_args *args, const char *name) {
    const cli_value *value = find_long(args, (tkm_bytes){name, strlen(name)});
    if (!value) {
        cli_fail("internal error: %s does not declare --%s", args->command->name, name);
        abort();
    }
    return value;
}

cli_list cli_operands(const cli_args *args) {
    return (cli_list){args->operands, args->operand_count};
}

const tkm_option_values *cli_option_values(const cli_args *args) {
    return args->options;
}

bool cli_given(const cli_args *args, const char *name) {
    return declared(args, name)->times > 0;
}

const char *cli_string(const cli_args *args, const char *name) {
    const cli_value *value = declared(args, name);
    return value->times ? value->texts[value->times - 1] : NULL;
}

cli_list cli_strings(const cli_args *args, const char *name) {
    const cli_value *value = declared(args, name);
    return (cli_list){value->texts, value->times};
}

uint64_t cli_count(const cli_args *args, const char *name, uint64_t fallback) {
    const cli_value *value = declared(args, name);
    return value->times ? value->count : fallback;
}

double cli_number(const cli_args *args, const char *name, double fallback) {
    const cli_value *value = declared(args, name);
    return value->times ? value->number : fallback;
}

int cli_choice(const cli_args *args, const char *name, int fallback) {
    const cli_value *value = declared(args, name);
    return value->times ? value->choice : fallback;
}
