#include "tokenizer/normalize/changes.h"

#include "unicode/utf8.h"

tkm_status tkm_changes_apply(const tkm_changes *changes, tkm_aligned_text source,
                             tkm_aligned_buffer *out, tkm_error *error) {
    size_t offset = 0;
    for (size_t i = 0; i < changes->size; i++) {
        tkm_change change = changes->data[i];
        if (!source.alignments) {
            TKM_TRY(tkm_utf8_append(&out->text, change.character, error));
            continue;
        }
        char bytes[TKM_UTF8_MAX_SIZE];
        tkm_bytes spelled = {bytes, tkm_utf8_encode(change.character, bytes)};
        TKM_TRY(tkm_aligned_insert(out, spelled, source, offset + (change.consumed > 0), error));
        for (; change.consumed > 0; change.consumed--)
            offset += tkm_utf8_size(source.text.data[offset]);
    }
    return TKM_OK;
}
