/* What torch.save writes: the pickle, both containers, and the replay of its batches. */
#include "fuzz.h"
#include "tokenmill/replay.h"

enum { MOST_SAMPLES = 16, MOST_VALUES = 10000 };

static void touch_value(const tkm_value *value, size_t *left) {
    const tkm_tensor *tensor = tkm_value_tensor(value);
    if (tensor) fuzz_touch(tensor->data, tensor->size);
    fuzz_touch(tkm_value_bytes(value).data, tkm_value_bytes(value).size);
    for (size_t i = 0; i < tkm_value_count(value) && *left > 0; i++) {
        --*left;
        if (tkm_value_key(value, i)) touch_value(tkm_value_key(value, i), left);
        touch_value(tkm_value_item(value, i), left);
    }
}

static void read_samples(const tkm_replay *replay) {
    for (uint64_t i = 0; i < TKM_MIN(tkm_replay_sample_count(replay), MOST_SAMPLES); i++) {
        tkm_sample *sample;
        tkm_ids ids = {0};
        if (!FUZZ_ACCEPTS(tkm_replay_sample(replay, i, &sample, &fuzz_error))) continue;
        touch_value(tkm_sample_fields(sample), &(size_t){MOST_VALUES});
        FUZZ_ACCEPTS(tkm_sample_ids(sample, &ids, &fuzz_error));
        tkm_ids_free(&ids);
        tkm_sample_free(sample);
    }
}

static void read_as_recording(const char *path) {
    tkm_replay *replay;
    if (!FUZZ_ACCEPTS(tkm_replay_open(path, NULL, &replay, &fuzz_error))) return;
    read_samples(replay);
    tkm_buffer json = {0};
    FUZZ_MUST(tkm_replay_describe(replay, &json, &fuzz_error));
    fuzz_finish_json(&json);
    bool equal;
    FUZZ_MUST(tkm_replay_compare(replay, replay, &equal, &json, &fuzz_error));
    FUZZ_CHECK(equal);
    fuzz_finish_json(&json);
    tkm_replay_free(replay);
}

bool fuzz_target(tkm_bytes input) {
    const char *path = fuzz_save_file("batches.pt", input);
    tkm_torch_file *file;
    if (!FUZZ_ACCEPTS(tkm_torch_file_open(path, &file, &fuzz_error))) return false;
    touch_value(tkm_torch_file_root(file), &(size_t){MOST_VALUES});
    tkm_buffer json = {0};
    FUZZ_MUST(tkm_torch_file_describe(file, &json, &fuzz_error));
    fuzz_finish_json(&json);
    tkm_torch_file_free(file);
    read_as_recording(path);
    return true;
}
