#include "dataset/trace/trace.h"

#include <stdlib.h>

#include "base/spelling.h"
#include "dataset/trace/input_names.h"
#include "dataset/trace/spans.h"

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static tkm_status map_files(tkm_trace *trace, const tkm_catalog *catalog, const json_t *shards,
                            tkm_error *error) {
    const json_t *listed = json_object_get(catalog->manifest, "trace");
    if (!json_is_object(listed))
        return tkm_fail(error, TKM_ERR_NOT_FOUND, "%s: has no trace, as it was %s", catalog->folder,
                        json_is_false(listed)
                            ? tkm_spell("packed with --no-trace; pack it again without that").text
                            : "written by `preprocess` or by an earlier tokenmill; pack it again "
                              "into a new folder");
    const json_t *contract = json_object_get(catalog->manifest, "contract");
    trace->frame = strcmp(text_of(contract, "packing"), "framed") == 0;
    trace->pager = catalog->pager;
    TKM_TRY(tkm_catalog_map_file(catalog, text_of(listed, "inputs"), &trace->input_names, error));
    /* The names are handed out, and must stay valid. */
    if (trace->pager) TKM_TRY(tkm_pager_keep(trace->pager, trace->input_names, error));
    for (size_t i = 0; i < json_array_size(shards); i++) {
        TKM_TRY(TKM_PUSH(&trace->shards, error, (tkm_bytes){0}));
        TKM_TRY(tkm_catalog_map_file(catalog, text_of(json_array_get(shards, i), "trace"),
                                     &trace->shards.data[i], error));
    }
    return TKM_OK;
}

tkm_status tkm_trace_map(tkm_trace *trace, const tkm_catalog *catalog, const json_t *shards,
                         tkm_error *error) {
    trace->status = map_files(trace, catalog, shards, &trace->error);
    if (trace->status != TKM_OK) tkm_trace_unmap(trace);
    bool may_pass =
        trace->status == TKM_ERR_MEMORY || (catalog->pager && trace->status == TKM_ERR_IO);
    return may_pass ? tkm_fail(error, trace->status, "%s", trace->error.message) : TKM_OK;
}

void tkm_trace_unmap(tkm_trace *trace) {
    if (!trace->pager) tkm_file_unmap(&trace->input_names);
    for (size_t i = 0; !trace->pager && i < trace->shards.size; i++)
        tkm_file_unmap(&trace->shards.data[i]);
    free(trace->shards.data);
    trace->shards = (__typeof__(trace->shards)){0};
}

bool tkm_trace_visit(const tkm_trace *trace, tkm_traced_row row, tkm_trace_fn visit,
                     void *context) {
    if (row.filled <= 2 * trace->frame) return true;
    uint64_t at = row.start + trace->frame, end = row.start + row.filled - trace->frame;
    tkm_span_reader reader = tkm_span_reader_at(trace->shards.data[row.shard], trace->pager, at);
    if (!tkm_span_reader_next(&reader) || reader.span.start > at) return false;
    while (at < end) {
        tkm_stored_span span = reader.span;
        uint64_t span_end = tkm_span_reader_next(&reader) ? TKM_MIN(reader.span.start, end) : end;
        if (reader.is_damaged) return false;
        if (span_end <= at) continue;
        tkm_trace_span found = {at - row.start, span_end - row.start, .record = span.record,
                                .input = span.input};
        if (!tkm_input_names_find(trace->input_names, &found)) return false;
        if (!visit(context, &found)) break;
        at = span_end;
    }
    return true;
}

/* The name of the first file that is not sound, or NULL. */
static const char *find_damage(const tkm_trace *trace, const tkm_catalog *catalog,
                               const json_t *shards) {
    uint64_t inputs = tkm_input_names_count(trace->input_names);
    bool has_names = inputs > 0;
    for (uint64_t input = 0; input < inputs && has_names; input++)
        has_names = tkm_input_names_find(trace->input_names, &(tkm_trace_span){.input = input});
    if (!has_names) return text_of(json_object_get(catalog->manifest, "trace"), "inputs");
    for (size_t i = 0; i < trace->shards.size; i++) {
        const json_t *shard = json_array_get(shards, i);
        if (!tkm_spans_are_sound(trace->shards.data[i], tkm_catalog_count(shard, "tokens"), inputs))
            return text_of(shard, "trace");
    }
    return NULL;
}

tkm_status tkm_trace_verify(const tkm_catalog *catalog, const json_t *shards, tkm_error *error) {
    if (!json_is_object(json_object_get(catalog->manifest, "trace"))) return TKM_OK;
    tkm_trace trace = {0};
    tkm_status status = map_files(&trace, catalog, shards, error);
    const char *damaged = status == TKM_OK ? find_damage(&trace, catalog, shards) : NULL;
    tkm_trace_unmap(&trace);
    if (!damaged) return status;
    return tkm_fail(error, TKM_ERR_MISMATCH,
                    "%s/%s: is not a sound trace of its rows; restore it, or pack again",
                    catalog->folder, damaged);
}
