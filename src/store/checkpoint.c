#include "store/checkpoint.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "store/gguf.h"

typedef struct usual_name {
    const char *stem, *extension;
    tkm_checkpoint_format format;
    bool is_adapter;
} usual_name;

static const usual_name usual_names[] = {
    {"model", "safetensors", TKM_CHECKPOINT_SAFETENSORS},
    {"diffusion_pytorch_model", "safetensors", TKM_CHECKPOINT_SAFETENSORS},
    {"pytorch_model", "bin", TKM_CHECKPOINT_PYTORCH},
    {"diffusion_pytorch_model", "bin", TKM_CHECKPOINT_PYTORCH},
    {"adapter_model", "safetensors", TKM_CHECKPOINT_SAFETENSORS, true},
    {"adapter_model", "bin", TKM_CHECKPOINT_PYTORCH, true},
};

/* Adds the name of the single file, then those of the index; older diffusers wrote the last. */
static tkm_status spell(const usual_name *usual, const char *variant, tkm_strings *names,
                        tkm_error *error) {
    const char *stem = usual->stem, *extension = usual->extension;
    const char *dot = tkm_given(variant) ? "." : "", *tag = *dot ? variant : "";
    TKM_TRY(tkm_strings_take(names, tkm_format("%s%s%s.%s", stem, dot, tag, extension), error));
    TKM_TRY(tkm_strings_take(names, tkm_format("%s.%s.index%s%s.json", stem, extension, dot, tag),
                             error));
    if (!*dot) return TKM_OK;
    return tkm_strings_take(names, tkm_format("%s.%s.%s.index.json", stem, extension, tag), error);
}

tkm_status tkm_checkpoint_patterns(tkm_checkpoint_format format, const char *variant,
                                   tkm_strings *patterns, tkm_error *error) {
    const char *dot = tkm_given(variant) ? "." : "", *tag = *dot ? variant : "";
    for (const usual_name *usual = usual_names; usual < usual_names + TKM_COUNT(usual_names);
         usual++) {
        if (usual->format != format) continue;
        TKM_TRY(spell(usual, variant, patterns, error));
        char *shards = tkm_format("%s%s%s-*-of-?????.%s", usual->stem, dot, tag, usual->extension);
        TKM_TRY(tkm_strings_take(patterns, shards, error));
    }
    return TKM_OK;
}

static tkm_status read_weight_map(tkm_checkpoint *checkpoint, tkm_bytes map, tkm_error *error) {
    if (map.size == 0 || map.data[0] != '{')
        return tkm_fail(error, TKM_ERR_FORMAT, "has no object 'weight_map', so it is no index");
    TKM_TRY(tkm_members_parse(map, &checkpoint->arena, &checkpoint->tensors, error));
    const char **shards = (const char **)tkm_arena_alloc(&checkpoint->arena,
                                                         checkpoint->tensors.size, sizeof *shards);
    if (!shards) return tkm_fail_memory(error);
    for (size_t i = 0; i < checkpoint->tensors.size; i++) {
        const tkm_named_bytes *tensor = &checkpoint->tensors.data[i];
        TKM_TRY(tkm_value_string(tensor->content, &checkpoint->arena, &shards[i], error));
        if (!shards[i])
            return tkm_fail(error, TKM_ERR_FORMAT, "the shard of '%s' is no string", tensor->name);
        TKM_TRY(tkm_name_check("the shard", tkm_bytes_of(shards[i]), error));
    }
    tkm_sort_by_name((void *)shards, checkpoint->tensors.size, sizeof *shards);
    for (size_t i = 0; i < checkpoint->tensors.size; i++) {
        if (i == 0 || strcmp(shards[i - 1], shards[i]) != 0)
            TKM_TRY(tkm_strings_take(&checkpoint->files, strdup(shards[i]), error));
    }
    return TKM_OK;
}

tkm_status tkm_checkpoint_from_index(tkm_checkpoint *checkpoint, const tkm_store *store,
                                     const char *name, tkm_error *error) {
    checkpoint->index = tkm_arena_copy(&checkpoint->arena, tkm_bytes_of(name));
    if (!checkpoint->index) return tkm_fail_memory(error);
    tkm_members index;
    TKM_TRY(tkm_members_read(store, name, &checkpoint->arena, &index, error));
    tkm_status status = read_weight_map(checkpoint, tkm_members_get(&index, "weight_map"), error);
    if (status != TKM_OK) tkm_store_blame(store, name, error);
    return status;
}

