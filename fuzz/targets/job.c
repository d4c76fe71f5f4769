/* The values of options, and the job that they describe, run to its end. The input is a bundle for
 * fuzz_job_open(), whose first file is named after the command. It may hold an earlier output in
 * out/, which the job then compares itself with. */
#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "subjects.h"
#include "tokenmill/count.h"
#include "tokenmill/dataset.h"

enum { SMALL_CHUNK = 100 };

typedef struct saved_job {
    fuzz_bundle bundle;
    const char *folder;
    uint32_t command;
} saved_job;

typedef enum run_outcome { REFUSED, DONE, UP_TO_DATE } run_outcome;

static void check_json_lines(const char *folder, const char *name) {
    char *path = tkm_path_join(folder, name);
    tkm_bytes content = {0};
    if (tkm_path_kind_of(path) == TKM_PATH_FILE)
        FUZZ_MUST(tkm_file_map(path, &content, &fuzz_error));
    for (tkm_bytes rest = content; rest.size > 0;) fuzz_check_json(fuzz_take_until(&rest, "\n"));
    tkm_file_unmap(&content);
    free(path);
}

static run_outcome write_output(tkm_pack *job, const char *path, tkm_buffer *manifest) {
    const tkm_pack_result *result;
    if (!FUZZ_ACCEPTS(tkm_pack_run(job, path, &result, &fuzz_error))) return REFUSED;
    FUZZ_MUST(tkm_buffer_printf(manifest, NULL, "%s", result->manifest));
    if (result->already_complete) return UP_TO_DATE;
    FUZZ_MUST(tkm_dataset_verify(path, &(tkm_verify_options){sizeof(tkm_verify_options), 1},
                                 &fuzz_error));
    check_json_lines(path, "kept/train.jsonl");
    check_json_lines(path, "removed/train.jsonl");
    return DONE;
}

/* Appends the counts or the manifest to `result`. */
static run_outcome run(const saved_job *saved, const char *output, size_t chunk_bytes,
                       tkm_buffer *result) {
    fuzz_job job;
    run_outcome outcome = REFUSED;
    char *path = tkm_path_join(saved->folder, output);
    bool opens = fuzz_job_open(&job, &saved->bundle, saved->folder, saved->command, chunk_bytes);
    if (opens && saved->command != TKM_FOR_COUNT)
        outcome = write_output(job.pack, path, result);
    else if (opens && FUZZ_ACCEPTS(tkm_pack_count(job.pack, result, &fuzz_error)))
        outcome = DONE;
    fuzz_job_close(&job);
    free(path);
    return outcome;
}

bool fuzz_target(tkm_bytes input) {
    saved_job saved = {.command = TKM_FOR_PACK};
    if (!fuzz_bundle_read(&saved.bundle, input) ||
        !(saved.folder = fuzz_save_files(saved.bundle.files, saved.bundle.count)))
        return false;
    if (strcmp(saved.bundle.files[0].name, "count") == 0) saved.command = TKM_FOR_COUNT;
    if (strcmp(saved.bundle.files[0].name, "curate") == 0) saved.command = TKM_FOR_CURATE;
    tkm_buffer large = {0}, small = {0};
    run_outcome outcome = run(&saved, "out", 0, &large);
    /* A manifest has each file's digest, so equal manifests mean equal outputs. */
    if (outcome == DONE) {
        if (run(&saved, "out-of-small-chunks", SMALL_CHUNK, &small) != DONE)
            fuzz_fail("only small chunks are refused: %s", fuzz_error.message);
        FUZZ_CHECK(tkm_bytes_equal(tkm_buffer_bytes(&large), tkm_buffer_bytes(&small)));
        fuzz_finish_json(&small);
    }
    tkm_buffer_free(&large);
    return outcome != REFUSED;
}
