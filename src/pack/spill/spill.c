#include "pack/spill/spill.h"

#include <stdlib.h>

#include "base/folder.h"
#include "base/page_cache.h"
#include "pack/spill/spill_chain.h"

/* A call to read costs about as much as copying the first number of bytes. */
enum { READ_COST_BYTES = 2048, JOINT_READ_BYTES = 32 * 1024 };

static tkm_status open_file(tkm_file *file, const char *stem, const char *suffix,
                            tkm_file_mode mode, uint64_t needed, tkm_error *error) {
    char *path = tkm_format("%s.%s", stem, suffix);
    if (!path) return tkm_fail_memory(error);
    tkm_status status = tkm_file_open(file, path, mode, error);
    free(path);
    TKM_TRY(status);
    uint64_t size = 0;
    TKM_TRY(tkm_file_size(file, &size, error));
    if (size >= needed) return TKM_OK;
    return tkm_fail(error, TKM_ERR_MISMATCH, "%s: was removed or cut short", file->path);
}

/* The words of an entry on disk. */
static size_t entry_words(const tkm_spill *spill) {
    return 1 + (size_t)__builtin_popcount(spill->columns);
}

static tkm_status open_files(tkm_spill *spill, const char *stem, tkm_file_mode mode,
                             tkm_error *error) {
    tkm_spill_size stored = tkm_spill_minus(spill->size, spill->absent);
    bool is_view = spill->columns & TKM_COLUMN_BIT(TKM_BASE_END);
    if (!is_view)
        TKM_TRY(open_file(&spill->ids, stem, "ids", mode, stored.tokens * spill->width, error));
    return open_file(&spill->index, stem, "index", mode,
                     stored.documents * entry_words(spill) * sizeof(uint64_t), error);
}

tkm_status tkm_spill_open(tkm_spill *spill, const char *stem, tkm_error *error) {
    return open_files(spill, stem, TKM_FILE_UPDATE, error);
}

tkm_status tkm_spill_open_to_read(tkm_spill *spill, const char *stem, tkm_error *error) {
    tkm_status status = open_files(spill, stem, TKM_FILE_READ, error);
    if (status != TKM_OK) tkm_spill_close(spill);
    return status;
}

void tkm_spill_close(tkm_spill *spill) {
    tkm_file_close(&spill->ids);
    tkm_file_close(&spill->index);
    tkm_spill_chain_free(spill->chain);
    spill->chain = NULL;
}

tkm_status tkm_spill_sync(const tkm_spill *spill, tkm_error *error) {
    if (spill->ids.path) TKM_TRY(tkm_file_sync(&spill->ids, error));
    return spill->index.path ? tkm_file_sync(&spill->index, error) : TKM_OK;
}

tkm_status tkm_spill_remove(tkm_spill *spill, tkm_error *error) {
    if (spill->ids.path) TKM_TRY(tkm_path_remove(spill->ids.path, error));
    if (spill->index.path) TKM_TRY(tkm_path_remove(spill->index.path, error));
    tkm_spill_close(spill);
    return TKM_OK;
}

/* The stored entries are read into the same memory, and widened from the last to the first. */
tkm_status tkm_spill_read_index(const tkm_spill *spill, uint64_t first, size_t count,
                                tkm_spill_entry *entries, tkm_error *error) {
    if (spill->chain) return tkm_spill_chain_read_index(spill->chain, first, count, entries, error);
    size_t size = entry_words(spill) * sizeof(uint64_t);
    TKM_TRY(tkm_file_read_at(&spill->index, (first - spill->absent.documents) * size, entries,
                             count * size, error));
    for (size_t i = count; i-- > 0;) {
        const uint64_t *word = (const uint64_t *)entries + i * entry_words(spill);
        tkm_spill_entry entry = {*word++};
        for (size_t column = 0; column < TKM_SPILL_COLUMNS; column++)
            if (spill->columns & TKM_COLUMN_BIT(column)) entry.columns[column] = *word++;
        entries[i] = entry;
    }
    return TKM_OK;
}

