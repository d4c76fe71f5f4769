/* A recipe as it was read: checked in form, with nothing opened yet. */
#ifndef TKM_RECIPE_RECIPE_H
#define TKM_RECIPE_RECIPE_H

#include "base/buffer.h"
#include "recipe/keys.h"
#include "tokenmill/recipe.h"
#include "tokenmill/tokenizer_load.h"

/* Each `node` is where a part of the recipe is written, for messages. */

typedef struct tkm_recipe_source {
    const tkm_node *node;
    tkm_pack_source given;
    tkm_option_values *values;
    TKM_ARRAY(tkm_input) inputs;
    bool has_callers_inputs;
    tkm_corpus *corpus;
} tkm_recipe_source;

typedef struct tkm_recipe_split {
    const tkm_node *node;
    tkm_pack_split given;
} tkm_recipe_split;

typedef struct tkm_recipe_part {
    const tkm_node *node;
    tkm_pack_part given;
} tkm_recipe_part;

typedef struct tkm_recipe_rule {
    const tkm_node *node;
    tkm_text_rule given;
} tkm_recipe_rule;

struct tkm_recipe {
    tkm_arena arena;
    const tkm_node *root;
    const char *folder; /* Where relative paths start: "" or a path that ends in a slash. */

    bool is_blank; /* It was made by tkm_recipe_new(), so messages do not speak of it. */

    tkm_option_values *values;
    const char *chat_template_path;
    const char *tokenizer_name, *tokenizer_revision, *tokenizer_subfolder;
    const tkm_node *tokenizer_node;
    tkm_load_options loading;
    TKM_ARRAY(tkm_recipe_rule) rules;
    /* With no splits, the sources are "train" and "validation", as the flags make them. */
    TKM_ARRAY(tkm_recipe_source) sources;
    TKM_ARRAY(tkm_recipe_split) splits;
    TKM_ARRAY(tkm_recipe_part) parts;

    bool has_made_job;
    tkm_tokenizer *own_tokenizer;
    const tkm_tokenizer *tokenizer;
};

/* Fills the recipe from its `root`. */
tkm_status tkm_recipe_read(tkm_recipe *recipe, tkm_error *error);

/* Reads the keys chat_template and chat_vars; either node may be NULL. */
tkm_status tkm_recipe_read_chat(tkm_recipe *recipe, const tkm_node *template,
                                const tkm_node *variables, tkm_error *error);

/* Gives `options` the text and the path of the recipe's template, if it has one. */
tkm_status tkm_recipe_load_template(tkm_recipe *recipe, tkm_pack_options *options,
                                    tkm_error *error);

/* Both are NULL if there is none of that name. */
tkm_recipe_source *tkm_recipe_find_source(const tkm_recipe *recipe, const char *name);
tkm_recipe_split *tkm_recipe_find_split(const tkm_recipe *recipe, const char *name);

tkm_status tkm_recipe_fail_source(const tkm_recipe *recipe, const char *name, tkm_error *error);

/* Where a path in the recipe leads; NULL when memory runs out. */
const char *tkm_recipe_path(tkm_recipe *recipe, const char *path);

/* The files of recipes/, which the build puts into the library. A NULL name ends them. */
extern const tkm_named_bytes tkm_built_in_recipes[];

tkm_status tkm_recipe_load_built_in(const char *name, tkm_recipe **out, tkm_error *error);

#endif
