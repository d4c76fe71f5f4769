#include "dataset/labels.h"

#include <stdlib.h>

#include "dataset/sequences.h"

enum { BLOCK_TOKENS = 32 * 1024 };

#define LABEL(id_type, label_type)                                                                 \
    for (size_t i = 0; i < count; i++) {                                                           \
        label_type id = (label_type)((const id_type *)ids)[i];                                     \
        ((label_type *)labels)[i] = trained[i] ? id : TKM_IGNORED_LABEL;                           \
    }

static void label(void *restrict labels, const void *restrict ids, const uint8_t *restrict trained,
                  size_t count, size_t id_size) {
    if (id_size == 2) LABEL(uint16_t, int32_t)
    if (id_size == 4) LABEL(uint32_t, int32_t)
    if (id_size == 8) LABEL(uint64_t, int64_t)
}

static size_t label_size(const tkm_dataset_layout *layout) {
    return tkm_id_type_size(tkm_label_type(layout));
}

tkm_label_piece *tkm_label_pieces_pop(tkm_label_piece **list) {
    tkm_label_piece *piece = *list;
    if (piece) *list = piece->next;
    return piece;
}

void tkm_label_pieces_add(tkm_label_piece **list, tkm_label_piece *pieces) {
    for (tkm_label_piece *piece; (piece = tkm_label_pieces_pop(&pieces)); *list = piece)
        piece->next = *list;
}

tkm_label_piece *tkm_label_piece_fill(tkm_label_piece *used, const tkm_dataset_layout *layout,
                                      const tkm_placed_rows *run, const tkm_stretch *stretch) {
    size_t id_size = tkm_id_type_size(layout->id_type), capacity = used ? used->capacity : 0;
    tkm_label_piece *piece = used;
    if (capacity < stretch->tokens) {
        free(used);
        capacity = stretch->tokens + stretch->tokens / 2;
        piece = malloc(sizeof *piece + capacity * label_size(layout));
    }
    if (!piece) return NULL;
    *piece = (tkm_label_piece){NULL, stretch->at.batch_first_row,
                               stretch->at.tokens - stretch->at.batch_first_token, stretch->tokens,
                               capacity};
    label(piece->labels, (const char *)run->ids + stretch->first_token * id_size,
          run->trained + stretch->first_token, stretch->tokens, id_size);
    return piece;
}

tkm_label_piece *tkm_label_pieces_take(tkm_label_piece **list, uint64_t batch_first_row) {
    tkm_label_piece *taken = NULL;
    while (*list) {
        tkm_label_piece *piece = *list;
        if (piece->batch_first_row != batch_first_row) {
            list = &piece->next;
            continue;
        }
        *list = piece->next;
        piece->next = taken;
        taken = piece;
    }
    return taken;
}

void tkm_label_pieces_free(tkm_label_piece *list) {
    while (list) free(tkm_label_pieces_pop(&list));
}

static tkm_status load_trained(const tkm_closing_batch *batch, uint8_t *trained, tkm_error *error) {
    const tkm_shard *shard = batch->shard;
    size_t tokens = tkm_closing_count(batch, TKM_PER_TOKEN);
    if (!shard->layout->trains_all)
        return tkm_file_read_at(&shard->scratch[TKM_SCRATCH_TRAINED], batch->first.token, trained,
                                tokens, error);
    memset(trained, 1, tokens);
    tkm_sequence_block block;
    uint64_t sequences = tkm_closing_count(batch, TKM_PER_SEQUENCE);
    for (uint64_t done = 0, start = 0; done < sequences; done += block.count) {
        TKM_TRY(tkm_sequences_load(shard, batch->first.sequence + done, &block, error));
        for (size_t i = 0; i < block.count && start < tokens; start += block.items[i++].length)
            trained[start] = 0;
    }
    return TKM_OK;
}

/* `memory` has room for a block of ids and one of labels, and then a byte for each of the batch's
 * tokens. */
