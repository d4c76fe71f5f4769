#include <stdlib.h>

#include "base/options.h"
#include "corpus/list/list.h"

typedef struct identity {
    uint64_t device, inode;
    size_t entry;
} identity;

static int compare_identities(const void *one, const void *other) {
    return memcmp(one, other, sizeof(identity));
}

/* stdin has no inode here, so it gets one that no file has. */
static identity identity_of(const tkm_entry *entry, size_t index) {
    bool is_stdin = entry->origin && entry->origin->kind == TKM_INPUT_PATH;
    return (identity){entry->device, is_stdin ? UINT64_MAX : entry->inode, index};
}

static tkm_status refuse_repeats(const tkm_corpus *corpus, tkm_error *error) {
    const tkm_entry *entries = corpus->entries.data;
    size_t count = corpus->entries.size;
    identity *all = calloc(count + 1, sizeof *all);
    if (!all) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) all[i] = identity_of(&entries[i], i);
    qsort(all, count, sizeof *all, compare_identities);
    tkm_status status = TKM_OK;
    for (size_t i = 1; status == TKM_OK && i < count; i++) {
        if (all[i].inode && all[i].inode == all[i - 1].inode && all[i].device == all[i - 1].device)
            status =
                tkm_fail(error, TKM_ERR_FORMAT,
                         "%s and %s are the same file, which would be read twice; name it once",
                         entries[all[i - 1].entry].file.path, entries[all[i].entry].file.path);
    }
    free(all);
    return status;
}

static void warn_of_idle_options(const tkm_corpus *corpus, const tkm_input_options *options) {
    bool has_text = false, has_csv = false;
    for (size_t i = 0; i < corpus->entries.size; i++) {
        tkm_input_format format = corpus->entries.data[i].format;
        has_text |= format == TKM_FORMAT_TEXT;
        has_csv |= format == TKM_FORMAT_CSV || format == TKM_FORMAT_TSV;
    }
    const char *idle = !has_text && options->text_unit   ? "--text-unit"
                       : !has_text && options->separator ? "--separator"
                       : !has_csv && options->delimiter  ? "--delimiter"
                                                         : NULL;
    if (idle)
        tkm_warn(options->warn, options->context,
                 "%s has no effect on %s, which is read as %s; --input-format changes that", idle,
                 corpus->entries.data[0].file.path, corpus->entries.data[0].file.format);
}

static tkm_status fill(tkm_corpus *corpus, const tkm_input *inputs, size_t count,
                       const tkm_input_options *options, tkm_error *error) {
    TKM_TRY(tkm_dialect_init(&corpus->dialect, options, &corpus->arena, error));
    for (size_t i = 0; i < count; i++)
        TKM_TRY(tkm_list_input(&(tkm_listing){corpus, options, error}, &inputs[i]));
    TKM_TRY(refuse_repeats(corpus, error));
    warn_of_idle_options(corpus, options);
    return TKM_OK;
}

tkm_status tkm_corpus_open(const tkm_input *inputs, size_t input_count,
                           const tkm_input_options *options, tkm_corpus **out, tkm_error *error) {
    *out = NULL;
    tkm_input_options ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, options, error));
    if (input_count == 0) return tkm_fail(error, TKM_ERR_ARGUMENT, "a corpus needs an input");
    tkm_corpus *corpus = calloc(1, sizeof *corpus);
    if (!corpus) return tkm_fail_memory(error);
    tkm_status status = fill(corpus, inputs, input_count, &ours, error);
    if (status == TKM_OK)
        *out = corpus;
    else
        tkm_corpus_free(corpus);
    return status;
}

void tkm_corpus_free(tkm_corpus *corpus) {
    if (!corpus) return;
    free(corpus->entries.data);
    tkm_arena_free(&corpus->arena);
    free(corpus);
}

size_t tkm_corpus_file_count(const tkm_corpus *corpus) {
    return corpus->entries.size;
}

const tkm_corpus_file *tkm_corpus_file_at(const tkm_corpus *corpus, size_t file) {
    return &corpus->entries.data[file].file;
}
