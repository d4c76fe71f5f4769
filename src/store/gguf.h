/* The metadata and tensor table of a GGUF file, version 2 or 3. All of it is checked on opening. */
#ifndef TKM_STORE_GGUF_H
#define TKM_STORE_GGUF_H

#include "base/arena.h"
#include "base/buffer.h"
#include "tokenmill/store.h"
#include "tokenmill/tensor.h"

/* The numbers are the format's. */
typedef enum tkm_gguf_type {
    TKM_GGUF_U8,
    TKM_GGUF_I8,
    TKM_GGUF_U16,
    TKM_GGUF_I16,
    TKM_GGUF_U32,
    TKM_GGUF_I32,
    TKM_GGUF_F32,
    TKM_GGUF_BOOL,
    TKM_GGUF_STRING,
    TKM_GGUF_ARRAY,
    TKM_GGUF_U64,
    TKM_GGUF_I64,
    TKM_GGUF_F64
} tkm_gguf_type;

typedef struct tkm_gguf_value {
    const char *key;
    tkm_gguf_type type; /* Of an array, the type of its items. */
    bool is_array;
    size_t count;    /* 1 unless it is an array. */
    tkm_bytes items; /* As they lie in the file. */
} tkm_gguf_value;

typedef struct tkm_gguf {
    const char *name;       /* Within its store, for tkm_store_blame(). */
    tkm_gguf_value *values; /* Sorted by key. */
    size_t value_count;
    tkm_tensor *tensors; /* In the order of the file. */
    size_t tensor_count;
    tkm_arena arena;
} tkm_gguf;

/* A glob for the first part of a split file. */
#define TKM_GGUF_FIRST_PART "*-00001-of-[0-9][0-9][0-9][0-9][0-9].gguf"

/* The store's GGUF file: its single file if that has GGUF's magic, else the only *.gguf in it (the
 * first part of a split one); NULL if there is none. */
const char *tkm_gguf_find_file(const tkm_store *store);

/* Borrows `name` and the store's bytes. On failure `*gguf` is empty. */
tkm_status tkm_gguf_open(tkm_gguf *gguf, const tkm_store *store, const char *name,
                         tkm_error *error);
void tkm_gguf_close(tkm_gguf *gguf); /* Accepts {0}. */

/* NULL if absent. */
const tkm_gguf_value *tkm_gguf_find(const tkm_gguf *gguf, const char *key);

/* An absent key leaves `*out` as it was. One of another type is an error that names the key; the
 * caller adds the file's name. An integer may have any width. */
tkm_status tkm_gguf_string(const tkm_gguf *gguf, const char *key, tkm_bytes *out, tkm_error *error);
tkm_status tkm_gguf_integer(const tkm_gguf *gguf, const char *key, int64_t *out, tkm_error *error);
tkm_status tkm_gguf_bool(const tkm_gguf *gguf, const char *key, bool *out, tkm_error *error);
tkm_status tkm_gguf_array(const tkm_gguf *gguf, const char *key, tkm_gguf_type item_type,
                          const tkm_gguf_value **out, tkm_error *error);

/* Item `index` of a value of an integer or boolean type, and of a floating-point type. */
int64_t tkm_gguf_integer_at(const tkm_gguf_value *value, size_t index);
double tkm_gguf_real_at(const tkm_gguf_value *value, size_t index);

/* Takes the first string off `rest`, which starts as the `items` of a value of strings. */
static inline tkm_bytes tkm_gguf_next_string(tkm_bytes *rest) {
    tkm_bytes string = {rest->data + sizeof(uint64_t), tkm_load64(rest->data)};
    *rest = tkm_bytes_slice(*rest, sizeof(uint64_t) + string.size, rest->size);
    return string;
}

#endif
