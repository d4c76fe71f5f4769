#include "dataset/trace/input_names.h"

#include <stdlib.h>

#include "unicode/utf8.h"

static const char magic[8] = {'T', 'K', 'M', 'N', 'A', 'M', 'E', '1'};
enum { HEADER_BYTES = sizeof magic + sizeof(uint64_t) };

/* An entry is a byte that says whether another has the same two names, and then those names. */
tkm_status tkm_input_names_add(tkm_input_names *names, const char *source, const char *file,
                               tkm_error *error) {
    TKM_TRY(TKM_PUSH(&names->starts, error, names->entries.size));
    TKM_TRY(TKM_PUSH(&names->entries, error, 0));
    TKM_TRY(tkm_buffer_append(&names->entries, source, strlen(source) + 1, error));
    TKM_TRY(tkm_utf8_repair(TKM_ISA_SCALAR, tkm_bytes_of(file), &names->entries, error));
    return TKM_PUSH(&names->entries, error, 0);
}

static const char *source_of(const char *entry) {
    return entry + 1;
}

static const char *file_of(const char *entry) {
    return source_of(entry) + strlen(source_of(entry)) + 1;
}

static int compare_entries(const void *one, const void *other) {
    const char *a = *(char *const *)one, *b = *(char *const *)other;
    int order = strcmp(file_of(a), file_of(b));
    return order != 0 ? order : strcmp(source_of(a), source_of(b));
}

/* Two folders of one source may each have a `data.jsonl`. */
static tkm_status flag_shared_names(tkm_input_names *names, tkm_error *error) {
    size_t count = names->starts.size;
    char **sorted = (char **)calloc(count + 1, sizeof *sorted);
    if (!sorted) return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) sorted[i] = names->entries.data + names->starts.data[i];
    qsort((void *)sorted, count, sizeof *sorted, compare_entries);
    for (size_t i = 1; i < count; i++)
        if (compare_entries((void *)&sorted[i - 1], (void *)&sorted[i]) == 0)
            *sorted[i - 1] = *sorted[i] = 1;
    free((void *)sorted);
    return TKM_OK;
}

tkm_status tkm_input_names_print(tkm_input_names *names, tkm_buffer *content, tkm_error *error) {
    uint64_t count = names->starts.size;
    TKM_TRY(flag_shared_names(names, error));
    TKM_TRY(tkm_buffer_append(content, magic, sizeof magic, error));
    TKM_TRY(tkm_buffer_append(content, &count, sizeof count, error));
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = HEADER_BYTES + count * sizeof offset + names->starts.data[i];
        TKM_TRY(tkm_buffer_append(content, &offset, sizeof offset, error));
    }
    return tkm_buffer_append(content, names->entries.data, names->entries.size, error);
}

void tkm_input_names_free(tkm_input_names *names) {
    free(names->starts.data);
    tkm_buffer_free(&names->entries);
    *names = (tkm_input_names){0};
}

uint64_t tkm_input_names_count(tkm_bytes file) {
    if (file.size < HEADER_BYTES || memcmp(file.data, magic, sizeof magic) != 0) return 0;
    uint64_t count = tkm_load64(file.data + sizeof magic);
    return count <= (file.size - HEADER_BYTES) / sizeof count ? count : 0;
}

/* Takes the name at `*offset` if it ends within the file and is UTF-8; else gives NULL. */
static const char *take_name(tkm_bytes file, uint64_t *offset) {
    tkm_bytes name = {file.data + *offset, strnlen(file.data + *offset, file.size - *offset)};
    *offset += name.size + 1;
    bool is_sound =
        *offset <= file.size && tkm_utf8_valid_prefix(TKM_ISA_SCALAR, name) == name.size;
    return is_sound ? name.data : NULL;
}

bool tkm_input_names_find(tkm_bytes file, tkm_trace_span *span) {
    if (span->input >= tkm_input_names_count(file)) return false;
    uint64_t offset = tkm_load64(file.data + HEADER_BYTES + span->input * sizeof offset);
    if (offset >= file.size) return false;
    span->name_is_shared = file.data[offset++] != 0;
    span->source = take_name(file, &offset);
    span->file = span->source ? take_name(file, &offset) : NULL;
    return span->file != NULL;
}
