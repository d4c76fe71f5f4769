/* A benchmark of --decontaminate. The input is a bundle of that file and of a document. */
#include "fuzz.h"
#include "stages/decontaminate/benchmarks.h"

static void search(const tkm_benchmarks *benchmarks, tkm_bytes text) {
    if (!fuzz_is_utf8(text)) return;
    tkm_folded words = {0};
    uint64_t label;
    FUZZ_MUST(tkm_fold_words(&words, TKM_ISA_SCALAR, text, &fuzz_error));
    if (tkm_quotes_find(&benchmarks->index, &words, &label)) {
        tkm_record_origin origin = tkm_benchmark_origin(label);
        FUZZ_CHECK(origin.file < benchmarks->names.size && origin.record > 0);
    }
    tkm_folded_free(&words);
}

bool fuzz_target(tkm_bytes input) {
    fuzz_bundle bundle;
    if (!fuzz_bundle_read(&bundle, input)) return false;
    const char *path = fuzz_save_file(bundle.files[0].name, bundle.files[0].content);
    tkm_benchmarks benchmarks = {0};
    bool accepted = path && FUZZ_ACCEPTS(tkm_benchmarks_add(&benchmarks, path, &fuzz_error));
    if (accepted) FUZZ_MUST(tkm_quotes_seal(&benchmarks.index, &fuzz_error));
    for (size_t i = 0; accepted && i < bundle.count; i++)
        search(&benchmarks, bundle.files[i].content);
    tkm_benchmarks_free(&benchmarks);
    return accepted;
}
