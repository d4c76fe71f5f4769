#include "corpus/modes.h"
#include "subjects.h"

/* A few compressed bytes can rightly hold millions of documents; reading them all finds nothing. */
enum { MOST_DOCUMENTS = 2000, MOST_TEXT = 256 * 1024, SMALL_CHUNK = 48 };

typedef struct reading {
    tkm_buffer documents; /* Each ends in a byte that UTF-8 lacks. */
    uint64_t records;
    bool is_whole;
} reading;

static size_t cut_before_space(const void *unused, tkm_bytes window, size_t from) {
    (void)unused;
    while (from < window.size && window.data[from] != ' ') from++;
    return from;
}

static void keep_fields(const tkm_document *document, fuzz_view view, reading *result) {
    tkm_bytes fields = document->fields;
    FUZZ_MUST(tkm_buffer_append(&result->documents, fields.data, fields.size, NULL));
    /* A whole record of a JSON file is passed on as it is written, for its reader to check. */
    if (!view.gives_records || document->field_types != TKM_FIELDS_OF_JSON) fuzz_check_json(fields);
}

static bool keep(const tkm_chunk *chunk, fuzz_view view, reading *result) {
    result->records += chunk->count + chunk->skipped;
    if (result->records > MOST_DOCUMENTS) return false;
    for (size_t i = 0; i < chunk->count; i++) {
        tkm_bytes text = chunk->documents[i].text;
        if (result->documents.size + text.size > MOST_TEXT) return false;
        FUZZ_CHECK(fuzz_is_utf8(text));
        FUZZ_MUST(tkm_buffer_append(&result->documents, text.data, text.size, NULL));
        if (chunk->documents[i].fields.data) keep_fields(&chunk->documents[i], view, result);
        if (!chunk->documents[i].continues)
            FUZZ_MUST(tkm_buffer_append(&result->documents, "\xFF", 1, NULL));
    }
    return true;
}

static reading read_all(const tkm_corpus *corpus, fuzz_view view, size_t chunk_size) {
    tkm_pass_settings settings = {chunk_size,
                                  .threads = 1,
                                  .skips_errors = true,
                                  .find_cut = cut_before_space,
                                  .gives_records = view.gives_records,
                                  .fields = view.fields};
    tkm_pass *pass;
    tkm_chunk_reader *reader;
    if (!FUZZ_ACCEPTS(tkm_pass_new(corpus, &settings, &pass, &fuzz_error))) return (reading){0};
    FUZZ_MUST(tkm_chunk_reader_new(pass, &reader, &fuzz_error));
    reading result = {0};
    const tkm_chunk *chunk;
    while (!result.is_whole && FUZZ_ACCEPTS(tkm_chunk_read(reader, &chunk, &fuzz_error))) {
        result.is_whole = !chunk;
        if (chunk && !keep(chunk, view, &result)) break;
    }
    tkm_chunk_reader_free(reader);
    tkm_pass_free(pass);
    return result;
}

bool fuzz_try_corpus(const char *path, tkm_input_options options, fuzz_view view) {
    options.struct_size = sizeof options;
    tkm_corpus *corpus;
    if (!FUZZ_ACCEPTS(tkm_corpus_open(&(tkm_input){path}, 1, &options, &corpus, &fuzz_error)))
        return false;
    if (view.takes_any_record) tkm_corpus_take_any_records(corpus);
    reading large = read_all(corpus, view, MOST_TEXT), small = read_all(corpus, view, SMALL_CHUNK);
    if (large.is_whole && small.is_whole)
        FUZZ_CHECK(tkm_bytes_equal(tkm_buffer_bytes(&large.documents),
                                   tkm_buffer_bytes(&small.documents)));
    bool has_documents = large.is_whole && large.documents.size > 0;
    tkm_buffer_free(&large.documents);
    tkm_buffer_free(&small.documents);
    tkm_corpus_free(corpus);
    return has_documents;
}

bool fuzz_try_table(const char *name, tkm_bytes content) {
    const char *path = fuzz_save_file(name, content);
    tkm_input_options nested = {.field = "meta.inner.body"};
    return path && (fuzz_try_corpus(path, (tkm_input_options){0}, (fuzz_view){0}) ||
                    fuzz_try_corpus(path, nested, (fuzz_view){0}));
}

tkm_input_options fuzz_options_in_name(const char *name) {
    tkm_input_options options = {0};
    if (strstr(name, "nested")) options.field = "meta.text";
    if (strstr(name, "lines")) options.text_unit = "line";
    if (strstr(name, "paragraphs")) options.text_unit = "paragraph";
    if (strstr(name, "separated")) options.separator = "\n--\n";
    if (strstr(name, "unquoted")) options.quoting = "none";
    if (strstr(name, "utf16")) options.encoding = "UTF-16";
    return options;
}
