/* GGUF: metadata, tensors and the tokenizer. */
#include "subjects.h"

bool fuzz_target(tkm_bytes input) {
    tkm_store *store;
    tkm_named_bytes file = {"model.gguf", input};
    FUZZ_MUST(tkm_store_from_memory("folder", &file, 1, &store, &fuzz_error));
    bool has_weights = fuzz_try_weights(store), has_tokenizer = fuzz_try_tokenizer(store);
    tkm_store_free(store);
    return has_weights || has_tokenizer;
}
