#include "dataset/labels.h"

#include <stdlib.h>

enum { BLOCK_TOKENS = 32 * 1024 };

typedef struct block {
    uint64_t ids[BLOCK_TOKENS], labels[BLOCK_TOKENS]; /* Wide enough for any type. */
    uint8_t trained[BLOCK_TOKENS];
} block;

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

static tkm_status write_blocks(const tkm_shard *shard, tkm_label_range range, block *memory,
                               tkm_error *error) {
    size_t id_size = tkm_id_type_size(shard->layout->id_type);
    size_t label_size = tkm_id_type_size(tkm_label_type(shard->layout));
    for (uint64_t done = 0; done < range.tokens; done += BLOCK_TOKENS) {
        size_t count = TKM_MIN(range.tokens - done, BLOCK_TOKENS);
        TKM_TRY(tkm_file_read_at(tkm_output_file(shard->data), range.ids_at + done * id_size,
                                 memory->ids, count * id_size, error));
        TKM_TRY(tkm_file_read_at(&shard->scratch[TKM_SCRATCH_TRAINED], range.first_token + done,
                                 memory->trained, count, error));
        label(memory->labels, memory->ids, memory->trained, count, id_size);
        TKM_TRY(tkm_output_write(shard->data, range.labels_at + done * label_size, memory->labels,
                                 count * label_size, error));
    }
    return TKM_OK;
}

tkm_status tkm_labels_write(const tkm_shard *shard, tkm_label_range range, tkm_error *error) {
    block *memory = malloc(sizeof *memory);
    if (!memory) return tkm_fail_memory(error);
    tkm_status status = write_blocks(shard, range, memory, error);
    free(memory);
    return status;
}

tkm_status tkm_labels_count(const tkm_shard *shard, uint64_t *trained, tkm_error *error) {
    uint8_t flags[BLOCK_TOKENS];
    *trained = 0;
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
