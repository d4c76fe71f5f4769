/* safetensors, with the index of its shards and the model's configuration. The input is a bundle.
 */
#include "subjects.h"

bool fuzz_target(tkm_bytes input) {
    fuzz_bundle bundle;
    tkm_store *store;
    if (!fuzz_bundle_read(&bundle, input) ||
        !FUZZ_ACCEPTS(
            tkm_store_from_memory("folder", bundle.files, bundle.count, &store, &fuzz_error)))
        return false;
    bool accepted = fuzz_try_weights(store);
    tkm_store_free(store);
    return accepted;
}