/* `name` is an index, or else the only file. */
static tkm_status choose(tkm_checkpoint *checkpoint, const tkm_store *store, const char *name,
                         tkm_checkpoint_format format, tkm_error *error) {
    checkpoint->format = format;
    if (!tkm_path_has_suffix(name, ".json") || !tkm_store_has(store, name))
        return tkm_strings_take(&checkpoint->files, strdup(name), error);
    return tkm_checkpoint_from_index(checkpoint, store, name, error);
}

static tkm_status find_usual(tkm_checkpoint *checkpoint, const tkm_store *store,
                             const usual_name *usual, const char *variant, tkm_error *error) {
    tkm_strings names = {0};
    tkm_status status = spell(usual, variant, &names, error);
    for (size_t i = 0; i < names.size && status == TKM_OK && !checkpoint->format; i++) {
        if (tkm_store_has(store, names.data[i]))
            status = choose(checkpoint, store, names.data[i], usual->format, error);
    }
    tkm_strings_free(&names);
    return status;
}

/* A configuration may name its weights, which then come before all others. */
static tkm_status find_configured(tkm_checkpoint *checkpoint, const tkm_store *store,
                                  tkm_error *error) {
    if (!tkm_store_has(store, "config.json")) return TKM_OK;
    tkm_members config;
    TKM_TRY(tkm_members_read(store, "config.json", &checkpoint->arena, &config, error));
    const char *name;
    tkm_status status = tkm_value_string(tkm_members_get(&config, "transformers_weights"),
                                         &checkpoint->arena, &name, error);
    if (status == TKM_OK && name) status = tkm_name_check("the file", tkm_bytes_of(name), error);
    if (status != TKM_OK) tkm_store_blame(store, "config.json", error);
    if (status != TKM_OK || !name) return status;
    return choose(checkpoint, store, name, TKM_CHECKPOINT_SAFETENSORS, error);
}

/* The parts of a split file are NAME-00001-of-00003.gguf and so on. */
static tkm_status choose_gguf(tkm_checkpoint *checkpoint, const char *name, tkm_error *error) {
    checkpoint->format = TKM_CHECKPOINT_GGUF;
    if (fnmatch(TKM_GGUF_FIRST_PART, name, 0) != 0)
        return tkm_strings_take(&checkpoint->files, strdup(name), error);
    const char *count = name + strlen(name) - strlen("00003.gguf");
    int stem_size = (int)(count - name - strlen("00001-of-"));
    for (long part = 1, parts = TKM_MAX(strtol(count, NULL, 10), 1); part <= parts; part++) {
        char *file = tkm_format("%.*s%05ld-of-%s", stem_size, name, part, count);
        TKM_TRY(tkm_strings_take(&checkpoint->files, file, error));
    }
    return TKM_OK;
}

static tkm_checkpoint_format format_by_suffix(const char *name) {
    if (tkm_path_has_suffix(name, ".safetensors")) return TKM_CHECKPOINT_SAFETENSORS;
    if (tkm_path_has_suffix(name, ".gguf")) return TKM_CHECKPOINT_GGUF;
    bool is_torch = tkm_path_has_suffix(name, ".bin") || tkm_path_has_suffix(name, ".pt") ||
                    tkm_path_has_suffix(name, ".pth");
    return is_torch ? TKM_CHECKPOINT_PYTORCH : TKM_CHECKPOINT_NONE;
}

tkm_status tkm_checkpoint_find(tkm_checkpoint *checkpoint, const tkm_store *store,
                               const char *variant, bool adapter, tkm_error *error) {
    *checkpoint = (tkm_checkpoint){0};
    if (!adapter) TKM_TRY(find_configured(checkpoint, store, error));
    for (size_t i = 0; i < TKM_COUNT(usual_names) && !checkpoint->format; i++) {
        if (usual_names[i].is_adapter == adapter)
            TKM_TRY(find_usual(checkpoint, store, &usual_names[i], variant, error));
    }
    if (checkpoint->format || adapter || tkm_given(variant)) return TKM_OK;
    const char *gguf = tkm_gguf_find_file(store), *single = tkm_store_single_file(store);
    if (gguf) return choose_gguf(checkpoint, gguf, error);
    if (!single || !format_by_suffix(single)) return TKM_OK;
    return choose(checkpoint, store, single, format_by_suffix(single), error);
}

