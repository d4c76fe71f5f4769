/* A parsed template, and its rendering. */
#ifndef TKM_CHAT_JINJA_TEMPLATE_H
#define TKM_CHAT_JINJA_TEMPLATE_H

#include "chat/jinja/run.h"
#include "tokenizer/vocab.h"

/* Its tree lies in the run that parsed it, and rendering changes neither. Start from {0}. */
typedef struct jinja_template {
    const struct jinja_node *body;
    tkm_vocab names; /* Each has a number, its place in `globals`. */
    uint32_t name_count;
    jinja_value *globals; /* What each name is when a rendering begins. */
    bool has_generation_tags;
} jinja_template;

/* Free the template on failure too. */
void tkm_jinja_parse(jinja_run *run, tkm_bytes source, jinja_template *template);
void tkm_jinja_template_free(jinja_template *template);

bool tkm_jinja_mentions(const jinja_template *template, const char *name);

/* Gives a name its value, in the template's `globals` or in a run's. */
void tkm_jinja_define(const jinja_template *template, jinja_value *globals, tkm_bytes name,
                      jinja_value value);

/* Gives the run its `globals`, which the caller may then define. */
void tkm_jinja_prepare(jinja_run *run, const jinja_template *template);

/* Leaves the output in the run's `text`, `pieces` and `generated`. */
void tkm_jinja_render(jinja_run *run, const jinja_template *template);

#endif
