#include "flags/recipe.h"

#include <stdlib.h>
#include <string.h>

static const cli_flag flags[] = {
    {"recipe", 0, CLI_STRING, "FILE",
     "a YAML file that describes the pack, or one of lm1b, openwebtext, nanogpt and llmc-fineweb; "
     "any INPUT and other flags win over it"},
    {"source", 0, CLI_STRINGS, "NAME=INPUT",
     "read that source of the recipe from INPUT; may be repeated"},
    {0},
};

const cli_flag_group cli_recipe_flags = {"Recipe", flags};

static tkm_status give_inputs(tkm_recipe *recipe, const char *source, cli_list paths,
                              tkm_error *error) {
    tkm_status status = TKM_OK;
    for (size_t i = 0; status == TKM_OK && i < paths.size; i++)
        status = tkm_recipe_give_input(recipe, source, &(tkm_input){paths.data[i]}, error);
    return status;
}

static tkm_status give_named_input(tkm_recipe *recipe, const char *text, tkm_error *error) {
    const char *sign = strchr(text, '=');
    if (!sign || !sign[1])
        return cli_error(error, TKM_ERR_ARGUMENT, "--source takes NAME=INPUT, not '%s'", text);
    char *name = strndup(text, (size_t)(sign - text));
    if (!name) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    tkm_status status = tkm_recipe_give_input(recipe, name, &(tkm_input){sign + 1}, error);
    free(name);
    return status;
}

tkm_status cli_load_recipe(const cli_args *args, cli_list held_out, tkm_recipe **out,
                           tkm_error *error) {
    const char *name = cli_string(args, "recipe");
    if (!name && cli_given(args, "source"))
        return cli_error(error, TKM_ERR_ARGUMENT, "--source does nothing without --recipe");
    if (!name && cli_operands(args).size == 0)
        return cli_error(error, TKM_ERR_ARGUMENT, "too few arguments; give an INPUT, or --recipe");
    tkm_status status = name ? tkm_recipe_load(name, out, error) : tkm_recipe_new(out, error);
    if (status == TKM_OK) status = give_inputs(*out, NULL, cli_operands(args), error);
    if (status == TKM_OK) status = give_inputs(*out, "validation", held_out, error);
    cli_list named = cli_strings(args, "source");
    for (size_t i = 0; status == TKM_OK && i < named.size; i++)
        status = give_named_input(*out, named.data[i], error);
    return status;
}
