#include "job/settings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/address.h"
#include "base/options.h"
#include "base/thread.h"
#include "job/chat_settings.h"
#include "job/document_tokens.h"
#include "job/given.h"
#include "job/memory.h"
#include "option/fields.h"
#include "store/json_tree.h"
#include "unicode/utf8.h"

enum { MAX_THREADS = 4096 };

#define DEFAULT_CHUNK_BYTES (512 * TKM_KIB)

/* A checkpoint is written while the next stretch is encoded, so a crash can lose two. */
#define DEFAULT_CHECKPOINT_BYTES (112 * TKM_MIB)

size_t tkm_choose(const char *name, const char **given) {
    const tkm_option *option = tkm_option_find(tkm_option_at, name, &(bool){false});
    if (!*given) *given = option->fallback ? option->fallback : option->choices[0];
    tkm_option_value value;
    (void)tkm_option_parse(option, *given, &value, NULL); /* It was checked when it was set. */
    *given = value.text;
    return value.count;
}

/* `*size` is kept unless it is 0. */
static tkm_status settle_size(const char *variable, uint64_t fallback, uint64_t *size,
                              tkm_error *error) {
    const char *text = getenv(variable);
    char *end = NULL;
    if (*size == 0) *size = text && *text ? strtoull(text, &end, 10) : fallback;
    if (*size > 0 && *size <= 1024 * TKM_GIB && !(end && *end)) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT, "%s, or its option, must be from 1 to 2^40 bytes",
                    variable);
}

tkm_status tkm_threads_settle(size_t given, size_t *threads, tkm_error *error) {
    if (given > MAX_THREADS)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "--threads can be at most %d", MAX_THREADS);
    *threads = given > 0 ? given : tkm_cpu_count();
    return TKM_OK;
}

static tkm_status settle_encoding(tkm_pack *job, const tkm_tokenizer *tokenizer, tkm_error *error) {
    tkm_pack_options *options = &job->options;
    uint64_t chunk_bytes = options->chunk_bytes;
    TKM_TRY(settle_size("TOKENMILL_CHUNK_BYTES", DEFAULT_CHUNK_BYTES, &chunk_bytes, error));
    TKM_TRY(settle_size("TOKENMILL_CHECKPOINT_BYTES", DEFAULT_CHECKPOINT_BYTES,
                        &options->checkpoint_bytes, error));
    job->encoding = (tkm_encoding_settings){
        .tokenizer = tokenizer,
        .before = TKM_NO_ID,
        .after = TKM_NO_ID,
        .special_text = (tkm_special_text)tkm_choose("special_text", &options->special_text),
        .skips_errors = tkm_choose("on_error", &options->on_error) == 1,
        .wants_digests = !(job->values->command & (TKM_FOR_COUNT | TKM_FOR_TRAIN)),
        .chunk_bytes = chunk_bytes,
    };
    job->width = sizeof(uint32_t); /* Until a layout says otherwise. */
    return tkm_threads_settle(options->threads, &job->encoding.threads, error);
}

void tkm_encoding_warn(const tkm_encoding_settings *settings, const tkm_tally *tally,
                       const char *first_skip, tkm_warning_fn warn, void *context) {
    if (tally->skipped > 0)
        tkm_warn(warn, context, "skipped %" PRIu64 " bad record%s%s%s", tally->skipped,
                 tally->skipped == 1 ? "" : "s", first_skip ? ", such as " : "",
                 first_skip ? first_skip : "");
    uint64_t kept = tally->special_texts_kept, tokens = tally->special_texts - kept;
    if (tokens > 0)
        tkm_warn(warn, context,
                 "%" PRIu64 " special token%s spelled out inside documents, and encoded as such; "
                 "--special-text plain keeps those spellings as text",
                 tokens, tokens == 1 ? " was" : "s were");
    if (kept > 0 && settings->special_text == TKM_SPECIAL_TEXT_AUTO)
        tkm_warn(warn, context,
                 "%" PRIu64 " stray spelling%s of special tokens stayed text; --special-text token "
                 "makes them those tokens",
                 kept, kept == 1 ? "" : "s");
    if (tally->untrained > 0)
        tkm_warn(warn, context,
                 "%" PRIu64 " conversation%s no token to train on: no reply of the assistant's, or "
                 "none before the cut; such are packed with every label -100",
                 tally->untrained, tally->untrained == 1 ? " has" : "s have");
}

