/* What each key of a recipe means. The keys of options come from their own table. */
#include "job/slice.h"
#include "recipe/recipe.h"

/* Names are looked up one by one, here and in the job. */
enum { MAX_NAMES = 4096 };

/* The values that take more than a table to read. */
typedef struct sections {
    const tkm_node *tokenizer, *inputs, *validation_inputs, *sources, *splits, *rules;
    const tkm_node *rename_tokens, *permutation_seed, *from, *blend, *chat_template, *chat_vars;
} sections;

static const tkm_key top_keys[] = {
    TKM_KEY(sections, tokenizer, NODE),
    TKM_KEY(sections, inputs, NODE),
    TKM_KEY(sections, sources, NODE),
    TKM_KEY(sections, splits, NODE),
    TKM_KEY(sections, rules, NODE),
    TKM_KEY(sections, validation_inputs, NODE),
    TKM_KEY(sections, chat_template, NODE),
    TKM_KEY(sections, chat_vars, NODE),
    {0},
};

static const tkm_key tokenizer_name_keys[] = {
    TKM_KEY_AS("name", tkm_recipe, tokenizer_name, TEXT),
    TKM_KEY_AS("revision", tkm_recipe, tokenizer_revision, TEXT),
    TKM_KEY_AS("subfolder", tkm_recipe, tokenizer_subfolder, TEXT),
    {0},
};

_Static_assert(TKM_LOAD_AS_WRITTEN == 1, "as_written is read as a switch");
static const tkm_key loading_keys[] = {
    TKM_KEY_AS("as_written", tkm_load_options, flags, SWITCH),
    TKM_KEY(tkm_load_options, rename_preset, TEXT),
    TKM_KEY(tkm_load_options, split_pattern, TEXT),
    {0},
};
static const tkm_key tokenizer_sections[] = {TKM_KEY(sections, rename_tokens, NODE), {0}};

static const tkm_key rule_keys[] = {
    TKM_KEY(tkm_text_rule, literal, TEXT),
    TKM_KEY(tkm_text_rule, regex, TEXT),
    TKM_KEY(tkm_text_rule, replacement, TEXT),
    {0},
};

static const tkm_key source_keys[] = {TKM_KEY(tkm_pack_source, expected_documents, POSITIVE), {0}};
static const tkm_key source_sections[] = {
    TKM_KEY(sections, inputs, NODE),
    TKM_KEY(sections, permutation_seed, NODE),
    TKM_KEY(sections, rules, NODE),
    {0},
};

static const tkm_key split_keys[] = {
    TKM_KEY(tkm_pack_split, blend_tokens, POSITIVE),
    TKM_KEY(tkm_pack_split, expected_documents, POSITIVE),
    TKM_KEY(tkm_pack_split, shard_prefix, TEXT),
    TKM_KEY(tkm_pack_split, first_shard, COUNT),
    {0},
};
static const tkm_key split_sections[] = {
    TKM_KEY(sections, inputs, NODE),
    TKM_KEY(sections, from, NODE),
    TKM_KEY(sections, blend, NODE),
    {0},
};

#define TARGETS(...) ((const tkm_key_target[]){__VA_ARGS__, {0}})
#define READ_KEYS(map, error, ...)                                                                 \
    tkm_keys_read(map, TARGETS(__VA_ARGS__), (tkm_option_keys){0}, error)

static tkm_status count_names(const tkm_node *map, const char *form, size_t *count,
                              tkm_error *error) {
    *count = 0;
    if (!map) return TKM_OK;
    if (map->kind != TKM_NODE_MAP || !map->first)
        return tkm_node_fail(map, error, "%s takes lines of the form `%s`", map->key, form);
    TKM_EACH_CHILD (entry, map) ++*count;
    if (*count <= MAX_NAMES) return TKM_OK;
    tkm_error_format(error, "%s can have at most %d entries", map->key, MAX_NAMES);
    return tkm_node_blame(map, TKM_ERR_LIMIT, error);
}

static tkm_status read_renames(tkm_recipe *self, const tkm_node *map, tkm_error *error) {
    TKM_TRY(count_names(map, "OLD: NEW", &self->loading.rename_count, error));
    tkm_token_rename *rename =
        tkm_arena_alloc(&self->arena, self->loading.rename_count + 1, sizeof *rename);
    if (!rename) return tkm_fail_memory(error);
    self->loading.renames = rename;
    TKM_EACH_CHILD (entry, map) {
        rename->from = entry->key;
        TKM_TRY(tkm_node_text(entry, &rename++->to, error));
    }
    return TKM_OK;
}