void tkm_checkpoint_free(tkm_checkpoint *checkpoint) {
    tkm_strings_free(&checkpoint->files);
    tkm_arena_free(&checkpoint->arena);
    *checkpoint = (tkm_checkpoint){0};
}

tkm_status tkm_checkpoint_check_whole(const tkm_checkpoint *checkpoint, const tkm_store *store,
                                      tkm_error *error) {
    for (size_t i = 0; i < checkpoint->files.size; i++) {
        const char *name = checkpoint->files.data[i];
        if (!tkm_store_has(store, name))
            return tkm_fail(error, TKM_ERR_NOT_FOUND,
                            "%s: the weights are incomplete without %s; %s", tkm_store_label(store),
                            name,
                            tkm_store_single_file(store) ? "name the folder that holds all parts"
                                                         : "copy or download it");
    }
    return TKM_OK;
}

/* Takes `word` over, and keeps it if it is the variant in the name `file`. */
static tkm_status try_variant(const char *file, char *word, tkm_strings *variants,
                              tkm_error *error) {
    tkm_strings names = {0};
    tkm_status status = word ? TKM_OK : tkm_fail_memory(error);
    for (size_t i = 0; i < TKM_COUNT(usual_names) && status == TKM_OK; i++) {
        if (!usual_names[i].is_adapter) status = spell(&usual_names[i], word, &names, error);
    }
    bool is_new =
        status == TKM_OK && tkm_strings_hold(&names, file) && !tkm_strings_hold(variants, word);
    tkm_strings_free(&names);
    if (is_new) return tkm_strings_take(variants, word, error);
    free(word);
    return status;
}

tkm_status tkm_checkpoint_variants(const tkm_store *store, tkm_strings *variants,
                                   tkm_error *error) {
    const char *file;
    for (size_t i = 0; (file = tkm_store_file_name(store, i)); i++) {
        for (const char *dot = file; (dot = strchr(dot, '.')); dot++) {
            size_t size = strspn(dot + 1, TKM_WORD_CHARACTERS "-");
            bool is_shard = memmem(dot + 1, size, "-of-", strlen("-of-")) != NULL;
            if (size > 0 && dot[size + 1] == '.' && !is_shard)
                TKM_TRY(try_variant(file, strndup(dot + 1, size), variants, error));
        }
    }
    tkm_strings_sort(variants);
    return TKM_OK;
}

const char *tkm_foreign_weights(const char *name) {
    if (fnmatch("*.h5", name, 0) == 0 || fnmatch("*.h5.index.json", name, 0) == 0 ||
        fnmatch("*.ckpt.index", name, 0) == 0)
        return "TensorFlow";
    if (fnmatch("*.msgpack", name, 0) == 0 || fnmatch("*.msgpack.index.json", name, 0) == 0)
        return "Flax";
    return NULL;
}

tkm_status tkm_checkpoint_explain_absence(const tkm_store *store, const char *variant, bool adapter,
                                          tkm_error *error) {
    const char *name, *other = NULL, *foreign = NULL;
    for (size_t i = 0; (name = tkm_store_file_name(store, i)); i++) {
        if (!other && format_by_suffix(name)) other = name;
        if (!foreign && tkm_foreign_weights(name)) foreign = name;
    }
    if (foreign && !adapter && !tkm_given(variant)) {
        tkm_error_format(error,
                         "holds %s weights, which are not read; convert them to safetensors with "
                         "save_pretrained() of transformers 4",
                         tkm_foreign_weights(foreign));
        tkm_store_blame(store, foreign, error);
        return TKM_ERR_UNSUPPORTED;
    }
    const char *dot = tkm_given(variant) ? "." : "", *tag = *dot ? variant : "";
    tkm_error_format(error, "%s: has no %s%s%s.safetensors or %s%s%s.bin, single or sharded",
                     tkm_store_label(store), adapter ? "adapter_model" : "model", dot, tag,
                     adapter ? "adapter_model" : "pytorch_model", dot, tag);
    if (other)
        tkm_error_append(error, "; for %s, give its variant or the file's own path", other);
    else
        tkm_store_suggest_folders(store, error);
    return TKM_ERR_NOT_FOUND;
}
