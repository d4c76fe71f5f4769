/* A recipe, and the job that it describes. */
#include "tokenmill/recipe.h"
#include "fuzz.h"
#include "tokenmill/tokenizer_load.h"

/* Making a job lists its inputs, so it is only for recipes whose paths stay in our own folder. */
static bool may_name_other_folders(tkm_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (strchr("/\\~", text.data[i])) return true;
    return memmem(text.data, text.size, "..", 2) != NULL;
}

bool fuzz_target(tkm_bytes input) {
    static tkm_tokenizer *tokenizer;
    if (!tokenizer) FUZZ_MUST(tkm_tokenizer_load("bytes", NULL, &tokenizer, &fuzz_error));
    tkm_named_bytes files[] = {{"recipe.yaml", input},
                               {"a.jsonl", tkm_bytes_of("{\"text\": \"a\"}\n")},
                               {"b.txt", tkm_bytes_of("b")}};
    char *path = tkm_format("%s/recipe.yaml", fuzz_save_files(files, TKM_COUNT(files)));
    tkm_recipe *recipe;
    bool is_read = FUZZ_ACCEPTS(tkm_recipe_load(path, &recipe, &fuzz_error));
    tkm_free(path);
    if (!is_read) return false;
    tkm_recipe_options options = {sizeof options, tokenizer};
    tkm_pack *job = NULL;
    bool accepted = may_name_other_folders(input) ||
                    FUZZ_ACCEPTS(tkm_recipe_make_job(recipe, &options, &job, &fuzz_error));
    tkm_pack_free(job);
    tkm_recipe_free(recipe);
    return accepted;
}
