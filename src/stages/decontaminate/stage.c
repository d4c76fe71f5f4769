/* The stage that drops documents which quote a benchmark. */
#include "stages/stage.h"

#include <stdlib.h>

#include "stages/decontaminate/benchmarks.h"
#include "stages/spoken.h"

enum { QUOTES };

static const tkm_option options[] = {
    {"decontaminate", TKM_OPTION_PATH, TKM_FOR_ALL, "Choosing documents", "FILE",
     "drop documents that share 13 words in a row with a string of this benchmark; repeatable",
     .traits = TKM_OPTION_LIST | TKM_OPTION_OWN_TERM},
    {0},
};

typedef struct decontaminator {
    tkm_spoken spoken; /* What each worker starts from. */
    tkm_benchmarks benchmarks;
} decontaminator;

typedef struct quote_searcher {
    const decontaminator *stage;
    tkm_spoken spoken;
    tkm_folded words;
} quote_searcher;

static tkm_status open_benchmarks(const tkm_stage_context *context, void **out, tkm_error *error) {
    if (!tkm_option_item(context->options, "decontaminate", 0)) return TKM_OK;
    decontaminator *self = *out = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    TKM_TRY(tkm_spoken_init(&self->spoken, context->options, error));
    const char *path;
    for (size_t i = 0; (path = tkm_option_item(context->options, "decontaminate", i)); i++)
        TKM_TRY(tkm_benchmarks_add(&self->benchmarks, path, error));
    return tkm_quotes_seal(&self->benchmarks.index, error);
}

static void close_benchmarks(void *self) {
    tkm_benchmarks_free(&((decontaminator *)self)->benchmarks);
    free(self);
}

/* The names are terms too, because removed/ gives them. */
static tkm_status add_terms(const void *self, json_t *terms, tkm_error *error) {
    const tkm_benchmarks *benchmarks = &((const decontaminator *)self)->benchmarks;
    json_t *files = json_array();
    TKM_TRY(tkm_json_put(terms, "decontaminate", files, error));
    for (size_t i = 0; i < benchmarks->names.size; i++)
        TKM_TRY(tkm_json_push(files,
                              json_pack("{ss ss}", "name", benchmarks->names.data[i], "digest",
                                        tkm_digest_hex(benchmarks->digests.data[i]).text),
                              error));
    return TKM_OK;
}

static tkm_status open_worker(const void *self, void **out, tkm_error *error) {
    quote_searcher *worker = *out = calloc(1, sizeof *worker);
    if (!worker) return tkm_fail_memory(error);
    worker->stage = self;
    worker->spoken = worker->stage->spoken;
    return TKM_OK;
}

static void close_worker(void *memory) {
    quote_searcher *worker = memory;
    tkm_spoken_free(&worker->spoken);
    tkm_folded_free(&worker->words);
    free(worker);
}

static tkm_status apply(void *memory, tkm_records *records, tkm_error *error) {
    quote_searcher *worker = memory;
    TKM_EACH_RECORD (record, records) {
        uint64_t label;
        TKM_TRY(tkm_spoken_read(&worker->spoken, records, record, error));
        TKM_TRY(tkm_fold_words(&worker->words, worker->spoken.isa, worker->spoken.all, error));
        if (!tkm_quotes_find(&worker->stage->benchmarks.index, &worker->words, &label)) continue;
        tkm_records_drop(records, record, QUOTES);
        record->like = tkm_benchmark_origin(label);
    }
    return TKM_OK;
}

/* NULL past the last file. */
static const char *name_like(const void *self, uint64_t file) {
    const tkm_strings *names = &((const decontaminator *)self)->benchmarks.names;
    return file < names->size ? names->data[file] : NULL;
}

const tkm_stage_ops tkm_decontaminate_stage = {
    .name = "decontaminate",
    .options = options,
    .reasons = TKM_NAMES("quotes_benchmark"),
    .open = open_benchmarks,
    .close = close_benchmarks,
    .add_terms = add_terms,
    .open_worker = open_worker,
    .close_worker = close_worker,
    .apply = apply,
    .name_like = name_like,
    .shows_samples = true,
};
