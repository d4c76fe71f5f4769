#include "pack/run/checkpoint.h"

#include "corpus/catalog.h"
#include "pack/publish/contract.h"

/* Raise it when the state's structs, or the layout of the staged files, change. */
enum { CHECKPOINT_VERSION = 5 };

tkm_status tkm_rows_transfer(tkm_transfer *self, tkm_rows *rows) {
    uint32_t bounds[] = {rows->lowest, rows->highest};
    TKM_TRANSFER(self, bounds);
    rows->lowest = bounds[0];
    rows->highest = bounds[1];
    TKM_TRANSFER(self, rows->cursor);
    TKM_TRANSFER(self, rows->documents);
    TKM_TRANSFER(self, rows->position);
    TKM_TRANSFER(self, rows->waiting);
    TKM_TRANSFER(self, rows->window.open_tokens);
    TKM_TRANSFER(self, rows->window.is_cut);
    TKM_TRANSFER(self, rows->window.cut_documents);
    TKM_TRANSFER_ARRAY(self, &rows->window.lengths);
    TKM_TRY(tkm_rows_join_waiting(rows, self->error));
    TKM_TRANSFER_ARRAY(self, &rows->remainder);
    TKM_TRANSFER_ARRAY(self, &rows->waiting_spans.spans);
    TKM_TRANSFER(self, rows->waiting_spans.is_inside_document);
    return TKM_OK;
}

/* With the digests of a finished source, a resumed run need not read it again. */
static tkm_status transfer_source(tkm_transfer *self, tkm_session *session, size_t index) {
    tkm_source_state *source = &session->sources[index];
    size_t files =
        source->inputs ? tkm_corpus_file_count(session->job->sources.data[index].corpus) : 0;
    TKM_TRANSFER(self, source->tally);
    TKM_TRANSFER(self, files);
    if (files == 0) return TKM_OK;
    if (!self->out)
        source->inputs = tkm_arena_alloc(&session->arena, files, sizeof *source->inputs);
    if (!source->inputs) return tkm_fail_memory(self->error);
    return tkm_transfer_bytes(self, source->inputs, files * sizeof *source->inputs);
}

tkm_status tkm_resume_digest(const json_t *terms, tkm_hex *out, tkm_error *error) {
    json_t *copy = json_object();
    bool is_copied = json_object_update(copy, (json_t *)terms) == 0;
    json_object_del(copy, "on_error");
    tkm_status status = is_copied ? tkm_contract_digest(copy, out, error) : tkm_fail_memory(error);
    json_decref(copy);
    return status;
}

/* Files are identified by their stamps, since hashing them first would double the reading. */
static tkm_status identify(tkm_session *session, tkm_error *error) {
    const tkm_pack *job = session->job;
    tkm_hex terms;
    tkm_digester *digester = NULL;
    TKM_TRY(tkm_contract_terms(session, error));
    TKM_TRY(tkm_resume_digest(session->terms, &terms, error));
    TKM_TRY(tkm_digester_new(&digester, error));
    tkm_digester_add(digester, tkm_bytes_of(tkm_version()));
    tkm_digester_add(digester, tkm_bytes_of(terms.text));
    for (size_t source = 0; source < job->sources.size; source++) {
        const tkm_corpus *corpus = job->sources.data[source].corpus;
        for (size_t i = 0; i < tkm_corpus_file_count(corpus); i++) {
            const tkm_corpus_file *file = tkm_corpus_file_at(corpus, i);
            uint64_t facts[] = {CHECKPOINT_VERSION, source, file->size, file->stamp,
                                file->is_one_shot};
            tkm_digester_add(digester, (tkm_bytes){(const char *)facts, sizeof facts});
            tkm_digester_add(digester, (tkm_bytes){file->name, strlen(file->name) + 1});
            tkm_digester_add(digester, tkm_bytes_of(file->format));
        }
    }
    session->identity = tkm_digester_finish(digester);
    session->has_identity = true;
    tkm_digester_free(digester);
    return TKM_OK;
}