static tkm_status settle_rows(tkm_pack *job, tkm_error *error) {
    tkm_pack_options *options = &job->options;
    if (options->format)
        TKM_TRY(tkm_dataset_format_parse(options->format, &job->layout.format, error));
    if (options->length > 0 && !options->packing && job->layout.format == TKM_FORMAT_MEGATRON)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "Megatron cuts its own samples from whole documents; leave --length out, "
                        "or say --packing concat or framed if you do want rows");
    if (options->length > 0 && !options->packing) options->packing = "concat";
    size_t packing = tkm_choose("packing", &options->packing);
    bool is_whole = packing == TKM_PACK_DOCUMENTS;
    job->shape = (tkm_row_shape){(tkm_packing)packing, is_whole ? 0 : options->length};
    uint64_t shortest = packing == TKM_PACK_FRAMED ? 3 : 1;
    if ((!is_whole && options->length < shortest) || options->length > INT32_MAX)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "--packing %s needs a --length from %" PRIu64 " to %d", options->packing,
                        shortest, INT32_MAX);
    return TKM_OK;
}

/* Leaves the option NULL where no document can be too long. */
static tkm_status settle_overlong(tkm_pack *job, tkm_error *error) {
    tkm_pack_options *options = &job->options;
    bool is_whole = job->shape.packing == TKM_PACK_DOCUMENTS;
    if (options->length == 0 || (!is_whole && job->shape.packing != TKM_PACK_BEST_FIT)) {
        if (!options->overlong) return TKM_OK;
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "--overlong needs a --length, and --packing best-fit or documents");
    }
    size_t overlong = tkm_choose("overlong", &options->overlong);
    if (is_whole && overlong == TKM_OVERLONG_SPLIT)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "--packing documents keeps each document whole; leave --length out, use "
                        "--packing concat or best-fit, or give --overlong truncate, drop or fail");
    job->encoding.overlong = (tkm_overlong)overlong;
    job->encoding.longest = options->length;
    return TKM_OK;
}

/* Only hf has rows of different lengths that trainers take as they are. */
static tkm_status settle_columns(tkm_pack *job, tkm_error *error) {
    const tkm_pack_options *options = &job->options;
    tkm_dataset_layout *layout = &job->layout;
    bool is_fitted = job->shape.packing == TKM_PACK_BEST_FIT;
    if (is_fitted && options->attention_mask)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "an attention mask would let the documents in a row of best-fit see each "
                        "other; leave --attention-mask out");
    if (options->no_labels && (!is_fitted || options->chat))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "--no-labels is for text with --packing best-fit");
    job->shape.is_padded = is_fitted && layout->format != TKM_FORMAT_HF;
    layout->row_length = is_fitted && !job->shape.is_padded ? 0 : job->shape.length;
    layout->attention_mask = options->attention_mask != 0;
    layout->seq_lengths = is_fitted;
    layout->labels = options->chat || (is_fitted && !job->shape.is_padded && !options->no_labels);
    job->shape.has_label_bits = options->chat != 0;
    job->shape.has_labels = layout->labels;
    layout->trains_all = layout->labels && !options->chat;
    return TKM_OK;
}

static tkm_status settle_layout(tkm_pack *job, tkm_error *error) {
    tkm_pack_options *options = &job->options;
    tkm_dataset_layout *layout = &job->layout;
    if (options->dtype) TKM_TRY(tkm_id_type_parse(options->dtype, &layout->id_type, error));
    layout->vocab_size = tkm_tokenizer_max_id(job->encoding.tokenizer) + 1;
    layout->shard_tokens = options->shard_tokens;
    layout->trace = job->values->command == TKM_FOR_PACK && tkm_option_switch(job->values, "trace");
    layout->sha256 = tkm_choose("checksum", &options->checksum) == 1;
    TKM_TRY(tkm_dataset_layout_settle(layout, error));
    options->format = tkm_dataset_format_name(layout->format);
    options->dtype = tkm_id_type_name(layout->id_type);
    job->shape.stored_width = tkm_id_type_size(layout->id_type);
    job->width = job->shape.width = options->chat ? sizeof(uint32_t) : job->shape.stored_width;
    return TKM_OK;
}

