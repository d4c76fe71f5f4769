/* Jinja decides a name's meaning for a whole scope at once. If the scope assigns it before any
 * other use, outside every `if`, and no scope around it has the name, then it is undefined from the
 * scope's start. A loop or macro before the assignment can see that. So such a scope is made to
 * begin by setting the name to undefined. */
#include "chat/jinja/parser.h"

typedef struct survey {
    jinja_parser *parser;
    bool *is_known;  /* For each name, whether the scope in hand or one around it has it. */
    uint32_t *known; /* Those names, the outermost scope's first. */
    size_t known_count;
    jinja_node **body; /* Of the scope in hand. */
} survey;

static bool learn(survey *self, const jinja_node *name) {
    if (self->is_known[name->symbol]) return false;
    self->known[self->known_count++] = name->symbol;
    return self->is_known[name->symbol] = true;
}

static void hide(survey *self, const jinja_node *name) {
    jinja_node *undefined = tkm_jinja_new_node(self->parser, JINJA_NODE_CONSTANT, NULL);
    undefined->value = jinja_undefined(name->value);
    jinja_node *set = tkm_jinja_new_node(self->parser, JINJA_NODE_SET, undefined);
    set->items = tkm_jinja_name_node(self->parser, name->value);
    set->line = name->line;
    set->next = *self->body;
    *self->body = set;
}

static void note_targets(survey *self, const jinja_node *target, bool hides) {
    for (; target; target = target->next) {
        if (target->kind == JINJA_NODE_TUPLE)
            note_targets(self, target->items, hides);
        else if (target->kind == JINJA_NODE_ATTRIBUTE)
            learn(self, target->subject);
        else if (learn(self, target) && hides && target->symbol >= JINJA_SYMBOL_COUNT)
            hide(self, target);
    }
}

/* A scope's own names are noted first, since its inner scopes see all of them. */
typedef enum visit { NOTE, NOTE_CONDITIONAL, ENTER_INNER_SCOPES } visit;

static void walk(survey *self, jinja_node *node, visit how);

/* `owner` declares the scope's first names, or is NULL. */
static void survey_scope(survey *outer, jinja_node *owner, jinja_node **body) {
    survey self = *outer;
    self.body = body;
    for (jinja_node *item = owner ? owner->items : NULL; item; item = item->next) {
        jinja_node target = owner->kind == JINJA_NODE_WITH ? *item->items : *item;
        target.next = NULL;
        note_targets(&self, &target, false);
    }
    if (owner && owner->kind == JINJA_NODE_MACRO)
        for (jinja_node *item = owner->items; item; item = item->next)
            walk(&self, item->subject, NOTE);
    walk(&self, *body, NOTE);
    walk(&self, *body, ENTER_INNER_SCOPES);
    while (self.known_count > outer->known_count)
        self.is_known[self.known[--self.known_count]] = false;
}

static void walk_scope(survey *self, jinja_node *node, visit how) {
    walk(self, node->subject, how);
    if (node->kind == JINJA_NODE_WITH)
        for (jinja_node *set = node->items; set; set = set->next) walk(self, set->subject, how);
    if (how != ENTER_INNER_SCOPES) return;
    survey_scope(self, node, &node->body);
    if (node->otherwise) survey_scope(self, NULL, &node->otherwise);
}

static void walk_branches(survey *self, jinja_node *node, visit how) {
    if (how == NOTE) how = NOTE_CONDITIONAL;
    do {
        walk(self, node->condition, how);
        walk(self, node->body, how);
        node = node->otherwise;
    } while (node && node->kind == JINJA_NODE_IF && !node->next);
    walk(self, node, how);
}

static void walk(survey *self, jinja_node *node, visit how) {
    if (!node) return;
    jinja_enter(self->parser->run);
    for (; node; node = node->next) {
        switch (node->kind) {
        case JINJA_NODE_NAME: learn(self, node); break;
        case JINJA_NODE_IF: walk_branches(self, node, how); break;
        case JINJA_NODE_SET:
            walk(self, node->subject, how);
            note_targets(self, node->items, how == NOTE);
            break;
        case JINJA_NODE_CAPTURE:
        case JINJA_NODE_MACRO:
        case JINJA_NODE_FOR:
        case JINJA_NODE_WITH:
        case JINJA_NODE_GENERATION: walk_scope(self, node, how); break;
        default:
            walk(self, node->subject, how);
            walk(self, node->items, how);
            walk(self, node->condition, how);
            walk(self, node->otherwise, how);
        }
    }
    jinja_leave(self->parser->run);
}

void tkm_jinja_hide_names(jinja_parser *parser, jinja_node **body) {
    size_t count = parser->template->name_count;
    survey top = {parser, tkm_jinja_alloc(parser->run, count, sizeof(bool)),
                  tkm_jinja_alloc(parser->run, count, sizeof(uint32_t))};
    memset(top.is_known, 0, count * sizeof(bool));
    survey_scope(&top, NULL, body);
}