tkm_status tkm_spill_write_index(const tkm_spill *spill, uint64_t first, size_t count,
                                 tkm_spill_entry *entries, tkm_error *error) {
    uint64_t *word = (uint64_t *)entries;
    for (size_t i = 0; i < count; i++) {
        tkm_spill_entry entry = entries[i];
        *word++ = entry.end;
        for (size_t column = 0; column < TKM_SPILL_COLUMNS; column++)
            if (spill->columns & TKM_COLUMN_BIT(column)) *word++ = entry.columns[column];
    }
    size_t size = entry_words(spill) * sizeof *word;
    return tkm_file_write_at(&spill->index, (first - spill->absent.documents) * size, entries,
                             count * size, error);
}

static uint64_t id_offset(const tkm_spill *spill, uint64_t token) {
    return (token - spill->absent.tokens) * spill->width;
}

tkm_status tkm_spill_write_ids(const tkm_spill *spill, uint64_t first, tkm_bytes ids,
                               tkm_error *error) {
    return tkm_file_write_at(&spill->ids, id_offset(spill, first), ids.data, ids.size, error);
}

void tkm_spill_read_ahead(const tkm_spill *spill, uint64_t first, uint64_t count) {
    if (!spill->chain)
        tkm_file_read_ahead(&spill->ids, id_offset(spill, first), count * spill->width);
}

tkm_status tkm_spill_read_ids(const tkm_spill *spill, uint64_t first, size_t count, char *ids,
                              tkm_error *error) {
    if (spill->chain) return tkm_spill_chain_read_ids(spill->chain, first, count, ids, error);
    return tkm_file_read_at(&spill->ids, id_offset(spill, first), ids, count * spill->width, error);
}

/* How many pieces, from `first` on, one read should take. */
static size_t count_close_pieces(const tkm_spill_piece *first, size_t count, size_t width) {
    size_t taken = 1;
    for (; taken < count; taken++) {
        uint64_t end_before = first[taken - 1].first + first[taken - 1].count;
        uint64_t end = first[taken].first + first[taken].count;
        if (first[taken].first < end_before || (end - end_before) * width > READ_COST_BYTES ||
            (end - first->first) * width > JOINT_READ_BYTES)
            break;
    }
    return taken;
}

tkm_status tkm_spill_read_pieces(const tkm_spill *spill, const tkm_spill_pieces *pieces,
                                 tkm_error *error) {
    char joint[JOINT_READ_BYTES];
    size_t width = spill->width;
    for (size_t done = 0; done < pieces->size;) {
        const tkm_spill_piece *first = &pieces->data[done];
        size_t count = count_close_pieces(first, pieces->size - done, width);
        uint64_t tokens = first[count - 1].first + first[count - 1].count - first->first;
        TKM_TRY(
            tkm_spill_read_ids(spill, first->first, tokens, count > 1 ? joint : first->to, error));
        for (size_t i = 0; count > 1 && i < count; i++)
            memcpy(first[i].to, joint + (first[i].first - first->first) * width,
                   first[i].count * width);
        done += count;
    }
    return TKM_OK;
}

tkm_status tkm_spill_entry_to_batch(const tkm_spill_entry *entry, tkm_column_set columns,
                                    tkm_token_batch *batch, tkm_error *error) {
    for (size_t column = 0; column < TKM_DOCUMENT_COLUMN_COUNT; column++)
        if (columns & TKM_COLUMN_BIT(column))
            TKM_TRY(TKM_PUSH(&batch->columns[column], error, entry->columns[column]));
    return TKM_OK;
}

tkm_status tkm_spill_fail_damaged(const tkm_spill *spill, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_FORMAT, "%s: is damaged",
                    spill->chain ? "an index that a task has written" : spill->index.path);
}

tkm_status tkm_spill_start(const tkm_spill *spill, uint64_t document, uint64_t *token,
                           tkm_error *error) {
    tkm_spill_entry before = {spill->absent.tokens};
    if (document > spill->absent.documents)
        TKM_TRY(tkm_spill_read_index(spill, document - 1, 1, &before, error));
    *token = before.end;
    return TKM_OK;
}
