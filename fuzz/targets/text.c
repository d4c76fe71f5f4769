/* JSONL, JSON, CSV, TSV, WET and plain text, also compressed or in an archive. The input is a
 * bundle of one file, whose name gives the format and may ask for an option. */
#include "subjects.h"

bool fuzz_target(tkm_bytes input) {
    fuzz_bundle bundle;
    if (!fuzz_bundle_read(&bundle, input)) return false;
    const char *name = bundle.files[0].name, *path = fuzz_save_file(name, bundle.files[0].content);
    return path && fuzz_try_corpus(path, fuzz_options_in_name(name), (fuzz_view){0});
}
