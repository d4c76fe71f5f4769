/* A SentencePiece model, with the table of its normalizer. */
#include "subjects.h"

bool fuzz_target(tkm_bytes input) {
    tkm_store *store;
    if (!FUZZ_ACCEPTS(
            tkm_store_open(fuzz_save_file("own.model", input), NULL, &store, &fuzz_error)))
        return false;
    bool accepted = fuzz_try_tokenizer(store);
    tkm_store_free(store);
    return accepted;
}
