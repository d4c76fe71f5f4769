/* The steps of training, in order: a draft, the counts of words, merges, and the folder. */
#include "tokenmill/train.h"

#include <inttypes.h>

#include "base/folder.h"
#include "base/json_out.h"
#include "base/options.h"
#include "export/destination.h"
#include "job/json_chain.h"
#include "tokenizer/model/pairs.h"
#include "tokenizer/words.h"
#include "tokenmill/export.h"
#include "train/draft.h"
#include "train/gather.h"
#include "train/symbols.h"

/* Of --memory, for each byte of a distinct word. The learner's cells, places and pairs take about
 * half of it on real text. The resident size is not consulted: the result must not depend on it. */
enum { MEMORY_PER_CELL = 64 };

enum { MERGES_PER_REPORT = 64, MOST_IDS = (1 << TKM_PAIR_ID_BITS) - 1 };

typedef struct training {
    tkm_pack *job;
    tkm_train_options options;
    size_t vocab_size;
    tkm_blueprint *draft;
    tkm_lexicon lexicon;
    tkm_learner *learner;
    json_t *summary;
} training;

static tkm_status check_options(const training *self, tkm_error *error) {
    const tkm_option_values *values = self->job->values;
    if (values->command != TKM_FOR_TRAIN)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "make the job's values with TKM_FOR_TRAIN");
    const char *algorithm = tkm_option_text(values, "algorithm");
    if (strcmp(algorithm, "bpe") != 0)
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "%s cannot be trained, only BPE; use the `tokenizers` library for it",
                        strcmp(algorithm, "unigram") == 0 ? "Unigram" : "WordPiece");
    if (!tkm_option_given(values, "vocab_size"))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the size is missing; give one, as in --vocab-size 32768");
    if (self->options.like && self->options.extend)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "give --like or --extend, not both");
    if (self->options.split_pattern && (self->options.like || self->options.extend))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "--like and --extend bring their own pattern; leave --split-pattern out");
    return TKM_OK;
}

static bool is_tokenizer_file(const char *name) {
    static const char *const names[] = {"tokenizer.json",     "tokenizer_config.json",
                                        "tokenizer.model",    "special_tokens_map.json",
                                        "added_tokens.json",  "vocab.json",
                                        "merges.txt",         "chat_template.jinja",
                                        "chat_template.json", "additional_chat_templates",
                                        ".DS_Store"};
    for (size_t i = 0; i < TKM_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

/* The whole folder is replaced, so one with a model's weights must not be. */
static tkm_status check_output(const char *path, bool overwrite, tkm_error *error) {
    tkm_strings names = {0};
    if (tkm_path_kind_of(path) == TKM_PATH_FOLDER) TKM_TRY(tkm_folder_list(path, &names, error));
    tkm_status status = TKM_OK;
    for (size_t i = 0; status == TKM_OK && i < names.size; i++)
        if (!is_tokenizer_file(names.data[i]))
            status =
                tkm_fail(error, TKM_ERR_EXISTS,
                         "%s: holds %s, which is no tokenizer's file, so it is never replaced; "
                         "choose another folder",
                         path, names.data[i]);
    tkm_strings_free(&names);
    TKM_TRY(status);
    tkm_destination target;
    status = tkm_destination_check(&target, path, "", overwrite, error);
    if (status == TKM_OK && target.is_archive)
        status = tkm_fail(error, TKM_ERR_ARGUMENT, "%s: names an archive; name a folder", path);
    if (status == TKM_OK) status = tkm_destination_stage(&target, error);
    tkm_destination_close(&target);
    return status;
}

static tkm_status make_draft(training *self, tkm_error *error) {
    TKM_TRY(tkm_draft_make(&self->options, self->job->values, &self->draft, error));
    size_t size = self->draft->model.vocab.distinct;
    if (self->vocab_size < size)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "--vocab-size is the final size, and %s %zu tokens already; give more",
                        self->options.extend ? "the tokenizer has"
                                             : "the bytes and the added tokens are",
                        size);
    if (self->vocab_size > MOST_IDS ||
        tkm_draft_next_id(self->draft) + (self->vocab_size - size) > MOST_IDS)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "a BPE model is limited to %d ids; lower --vocab-size", MOST_IDS);
    return TKM_OK;
}

