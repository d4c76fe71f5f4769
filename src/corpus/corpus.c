#include <stdlib.h>

#include "base/options.h"
#include "base/spelling.h"
#include "corpus/list/list.h"
#include "option/fields.h"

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
                 "%s has no effect on %s, which is read as %s; --input-format changes that",
                 tkm_spell(idle).text, corpus->entries.data[0].file.path,
                 corpus->entries.data[0].file.format);
}

static tkm_status fill(tkm_corpus *corpus, const tkm_input *inputs, size_t count,
                       const tkm_input_options *options, tkm_error *error) {
    TKM_TRY(tkm_dialect_init(&corpus->dialect, options, &corpus->arena, error));
    TKM_TRY(tkm_list_inputs(&(tkm_listing){corpus, options, error}, inputs, count));
    TKM_TRY(tkm_refuse_repeats(corpus, error));
    if (!corpus->doubt) warn_of_idle_options(corpus, options);
    return TKM_OK;
}

tkm_status tkm_corpus_open(const tkm_input *inputs, size_t input_count,
                           const tkm_input_options *options, tkm_corpus **out, tkm_error *error) {
    *out = NULL;
    tkm_input_options ours;
    TKM_TRY(tkm_options_copy(&ours, sizeof ours, options, error));
    tkm_option_put_fields(ours.values, tkm_input_fields, &ours);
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
    free(corpus->searches.data);
    free(corpus->left_out.data);
    tkm_arena_free(&corpus->arena);
    free(corpus);
}

tkm_status tkm_corpus_check_folders(const tkm_corpus *corpus, tkm_error *error) {
    return corpus->doubt ? tkm_fail(error, TKM_ERR_FORMAT, "%s", corpus->doubt) : TKM_OK;
}

const tkm_left_out *tkm_corpus_left_out(const tkm_corpus *corpus, size_t *listed, uint64_t *total) {
    *listed = corpus->left_out.size;
    *total = corpus->left_out_total;
    return corpus->left_out.data;
}

size_t tkm_corpus_file_count(const tkm_corpus *corpus) {
    return corpus->entries.size;
}

const tkm_corpus_file *tkm_corpus_file_at(const tkm_corpus *corpus, size_t file) {
    return &corpus->entries.data[file].file;
}