/* Whether the work may have stopped within a text file that is one document. */
static bool is_inside_text_file(const tkm_session *session) {
    tkm_corpus_position at = tkm_source_reading_after(session->flow.end).start;
    for (size_t i = 0; at.offset > 0 && i < session->job->sources.size; i++) {
        const tkm_corpus *corpus = session->job->sources.data[i].corpus;
        if (!session->sources[i].inputs && at.file < corpus->entries.size &&
            corpus->entries.data[at.file].format == TKM_FORMAT_TEXT &&
            corpus->dialect.unit == TKM_UNIT_FILE)
            return true;
    }
    return false;
}

static tkm_status transfer_state(tkm_transfer *self, void *context) {
    tkm_session *session = context;
    if (!session->has_identity) TKM_TRY(identify(session, self->error));
    tkm_digest stored = session->identity;
    TKM_TRANSFER(self, stored);
    if (!tkm_digest_equal(stored, session->identity))
        return tkm_fail(self->error, TKM_ERR_MISMATCH,
                        "the inputs, the tokenizer or the options have changed since");
    /* A run that stops at a bad record has skipped none, so one that skips may continue it. */
    bool may_have_skipped = session->job->encoding.skips_errors;
    TKM_TRANSFER(self, may_have_skipped);
    if (may_have_skipped && !session->job->encoding.skips_errors)
        return tkm_fail(self->error, TKM_ERR_MISMATCH, "it was done with --on-error skip");
    bool is_traced = session->job->layout.trace;
    TKM_TRANSFER(self, is_traced);
    if (is_traced != session->job->layout.trace)
        return tkm_fail(self->error, TKM_ERR_MISMATCH, "it was done %s --no-trace",
                        is_traced ? "without" : "with");
    TKM_TRANSFER(self, session->steps_done);
    TKM_TRANSFER(self, session->flow);
    TKM_TRANSFER(self, session->encoded.size);
    TKM_TRANSFER(self, session->encoded.absent);
    TKM_TRANSFER(self, session->tail);
    for (size_t i = 0; i < session->job->sources.size; i++)
        TKM_TRY(transfer_source(self, session, i));
    if (!may_have_skipped && session->job->encoding.skips_errors && is_inside_text_file(session))
        return tkm_fail(self->error, TKM_ERR_MISMATCH,
                        "it holds the start of a text file that --on-error skip may leave out");
    for (size_t i = 0; i < session->job->splits.size; i++)
        TKM_TRY(tkm_rows_transfer(self, &session->splits[i].rows));
    return TKM_OK;
}

tkm_status tkm_checkpoint_take(tkm_session *session, tkm_error *error) {
    for (size_t i = 0; i < session->job->splits.size; i++)
        session->splits[i].shards.taken = session->splits[i].rows.cursor.shard;
    return tkm_transfer_seal(transfer_state, session, &session->checkpoint, error);
}

tkm_status tkm_checkpoint_save(tkm_session *session, tkm_error *error) {
    TKM_TRY(tkm_spill_sync(&session->encoded, error));
    if (session->printed) TKM_TRY(tkm_file_sync(session->printed, error));
    if (session->removal_log.file.path) TKM_TRY(tkm_file_sync(&session->removal_log.file, error));
    TKM_TRY(tkm_writer_sync(session->writer, error));
    TKM_TRY(tkm_staging_save(&session->staging, tkm_buffer_bytes(&session->checkpoint), error));
    for (size_t i = 0; i < session->job->splits.size; i++)
        session->splits[i].shards.saved = session->splits[i].shards.taken;
    return TKM_OK;
}

tkm_status tkm_checkpoint_restore(tkm_session *session, tkm_error *error) {
    return tkm_transfer_load(transfer_state, session, session->staging.checkpoint, error);
}
