#include "store/yaml_tree.h"

#include <stdlib.h>
#include <yaml.h>

#include "base/file.h"
#include "base/json_out.h"

enum { MAX_DEPTH = 32, NODE_WEIGHT = 16 };

#define MAX_WEIGHT (16 * TKM_MIB)

typedef struct builder {
    yaml_parser_t parser;
    yaml_event_t event; /* The one in hand. */
    const char *file;
    tkm_bytes text;
    tkm_arena *arena;
    json_t *anchors; /* Their places in `anchored`. */
    TKM_ARRAY(tkm_node) anchored;
    size_t weight;
    tkm_error *error;
} builder;

tkm_status tkm_node_blame(const tkm_node *node, tkm_status status, tkm_error *error) {
    if (status == TKM_OK) return TKM_OK;
    tkm_error_prefix(error, "%s:%zu", node->file, node->line);
    return status == TKM_ERR_ARGUMENT ? TKM_ERR_FORMAT : status;
}

static tkm_status fail_syntax(const builder *self) {
    const yaml_parser_t *parser = &self->parser;
    if (parser->error == YAML_MEMORY_ERROR) return tkm_fail_memory(self->error);
    tkm_node place = {.file = self->file, .line = parser->problem_mark.line + 1};
    const char *advice = "indent with spaces, and put text that has : # [ { or * in quotes";
    if (strstr(parser->problem, "escape"))
        advice = "a backslash stands for itself in 'single quotes'";
    if (parser->error == YAML_READER_ERROR) {
        advice = "save the file as UTF-8 text";
        for (size_t i = 0; i < TKM_MIN(parser->problem_offset, self->text.size); i++)
            place.line += self->text.data[i] == '\n';
    }
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        return tkm_node_fail(&place, self->error, "not YAML: %s, %s from line %zu; %s",
                             parser->problem, parser->context, parser->context_mark.line + 1,
                             advice);
    return tkm_node_fail(&place, self->error, "not YAML: %s; %s", parser->problem, advice);
}

static tkm_status advance(builder *self) {
    yaml_event_delete(&self->event);
    return yaml_parser_parse(&self->parser, &self->event) ? TKM_OK : fail_syntax(self);
}

static tkm_status read_scalar(builder *self, tkm_node *node) {
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL"};
    tkm_bytes text = {(const char *)self->event.data.scalar.value, self->event.data.scalar.length};
    if (memchr(text.data, 0, text.size))
        return tkm_node_fail(node, self->error, "text cannot hold a NUL; in a regex, write \\x00");
    self->weight += text.size;
    for (size_t i = 0; i < TKM_COUNT(nulls); i++)
        if (self->event.data.scalar.plain_implicit && tkm_bytes_is(text, nulls[i])) return TKM_OK;
    node->kind = TKM_NODE_TEXT;
    node->text = tkm_arena_copy(self->arena, text);
    return node->text ? TKM_OK : tkm_fail_memory(self->error);
}

static tkm_status read_alias(builder *self, tkm_node *node) {
    const char *name = (const char *)self->event.data.alias.anchor;
    const json_t *index = json_object_get(self->anchors, name);
    if (!index)
        return tkm_node_fail(node, self->error,
                             "*%.100s names no anchor; put text that begins with * in quotes",
                             name);
    size_t line = node->line;
    *node = self->anchored.data[json_integer_value(index)];
    node->line = line;
    self->weight += node->weight;
    return TKM_OK;
}

/* Appends copies of the entries that `<<` brings and the mapping lacks. */
static tkm_status merge(builder *self, const tkm_node *from, json_t *keys, tkm_node ***end) {
    if (from->kind != TKM_NODE_MAP)
        return tkm_node_fail(from, self->error, "<< takes a mapping, or a list of them");
    TKM_EACH_CHILD (entry, from) {
        if (json_object_get(keys, entry->key)) continue;
        TKM_TRY(tkm_json_put(keys, entry->key, json_null(), self->error));
        tkm_node *copy = **end = tkm_arena_alloc(self->arena, 1, sizeof *copy);
        if (!copy) return tkm_fail_memory(self->error);
        *copy = *entry;
        copy->next = NULL;
        *end = &copy->next;
    }
    return TKM_OK;
}

/* Turns a list of keys and values, in turn, into a mapping. */
static tkm_status pair_up(builder *self, tkm_node *map, json_t *keys) {
    tkm_node **end = &map->first;
    const tkm_node *merged = NULL;
    for (tkm_node *key = map->first, *rest = NULL; key && key->next; key = rest) {
        tkm_node *value = key->next;
        rest = value->next;
        if (!key->text) return tkm_node_fail(key, self->error, "a key must be text; quote it");
        const json_t *earlier = json_object_get(keys, key->text);
        if (earlier)
            return tkm_node_fail(key, self->error, "\"%.100s\" is in line %lld too; keep one",
                                 key->text, json_integer_value(earlier));
        TKM_TRY(tkm_json_put(keys, key->text, json_integer((json_int_t)key->line), self->error));
        value->key = key->text;
        value->line = key->line;
        if (strcmp(key->text, "<<") == 0) {
            merged = value;
            continue;
        }
        *end = value;
        end = &value->next;
    }
    *end = NULL;
    if (merged && merged->kind != TKM_NODE_LIST) return merge(self, merged, keys, &end);
    TKM_EACH_CHILD (item, merged) TKM_TRY(merge(self, item, keys, &end));
    return TKM_OK;
}

