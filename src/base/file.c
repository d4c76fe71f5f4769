#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/storage/fetcher.h"
#include "base/storage/moving.h"
#include "base/storage/object_file.h"
#include "base/temporary.h"

static tkm_status open_with_flags(tkm_file *file, const char *path, int flags, tkm_error *error) {
    *file = (tkm_file){0};
    TKM_TRY(tkm_require_local_path(path, error));
    int descriptor = open(path, flags | O_CLOEXEC, 0666);
    if (descriptor < 0) return tkm_fail_errno(error, path, flags & O_CREAT ? "create" : "open");
    *file = (tkm_file){descriptor, strdup(path)};
    if (file->path) return TKM_OK;
    close(descriptor);
    return tkm_fail_memory(error);
}

static tkm_status open_address(tkm_file *file, const char *address, tkm_error *error) {
    *file = (tkm_file){0};
    tkm_object_facts facts;
    TKM_TRY(tkm_fetcher_stat(address, &facts, error));
    return tkm_file_open_object(file, address,
                                (tkm_pinned_object){address, facts.version, facts.size}, error);
}

tkm_status tkm_file_open(tkm_file *file, const char *path, tkm_file_mode mode, tkm_error *error) {
    static const int flags[] = {[TKM_FILE_READ] = O_RDONLY,
                                [TKM_FILE_CREATE] = O_RDWR | O_CREAT | O_TRUNC,
                                [TKM_FILE_UPDATE] = O_RDWR | O_CREAT};
    if (mode == TKM_FILE_READ && tkm_is_remote(path)) return open_address(file, path, error);
    return open_with_flags(file, path, flags[mode], error);
}

void tkm_file_close(tkm_file *file) {
    if (!file->path) return;
    if (file->object)
        tkm_object_file_free(file->object);
    else
        close(file->descriptor);
    free(file->path);
    *file = (tkm_file){0};
}

tkm_status tkm_file_size(const tkm_file *file, uint64_t *size, tkm_error *error) {
    if (file->object) {
        *size = tkm_object_file_size(file->object);
        return TKM_OK;
    }
    struct stat facts;
    if (fstat(file->descriptor, &facts) != 0) return tkm_fail_errno(error, file->path, "examine");
    *size = (uint64_t)facts.st_size;
    return TKM_OK;
}

static tkm_status read_object(tkm_object_file *object, void *data, size_t size, size_t *got,
                              tkm_error *error) {
    uint64_t *position = tkm_object_file_position(object), end = tkm_object_file_size(object);
    size = TKM_MIN(size, end - TKM_MIN(*position, end));
    *got = 0;
    TKM_TRY(tkm_object_file_read(object, *position, data, size, error));
    *position += *got = size;
    return TKM_OK;
}

tkm_status tkm_file_read(const tkm_file *file, void *data, size_t size, size_t *got,
                         tkm_error *error) {
    if (file->object) return read_object(file->object, data, size, got, error);
    for (*got = 0; *got < size;) {
        ssize_t moved = read(file->descriptor, (char *)data + *got, size - *got);
        if (moved == 0) break;
        if (moved > 0) *got += (size_t)moved;
        if (moved < 0 && errno != EINTR) return tkm_fail_errno(error, file->path, "read");
    }
    return TKM_OK;
}

tkm_status tkm_file_seek(const tkm_file *file, uint64_t offset, tkm_error *error) {
    if (file->object)
        *tkm_object_file_position(file->object) = offset;
    else if (lseek(file->descriptor, (off_t)offset, SEEK_SET) < 0)
        return tkm_fail_errno(error, file->path, "read");
    return TKM_OK;
}

tkm_status tkm_file_expect(const tkm_file *file, const tkm_byte_range *ranges, size_t count,
                           tkm_error *error) {
    return file->object ? tkm_object_file_expect(file->object, ranges, count, error) : TKM_OK;
}

static tkm_status fail_short(const tkm_file *file, uint64_t end, tkm_error *error) {
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "%s: ends before byte %" PRIu64 "; it is cut short, or changed while it was "
                    "being read",
                    file->path, end);
}

