#include "pack/checkpoint.h"

#include "pack/contract.h"

/* Raise it when the state's structs, or the layout of the staged files, change. */
enum { CHECKPOINT_VERSION = 2 };

/* One description of the file serves for writing and for reading. */
typedef struct transfer {
    tkm_buffer *out; /* NULL to read. */
    tkm_bytes in;
    tkm_error *error;
} transfer;

static tkm_status fail_damaged(tkm_error *error) {
    return tkm_fail(error, TKM_ERR_MISMATCH, "its checkpoint is damaged");
}

static tkm_status transfer_bytes(transfer *self, void *data, size_t size) {
    if (self->out) return tkm_buffer_append(self->out, data, size, self->error);
    if (self->in.size < size) return fail_damaged(self->error);
    if (size > 0) memcpy(data, self->in.data, size);
    self->in = tkm_bytes_slice(self->in, size, self->in.size);
    return TKM_OK;
}

#define TRANSFER(self, value) TKM_TRY(transfer_bytes(self, &(value), sizeof(value)))

static tkm_status transfer_rows(transfer *self, tkm_rows *rows) {
    uint32_t bounds[] = {rows->lowest, rows->highest};
    size_t remainder = rows->remainder.size, lengths = rows->window.lengths.size;
    TRANSFER(self, rows->cursor);
    TRANSFER(self, rows->documents);
    TRANSFER(self, rows->position);
    TRANSFER(self, rows->waiting);
    TRANSFER(self, rows->window.open_tokens);
    TRANSFER(self, rows->window.is_cut);
    TRANSFER(self, rows->window.cut_documents);
    TRANSFER(self, lengths);
    if (!self->out) TKM_TRY(TKM_RESERVE(&rows->window.lengths, lengths, self->error));
    rows->window.lengths.size = lengths;
    TKM_TRY(transfer_bytes(self, rows->window.lengths.data, lengths * sizeof(uint32_t)));
    TRANSFER(self, bounds);
    TRANSFER(self, remainder);
    if (!self->out) TKM_TRY(TKM_RESERVE(&rows->remainder, remainder, self->error));
    rows->lowest = bounds[0];
    rows->highest = bounds[1];
    rows->remainder.size = remainder;
    return transfer_bytes(self, rows->remainder.data, remainder);
}

/* With the digests of a finished source, a resumed run need not read it again. */
static tkm_status transfer_source(transfer *self, tkm_session *session, size_t index) {
    tkm_source_state *source = &session->sources[index];
    size_t files =
        source->inputs ? tkm_corpus_file_count(session->job->sources.data[index].corpus) : 0;
    TRANSFER(self, source->tally);
    TRANSFER(self, source->spill.size);
    TRANSFER(self, files);
    if (files == 0) return TKM_OK;
    if (!self->out)
        source->inputs = tkm_arena_alloc(&session->arena, files, sizeof *source->inputs);
    if (!source->inputs) return tkm_fail_memory(self->error);
    return transfer_bytes(self, source->inputs, files * sizeof *source->inputs);
}

/* Files are known by their stamps: to hash terabytes before starting would double the reading. */
static tkm_status identify(tkm_session *session, tkm_error *error) {
    const tkm_pack *job = session->job;
    tkm_hex terms;
    tkm_digester *digester = NULL;
    TKM_TRY(tkm_contract_terms(session, error));
    TKM_TRY(tkm_contract_digest(session->terms, &terms, error));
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

static tkm_status transfer_state(transfer *self, tkm_session *session) {
    if (!session->has_identity) TKM_TRY(identify(session, self->error));
    tkm_digest stored = session->identity;
    TRANSFER(self, stored);
    if (!tkm_digest_equal(stored, session->identity))
        return tkm_fail(self->error, TKM_ERR_MISMATCH,
                        "the inputs, the tokenizer or the options have changed since");
    TRANSFER(self, session->steps_done);
    TRANSFER(self, session->flow);
    for (size_t i = 0; i < session->job->sources.size; i++)
        TKM_TRY(transfer_source(self, session, i));
    for (size_t i = 0; i < session->job->splits.size; i++)
        TKM_TRY(transfer_rows(self, &session->splits[i].rows));
    return TKM_OK;
}

tkm_status tkm_checkpoint_take(tkm_session *session, tkm_error *error) {
    tkm_buffer *out = &session->checkpoint;
    out->size = 0;
    TKM_TRY(transfer_state(&(transfer){.out = out, .error = error}, session));
    tkm_digest seal = tkm_digest_block(tkm_buffer_bytes(out));
    return tkm_buffer_append(out, &seal, sizeof seal, error);
}

tkm_status tkm_checkpoint_save(tkm_session *session, tkm_error *error) {
    for (size_t i = 0; i < session->job->sources.size; i++)
        if (session->sources[i].spill.ids.path)
            TKM_TRY(tkm_spill_sync(&session->sources[i].spill, error));
    TKM_TRY(tkm_writer_sync(session->writer, error));
    return tkm_staging_save(&session->staging, tkm_buffer_bytes(&session->checkpoint), error);
}

static tkm_status restore_from(tkm_session *session, tkm_bytes file, tkm_error *error) {
    if (file.size < sizeof(tkm_digest)) return fail_damaged(error);
    tkm_bytes body = {file.data, file.size - sizeof(tkm_digest)};
    tkm_digest seal = tkm_digest_block(body);
    if (memcmp(&seal, body.data + body.size, sizeof seal) != 0) return fail_damaged(error);
    return transfer_state(&(transfer){.in = body, .error = error}, session);
}

tkm_status tkm_checkpoint_restore(tkm_session *session, tkm_error *error) {
    tkm_bytes file;
    TKM_TRY(tkm_file_map(session->staging.checkpoint, &file, error));
    tkm_status status = restore_from(session, file, error);
    tkm_file_unmap(&file);
    return status;
}