static tkm_status read_tokenizer(tkm_recipe *self, const tkm_node *node, tkm_error *error) {
    self->tokenizer_node = node;
    if (node->kind != TKM_NODE_MAP) return tkm_node_text(node, &self->tokenizer_name, error);
    sections found = {0};
    TKM_TRY(READ_KEYS(node, error, {tokenizer_name_keys, self}, {loading_keys, &self->loading},
                      {tokenizer_sections, &found}));
    if (!self->tokenizer_name)
        return tkm_node_fail(node, error, "the tokenizer needs a name, as in `name: gpt2`");
    return read_renames(self, found.rename_tokens, error);
}

static tkm_status read_rules(tkm_recipe *self, const tkm_node *list, const char *source,
                             tkm_error *error) {
    for (const tkm_node *item = NULL; (item = tkm_node_next_item(list, item));) {
        tkm_recipe_rule rule = {item, {sizeof rule.given, .source = source}};
        TKM_TRY(READ_KEYS(item, error, {rule_keys, &rule.given}));
        if (!rule.given.replacement)
            return tkm_node_fail(item, error, "the rule needs a replacement; '' deletes the match");
        TKM_TRY(TKM_PUSH(&self->rules, error, rule));
    }
    return TKM_OK;
}

/* `node` is the source's inputs, or with `has_keys` a mapping that holds them. */
static tkm_status read_source(tkm_recipe *self, const char *name, const tkm_node *node,
                              bool has_keys, tkm_error *error) {
    const tkm_node *place = node ? node : self->root;
    if (tkm_recipe_find_source(self, name))
        return tkm_node_fail(place, error,
                             "a source is named \"%.100s\" too; write `from: %.100s`, or rename it",
                             name, name);
    TKM_TRY(TKM_PUSH(&self->sources, error,
                     (tkm_recipe_source){place, {sizeof(tkm_pack_source), name}}));
    tkm_recipe_source *source = &self->sources.data[self->sources.size - 1];
    sections found = {.inputs = has_keys ? NULL : node};
    TKM_TRY(tkm_option_values_new(TKM_FOR_ALL, &source->values, error));
    if (has_keys)
        TKM_TRY(
            tkm_keys_read(place, TARGETS({source_sections, &found}, {source_keys, &source->given}),
                          (tkm_option_keys){self, source->values, TKM_OPTION_IN_SOURCE}, error));
    TKM_TRY(read_rules(self, found.rules, name, error));
    source->given.permute = found.permutation_seed != NULL;
    if (found.permutation_seed)
        TKM_TRY(tkm_node_count(found.permutation_seed, &source->given.permutation_seed, error));
    for (const tkm_node *item = NULL; (item = tkm_node_next_item(found.inputs, item));) {
        const char *path = NULL;
        TKM_TRY(tkm_node_text(item, &path, error));
        tkm_input input = {tkm_recipe_path(self, path)};
        if (!input.name) return tkm_fail_memory(error);
        TKM_TRY(TKM_PUSH(&source->inputs, error, input));
    }
    return TKM_OK;
}

/* Reads "SOURCE" or "SOURCE[START:STOP]" into a part of the newest split. */
static tkm_status read_part(tkm_recipe *self, const tkm_node *node, const char *text, double weight,
                            tkm_error *error) {
    char *source = tkm_arena_copy(&self->arena, tkm_bytes_of(text));
    if (!source) return tkm_fail_memory(error);
    char *slice = strchr(source, '['), *end = source + strlen(source);
    if (slice && end[-1] == ']') {
        *slice++ = end[-1] = '\0';
        TKM_TRY(tkm_node_blame(node, tkm_slice_parse(slice, &(tkm_slice){0}, error), error));
    }
    const char *split = self->splits.data[self->splits.size - 1].given.name;
    return TKM_PUSH(&self->parts, error,
                    (tkm_recipe_part){node, {sizeof(tkm_pack_part), split, source, slice, weight}});
}

static tkm_status read_blend(tkm_recipe *self, const tkm_node *map, tkm_error *error) {
    TKM_TRY(count_names(map, "SOURCE: WEIGHT", &(size_t){0}, error));
    TKM_EACH_CHILD (entry, map) {
        double weight = 0;
        TKM_TRY(tkm_node_number(entry, &weight, error));
        if (weight == 0) return tkm_node_fail(entry, error, "a weight must be above 0");
        TKM_TRY(read_part(self, entry, entry->key, weight, error));
    }
    return TKM_OK;
}