static tkm_status read_node(builder *self, size_t depth, tkm_node **out);

static tkm_status read_collection(builder *self, size_t depth, tkm_node *node) {
    node->kind = self->event.type == YAML_MAPPING_START_EVENT ? TKM_NODE_MAP : TKM_NODE_LIST;
    for (tkm_node **end = &node->first;; end = &(*end)->next) {
        TKM_TRY(advance(self));
        yaml_event_type_t type = self->event.type;
        if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT) break;
        TKM_TRY(read_node(self, depth + 1, end));
    }
    if (node->kind == TKM_NODE_LIST) return TKM_OK;
    json_t *keys = json_object();
    tkm_status status = pair_up(self, node, keys);
    json_decref(keys);
    return status;
}

static tkm_status read_node(builder *self, size_t depth, tkm_node **out) {
    const yaml_event_t *event = &self->event;
    tkm_node *node = *out = tkm_arena_alloc(self->arena, 1, sizeof *node);
    if (!node) return tkm_fail_memory(self->error);
    *node = (tkm_node){.file = self->file, .line = event->start_mark.line + 1};
    size_t weight_before = self->weight;
    self->weight += NODE_WEIGHT;
    if (depth > MAX_DEPTH || self->weight > MAX_WEIGHT) {
        tkm_error_format(self->error, "nested more than %d deep, or its aliases make over %zu MiB",
                         MAX_DEPTH, MAX_WEIGHT / TKM_MIB);
        return tkm_node_blame(node, TKM_ERR_LIMIT, self->error);
    }
    if (event->type == YAML_ALIAS_EVENT) return read_alias(self, node);

    /* Every other event begins with its anchor and its tag. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && strcmp(tag, YAML_STR_TAG) != 0)
        return tkm_node_fail(
            node, self->error,
            "the tag %.100s is not supported; put text that begins with ! in quotes", tag);
    if (anchor && !(anchor = tkm_arena_copy(self->arena, tkm_bytes_of(anchor))))
        return tkm_fail_memory(self->error);
    TKM_TRY(event->type == YAML_SCALAR_EVENT ? read_scalar(self, node)
                                             : read_collection(self, depth, node));
    node->weight = self->weight - weight_before;
    if (!anchor) return TKM_OK;
    json_t *index = json_integer((json_int_t)self->anchored.size);
    TKM_TRY(tkm_json_put(self->anchors, anchor, index, self->error));
    return TKM_PUSH(&self->anchored, self->error, *node);
}

/* Empty documents, as after a last `---`, do not count. */
static tkm_status read_stream(builder *self, const tkm_node **root) {
    while (self->event.type != YAML_STREAM_END_EVENT) {
        bool is_content = self->event.type == YAML_DOCUMENT_START_EVENT;
        TKM_TRY(advance(self));
        if (!is_content) continue;
        tkm_node *node = NULL;
        TKM_TRY(read_node(self, 0, &node));
        if (node->kind == TKM_NODE_NULL) continue;
        if (node->kind != TKM_NODE_MAP)
            return tkm_node_fail(node, self->error, "expected lines of the form `key: value`");
        if (*root)
            return tkm_node_fail(node, self->error, "a second YAML document; remove the --- above");
        *root = node;
    }
    return *root ? TKM_OK : tkm_fail(self->error, TKM_ERR_FORMAT, "%s: is empty", self->file);
}

tkm_status tkm_tree_parse(const char *file, tkm_bytes text, tkm_arena *arena, const tkm_node **root,
                          tkm_error *error) {
    *root = NULL;
    if (text.size > TKM_MOST_YAML_BYTES)
        return tkm_fail(error, TKM_ERR_LIMIT,
                        "%s: YAML may have up to 1 MiB; name many files by a folder or glob", file);
    builder self = {.text = text, .arena = arena, .error = error};
    self.file = tkm_arena_copy(arena, tkm_bytes_of(file));
    if (!self.file || !yaml_parser_initialize(&self.parser)) return tkm_fail_memory(error);
    yaml_parser_set_input_string(&self.parser, (const unsigned char *)(text.size ? text.data : ""),
                                 text.size);
    self.anchors = json_object();
    tkm_status status = read_stream(&self, root);
    json_decref(self.anchors);
    free(self.anchored.data);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    return status;
}

/* Read and not mapped, so that it may be a pipe. */
tkm_status tkm_tree_load(const char *path, tkm_arena *arena, const tkm_node **root,
                         tkm_error *error) {
    tkm_file file = {0};
    tkm_buffer text = {0};
    tkm_status status = tkm_file_open(&file, path, TKM_FILE_READ, error);
    if (status == TKM_OK) status = TKM_RESERVE(&text, TKM_MOST_YAML_BYTES + 1, error);
    if (status == TKM_OK)
        status = tkm_file_read(&file, text.data, TKM_MOST_YAML_BYTES + 1, &text.size, error);
    if (status == TKM_OK)
        status = tkm_tree_parse(path, tkm_buffer_bytes(&text), arena, root, error);
    tkm_buffer_free(&text);
    tkm_file_close(&file);
    return status;
}

const tkm_node *tkm_node_child(const tkm_node *map, const char *key) {
    TKM_EACH_CHILD (child, map) {
        if (child->key && strcmp(child->key, key) == 0)
            return child->kind == TKM_NODE_NULL ? NULL : child;
    }
    return NULL;
}
