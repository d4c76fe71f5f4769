/* One input as several files, and files on disk for the readers that take a path. */
#include <stdio.h>
#include <stdlib.h>

#include "base/digest.h"
#include "base/folder.h"
#include "fuzz.h"

tkm_bytes fuzz_take_until(tkm_bytes *rest, const char *mark) {
    const char *found = memmem(rest->data, rest->size, mark, strlen(mark));
    tkm_bytes taken = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = tkm_bytes_slice(*rest, found ? taken.size + strlen(mark) : taken.size, rest->size);
    return taken;
}

bool fuzz_is_inner_name(const char *name) {
    return name[0] && name[0] != '/' && !strstr(name, "..");
}

bool fuzz_bundle_read(fuzz_bundle *bundle, tkm_bytes input) {
    fuzz_take_until(&input, "==> ");
    for (bundle->count = 0; input.size > 0 && bundle->count < FUZZ_MOST_FILES; bundle->count++) {
        tkm_bytes given = fuzz_take_until(&input, " <==\n");
        char *name = bundle->names[bundle->count];
        snprintf(name, FUZZ_NAME_SIZE, "%.*s", TKM_SHOW(given));
        if (!fuzz_is_inner_name(name)) return false;
        bundle->files[bundle->count] = (tkm_named_bytes){name, fuzz_take_until(&input, "\n==> ")};
    }
    return bundle->count > 0;
}

/* Gives a changed manifest its digest, or no change would get past that check. */
static tkm_bytes seal(tkm_bytes manifest, tkm_buffer *sealed) {
    static const char key[] = "\"manifest_digest\": \"";
    tkm_bytes before = fuzz_take_until(&manifest, key);
    sealed->size = 0;
    FUZZ_MUST(tkm_buffer_append(sealed, before.data, before.size, NULL));
    FUZZ_MUST(tkm_buffer_append(sealed, key, strlen(key), NULL));
    tkm_hex digest = tkm_digest_hex(tkm_digest_bytes(tkm_buffer_bytes(sealed)));
    FUZZ_MUST(tkm_buffer_printf(sealed, NULL, "%s\"\n}\n", digest.text));
    return tkm_buffer_bytes(sealed);
}

static char scratch[1024], files_folder[1100], last_path[1200];

static void remove_scratch(void) {
    tkm_path_remove(scratch, NULL);
}

static void make_scratch(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/tokenmill-fuzz-XXXXXX", parent ? parent : "/tmp");
    FUZZ_CHECK(mkdtemp(scratch) && atexit(remove_scratch) == 0);
    snprintf(files_folder, sizeof files_folder, "%s/files", scratch);
}

/* Not tkm_file_save(), which waits for the disk. */
static bool save(tkm_named_bytes file) {
    snprintf(last_path, sizeof last_path, "%s/%s", files_folder, file.name);
    char *slash = strrchr(last_path, '/');
    *slash = '\0';
    bool has_folder = tkm_folder_create(last_path, NULL) == TKM_OK;
    *slash = '/';
    FILE *stream = has_folder ? fopen(last_path, "wb") : NULL;
    if (!stream) return false;
    size_t written = fwrite(file.content.data, 1, file.content.size, stream);
    FUZZ_CHECK(fclose(stream) == 0 && written == file.content.size);
    return true;
}

const char *fuzz_save_files(const tkm_named_bytes *files, size_t count) {
    if (!scratch[0]) make_scratch();
    FUZZ_MUST(tkm_path_remove(files_folder, &fuzz_error));
    tkm_buffer sealed = {0};
    bool is_saved = true;
    for (size_t i = 0; is_saved && i < count; i++) {
        tkm_named_bytes file = files[i];
        if (strcmp(tkm_path_name(file.name), "tokenmill.json") == 0)
            file.content = seal(file.content, &sealed);
        is_saved = save(file);
    }
    tkm_buffer_free(&sealed);
    return is_saved ? files_folder : NULL;
}

const char *fuzz_save_file(const char *name, tkm_bytes content) {
    return fuzz_save_files(&(tkm_named_bytes){name, content}, 1) ? last_path : NULL;
}
