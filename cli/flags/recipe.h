/* The flags that name a recipe and give it other inputs. */
#ifndef TKM_CLI_FLAGS_RECIPE_H
#define TKM_CLI_FLAGS_RECIPE_H

#include "cli.h"
#include "tokenmill/recipe.h"

extern const cli_flag_group cli_recipe_flags;

/* Loads what --recipe names, or else a blank recipe, and gives it the operands, --source and the
 * inputs that are `held_out`. Free it after a failure too. */
tkm_status cli_load_recipe(const cli_args *args, cli_list held_out, tkm_recipe **out,
                           tkm_error *error);

#endif