static tkm_status gather(training *self, tkm_error *error) {
    tkm_blueprint *copy = NULL;
    tkm_status status = tkm_draft_make(&self->options, self->job->values, &copy, error);
    if (status != TKM_OK) tkm_blueprint_free(copy);
    TKM_TRY(status);
    /* A tokenizer that has no merges, and looks up no whole word, does not trouble to split. */
    copy->model.ignore_merges |= copy->model.merges.size == 0;
    tkm_tokenizer *splitter;
    TKM_TRY(tkm_tokenizer_build(copy, &splitter, error));
    uint64_t memory = self->job->options.memory;
    self->lexicon.room = TKM_MIN(memory > 0 ? memory / MEMORY_PER_CELL : SIZE_MAX, TKM_MOST_CELLS);
    status = tkm_gather_words(self->job, splitter, &self->lexicon, self->summary, error);
    tkm_tokenizer_free(splitter);
    TKM_TRY(status);
    TKM_TRY(tkm_json_put(self->summary, "words", count_json(self->lexicon.words.size), error));
    return tkm_json_put(self->summary, "words_left_out", count_json(self->lexicon.left_out), error);
}

static tkm_status fail_too_small(const training *self, tkm_error *error) {
    size_t size = self->draft->model.vocab.distinct;
    tkm_error_format(error,
                     "the corpus is too small for %zu tokens: no pair is left to merge after %zu; "
                     "give more text, or --vocab-size %zu",
                     self->vocab_size, size, size);
    if (self->lexicon.left_out > 0)
        tkm_error_append(error, ", or more --memory for the %" PRIu64 " words that were left out",
                         self->lexicon.left_out);
    return TKM_ERR_FORMAT;
}

static tkm_status learn(training *self, tkm_error *error) {
    tkm_blueprint *draft = self->draft;
    const tkm_vocab *vocab = &draft->model.vocab;
    size_t first_size = vocab->distinct, wanted = self->vocab_size - first_size;
    size_t id_limit = tkm_draft_next_id(draft) + wanted;
    if (!tkm_blueprint_is_byte_level(draft))
        TKM_TRY(tkm_add_characters(draft, &self->lexicon, (wanted + 1) / 2, error));
    TKM_TRY(tkm_learner_new(&draft->model, id_limit, &self->learner, error));
    TKM_TRY(tkm_feed_learner(self->job, draft, &self->lexicon, self->learner, error));
    /* Progress is told in bytes, so each token stands for an equal share of the words'. */
    tkm_pack_progress progress = {"merging", "", 0, self->lexicon.text.size};
    tkm_lexicon_free(&self->lexicon);
    TKM_TRY(tkm_learner_start(self->learner, error));
    for (size_t step = 0; vocab->distinct < self->vocab_size; step++) {
        progress.done = progress.total * (vocab->distinct - first_size) / wanted;
        progress.tokens = vocab->distinct;
        if (step % MERGES_PER_REPORT == 0) TKM_TRY(tkm_train_report(self->job, progress, error));
        bool has_learned;
        TKM_TRY(tkm_learner_step(self->learner, tkm_draft_next_id(draft), &has_learned, error));
        if (!has_learned) return fail_too_small(self, error);
    }
    TKM_TRY(tkm_json_put(self->summary, "vocab_size", count_json(self->vocab_size), error));
    return tkm_json_put(self->summary, "learned_tokens", count_json(wanted), error);
}

static tkm_status train(training *self, tkm_tokenizer **out, tkm_error *error) {
    TKM_TRY(check_options(self, error));
    const char *output = self->options.output;
    bool overwrite = tkm_option_switch(self->job->values, "overwrite");
    self->vocab_size = tkm_option_count(self->job->values, "vocab_size");
    TKM_TRY(make_draft(self, error));
    if (output) TKM_TRY(check_output(output, overwrite, error));
    TKM_TRY(gather(self, error));
    tkm_status status = learn(self, error);
    tkm_learner_free(self->learner);
    TKM_TRY(status);
    tkm_blueprint *finished = self->draft;
    self->draft = NULL;
    TKM_TRY(tkm_tokenizer_build(finished, out, error));
    if (!output) return TKM_OK;
    TKM_TRY(check_output(output, overwrite, error));
    tkm_export_options saving = {sizeof saving, overwrite ? TKM_EXPORT_OVERWRITE : 0, *out};
    return tkm_export(NULL, output, &saving, error);
}

tkm_status tkm_train_tokenizer(tkm_pack *job, const tkm_train_options *options, tkm_tokenizer **out,
                               tkm_buffer *summary, tkm_error *error) {
    *out = NULL;
    training self = {job};
    TKM_TRY(tkm_options_copy(&self.options, sizeof self.options, options, error));
    self.summary = json_object();
    tkm_status status = train(&self, out, error);
    tkm_blueprint_free(self.draft);
    tkm_lexicon_free(&self.lexicon);
    if (summary)
        status = tkm_json_emit(status, self.summary, summary, error);
    else
        json_decref(self.summary);
    if (status == TKM_OK) return TKM_OK;
    tkm_tokenizer_free(*out);
    *out = NULL;
    return status;
}
