/* A corpus as it was listed, for a process that may have another working folder and machine. */
#include <stdlib.h>

#include "base/folder.h"
#include "corpus/catalog.h"
#include "corpus/share.h"

static tkm_status transfer_text(tkm_transfer *self, tkm_bytes *text, tkm_arena *arena) {
    tkm_buffer copy = {0};
    tkm_status status = TKM_OK;
    if (self->out && text->data)
        status = tkm_buffer_printf(&copy, self->error, "%.*s", (int)text->size, text->data);
    const char *string = copy.data;
    if (status == TKM_OK) status = tkm_transfer_string(self, &string, arena);
    if (status == TKM_OK && !self->out && string) *text = tkm_bytes_of(string);
    tkm_buffer_free(&copy);
    return status;
}

static tkm_status transfer_dialect(tkm_transfer *self, tkm_dialect *dialect, tkm_arena *arena) {
    TKM_TRANSFER(self, dialect->format);
    TKM_TRANSFER(self, dialect->unit);
    TKM_TRANSFER(self, dialect->names_field);
    TKM_TRANSFER(self, dialect->delimiter);
    TKM_TRANSFER(self, dialect->has_quotes);
    TKM_TRY(transfer_text(self, &dialect->field, arena));
    TKM_TRY(transfer_text(self, &dialect->separator, arena));
    return tkm_transfer_string(self, &dialect->encoding, arena);
}

/* Not the stamp: machines need not agree on inode numbers. */
static tkm_status transfer_entry(tkm_transfer *self, tkm_entry *entry, const char **path,
                                 tkm_arena *arena) {
    TKM_TRY(tkm_transfer_string(self, path, arena));
    TKM_TRY(tkm_transfer_string(self, &entry->file.name, arena));
    TKM_TRANSFER(self, entry->file.size);
    TKM_TRANSFER(self, entry->modified);
    TKM_TRANSFER(self, entry->format);
    TKM_TRANSFER(self, entry->compression);
    TKM_TRANSFER(self, entry->member);
    TKM_TRANSFER(self, entry->member_name_size);
    TKM_TRANSFER(self, entry->archive_size);
    return tkm_is_remote(*path) ? tkm_transfer_string(self, &entry->file.version, arena) : TKM_OK;
}

static tkm_status write_entry(tkm_transfer *self, tkm_entry *entry) {
    char *absolute = NULL;
    if (entry->address)
        TKM_TRY(tkm_require_no_secret(entry->address, "stored in a plan", self->error));
    TKM_TRY(tkm_path_absolute(entry->file.path, &absolute, self->error));
    tkm_status status = transfer_entry(self, entry, &(const char *){absolute}, NULL);
    free(absolute);
    return status;
}

static tkm_status read_entry(tkm_transfer *self, tkm_corpus *corpus) {
    tkm_entry entry = {0};
    TKM_TRY(transfer_entry(self, &entry, &entry.file.path, &corpus->arena));
    entry.file.format = tkm_input_format_name(entry.format);
    if (entry.file.version) {
        char room[PATH_MAX];
        entry.address =
            tkm_arena_copy(&corpus->arena, tkm_bytes_of(tkm_entry_disk_path(&entry, room)));
        if (!entry.address) return tkm_fail_memory(self->error);
    }
    return TKM_PUSH(&corpus->entries, self->error, entry);
}

static tkm_status transfer_left_out(tkm_transfer *self, tkm_corpus *corpus) {
    size_t count = corpus->left_out.size;
    TKM_TRANSFER(self, corpus->left_out_total);
    TKM_TRANSFER(self, count);
    for (size_t i = 0; i < count; i++) {
        if (!self->out) TKM_TRY(TKM_PUSH(&corpus->left_out, self->error, (tkm_left_out){0}));
        TKM_TRY(tkm_transfer_string(self, &corpus->left_out.data[i].name, &corpus->arena));
        TKM_TRY(tkm_transfer_string(self, &corpus->left_out.data[i].reason, &corpus->arena));
    }
    return TKM_OK;
}

tkm_status tkm_corpus_transfer(tkm_transfer *transfer, tkm_corpus **corpus) {
    if (!transfer->out) *corpus = calloc(1, sizeof **corpus);
    tkm_corpus *self = *corpus;
    if (!self) return tkm_fail_memory(transfer->error);
    TKM_TRY(transfer_dialect(transfer, &self->dialect, &self->arena));
    size_t count = self->entries.size;
    TKM_TRANSFER(transfer, count);
    for (size_t i = 0; i < count; i++)
        TKM_TRY(transfer->out ? write_entry(transfer, &self->entries.data[i])
                              : read_entry(transfer, self));
    return transfer_left_out(transfer, self);
}
