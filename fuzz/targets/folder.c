/* Choosing the data among a folder's files: dataset cards, the lists of `save_to_disk`, and the
 * names of splits and shards. The input is a bundle, which is listed as a folder and as a tar file.
 * A file named ".glob" holds a pattern to list in place of the whole. */
#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

#include "corpus/inventory.h"
#include "fuzz.h"

static bool list(const char *root, const char *glob) {
    char *path = tkm_format("%s%s%s", root, glob ? "/" : "", glob ? glob : "");
    tkm_corpus *corpus;
    bool accepted =
        FUZZ_ACCEPTS(tkm_corpus_open(&(tkm_input){path}, 1, NULL, &corpus, &fuzz_error)) &&
        FUZZ_ACCEPTS(tkm_corpus_check_folders(corpus, &fuzz_error));
    FUZZ_CHECK(!accepted || tkm_corpus_file_count(corpus) > 0);
    for (size_t i = 0; accepted && i < tkm_corpus_file_count(corpus); i++) {
        const tkm_corpus_file *file = tkm_corpus_file_at(corpus, i);
        FUZZ_CHECK(tkm_bytes_ends_with(tkm_bytes_of(file->path), tkm_bytes_of(file->name)));
    }
    if (accepted) FUZZ_MUST(tkm_corpus_check_unchanged(corpus, &fuzz_error));
    tkm_corpus_free(corpus);
    free(path);
    return accepted;
}

/* Mutations of a tar's own bytes seldom get past the checksums of its headers. */
static const char *save_as_tar(const fuzz_bundle *bundle, size_t content_size) {
    size_t room = content_size + 2 * TKM_KIB * (FUZZ_MOST_FILES + 1), size = 0;
    char *tar = malloc(room);
    struct archive *writer = archive_write_new();
    FUZZ_CHECK(tar && writer && archive_write_set_format_gnutar(writer) == ARCHIVE_OK &&
               archive_write_set_bytes_per_block(writer, 0) == ARCHIVE_OK &&
               archive_write_open_memory(writer, tar, room, &size) == ARCHIVE_OK);
    for (const tkm_named_bytes *file = bundle->files; file < bundle->files + bundle->count;
         file++) {
        struct archive_entry *header = archive_entry_new();
        archive_entry_set_pathname(header, file->name);
        archive_entry_set_filetype(header, AE_IFREG);
        archive_entry_set_size(header, (la_int64_t)file->content.size);
        FUZZ_CHECK(archive_write_header(writer, header) >= ARCHIVE_WARN &&
                   archive_write_data(writer, file->content.data, file->content.size) >= 0);
        archive_entry_free(header);
    }
    FUZZ_CHECK(archive_write_free(writer) == ARCHIVE_OK);
    const char *path = fuzz_save_file("all.tar", (tkm_bytes){tar, size});
    free(tar);
    return path;
}

bool fuzz_target(tkm_bytes input) {
    fuzz_bundle bundle;
    if (!fuzz_bundle_read(&bundle, input)) return false;
    tkm_named_bytes first = bundle.files[0];
    char *glob =
        strcmp(first.name, ".glob") ? NULL : strndup(first.content.data, first.content.size);
    const char *folder = fuzz_save_files(bundle.files, bundle.count);
    bool is_safe = folder && (!glob || fuzz_is_inner_name(glob));
    bool accepted = is_safe && list(folder, glob);
    if (is_safe) list(save_as_tar(&bundle, input.size), glob);
    free(glob);
    return accepted;
}