static tkm_status add_split(tkm_recipe *self, const tkm_node *node, const char *name,
                            tkm_error *error) {
    return TKM_PUSH(&self->splits, error, (tkm_recipe_split){node, {sizeof(tkm_pack_split), name}});
}

static tkm_status read_split(tkm_recipe *self, const tkm_node *node, tkm_error *error) {
    TKM_TRY(add_split(self, node, node->key, error));
    tkm_pack_split *split = &self->splits.data[self->splits.size - 1].given;
    sections found = {.from = node->kind == TKM_NODE_MAP ? NULL : node};
    if (!found.from) TKM_TRY(READ_KEYS(node, error, {split_sections, &found}, {split_keys, split}));
    if (!!found.inputs + !!tkm_node_next_item(found.from, NULL) + !!found.blend != 1)
        return tkm_node_fail(node, error, "split \"%.100s\" needs one of inputs, from and blend",
                             node->key);
    if (split->first_shard > 0 && !split->shard_prefix)
        return tkm_node_fail(node, error, "first_shard does nothing without shard_prefix");
    if (found.blend) return read_blend(self, found.blend, error);
    if (found.inputs) {
        TKM_TRY(read_source(self, node->key, found.inputs, false, error));
        return read_part(self, node, node->key, 0, error);
    }
    for (const tkm_node *item = NULL; (item = tkm_node_next_item(found.from, item));) {
        const char *text = NULL;
        TKM_TRY(tkm_node_text(item, &text, error));
        TKM_TRY(read_part(self, item, text, 0, error));
    }
    return TKM_OK;
}

/* Without `splits`, each source is the split of its name. */
static tkm_status read_splits(tkm_recipe *self, const sections *top, tkm_error *error) {
    TKM_EACH_CHILD (entry, top->splits) TKM_TRY(read_split(self, entry, error));
    for (size_t i = 0; !top->splits && i < self->sources.size; i++) {
        const tkm_recipe_source *source = &self->sources.data[i];
        TKM_TRY(add_split(self, source->node, source->given.name, error));
        TKM_TRY(read_part(self, source->node, source->given.name, 0, error));
    }
    for (size_t i = 0; i < self->parts.size; i++) {
        const tkm_recipe_part *part = &self->parts.data[i];
        if (tkm_recipe_find_source(self, part->given.source)) continue;
        tkm_status status = tkm_recipe_fail_source(self, part->given.source, error);
        tkm_error_append(error, "; files go under `inputs:`");
        return tkm_node_blame(part->node, status, error);
    }
    return TKM_OK;
}

static tkm_status read_structure(tkm_recipe *self, const sections *top, tkm_error *error) {
    bool is_plain = !top->sources && !top->splits;
    if (top->inputs || is_plain) TKM_TRY(read_source(self, "train", top->inputs, false, error));
    if (top->validation_inputs || is_plain)
        TKM_TRY(read_source(self, "validation", top->validation_inputs, false, error));
    if (is_plain) return TKM_OK;
    TKM_TRY(count_names(top->sources, "NAME: INPUTS", &(size_t){0}, error));
    TKM_TRY(count_names(top->splits, "NAME: SOURCE[START:STOP]", &(size_t){0}, error));
    TKM_EACH_CHILD (entry, top->sources)
        TKM_TRY(read_source(self, entry->key, entry, entry->kind == TKM_NODE_MAP, error));
    return read_splits(self, top, error);
}

tkm_status tkm_recipe_read(tkm_recipe *recipe, tkm_error *error) {
    sections top = {0};
    TKM_TRY(tkm_option_values_new(TKM_FOR_ALL, &recipe->values, error));
    TKM_TRY(tkm_keys_read(recipe->root, TARGETS({top_keys, &top}),
                          (tkm_option_keys){recipe, recipe->values}, error));
    if (top.tokenizer) TKM_TRY(read_tokenizer(recipe, top.tokenizer, error));
    TKM_TRY(tkm_recipe_read_chat(recipe, top.chat_template, top.chat_vars, error));
    TKM_TRY(read_rules(recipe, top.rules, NULL, error));
    return read_structure(recipe, &top, error);
}
