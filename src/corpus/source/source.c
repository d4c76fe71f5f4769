#include "corpus/source/source.h"

#include <stdlib.h>

#include "base/spelling.h"
#include "corpus/source/stream.h"
#include "unicode/utf8.h"

void *tkm_source_new(size_t size, const tkm_source_ops *ops, const tkm_reading *reading,
                     tkm_corpus_position start, tkm_source **out) {
    *out = calloc(1, size);
    if (*out)
        **out = (tkm_source){ops,        reading,        &reading->corpus->entries.data[start.file],
                             start.file, start.file + 1, start.offset,
                             1};
    return *out;
}

void tkm_source_free(tkm_source *source) {
    if (source && source->ops->destroy) source->ops->destroy(source);
    free(source);
}

tkm_status tkm_source_open(const tkm_reading *reading, tkm_corpus_position start, tkm_source **out,
                           tkm_error *error) {
    *out = NULL;
    tkm_entry *entry = &reading->corpus->entries.data[start.file];
    if (entry->copy) entry->reads_copy = entry->is_spent;
    if (entry->file.is_one_shot &&
        ((atomic_exchange(&entry->is_spent, true) && !entry->copy) || start.offset > 0))
        return tkm_fail(error, TKM_ERR_ARGUMENT, "%s: can be read only once; save it as a file",
                        entry->file.path);
    if (entry->format == TKM_FORMAT_CALLBACK)
        return tkm_callback_source_open(reading, start, out, error);
    if (tkm_format_is_columnar(entry->format))
        return tkm_column_source_open(reading, start, out, error);
    TKM_TRY(tkm_small_files_open(reading, start, out, error));
    if (!*out) TKM_TRY(tkm_range_source_open(reading, start, out, error));
    return *out ? TKM_OK : tkm_stream_source_open(reading, start, out, error);
}

/* A failure to read counts as "no": it will come again where it can be reported in its place. */
static bool is_all_utf8(tkm_stream *stream, tkm_isa isa, tkm_buffer *text) {
    for (;;) {
        size_t kept = text->size;
        if (tkm_stream_read(stream, text, 256 * TKM_KIB, NULL) != TKM_OK) return false;
        if (text->size == kept) return kept == 0;
        size_t valid = tkm_utf8_valid_prefix(isa, tkm_buffer_bytes(text));
        text->size -= valid;
        if (text->size >= TKM_UTF8_MAX_SIZE) return false;
        memmove(text->data, text->data + valid, text->size);
    }
}

tkm_status tkm_source_allow_cuts(const tkm_source *source, tkm_layout *layout, tkm_error *error) {
    const tkm_pass_settings *settings = &source->reading->settings;
    if (layout->syntax != &tkm_syntax_whole || !settings->find_cut) return TKM_OK;
    /* A document cannot be skipped once its first pieces are out, so it is checked beforehand. */
    if (settings->skips_errors) {
        /* A member cannot be read twice without going through its archive again. */
        if (source->entry->file.is_one_shot || source->entry->member) return TKM_OK;
        tkm_isa isa;
        tkm_stream *stream;
        TKM_TRY(tkm_isa_select(&isa, error));
        TKM_TRY(tkm_stream_open(source->entry, layout->dialect, NULL, NULL, &stream, error));
        tkm_buffer text = {0};
        bool is_valid = is_all_utf8(stream, isa, &text);
        tkm_buffer_free(&text);
        tkm_stream_free(stream);
        if (!is_valid) return TKM_OK;
    }
    layout->find_cut = settings->find_cut;
    layout->cut_context = settings->cut_context;
    return TKM_OK;
}

tkm_status tkm_claim_parse(tkm_claim *claim, const tkm_layout *layout, tkm_place place) {
    tkm_piece piece = {claim->bytes.data + TKM_PIECE_LEAD,
                       claim->end - claim->begin,
                       claim->begin,
                       claim->is_last,
                       place,
                       layout,
                       &claim->collector};
    return tkm_piece_parse(&piece);
}

tkm_status tkm_claim_fail_too_large(tkm_claim *claim, const tkm_layout *layout, tkm_place place) {
    tkm_error_format(&claim->collector.fault.error,
                     "a record at or after this line is larger than the limit of 1 GiB; %s",
                     layout->syntax == &tkm_syntax_whole
                         ? tkm_spell("divide the file with --text-unit or --separator").text
                         : "check the file's format, or divide the record");
    return tkm_collector_fail(&claim->collector, place, TKM_ERR_LIMIT);
}
