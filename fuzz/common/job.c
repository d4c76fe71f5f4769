#include <stdlib.h>

#include "base/folder.h"
#include "option/option.h"
#include "subjects.h"
#include "tokenmill/tokenizer_load.h"

static bool set_option(tkm_option_values *values, tkm_bytes line, const char *folder) {
    tkm_bytes key = fuzz_take_until(&line, "=");
    char *name = strndup(key.data, key.size), *text = strndup(line.data, line.size);
    FUZZ_CHECK(name && text);
    const tkm_option *option = tkm_option_find(tkm_option_at, name, &(bool){false});
    char *path = option && option->kind == TKM_OPTION_PATH ? tkm_path_join(folder, text) : NULL;
    bool is_set = (!path || fuzz_is_inner_name(text)) &&
                  FUZZ_ACCEPTS(tkm_option_set(values, name, path ? path : text, &fuzz_error));
    free(name);
    free(text);
    free(path);
    return is_set;
}

/* These rightly take much time or room. --memory would count the sanitizer's own. */
static bool is_dear(const tkm_option_values *values) {
    uint64_t shard_tokens = tkm_option_count(values, "shard_tokens");
    return tkm_option_count(values, "length") > 4096 || (shard_tokens > 0 && shard_tokens < 32) ||
           tkm_option_given(values, "memory");
}

bool fuzz_job_open(fuzz_job *job, const fuzz_bundle *bundle, const char *folder, uint32_t command,
                   size_t chunk_bytes) {
    static tkm_tokenizer *tokenizer;
    if (!tokenizer) FUZZ_MUST(tkm_tokenizer_load("bytes", NULL, &tokenizer, &fuzz_error));
    *job = (fuzz_job){0};
    FUZZ_MUST(tkm_option_values_new(command, &job->values, &fuzz_error));
    for (tkm_bytes rest = bundle->files[0].content; rest.size > 0;)
        if (!set_option(job->values, fuzz_take_until(&rest, "\n"), folder)) return false;
    if (bundle->count < 2 || is_dear(job->values)) return false;

    char *path = tkm_path_join(folder, bundle->files[1].name);
    tkm_input_options reading = {sizeof reading, .values = job->values};
    bool is_listed =
        FUZZ_ACCEPTS(tkm_corpus_open(&(tkm_input){path}, 1, &reading, &job->corpus, &fuzz_error));
    free(path);
    tkm_pack_options options = {sizeof options, .threads = 1, .chunk_bytes = chunk_bytes,
                                .values = job->values};
    tkm_pack_inputs inputs = {sizeof inputs, job->corpus};
    bool encodes = command == TKM_FOR_PACK || command == TKM_FOR_COUNT;
    return is_listed &&
           FUZZ_ACCEPTS(
               tkm_pack_new(encodes ? tokenizer : NULL, &options, &job->pack, &fuzz_error)) &&
           FUZZ_ACCEPTS(tkm_pack_add_inputs(job->pack, &inputs, &fuzz_error));
}

void fuzz_job_close(fuzz_job *job) {
    tkm_pack_free(job->pack);
    tkm_corpus_free(job->corpus);
    tkm_option_values_free(job->values);
}
