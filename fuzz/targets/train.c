/* Training a tokenizer. The input is a bundle for fuzz_job_open(). If it holds a tokenizer, the
 * first file is named "like" or "extend"; under any other name with a backslash, that is the
 * pattern. */
#include "tokenmill/train.h"
#include "subjects.h"
#include "tokenmill/tokenizer_load.h"

static bool train(const fuzz_bundle *bundle, const char *folder, const tkm_train_options *options) {
    fuzz_job job;
    tkm_tokenizer *trained = NULL;
    tkm_store *saved = NULL;
    tkm_buffer summary = {0};
    bool accepted =
        fuzz_job_open(&job, bundle, folder, TKM_FOR_TRAIN, 0) &&
        FUZZ_ACCEPTS(tkm_train_tokenizer(job.pack, options, &trained, &summary, &fuzz_error)) &&
        FUZZ_ACCEPTS(tkm_tokenizer_save_to_store(trained, &saved, &fuzz_error));
    if (accepted && !fuzz_try_tokenizer(saved))
        fuzz_fail("the result does not load: %s", fuzz_error.message);
    if (accepted) fuzz_finish_json(&summary);
    tkm_buffer_free(&summary);
    tkm_store_free(saved);
    tkm_tokenizer_free(trained);
    fuzz_job_close(&job);
    return accepted;
}

bool fuzz_target(tkm_bytes input) {
    fuzz_bundle bundle;
    const char *folder;
    if (!fuzz_bundle_read(&bundle, input) ||
        !(folder = fuzz_save_files(bundle.files, bundle.count)))
        return false;
    const char *name = bundle.files[0].name;
    bool is_like = strcmp(name, "like") == 0, extends = strcmp(name, "extend") == 0;
    tkm_tokenizer *given = NULL;
    if ((is_like || extends) &&
        !FUZZ_ACCEPTS(tkm_tokenizer_load(folder, NULL, &given, &fuzz_error)))
        return false;
    tkm_train_options options = {sizeof options, is_like ? given : NULL, extends ? given : NULL,
                                 strchr(name, '\\') ? name : NULL};
    bool accepted = train(&bundle, folder, &options);
    tkm_tokenizer_free(given);
    return accepted;
}
