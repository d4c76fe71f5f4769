/** Recipes: a whole pack, described in YAML. docs/recipes.md lists the keys.
 *
 *  Load one, perhaps give it other inputs, and make its job. A recipe is for one thread at a time.
 */
#ifndef TOKENMILL_RECIPE_H
#define TOKENMILL_RECIPE_H

#include "tokenmill/pack.h"

typedef struct tkm_recipe tkm_recipe;

/** Reads the file `name` or, where there is none, the built-in recipe of that name. Paths in a file
 *  start from its folder. A mistake in it is TKM_ERR_FORMAT, with its line. The caller releases
 *  `*out` with tkm_recipe_free(). */
TKM_API tkm_status tkm_recipe_load(const char *name, tkm_recipe **out, tkm_error *error);

/** The same from YAML or JSON in memory, which messages call `label`. Paths in it start from the
 *  current folder. Keeps no argument. */
TKM_API tkm_status tkm_recipe_parse(const char *label, tkm_bytes text, tkm_recipe **out,
                                    tkm_error *error);

/** A recipe that says nothing, for a caller that gives the inputs, tokenizer and options itself. */
TKM_API tkm_status tkm_recipe_new(tkm_recipe **out, tkm_error *error);

/** Free its job first. Accepts NULL. */
TKM_API void tkm_recipe_free(tkm_recipe *recipe);

/** Adds an input to a source; the first call for a source drops those that the recipe lists. A NULL
 *  `source` means the only one, or else "train". Keeps only the input's `next` and `context`. */
TKM_API tkm_status tkm_recipe_give_input(tkm_recipe *recipe, const char *source,
                                         const tkm_input *input, tkm_error *error);

/** What the caller adds to a recipe. Any pointer may be NULL. Here and in the structs pointed to,
 *  a field that is not 0 or NULL wins over the recipe, and so does whatever is set in `values`. */
typedef struct tkm_recipe_options {
    size_t struct_size;
    /** In place of the recipe's tokenizer and its changes. It must outlive the job. */
    const tkm_tokenizer *tokenizer;
    const tkm_store_options *store; /**< For the recipe's tokenizer; its `warn` serves loading. */
    const tkm_pack_options *pack;
    const tkm_input_options *input; /**< For every source. */
    /** As in tkm_pack_inputs, for a recipe with neither `sources` nor `splits`. */
    uint64_t validation_documents;
    double validation_fraction;
} tkm_recipe_options;
#define TKM_RECIPE_OPTIONS_INIT                                                                    \
    { sizeof(tkm_recipe_options) }

/** Loads the tokenizer, opens the sources, and makes a job that is ready for tkm_pack_run(). It can
 *  be called once. `options` may be NULL. The caller releases `*out` with tkm_pack_free(); the
 *  recipe owns what the job borrows, and must outlive it. */
TKM_API tkm_status tkm_recipe_make_job(tkm_recipe *recipe, const tkm_recipe_options *options,
                                       tkm_pack **out, tkm_error *error);

/** The tokenizer of that job, or NULL before it is made. */
TKM_API const tkm_tokenizer *tkm_recipe_tokenizer(const tkm_recipe *recipe);

/** While that job lives: the text of an option as it holds for a source, or NULL if it has none.
 *  A callback can learn from it which field to give. `source` is as for tkm_recipe_give_input(). */
TKM_API const char *tkm_recipe_option(const tkm_recipe *recipe, const char *source,
                                      const char *name);

#endif
