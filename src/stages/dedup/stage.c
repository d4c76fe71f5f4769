#include <stdlib.h>

#include "base/file.h"
#include "stages/dedup/dedup.h"
#include "stages/dedup/verdicts.h"

#define LEAST_THRESHOLD 0.2

static const tkm_option options[] = {
    {"dedup", TKM_OPTION_TEXT, TKM_FOR_ALL, "Choosing documents", NULL,
     "drop later copies, across all sources and splits; near includes exact",
     .choices = TKM_CHOICES("exact", "near")},
    {"dedup_threshold", TKM_OPTION_FRACTION, TKM_FOR_ALL, "Choosing documents", "J",
     "the Jaccard similarity of word 5-grams from which documents are near (default 0.8)", "0.8",
     .needs = "dedup"},
    {0},
};

double tkm_dedup_threshold(const tkm_option_values *values) {
    return tkm_option_choice(values, "dedup") == 1 ? tkm_option_number(values, "dedup_threshold")
                                                   : 0;
}

static tkm_status open_dedup(const tkm_stage_context *context, void **self, tkm_error *error) {
    const tkm_option_values *values = context->options;
    if (!tkm_dedup_is_on(values)) return TKM_OK;
    if (tkm_option_number(values, "dedup_threshold") < LEAST_THRESHOLD)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "--dedup-threshold must be from %g to 1",
                        LEAST_THRESHOLD);
    if (tkm_dedup_threshold(values) == 0 && tkm_option_given(values, "dedup_threshold"))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "--dedup-threshold needs --dedup near");
    *self = (void *)values;
    return TKM_OK;
}

typedef struct verdict_reader {
    tkm_file file;
    uint64_t next, count;
    tkm_copy_verdict read[256];
    size_t at, size;
} verdict_reader;

static tkm_status seek(verdict_reader *self, const tkm_record *first, tkm_error *error) {
    tkm_corpus_position wanted = {first->origin.file, first->offset};
    TKM_TRY(tkm_file_size(&self->file, &self->count, error));
    self->count /= sizeof *self->read;
    for (uint64_t end = self->count; self->next < end;) {
        uint64_t middle = self->next + (end - self->next) / 2;
        tkm_copy_verdict found;
        TKM_TRY(tkm_file_read_at(&self->file, middle * sizeof found, &found, sizeof found, error));
        if (tkm_position_is_before((tkm_corpus_position){found.file, found.offset}, wanted))
            self->next = middle + 1;
        else
            end = middle;
    }
    return TKM_OK;
}

static tkm_status judge(verdict_reader *self, tkm_records *records, tkm_record *record,
                        tkm_error *error) {
    if (!self->file.path) {
        TKM_TRY(tkm_file_open(&self->file, records->verdicts, TKM_FILE_READ, error));
        TKM_TRY(seek(self, record, error));
    }
    if (self->at == self->size) {
        self->at = 0;
        self->size = (size_t)TKM_MIN(self->count - self->next, TKM_COUNT(self->read));
        TKM_TRY(tkm_file_read_at(&self->file, self->next * sizeof *self->read, self->read,
                                 self->size * sizeof *self->read, error));
        self->next += self->size;
    }
    const tkm_copy_verdict *verdict = &self->read[self->at++];
    if (self->size == 0 || verdict->file != record->origin.file ||
        verdict->offset != record->offset)
        return tkm_fail(error, TKM_ERR_MISMATCH,
                        "was not there when copies were sought, so the input has changed since, or "
                        "%s is damaged; remove the unfinished work and run again",
                        records->verdicts);
    if (verdict->kind == TKM_NO_COPY) return TKM_OK;
    tkm_records_drop(records, record, verdict->kind == TKM_NEAR_COPY);
    record->like = verdict->like;
    return TKM_OK;
}

/* The records that have come this far are those that were signed, in the same order. */
static tkm_status apply(void *worker, tkm_records *records, tkm_error *error) {
    (void)worker;
    verdict_reader reader = {0};
    tkm_status status = TKM_OK;
    TKM_EACH_RECORD (record, records) {
        if ((status = judge(&reader, records, record, error)) != TKM_OK) break;
    }
    tkm_file_close(&reader.file);
    return status;
}

const tkm_stage_ops tkm_dedup_stage = {
    .name = "dedup",
    .options = options,
    .reasons = TKM_NAMES("exact_duplicate", "near_duplicate"),
    .open = open_dedup,
    .apply = apply,
    .shows_samples = true,
};
