/* A cut is the end of a claim. Text that can be cut anywhere is claimed from the place wanted;
 * other files are walked from their start, without parsing a record. */
#include <stdlib.h>

#include "corpus/share.h"
#include "corpus/source/source.h"

struct tkm_divider {
    tkm_reading reading;
    tkm_source *source; /* Of the file that holds `last`, once it is open. */
    bool is_walked;
    tkm_claim claim;
    tkm_corpus_cut last;
};

tkm_status tkm_divider_new(const tkm_corpus *corpus, const tkm_pass_settings *settings,
                           tkm_divider **out, tkm_error *error) {
    tkm_divider *self = *out = calloc(1, sizeof *self);
    if (!self) return tkm_fail_memory(error);
    self->reading = (tkm_reading){corpus, *settings};
    self->reading.settings.wants_digests = false;
    return TKM_OK;
}

static void close_source(tkm_divider *self) {
    tkm_shared_part_release(&self->claim.shared);
    tkm_source_free(self->source);
    self->source = NULL;
}

void tkm_divider_free(tkm_divider *divider) {
    if (!divider) return;
    close_source(divider);
    tkm_buffer_free(&divider->claim.bytes);
    free(divider);
}

/* A compressed stream cannot be entered in the middle. A file that is one document is kept whole
 * for text rules, and where it may be skipped, since each part's reader would check all of it. */
static bool can_divide(const tkm_reading *reading, const tkm_entry *entry) {
    bool is_document =
        entry->format == TKM_FORMAT_TEXT && reading->corpus->dialect.unit == TKM_UNIT_FILE;
    return entry->compression == TKM_PLAIN && !entry->member &&
           (!is_document || (reading->settings.find_cut && !reading->settings.skips_errors));
}

static tkm_status open_source(tkm_divider *self, size_t file, tkm_error *error) {
    tkm_corpus_position start = {file, 0};
    const tkm_entry *entry = &self->reading.corpus->entries.data[file];
    TKM_TRY(tkm_range_source_open(&self->reading, start, &self->source, error));
    self->is_walked = !self->source;
    if (self->source) return TKM_OK;
    return tkm_format_is_columnar(entry->format)
               ? tkm_column_source_open(&self->reading, start, &self->source, error)
               : tkm_stream_source_open(&self->reading, start, &self->source, error);
}

static tkm_status claim_once(tkm_divider *self, tkm_error *error) {
    tkm_source *source = self->source;
    tkm_claim *claim = &self->claim;
    tkm_shared_part_release(&claim->shared);
    tkm_status status = source->ops->claim(source, claim);
    if (status != TKM_OK) {
        tkm_fault_locate(&claim->collector.fault, self->reading.corpus);
        return tkm_fail(error, status, "%s", claim->collector.fault.error.message);
    }
    bool counts_stored = tkm_is_stored_as_text(source->entry, &self->reading.corpus->dialect);
    self->last =
        (tkm_corpus_cut){{source->file, claim->end}, counts_stored ? claim->end : claim->progress};
    if (!claim->is_last) return TKM_OK;
    self->last = (tkm_corpus_cut){{source->file + 1, 0}};
    close_source(self);
    return TKM_OK;
}

static tkm_status find_inside(tkm_divider *self, size_t file, uint64_t offset, tkm_error *error) {
    if (!self->source) TKM_TRY(open_source(self, file, error));
    size_t step = self->reading.settings.chunk_size;
    if (!self->is_walked && offset > self->source->offset + step)
        self->source->offset = offset - step;
    while (self->source && self->last.stored < offset) TKM_TRY(claim_once(self, error));
    return TKM_OK;
}

/* Walking an object means downloading it, here and again in the task that starts inside it. That is
 * worth it only for one that is larger than a task's share. */
static bool is_worth_dividing(const tkm_entry *entry, uint64_t slack) {
    bool is_walked = entry->format != TKM_FORMAT_JSONL && entry->format != TKM_FORMAT_TEXT;
    return !entry->address || !is_walked || entry->file.size / TKM_SLACK_PARTS > slack;
}

tkm_status tkm_divider_find(tkm_divider *divider, size_t file, uint64_t offset, uint64_t slack,
                            tkm_corpus_cut *out, tkm_error *error) {
    const tkm_entry *entry = &divider->reading.corpus->entries.data[file];
    uint64_t rest = entry->file.size - offset;
    bool is_inside = can_divide(&divider->reading, entry) && is_worth_dividing(entry, slack) &&
                     TKM_MIN(offset, rest) > slack;
    tkm_corpus_position edge = {is_inside || offset <= rest ? file : file + 1, 0};
    if (tkm_position_is_before(divider->last.position, edge)) {
        close_source(divider);
        divider->last = (tkm_corpus_cut){edge};
    }
    if (is_inside && divider->last.position.file == file)
        TKM_TRY(find_inside(divider, file, offset, error));
    *out = divider->last;
    return TKM_OK;
}
