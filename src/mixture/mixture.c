/* A row of a mixture: the schedule names a source, the source's order names a window, and the
 * window is read piece by piece from the source's datasets. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/options.h"
#include "dataset/stream.h"
#include "mixture/source.h"

struct tkm_mixture {
    uint64_t length, rows;
    tkm_schedule schedule;
    tkm_mixed_source *sources;
};

static int by_name(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Names break the ties between weights, so equal names would leave the order to qsort(). */
static tkm_status check_names(const tkm_mixture_options *options, tkm_error *error) {
    size_t count = options->source_count;
    const char **names = (const char **)calloc(count, sizeof *names);
    if (!names) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) names[i] = options->sources[i];
    qsort((void *)names, count, sizeof *names, by_name);
    tkm_status status = TKM_OK;
    for (size_t i = 1; i < count && status == TKM_OK; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            status = tkm_fail(error, TKM_ERR_ARGUMENT,
                              "two sources are named \"%.120s\"; rename one", names[i]);
    free((void *)names);
    return status;
}

static tkm_status init(tkm_mixture *mixture, const tkm_mixture_options *given, tkm_error *error) {
    tkm_mixture_options options;
    TKM_TRY(tkm_options_copy(&options, sizeof options, given, error));
    if (options.source_count == 0 || options.period_count == 0)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "a mixture needs a source, and weights");
    if (options.length == 0 || options.length > INT32_MAX)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "length must be from 1 to 2^31 - 1, not %" PRIu64,
                        options.length);
    if (options.rows == 0 || options.rows > INT64_MAX)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "rows must be from 1 to 2^63 - 1, not %" PRIu64,
                        options.rows);
    TKM_TRY(check_names(&options, error));
    mixture->length = options.length;
    mixture->rows = options.rows;
    mixture->sources = calloc(options.source_count, sizeof *mixture->sources);
    if (!mixture->sources) return tkm_fail_memory(error);
    TKM_TRY(tkm_schedule_init(&mixture->schedule, &options, error));
    return tkm_mixed_sources_init(mixture->sources, &options, &mixture->schedule, error);
}

tkm_status tkm_mixture_new(const tkm_mixture_options *options, tkm_mixture **out,
                           tkm_error *error) {
    tkm_mixture *mixture = calloc(1, sizeof *mixture);
    tkm_status status = mixture ? init(mixture, options, error) : tkm_fail_memory(error);
    *out = status == TKM_OK ? mixture : NULL;
    if (!*out) tkm_mixture_free(mixture);
    return status;
}

void tkm_mixture_free(tkm_mixture *mixture) {
    if (!mixture) return;
    for (size_t i = 0; mixture->sources && i < mixture->schedule.source_count; i++)
        tkm_mixed_source_free(&mixture->sources[i]);
    tkm_schedule_free(&mixture->schedule);
    free(mixture->sources);
    free(mixture);
}

uint64_t tkm_mixture_count(const tkm_mixture *mixture, size_t source, uint64_t row) {
    if (source >= mixture->schedule.source_count) return 0;
    return tkm_schedule_count(&mixture->schedule, source, TKM_MIN(row, mixture->rows));
}

typedef struct window_reader {
    const tkm_source_dataset *part; /* The one that the last piece came from. */
    tkm_id_stream stream;
    uint64_t next, end; /* In ids of the source's stream. */
} window_reader;

static tkm_status open_window(const tkm_mixture *mixture, uint64_t row, window_reader *out,
                              tkm_error *error) {
    if (row >= mixture->rows)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "the mixture has no row %" PRIu64 "; it has %" PRIu64 ", counted from 0",
                        row, mixture->rows);
    tkm_source_row drawn = tkm_schedule_at(&mixture->schedule, row);
    const tkm_mixed_source *source = &mixture->sources[drawn.source];
    uint64_t start = tkm_window_order_at(&source->order, drawn.number) * mixture->length;
    const tkm_source_dataset *part = source->datasets.data;
    for (size_t count = source->datasets.size; count > 1; count -= count / 2)
        if (part[count / 2].start <= start) part += count / 2;
    *out = (window_reader){part, .next = start, start + mixture->length};
    return tkm_id_stream_at(part->dataset, start - part->start, &out->stream, error);
}

static void widen(const char *restrict from, size_t id_size, size_t count, int64_t *restrict to) {
    if (id_size == 2)
        for (size_t i = 0; i < count; i++) to[i] = tkm_load16(from + 2 * i);
    else if (id_size == 4)
        for (size_t i = 0; i < count; i++) to[i] = tkm_load32(from + 4 * i);
    else
        memcpy(to, from, count * sizeof *to);
}

/* Copies the piece's ids to `ids`, unless that is NULL. */
static tkm_status next_piece(window_reader *reader, tkm_stream_piece *piece, int64_t *ids,
                             tkm_error *error) {
    const tkm_source_dataset *part = reader->part;
    while (reader->next == part->start + part->dataset->info.tokens) part++;
    if (part != reader->part) TKM_TRY(tkm_id_stream_at(part->dataset, 0, &reader->stream, error));
    reader->part = part;
    const tkm_catalog *catalog = &part->dataset->catalog;
    tkm_pager_enter(catalog->pager);
    tkm_status status =
        tkm_id_stream_next(&reader->stream, reader->end - reader->next, piece, error);
    if (status == TKM_OK && ids)
        widen(piece->ids, tkm_id_type_size(catalog->layout.id_type), piece->count, ids);
    if (status == TKM_OK) reader->next += piece->count;
    return tkm_pager_leave(catalog->pager, status, error);
}

tkm_status tkm_mixture_row(const tkm_mixture *mixture, uint64_t row, int64_t *ids,
                           tkm_ids *seq_lengths, tkm_error *error) {
    window_reader reader;
    TKM_TRY(open_window(mixture, row, &reader, error));
    while (reader.next < reader.end) {
        tkm_stream_piece piece;
        TKM_TRY(next_piece(&reader, &piece, ids, error));
        ids += piece.count;
        if (!piece.continues) TKM_TRY(TKM_PUSH(seq_lengths, error, 0));
        seq_lengths->data[seq_lengths->size - 1] += (uint32_t)piece.count;
    }
    return TKM_OK;
}

tkm_status tkm_mixture_trace(const tkm_mixture *mixture, uint64_t row, tkm_mixture_trace_fn visit,
                             void *context, tkm_error *error) {
    window_reader reader;
    TKM_TRY(open_window(mixture, row, &reader, error));
    /* A span is visited only when the next begins, since a further piece may lengthen it. */
    tkm_trace_span span = {0};
    size_t part = 0;
    while (reader.next < reader.end) {
        tkm_stream_piece piece;
        TKM_TRY(next_piece(&reader, &piece, NULL, error));
        uint64_t start = span.end;
        if (!piece.continues) {
            if (start > 0 && !visit(context, part, &span)) return TKM_OK;
            TKM_TRY(tkm_document_origin(reader.part->dataset, piece.row, &span, error));
            span.start = start;
            part = reader.part->part;
        }
        span.end = start + piece.count;
    }
    (void)visit(context, part, &span);
    return TKM_OK;
}
