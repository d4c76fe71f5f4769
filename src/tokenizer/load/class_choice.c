/* Which class AutoTokenizer picks, from tokenizer_config.json and config.json. */
#include <fnmatch.h>

#include "base/spelling.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/patterns.h"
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

/* A repository's own fast class wraps its tokenizer.json; its slow class can do anything. */
static bool has_remote_fast_class(const json_t *settings) {
    const json_t *map = json_object_get(settings, "auto_map");
    return json_is_string(
        json_array_get(json_is_array(map) ? map : json_object_get(map, "AutoTokenizer"), 1));
}

tkm_status tkm_load_choose_class(tkm_loader *loader) {
    const char *name = choose_name(loader);
    loader->class = tkm_class_find(name);
    if (loader->class) return TKM_OK;
    loader->class = tkm_class_find(TKM_GENERIC_CLASS);
    /* All that a class adds to ranks is their pattern, which is recognised or asked for. */
    bool has_ranks = loader->form == TKM_FORM_TIKTOKEN || loader->form == TKM_FORM_TEKKEN;
    if (has_ranks || tkm_loader_as_written(loader)) return TKM_OK;
    bool is_enough =
        loader->form == TKM_FORM_TOKENIZER_JSON && has_remote_fast_class(loader->settings);
    return tkm_load_blame(
        loader, loader->file, 0,
        tkm_fail(
            loader->error, TKM_ERR_UNSUPPORTED,
            "it is read by the class %.120s, whose own code is not covered; %s", name,
            is_enough
                ? tkm_spell("--as-written follows the file, as the fast form of that class does")
                      .text
                : "tokenize with transformers, or convert the tokenizer to a "
                  "tokenizer.json that needs no class"));
}

/* Whether the file splits in some way besides or without GPT-2's pattern, and the class in another.
 * A file that names no way of its own is left to the class. */
static bool splits_otherwise(const tkm_loader *loader) {
    const char *name = loader->class->name;
    json_t *stage = loader->blueprint->pre_tokenizer;
    const json_t *members = json_object_get(stage, "pretokenizers");
    bool has_gpt2_pattern = tkm_value_flag(tkm_stage_find(stage, "ByteLevel"), "use_regex", true);
    if (json_array_size(members) < 2 && has_gpt2_pattern) return false;
    if (loader->class->decode_finish == TKM_FINISH_CLIP) return false;
    const json_t *pattern =
        json_object_get(json_object_get(json_array_get(members, 0), "pattern"), "Regex");
    return strncmp(name, "Qwen", 4) != 0 || json_array_size(members) != 2 || has_gpt2_pattern ||
           !tkm_value_is(pattern, name[4] == '2' ? tkm_pattern_qwen2 : tkm_pattern_qwen3_5);
}

static void warn_of_class(const tkm_loader *loader, const char *adjective, const char *held) {
    if (tkm_loader_as_written(loader)) return;
    tkm_warn(loader->options.warn, loader->options.context,
             "%s: the class %s contradicts %s, which holds %s%s; following the file, unlike "
             "AutoTokenizer",
             tkm_store_label(loader->store), loader->class->name, loader->file, adjective, held);
}

void tkm_load_check_class(tkm_loader *loader) {
    const tkm_tokenizer_class *class = loader->class;
    const tkm_blueprint *blueprint = loader->blueprint;
    bool byte_level = tkm_stage_find(blueprint->pre_tokenizer, "ByteLevel") != NULL;
    if (!class->build) return;
    if (class->model != blueprint->model.kind || class->byte_level != byte_level) {
        warn_of_class(loader, byte_level ? "byte-level " : "",
                      tkm_model_type_names[blueprint->model.kind]);
        loader->class = tkm_class_find(TKM_GENERIC_CLASS);
    } else if (byte_level && splits_otherwise(loader)) {
        warn_of_class(loader, "another ", "split pattern");
        loader->keeps_stages = true;
    }
}
