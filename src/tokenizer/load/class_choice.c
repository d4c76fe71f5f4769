/* Which class AutoTokenizer picks, from tokenizer_config.json and config.json. */
#include <fnmatch.h>

#include "base/spelling.h"
#include "tokenizer/load/classes.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"

/* NULL for what transformers does not know. */
static const char *class_by_model_type(const json_t *type) {
    for (const tkm_tokenizer_class *class = tkm_tokenizer_classes; type && class->name; class ++)
        if (tkm_words_contain(class->model_types, tkm_value_text(type))) return class->name;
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
    const tkm_tokenizer_class *by_name = tkm_class_find(json_string_value(named));
    if (by_name) return by_name->name;
    return remote && !by_type ? json_string_value(named) : TKM_GENERIC_CLASS;
}

const tkm_tokenizer_class *tkm_load_find_python_class(const tkm_loader *loader) {
    return tkm_loader_as_written(loader) ? NULL : tkm_python_class_find(choose_name(loader));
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
    if (loader->class && loader->class->is_covered) return TKM_OK;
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

tkm_status tkm_load_fail_wrong_file(const tkm_loader *loader) {
    const char *own = loader->class->vocab_file;
    return tkm_fail(loader->error, TKM_ERR_FORMAT, "the class %s needs tokenizer.json%s%s instead",
                    loader->class->name, own ? " or " : "", own ? own : "");
}

static size_t step_count(const json_t *stage) {
    const json_t *members = json_object_get(stage, "pretokenizers");
    return members ? json_array_size(members) : 1;
}

static const json_t *step_at(const json_t *stage, size_t index) {
    const json_t *members = json_object_get(stage, "pretokenizers");
    return members ? json_array_get(members, index) : stage;
}

/* Of ByteLevel's options only one decides where a text is cut; a setting decides the prefix. */
static bool cut_alike(const json_t *step, const json_t *other) {
    if (!tkm_value_is(json_object_get(step, "type"), "ByteLevel")) return json_equal(step, other);
    return tkm_value_is(json_object_get(other, "type"), "ByteLevel") &&
           tkm_value_flag(step, "use_regex", true) == tkm_value_flag(other, "use_regex", true);
}

/* Whether a byte-level file says how it splits, and the class would split in another way. A file
 * with nothing but ByteLevel's default pattern is left to the class. */
static bool splits_otherwise(const json_t *files, const json_t *classes) {
    if (step_count(files) == 1 && tkm_value_flag(step_at(files, 0), "use_regex", true))
        return false;
    if (step_count(files) != step_count(classes)) return true;
    for (size_t i = 0; i < step_count(files); i++)
        if (!cut_alike(step_at(files, i), step_at(classes, i))) return true;
    return false;
}

static void warn_of_class(const tkm_loader *loader, const char *adjective, const char *held) {
    if (tkm_loader_as_written(loader)) return;
    tkm_warn(loader->options.warn, loader->options.context,
             "%s: the class %s contradicts %s, which holds %s%s; following the file, unlike "
             "AutoTokenizer",
             tkm_store_label(loader->store), loader->class->name, loader->file, adjective, held);
}

tkm_status tkm_load_check_class(tkm_loader *loader) {
    const tkm_tokenizer_class *class = loader->class;
    const tkm_blueprint *blueprint = loader->blueprint;
    if (!class->rules || class->keeps_file) return TKM_OK;
    bool byte_level = tkm_stage_find(blueprint->pre_tokenizer, "ByteLevel") != NULL;
    if (class->model != blueprint->model.kind || class->byte_level != byte_level) {
        warn_of_class(loader, byte_level ? "byte-level " : "",
                      tkm_model_type_names[blueprint->model.kind]);
        loader->class = tkm_class_find(TKM_GENERIC_CLASS);
        return TKM_OK;
    }
    /* CLIP's files spell one pattern in several ways. */
    if (!byte_level || class->decode_finish == TKM_FINISH_CLIP) return TKM_OK;
    json_t *own;
    TKM_TRY(tkm_class_part(loader, "pre_tokenizer", &own));
    loader->keeps_stages = splits_otherwise(blueprint->pre_tokenizer, own);
    if (loader->keeps_stages) warn_of_class(loader, "another ", "split pattern");
    return TKM_OK;
}
