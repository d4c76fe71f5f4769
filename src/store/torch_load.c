#include "store/torch_load.h"

#include <stdio.h>
#include <stdlib.h>

#include "store/pickle.h"
#include "store/zip.h"

enum { LOCAL_HEADER_SIZE = 30, MAX_NAME_SIZE = 512, LEGACY_PICKLES_BEFORE_DATA = 3 };

static const tkm_bytes local_signature = {"PK\3\4", 4};

typedef struct loader {
    tkm_bytes bytes;
    const tkm_file *file;
    tkm_pickle pickle;
    tkm_error *error;
} loader;

static tkm_bytes rest_from(tkm_bytes bytes, size_t offset) {
    return tkm_bytes_slice(bytes, TKM_MIN(offset, bytes.size), bytes.size);
}

/* The name of the ZIP entry that `rest` starts with, and all that follows its header. */
static bool read_local_header(tkm_bytes rest, tkm_bytes *name, tkm_bytes *after) {
    if (rest.size < LOCAL_HEADER_SIZE || !tkm_bytes_starts_with(rest, local_signature))
        return false;
    size_t name_end = LOCAL_HEADER_SIZE + (size_t)tkm_load16(rest.data + 26);
    if (name_end > rest.size) return false;
    *name = tkm_bytes_slice(rest, LOCAL_HEADER_SIZE, name_end);
    *after = rest_from(rest, name_end + tkm_load16(rest.data + 28));
    return true;
}

static bool is_pickle_name(tkm_bytes name) {
    return tkm_bytes_ends_with(name, tkm_bytes_of("/data.pkl"));
}

tkm_torch_format tkm_torch_format_of(tkm_bytes bytes) {
    static const tkm_bytes legacy_magic = {"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19", 12};
    tkm_bytes name;
    tkm_bytes after;
    if (read_local_header(bytes, &name, &after))
        return is_pickle_name(name) ? TKM_TORCH_ZIP : TKM_TORCH_OTHER;
    /* The magic number is pickled: it follows the protocol, and from protocol 4 on a frame. */
    bool is_legacy = tkm_bytes_starts_with(rest_from(bytes, 2), legacy_magic) ||
                     tkm_bytes_starts_with(rest_from(bytes, 11), legacy_magic);
    return is_legacy ? TKM_TORCH_LEGACY : TKM_TORCH_OTHER;
}

static tkm_status refuse_big_endian(tkm_error *error) {
    return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                    "it was written on a big-endian machine; load and save it again with torch");
}

/* Storages in the order of the file, for containers that have no table to look them up in. */

static int by_key(const void *a, const void *b) {
    tkm_bytes left = (*(const tkm_storage *const *)a)->key;
    tkm_bytes right = (*(const tkm_storage *const *)b)->key;
    if (left.size != right.size) return left.size < right.size ? -1 : 1;
    return memcmp(left.data, right.data, left.size);
}

static void sort_storages(tkm_pickle *pickle) {
    if (pickle->storages.size > 0)
        qsort(pickle->storages.data, pickle->storages.size, sizeof(tkm_storage *), by_key);
}

/* Gives the storage `key` the bytes at the start of `*rest`, and takes them off. NULL if they are
 * not all there, or the key is unknown or has come before. */
static const tkm_storage *claim_storage(tkm_pickle *pickle, tkm_bytes key, tkm_bytes *rest) {
    if (pickle->storages.size == 0) return NULL;
    tkm_storage **begin = pickle->storages.data;
    tkm_storage **end = begin + pickle->storages.size;
    const tkm_storage *wanted = &(tkm_storage){key};
    tkm_storage **at = bsearch(&wanted, begin, pickle->storages.size, sizeof *at, by_key);
    if (!at || (*at)->bytes.data) return NULL;
    const tkm_storage *found = *at;
    size_t element_size = tkm_tensor_type_bits(found->type) / 8;
    if (found->count > rest->size / element_size) return NULL;
    tkm_bytes bytes = tkm_bytes_slice(*rest, 0, found->count * element_size);
    *rest = rest_from(*rest, bytes.size);
    while (at > begin && by_key(at - 1, &wanted) == 0) at--;
    for (; at < end && by_key(at, &wanted) == 0; at++) (*at)->bytes = bytes;
    return found;
}

/* The legacy format: the magic number, a version, facts about the machine, the data, the keys of
 * the storages, and then each storage after its count of elements. */

static tkm_status read_plain_pickle(loader *l, tkm_bytes *rest, tkm_value *out) {
    tkm_pickle pickle = {l->pickle.arena};
    tkm_status status = tkm_pickle_read(&pickle, *rest, l->error);
    *rest = rest_from(*rest, pickle.size);
    *out = pickle.root;
    tkm_pickle_free(&pickle);
    return status;
}

static tkm_status check_count(loader *l, const tkm_storage *storage) {
    uint64_t count;
    size_t offset = (size_t)(storage->bytes.data - l->bytes.data) - sizeof count;
    if (l->file)
        TKM_TRY(tkm_file_read_at(l->file, offset, &count, sizeof count, l->error));
    else
        count = tkm_load64(l->bytes.data + offset);
    if (count == storage->count) return TKM_OK;
    return tkm_fail(l->error, TKM_ERR_FORMAT,
                    "byte %zu: a storage is not of the size that its tensors declare; the file is "
                    "damaged",
                    offset);
}