tkm_status tkm_file_read_at(const tkm_file *file, uint64_t offset, void *data, size_t size,
                            tkm_error *error) {
    if (file->object) {
        uint64_t end = tkm_object_file_size(file->object);
        if (size > end - TKM_MIN(offset, end)) return fail_short(file, offset + size, error);
        return tkm_object_file_read(file->object, offset, data, size, error);
    }
    for (size_t done = 0; done < size;) {
        ssize_t moved =
            pread(file->descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (moved == 0) return fail_short(file, offset + size, error);
        if (moved > 0) done += (size_t)moved;
        if (moved < 0 && errno != EINTR) return tkm_fail_errno(error, file->path, "read");
    }
    return TKM_OK;
}

tkm_status tkm_file_write_at(const tkm_file *file, uint64_t offset, const void *data, size_t size,
                             tkm_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t moved = pwrite(file->descriptor, (const char *)data + done, size - done,
                               (off_t)(offset + done));
        if (moved > 0) done += (size_t)moved;
        if (moved < 0 && errno != EINTR) return tkm_fail_errno(error, file->path, "write");
    }
    return TKM_OK;
}

tkm_status tkm_file_truncate(const tkm_file *file, uint64_t size, tkm_error *error) {
    if (ftruncate(file->descriptor, (off_t)size) == 0) return TKM_OK;
    return tkm_fail_errno(error, file->path, "resize");
}

tkm_status tkm_file_sync(const tkm_file *file, tkm_error *error) {
    if (fsync(file->descriptor) == 0) return TKM_OK;
    return tkm_fail_errno(error, file->path, "write to disk");
}

tkm_status tkm_file_save(const char *path, tkm_bytes content, tkm_error *error) {
    tkm_file file;
    TKM_TRY(tkm_file_open(&file, path, TKM_FILE_CREATE, error));
    tkm_status status = tkm_file_write_at(&file, 0, content.data, content.size, error);
    if (status == TKM_OK) status = tkm_file_sync(&file, error);
    tkm_file_close(&file);
    return status;
}

static tkm_status map_open_file(const tkm_file *file, tkm_bytes *out, tkm_error *error) {
    struct stat facts;
    if (fstat(file->descriptor, &facts) != 0) return tkm_fail_errno(error, file->path, "examine");
    if (!S_ISREG(facts.st_mode))
        return tkm_fail(error, TKM_ERR_FORMAT, "%s: is not a regular file", file->path);
    size_t size = (size_t)facts.st_size;
    const void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file->descriptor, 0) : "";
    if (data == MAP_FAILED) return tkm_fail_errno(error, file->path, "map");
    *out = (tkm_bytes){data, size};
    return TKM_OK;
}

static tkm_status map_address(const char *address, tkm_bytes *out, tkm_error *error) {
    tkm_object_facts facts;
    tkm_file copy;
    TKM_TRY(tkm_storage_stat(address, &facts, error));
    TKM_TRY(tkm_temporary_create(NULL, &copy, error));
    tkm_status status =
        tkm_download((tkm_pinned_object){address, facts.version, facts.size}, &copy, error);
    if (status == TKM_OK) status = map_open_file(&copy, out, error);
    tkm_file_close(&copy);
    return status;
}

tkm_status tkm_file_map(const char *path, tkm_bytes *out, tkm_error *error) {
    *out = (tkm_bytes){0};
    if (tkm_is_remote(path)) return map_address(path, out, error);
    tkm_file file;
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer instead of failing. */
    TKM_TRY(open_with_flags(&file, path, O_RDONLY | O_NONBLOCK, error));
    tkm_status status = map_open_file(&file, out, error);
    tkm_file_close(&file);
    return status;
}

void tkm_file_unmap(tkm_bytes *mapped) {
    if (mapped->size > 0) munmap((void *)mapped->data, mapped->size);
    *mapped = (tkm_bytes){0};
}