static tkm_status check_vocabulary(const tkm_pack *job, tkm_error *error) {
    if (job->options.expected_vocabulary == 0) return TKM_OK;
    tkm_buffer text = {0};
    tkm_status status = tkm_tokenizer_describe(job->encoding.tokenizer, &text, error);
    json_t *facts = NULL;
    if (status == TKM_OK) status = tkm_json_parse(tkm_buffer_bytes(&text), &facts, error);
    uint64_t size = (uint64_t)json_integer_value(json_object_get(facts, "model_vocab_size"));
    json_decref(facts);
    tkm_buffer_free(&text);
    if (status != TKM_OK || size == job->options.expected_vocabulary) return status;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "the tokenizer's vocabulary has %" PRIu64 " tokens, but %" PRIu64
                    " were expected; check its name and revision",
                    size, job->options.expected_vocabulary);
}

static tkm_status keep_tokenizer_notes(tkm_pack *job, tkm_error *error) {
    tkm_pack_options *options = &job->options;
    /* A path need not be UTF-8. The name is only a note, so one that JSON cannot hold is left out.
     */
    tkm_bytes name = tkm_bytes_of(options->tokenizer_name ? options->tokenizer_name : "");
    if (tkm_utf8_valid_prefix(TKM_ISA_SCALAR, name) < name.size) options->tokenizer_name = NULL;
    TKM_TRY(tkm_job_keep(job, &options->tokenizer_name, error));
    if (options->tokenizer_name) tkm_address_strip((char *)options->tokenizer_name);
    TKM_TRY(tkm_job_keep(job, &options->tokenizer_revision, error));
    return tkm_job_keep(job, &options->tokenizer_subfolder, error);
}

static tkm_status settle_output(tkm_pack *job, tkm_error *error) {
    tkm_pack_options *options = &job->options;
    TKM_TRY(keep_tokenizer_notes(job, error));
    TKM_TRY(tkm_chat_settings_check(options, error));
    TKM_TRY(settle_rows(job, error));
    TKM_TRY(settle_overlong(job, error));
    TKM_TRY(settle_columns(job, error));
    TKM_TRY(settle_layout(job, error));
    return tkm_document_tokens_settle(job, error);
}

static tkm_status settle(tkm_pack *job, const tkm_tokenizer *tokenizer, tkm_error *error) {
    TKM_TRY(tkm_given_gather(&job->options, &job->values, error));
    TKM_TRY(tkm_given_check_needs(job->values, error));
    job->options.values = job->values;
    tkm_option_put_fields(job->values, tkm_pack_fields, &job->options);
    if (!tokenizer && tkm_command_encodes(job->values->command))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "there is no tokenizer");
    TKM_TRY(settle_encoding(job, tokenizer, error));
    TKM_TRY(check_vocabulary(job, error));
    if (job->values->command == TKM_FOR_PACK) TKM_TRY(settle_output(job, error));
    TKM_TRY(tkm_chat_settings_open(job, error));
    return tkm_memory_fit(job, error);
}

tkm_status tkm_pack_new(const tkm_tokenizer *tokenizer, const tkm_pack_options *options,
                        tkm_pack **out, tkm_error *error) {
    *out = NULL;
    tkm_pack *job = calloc(1, sizeof *job);
    if (!job) return tkm_fail_memory(error);
    tkm_status status = tkm_options_copy(&job->options, sizeof job->options, options, error);
    if (status == TKM_OK) status = settle(job, tokenizer, error);
    if (status == TKM_OK)
        *out = job;
    else
        tkm_pack_free(job);
    return status;
}