static tkm_status write_from_file(const tkm_closing_batch *batch, uint64_t offset, uint64_t *memory,
                                  tkm_error *error) {
    const tkm_shard *shard = batch->shard;
    size_t id_size = tkm_id_type_size(shard->layout->id_type), size = label_size(shard->layout);
    size_t tokens = tkm_closing_count(batch, TKM_PER_TOKEN);
    uint64_t *ids = memory, *labels = ids + BLOCK_TOKENS;
    uint8_t *trained = (uint8_t *)(labels + BLOCK_TOKENS);
    TKM_TRY(load_trained(batch, trained, error));
    TKM_TRY(tkm_output_flush(shard->data, error));
    for (size_t done = 0; done < tokens; done += BLOCK_TOKENS) {
        size_t count = TKM_MIN(tokens - done, BLOCK_TOKENS);
        TKM_TRY(tkm_file_read_at(tkm_output_file(shard->data), batch->ids_offset + done * id_size,
                                 ids, count * id_size, error));
        label(labels, ids, trained + done, count, id_size);
        TKM_TRY(tkm_output_write(shard->data, offset + done * size, labels, count * size, error));
    }
    return TKM_OK;
}

tkm_status tkm_labels_write(const tkm_closing_batch *batch, uint64_t offset, tkm_error *error) {
    const tkm_shard *shard = batch->shard;
    size_t tokens = tkm_closing_count(batch, TKM_PER_TOKEN), size = label_size(shard->layout),
           held = 0;
    for (const tkm_label_piece *piece = shard->labels; piece; piece = piece->next)
        held += piece->count;
    if (held == tokens) {
        for (const tkm_label_piece *piece = shard->labels; piece; piece = piece->next)
            TKM_TRY(tkm_output_write(shard->data, offset + piece->first * size, piece->labels,
                                     piece->count * size, error));
        return TKM_OK;
    }
    uint64_t *memory = malloc(sizeof *memory * 2 * BLOCK_TOKENS + tokens);
    tkm_status status =
        memory ? write_from_file(batch, offset, memory, error) : tkm_fail_memory(error);
    free(memory);
    return status;
}

tkm_status tkm_labels_count(const tkm_shard *shard, uint64_t *trained, tkm_error *error) {
    uint8_t flags[BLOCK_TOKENS];
    *trained = shard->layout->trains_all ? shard->tokens - shard->sequences : 0;
    if (shard->layout->trains_all) return TKM_OK;
    for (uint64_t done = 0; done < shard->tokens; done += BLOCK_TOKENS) {
        size_t count = TKM_MIN(shard->tokens - done, BLOCK_TOKENS);
        TKM_TRY(tkm_file_read_at(&shard->scratch[TKM_SCRATCH_TRAINED], done, flags, count, error));
        uint16_t sum = 0;
        for (size_t i = 0; i < count; i++) sum += flags[i];
        *trained += sum;
    }
    return TKM_OK;
}

TKM_ALWAYS_INLINE int64_t label_at(const char *labels, uint64_t token, size_t id_size) {
    return id_size == 8 ? (int64_t)tkm_load64(labels + 8 * token)
                        : (int32_t)tkm_load32(labels + 4 * token);
}

TKM_ALWAYS_INLINE bool follow_ids(const char *ids, const char *labels, uint64_t tokens,
                                  size_t id_size, uint64_t *trained) {
    uint64_t equal = 0, ignored = 0;
    for (uint64_t i = 0; i < tokens; i++) {
        int64_t id = id_size == 2 ? tkm_load16(ids + 2 * i) : tkm_load32(ids + id_size * i);
        equal += label_at(labels, i, id_size) == id;
        ignored += label_at(labels, i, id_size) == TKM_IGNORED_LABEL;
    }
    *trained += equal;
    return equal + ignored == tokens;
}

bool tkm_labels_are_sound(const tkm_row_batch *batch, const tkm_dataset_layout *layout,
                          uint64_t *trained) {
    const char *ids = batch->values[TKM_COLUMN_IDS], *labels = batch->values[TKM_COLUMN_LABELS];
    size_t id_size = tkm_id_type_size(layout->id_type);
    for (uint64_t i = 0, token = 0; i < batch->sequences; i++) {
        if (label_at(labels, token, id_size) != TKM_IGNORED_LABEL) return false;
        token += tkm_load32(batch->values[TKM_COLUMN_LENGTHS] + 4 * i);
    }
    return id_size == 2   ? follow_ids(ids, labels, batch->tokens, 2, trained)
           : id_size == 4 ? follow_ids(ids, labels, batch->tokens, 4, trained)
                          : follow_ids(ids, labels, batch->tokens, 8, trained);
}
