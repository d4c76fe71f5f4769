#include "store/torch_weights.h"

#include "store/torch_load.h"

tkm_status tkm_torch_weights_read(tkm_bytes file, tkm_arena *arena, tkm_tensor **tensors,
                                  size_t *count, tkm_error *error) {
    *count = 0;
    tkm_value root;
    TKM_TRY(tkm_torch_load(file, NULL, arena, &root, error));
    *tensors = tkm_arena_alloc(arena, tkm_value_count(&root), sizeof **tensors);
    if (!*tensors) return tkm_fail_memory(error);
    for (size_t i = 0; tkm_value_key(&root, i); i++) {
        const tkm_value *key = tkm_value_key(&root, i);
        const tkm_tensor *tensor = tkm_value_tensor(tkm_value_item(&root, i));
        if (!tensor) continue;
        if (!tkm_value_is_text(key))
            return tkm_fail(error, TKM_ERR_FORMAT, "the key %s is not a tensor's name",
                            tkm_phrase_of_value(key).text);
        tkm_tensor *named = &(*tensors)[(*count)++];
        *named = *tensor;
        named->name = tkm_arena_copy(arena, tkm_value_bytes(key));
        if (!named->name) return tkm_fail_memory(error);
    }
    if (*count > 0) return TKM_OK;
    return tkm_fail(error, TKM_ERR_FORMAT,
                    "it holds %s, not tensors by name; save the model's state_dict()",
                    tkm_phrase_of_value(&root).text);
}
