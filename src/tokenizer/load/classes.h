/* The tokenizer classes of transformers, which keep a file's vocabulary and rebuild the rest. */
#ifndef TKM_TOKENIZER_LOAD_CLASSES_H
#define TKM_TOKENIZER_LOAD_CLASSES_H

#include "tokenizer/load/loader.h"

#define TKM_GENERIC_CLASS "TokenizersBackend"

typedef struct tkm_tokenizer_class {
    const char *name;
    tkm_model_kind model;
    bool byte_level;
    const char *vocab_file; /* What it reads where there is no tokenizer.json. */
    /* The roles' defaults in the order of tkm_role_names: NULL for none, and "" for a role that the
     * class empties. */
    const char *roles[7];
    bool pads_left, has_type_ids;
    tkm_decode_finish decode_finish;
    /* Sets the model's options and the stages; NULL for the generic class, which keeps the file's.
     */
    tkm_status (*build)(tkm_loader *loader);
    /* Runs once the added tokens have their ids. May be NULL. */
    tkm_status (*finish)(tkm_loader *loader);
} tkm_tokenizer_class;

extern const char *const tkm_role_names[7];

/* NULL for a class that is not covered. */
const tkm_tokenizer_class *tkm_class_find(const char *name);

static inline bool tkm_loader_rebuilds(const tkm_loader *loader) {
    return loader->class->build && !loader->keeps_stages && !tkm_loader_as_written(loader);
}

/* Everything between reading the vocabulary and renaming tokens. */
tkm_status tkm_load_run_class(tkm_loader *loader);

/* How many <extra_id_N> tokens T5 has. */
tkm_status tkm_load_t5_sentinel_count(tkm_loader *loader, int *count);

/* class_choice.c: the class that AutoTokenizer would pick. */
tkm_status tkm_load_choose_class(tkm_loader *loader);

/* Falls back to the generic class, with a warning, where the class contradicts tokenizer.json. */
void tkm_load_check_class(tkm_loader *loader);

/* whisper.c */
tkm_status tkm_load_whisper_template(tkm_loader *loader);

/* class_table.c: every class that transformers knows. The lists are words between spaces. */
typedef struct tkm_known_class {
    const char *name, *aliases, *model_types;
} tkm_known_class;

extern const tkm_known_class tkm_known_classes[]; /* A NULL name ends it. */

/* The hub names, as patterns, whose class transformers ignores. NULL ends it. */
extern const char *const tkm_generic_repositories[];

/* Whether `word` is one of the `words`, which spaces separate. */
bool tkm_words_contain(const char *words, tkm_bytes word);

#endif
