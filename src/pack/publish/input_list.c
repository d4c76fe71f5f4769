#include "pack/publish/input_list.h"

#include "base/json_out.h"
#include "dataset/manifest.h"
#include "unicode/utf8.h"

#define LIST_NAME "tokenmill.inputs.jsonl"

/* As a tree of JSON, an entry takes about 2 kB in Python and 1 kB in C. */
enum { MOST_IN_MANIFEST = 10000 };
#define WRITE_BYTES (256 * TKM_KIB)

json_t *tkm_file_name_json(const char *name) {
    tkm_buffer text = {0};
    json_t *repaired = NULL;
    if (tkm_utf8_repair(TKM_ISA_SCALAR, tkm_bytes_of(name), &text, NULL) == TKM_OK)
        repaired = json_stringn(tkm_buffer_bytes(&text).data, text.size);
    tkm_buffer_free(&text);
    return repaired;
}

typedef tkm_status (*entry_fn)(void *context, json_t *entry, tkm_error *error);

/* Each entry lasts for one call of `visit`, unless that takes a reference. */
static tkm_status visit_entries(const tkm_session *session, entry_fn visit, void *context,
                                tkm_error *error) {
    for (size_t source = 0; source < session->job->sources.size; source++) {
        const tkm_pack_source *given = &session->job->sources.data[source];
        for (size_t i = 0; i < tkm_corpus_file_count(given->corpus); i++) {
            const tkm_corpus_file *file = tkm_corpus_file_at(given->corpus, i);
            const tkm_input_digest *input = &session->sources[source].inputs[i];
            json_t *entry =
                json_pack("{ss so ss sI ss}", "source", given->name, "name",
                          tkm_file_name_json(file->name), "format", file->format, "size",
                          (json_int_t)input->size, file->version ? "version" : "digest",
                          file->version ? file->version : tkm_digest_hex(input->digest).text);
            tkm_status status = entry ? visit(context, entry, error) : tkm_fail_memory(error);
            json_decref(entry);
            TKM_TRY(status);
        }
    }
    return TKM_OK;
}

static size_t input_count(const tkm_pack *job) {
    size_t count = 0;
    for (size_t i = 0; i < job->sources.size; i++)
        count += tkm_corpus_file_count(job->sources.data[i].corpus);
    return count;
}

static uint64_t count_of(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

typedef struct list_file {
    tkm_output *output; /* NULL where only the digest is wanted. */
    tkm_digester *digester;
    tkm_buffer lines;
    uint64_t size, input_bytes;
} list_file;

static tkm_status flush(list_file *self, tkm_error *error) {
    tkm_bytes lines = tkm_buffer_bytes(&self->lines);
    tkm_digester_add(self->digester, lines);
    if (self->output)
        TKM_TRY(tkm_output_write(self->output, self->size, lines.data, lines.size, error));
    self->size += lines.size;
    self->lines.size = 0;
    return TKM_OK;
}

static tkm_status add_line(void *context, json_t *entry, tkm_error *error) {
    list_file *self = context;
    self->input_bytes += count_of(entry, "size");
    TKM_TRY(tkm_json_print(entry, JSON_COMPACT, &self->lines, error));
    return self->lines.size >= WRITE_BYTES ? flush(self, error) : TKM_OK;
}

/* Gives what the manifest says in place of a long list. `output`, unless NULL, gets the lines. */
static tkm_status summarize(const tkm_session *session, tkm_output *output, json_t **out,
                            tkm_error *error) {
    list_file file = {output};
    TKM_TRY(tkm_digester_new(&file.digester, error));
    tkm_status status = visit_entries(session, add_line, &file, error);
    if (status == TKM_OK) status = flush(&file, error);
    if (status == TKM_OK && output) status = tkm_output_end(output, file.size, error);
    if (status == TKM_OK)
        *out =
            json_pack("{ss sI sI ss}", "path", LIST_NAME, "count",
                      (json_int_t)input_count(session->job), "bytes", (json_int_t)file.input_bytes,
                      "digest", tkm_digest_hex(tkm_digester_finish(file.digester)).text);
    tkm_digester_free(file.digester);
    tkm_buffer_free(&file.lines);
    return status == TKM_OK && !*out ? tkm_fail_memory(error) : status;
}

static tkm_status append_entry(void *array, json_t *entry, tkm_error *error) {
    return tkm_json_push(array, json_incref(entry), error);
}

tkm_status tkm_input_list_write(const tkm_session *session, json_t **out, tkm_error *error) {
    *out = NULL;
    if (input_count(session->job) > MOST_IN_MANIFEST) {
        tkm_output *output = NULL;
        TKM_TRY(tkm_writer_add_file(session->writer, LIST_NAME, &output, error));
        return summarize(session, output, out, error);
    }
    json_t *array = json_array();
    tkm_status status = visit_entries(session, append_entry, array, error);
    if (status == TKM_OK) *out = json_incref(array);
    json_decref(array);
    return status;
}

typedef struct list_comparison {
    const json_t *array;
    size_t next;
    bool is_same;
} list_comparison;

static tkm_status compare_entry(void *context, json_t *entry, tkm_error *error) {
    (void)error;
    list_comparison *self = context;
    self->is_same &= json_equal(entry, json_array_get(self->array, self->next++));
    return TKM_OK;
}

tkm_status tkm_input_list_equals(const tkm_session *session, const json_t *inputs, bool *is_same,
                                 tkm_error *error) {
    if (json_is_array(inputs)) {
        list_comparison comparison = {inputs, .is_same = true};
        TKM_TRY(visit_entries(session, compare_entry, &comparison, error));
        *is_same = comparison.is_same && comparison.next == json_array_size(inputs);
        return TKM_OK;
    }
    json_t *summary = NULL;
    TKM_TRY(summarize(session, NULL, &summary, error));
    *is_same = json_equal(summary, inputs);
    json_decref(summary);
    return TKM_OK;
}

uint64_t tkm_input_list_bytes(const json_t *inputs) {
    uint64_t bytes = count_of(inputs, "bytes");
    for (size_t i = 0; i < json_array_size(inputs); i++)
        bytes += count_of(json_array_get(inputs, i), "size");
    return bytes;
}
