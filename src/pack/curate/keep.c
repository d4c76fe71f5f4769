/* The last phase of `curate`: each source's kept records go to a file of JSON lines. */
#include <stdio.h>
#include <stdlib.h>

#include "dataset/manifest.h"
#include "job/stages.h"
#include "pack/curate/compress.h"
#include "pack/curate/kept_line.h"
#include "pack/curate/printed.h"

static tkm_status print_lines(void *field, size_t worker, tkm_chunk_records *input, tkm_buffer *out,
                              tkm_error *error) {
    (void)worker;
    TKM_EACH_RECORD (record, &input->records) {
        tkm_bytes original = input->chunk->documents[record - input->records.data].text;
        TKM_TRY(tkm_print_kept_line(record, original, field, out, error));
    }
    return TKM_OK;
}

static tkm_status write_lines(tkm_session *session, size_t source, tkm_output *output,
                              tkm_error *error) {
    tkm_pack *job = session->job;
    const tkm_pack_source *given = &job->sources.data[source];
    if (tkm_session_begin_step(session)) {
        job->result.resumed_bytes += session->flow.end.progress;
        const char *field = tkm_option_text(given->values, "field");
        if (!field) field = "text";
        tkm_printer printer = {print_lines, NULL, job->options.chat ? NULL : (void *)field,
                               TKM_MOST_STAGES};
        tkm_source_use use = {"curating", source, .log_folder = session->staging.scratch};
        TKM_TRY(tkm_print_range(session, use, &printer, output, error));
        TKM_TRY(tkm_session_digest_source(session, source, error));
        session->sources[source].tally = session->flow.tally;
        tkm_session_end_step(session);
    } else {
        job->result.resumed_bytes += tkm_corpus_size(given->corpus);
    }
    const tkm_tally *tally = &session->sources[source].tally;
    const tkm_left_out_columns *columns = tkm_source_pass_settings(job, source).fields.left_out;
    if (columns->is_taken)
        tkm_warn(job->options.warn, job->options.context,
                 "the kept records of source \"%s\" lack %.600s; to keep such a column, cast it to "
                 "string first",
                 given->name, columns->names.message);
    if (tally->documents == 0)
        tkm_warn(job->options.warn, job->options.context, "source \"%s\" keeps no document",
                 given->name);
    TKM_TRY(tkm_check_file_size(tkm_output_file(output)->path, tally->printed_bytes, UINT64_MAX,
                                error));
    return tkm_expect_documents("source", given->name, given->expected_documents, tally->documents,
                                error);
}

/* The lines are compressed once they are all there, because only plain ones can be resumed. */
static tkm_status keep_source(tkm_session *session, size_t source, tkm_error *error) {
    static const char *const suffixes[] = {"", ".gz", ".zst"};
    int codec = tkm_option_choice(session->job->values, "compress") + 1;
    char name[TKM_REMOVED_NAME_SIZE];
    /* A name that reads as a split's keeps `pack OUT` from joining such a source to the others. */
    bool shows_split = session->job->is_held_out[source] &&
                       strcmp(session->job->sources.data[source].name, "validation") != 0;
    tkm_source_file_name(session->job, source, shows_split ? "kept/validation-" : "kept/",
                         suffixes[codec], name);
    tkm_output *output = NULL, *plain = NULL;
    TKM_TRY(tkm_writer_add_file(session->writer, name, &output, error));
    const uint64_t *size = &session->sources[source].tally.printed_bytes;
    if (codec == 0) {
        TKM_TRY(write_lines(session, source, output, error));
        return tkm_output_end(output, *size, error);
    }
    (void)snprintf(name, sizeof name, "kept-%zu", source);
    TKM_TRY(tkm_output_open(session->staging.scratch, name, &plain, error));
    tkm_status status = write_lines(session, source, plain, error);
    if (status == TKM_OK) status = tkm_session_keep_progress(session, error);
    if (status == TKM_OK)
        status =
            tkm_compress_file(session, tkm_output_file(plain), *size, codec == 2, output, error);
    tkm_output_free(plain);
    return status;
}

tkm_status tkm_stream_keep(tkm_session *session, tkm_error *error) {
    for (size_t i = 0; i < session->job->sources.size; i++) TKM_TRY(keep_source(session, i, error));
    return TKM_OK;
}
