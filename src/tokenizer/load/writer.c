#include "tokenizer/load/writer.h"

#include <stdlib.h>

static int write_piece(const char *data, size_t size, void *context) {
    tkm_text_writer *out = context;
    tkm_write_bytes(out, (tkm_bytes){data, size});
    return out->status == TKM_OK ? 0 : -1;
}

void tkm_write_value(tkm_text_writer *out, const json_t *value, size_t flags) {
    if (json_dump_callback(value ? value : json_null(), write_piece, out,
                           flags | JSON_ENCODE_ANY) != 0 &&
        out->status == TKM_OK)
        out->status = tkm_fail_memory(out->error);
}

void tkm_write_each_token(tkm_text_writer *out, const tkm_vocab *vocab,
                          void (*write)(tkm_text_writer *out, tkm_bytes spelling, uint32_t id)) {
    /* A spelling that shares its id comes first, so that the id means the same when read back. */
    for (size_t entry = 0; entry < vocab->entries.size; entry++) {
        uint32_t id = vocab->entries.data[entry].id;
        if (vocab->entry_of_id.data[id] != entry)
            write(out, tkm_vocab_entry_spelling(vocab, entry), id);
    }
    for (uint32_t id = 0; id < vocab->entry_of_id.size; id++) {
        tkm_bytes spelling = tkm_vocab_spelling(vocab, id);
        if (spelling.data) write(out, spelling, id);
    }
}

static int compare_tokens(const void *a, const void *b) {
    const tkm_blueprint_token *first = a, *second = b;
    if (first->id != second->id) return first->id < second->id ? -1 : 1;
    return strcmp(first->content, second->content);
}

void tkm_write_each_added(tkm_text_writer *out, const tkm_blueprint *blueprint,
                          void (*write)(tkm_text_writer *out, const tkm_blueprint_token *token)) {
    size_t count = blueprint->added.size;
    if (count == 0) return;
    tkm_blueprint_token *sorted = malloc(count * sizeof *sorted);
    if (!sorted) {
        out->status = tkm_fail_memory(out->error);
        return;
    }
    memcpy(sorted, blueprint->added.data, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_tokens);
    for (size_t i = 0; i < count; i++) write(out, &sorted[i]);
    free(sorted);
}
