/* Which class AutoTokenizer picks, from tokenizer_config.json and config.json. */
#include <fnmatch.h>

#include "tokenizer/load/classes.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"

bool tkm_words_contain(const char *words, tkm_bytes word) {
    while (*words) {
        size_t size = strcspn(words, " ");
        if (tkm_bytes_equal((tkm_bytes){words, size}, word)) return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

/* Both give NULL for what transformers does not know. */
static const char *class_by_name(tkm_bytes name) {
    tkm_bytes fast = tkm_bytes_of("Fast");
    if (tkm_bytes_ends_with(name, fast)) name.size -= fast.size;
    for (const tkm_known_class *known = tkm_known_classes; known->name; known++)
        if (tkm_bytes_is(name, known->name) || tkm_words_contain(known->aliases, name))
            return known->name;
    return NULL;
}

static const char *class_by_model_type(const json_t *type) {
    for (const tkm_known_class *known = tkm_known_classes; type && known->name; known++)
        if (tkm_words_contain(known->model_types, tkm_value_text(type))) return known->name;
    return NULL;
}

static bool has_remote_code(const json_t *settings) {
    const json_t *map = json_object_get(settings, "auto_map");
    return json_is_array(map) || tkm_value_get(map, "AutoTokenizer");
}

static bool is_generic_repository(const char *source) {
    for (const char *const *pattern = tkm_generic_repositories; *pattern; pattern++)
        if (fnmatch(*pattern, source, FNM_CASEFOLD) == 0) return true;
    return false;
}

static const char *choose_name(const tkm_loader *loader) {
    bool remote = has_remote_code(loader->settings);
    if (!remote && is_generic_repository(loader->source)) return TKM_GENERIC_CLASS;
    const json_t *named = tkm_value_get(loader->settings, "tokenizer_class");
    if (!named) named = tkm_value_get(loader->model_config, "tokenizer_class");
    const json_t *type = json_object_get(loader->model_config, "model_type");
    if (!json_is_string(named) && tkm_value_is(type, "encoder-decoder"))
        type = json_object_get(json_object_get(loader->model_config, "encoder"), "model_type");
    const char *by_type = class_by_model_type(type);
    if (!json_is_string(named)) return by_type ? by_type : TKM_GENERIC_CLASS;

    /* For these types transformers distrusts the name in the files. */
    if (by_type && !remote &&
        (strcmp(by_type, TKM_GENERIC_CLASS) == 0 || tkm_value_is(type, "qwen2")))
        return by_type;
    const char *by_name = class_by_name(tkm_value_text(named));
    if (by_name) return by_name;
    return remote && !by_type ? json_string_value(named) : TKM_GENERIC_CLASS;
}

tkm_status tkm_load_choose_class(tkm_loader *loader) {
    const char *name = choose_name(loader);
    loader->class = tkm_class_find(name);
    if (loader->class) return TKM_OK;
    loader->class = tkm_class_find(TKM_GENERIC_CLASS);
    if (tkm_loader_as_written(loader)) return TKM_OK;
    return tkm_fail(loader->error, TKM_ERR_UNSUPPORTED,
                    "%s: the tokenizer class %.120s has rules of its own, which are not covered; "
                    "--as-written follows tokenizer.json alone",
                    tkm_store_label(loader->store), name);
}

void tkm_load_check_class(tkm_loader *loader) {
    const tkm_tokenizer_class *class = loader->class;
    const tkm_blueprint *blueprint = loader->blueprint;
    bool byte_level = tkm_stage_find(blueprint->pre_tokenizer, "ByteLevel") != NULL;
    if (!class->build) return;
    if (class->model == blueprint->model.kind && (class->byte_level || !byte_level)) return;
    if (!tkm_loader_as_written(loader))
        tkm_warn(loader->options.warn, loader->options.context,
                 "%s: the class %s contradicts %s, which holds %s%s; following the file, unlike "
                 "AutoTokenizer",
                 tkm_store_label(loader->store), class->name, loader->file,
                 byte_level ? "byte-level " : "", tkm_model_type_names[blueprint->model.kind]);
    loader->class = tkm_class_find(TKM_GENERIC_CLASS);
}