static tkm_status load_legacy(loader *l) {
    tkm_bytes rest = l->bytes;
    tkm_value facts;
    for (int i = 0; i < LEGACY_PICKLES_BEFORE_DATA; i++)
        TKM_TRY(read_plain_pickle(l, &rest, &facts));
    const tkm_value *is_little_endian = tkm_value_find(&facts, "little_endian");
    if (is_little_endian && !tkm_value_integer(is_little_endian))
        return refuse_big_endian(l->error);

    TKM_TRY(tkm_pickle_read(&l->pickle, rest, l->error));
    rest = rest_from(rest, l->pickle.size);
    tkm_value keys;
    TKM_TRY(read_plain_pickle(l, &rest, &keys));
    sort_storages(&l->pickle);
    for (size_t i = 0; i < tkm_value_count(&keys) && rest.size >= sizeof(uint64_t); i++) {
        rest = rest_from(rest, sizeof(uint64_t));
        const tkm_storage *storage =
            claim_storage(&l->pickle, tkm_value_bytes(tkm_value_item(&keys, i)), &rest);
        if (!storage) break;
        TKM_TRY(check_count(l, storage));
    }
    return tkm_torch_check(&l->pickle, true, l->error);
}

/* The ZIP format: ARCHIVE/data.pkl first, and each storage as ARCHIVE/data/KEY. */

static const tkm_named_bytes *find_entry(const tkm_zip *zip, tkm_bytes archive, const char *folder,
                                         tkm_bytes name) {
    char path[MAX_NAME_SIZE];
    if (archive.size + strlen(folder) + name.size >= sizeof path) return NULL;
    snprintf(path, sizeof path, "%.*s%s%.*s", (int)archive.size, archive.data, folder,
             (int)name.size, name.data);
    return tkm_zip_find(zip, path);
}

static tkm_status load_entries(loader *l, const tkm_zip *zip, tkm_bytes archive) {
    const tkm_named_bytes *order = find_entry(zip, archive, "", tkm_bytes_of("byteorder"));
    if (order && !tkm_bytes_is(order->content, "little")) return refuse_big_endian(l->error);
    const tkm_named_bytes *data = find_entry(zip, archive, "", tkm_bytes_of("data.pkl"));
    if (!data)
        return tkm_fail(l->error, TKM_ERR_FORMAT, "data.pkl is missing; the file is damaged");
    TKM_TRY(tkm_pickle_read(&l->pickle, data->content, l->error));
    for (size_t i = 0; i < l->pickle.storages.size; i++) {
        tkm_storage *storage = l->pickle.storages.data[i];
        const tkm_named_bytes *entry = find_entry(zip, archive, "data/", storage->key);
        if (entry) storage->bytes = entry->content;
    }
    return tkm_torch_check(&l->pickle, false, l->error);
}

/* A truncated archive has lost its table. Following the entries from the front still finds the
 * first tensor that is cut off, which tells the user how far the recording got. */
static tkm_status find_cut(loader *l, tkm_bytes archive, tkm_bytes rest) {
    TKM_TRY(tkm_pickle_read(&l->pickle, rest, l->error));
    rest = rest_from(rest, l->pickle.size);
    sort_storages(&l->pickle);
    const tkm_bytes folder = tkm_bytes_of("data/");
    for (const char *at; (at = memmem(rest.data, rest.size, local_signature.data, 4));) {
        tkm_bytes name;
        if (!read_local_header(rest_from(rest, (size_t)(at - rest.data)), &name, &rest)) break;
        name = rest_from(name, archive.size);
        if (tkm_bytes_starts_with(name, folder) &&
            !claim_storage(&l->pickle, rest_from(name, folder.size), &rest))
            break;
    }
    TKM_TRY(tkm_torch_check(&l->pickle, true, l->error));
    return tkm_fail(l->error, TKM_ERR_FORMAT,
                    "the table at its end is missing; the file is truncated, so copy or record it "
                    "again");
}

/* torch writes no comment, so the record that ends its archives has a fixed place. */
static bool has_end_record(tkm_bytes bytes) {
    enum { END_RECORD_SIZE = 22 };
    return tkm_bytes_starts_with(rest_from(bytes, bytes.size - END_RECORD_SIZE),
                                 (tkm_bytes){"PK\5\6", 4});
}

static tkm_status load_zip(loader *l) {
    tkm_bytes name = tkm_bytes_of("/data.pkl");
    tkm_bytes after = {""};
    read_local_header(l->bytes, &name, &after);
    tkm_bytes archive = tkm_bytes_slice(name, 0, name.size - strlen("data.pkl"));
    tkm_zip zip;
    tkm_status status = tkm_zip_open_mapped(&zip, l->bytes, l->file, l->error);
    if (status == TKM_ERR_FORMAT && !has_end_record(l->bytes)) return find_cut(l, archive, after);
    if (status == TKM_OK) status = load_entries(l, &zip, archive);
    tkm_zip_close(&zip);
    return status;
}

tkm_status tkm_torch_load(tkm_bytes bytes, const tkm_file *file, tkm_arena *arena, tkm_value *root,
                          tkm_error *error) {
    tkm_torch_format format = tkm_torch_format_of(bytes);
    if (format == TKM_TORCH_OTHER)
        return tkm_fail(error, TKM_ERR_FORMAT, "it is %s; give a whole file from torch.save",
                        bytes.size == 0 ? "empty" : "not a file that torch.save wrote");
    loader l = {bytes, file, {arena}, error};
    tkm_status status = format == TKM_TORCH_ZIP ? load_zip(&l) : load_legacy(&l);
    *root = l.pickle.root;
    tkm_pickle_free(&l.pickle);
    return status;
}
