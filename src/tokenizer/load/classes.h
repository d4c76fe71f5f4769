/* The tokenizer classes of transformers, which keep a file's vocabulary and rebuild the rest.
 * tools/tokenizer_classes observes what each builds, and writes that into tables/class_table.c. */
#ifndef TKM_TOKENIZER_LOAD_CLASSES_H
#define TKM_TOKENIZER_LOAD_CLASSES_H

#include "tokenizer/load/loader.h"

#define TKM_GENERIC_CLASS "TokenizersBackend"

/* One part of what a class builds, as JSON in which "$name" stands for the token in that role.
 *
 *   defaults                  settings that the files may leave out
 *   fixed_settings            settings of which only the default is covered
 *   model, unk_id             the model's options; how a Unigram model's unknown token is found
 *   normalizer, pre_tokenizer, decoder    with "$precompiled" for the file's own rules
 *   template                  the post-processor, or layouts for tkm_use_template()
 *   fallback_template         the same, where the file has none
 *   bos_eos_template          present if "add_bos_token" and "add_eos_token" alone decide it
 *   role_flags                the flags of a role's token that is given as a plain string
 *   extra_tokens              the extra special tokens, with "$given" for those of the files
 *   has_sentinels             present if "extra_ids" counts T5's <extra_id_N> tokens
 *   resets_roles, resets_extra_tokens     present if those tokens lose their listed flags
 *   pieces, sentinel_pieces   the tokens put around the pieces of a SentencePiece model
 */
typedef struct tkm_class_rule {
    const char *part;
    /* Conditions such as "legacy=fu", all of which must hold: the setting is true, false or unset.
     * "precompiled" is true if the file has such a normalizer. */
    const char *when;
    const char *json;
} tkm_class_rule;

typedef struct tkm_tokenizer_class {
    const char *name, *aliases, *model_types; /* The lists are words between spaces. */
    bool is_covered; /* The others are written in Python, or need another library. */
    bool keeps_file; /* It builds stages only where there is no tokenizer.json. */
    bool byte_level, pads_left;
    tkm_model_kind model;
    tkm_decode_finish decode_finish;
    const char *vocab_file;      /* What it reads where there is no tokenizer.json; may be NULL. */
    const tkm_class_rule *rules; /* A NULL part ends them. NULL for a class that builds nothing. */
    /* Only for the classes of python_classes.c, in place of a file's reader. */
    tkm_status (*make_vocabulary)(tkm_loader *loader);
} tkm_tokenizer_class;

extern const tkm_tokenizer_class tkm_tokenizer_classes[]; /* A NULL name ends it. */

/* The hub names, as patterns, whose class transformers ignores. NULL ends it. */
extern const char *const tkm_generic_repositories[];

extern const char *const tkm_role_names[7];

static inline bool tkm_loader_applies_class(const tkm_loader *loader) {
    return !loader->keeps_stages && !tkm_loader_as_written(loader);
}

/* Whether the class replaces the file's model options, normalizer, pre-tokenizer and decoder. */
static inline bool tkm_loader_rebuilds(const tkm_loader *loader) {
    return tkm_loader_applies_class(loader) && loader->class->rules &&
           !(loader->class->keeps_file && loader->form == TKM_FORM_TOKENIZER_JSON);
}

/* class_rules.c */

/* Whether `word` is one of the `words`, which spaces separate. */
bool tkm_words_contain(const char *words, tkm_bytes word);

/* By its name or an alias; NULL for one that transformers does not know. */
const tkm_tokenizer_class *tkm_class_find(const char *name);

/* The value of `part` under the loader's settings, which the loader owns; NULL if there is none. */
tkm_status tkm_class_part(tkm_loader *loader, const char *part, json_t **out);
bool tkm_class_has_part(const tkm_loader *loader, const char *part);

/* python_classes.c: NULL for any class that is not described there. */
const tkm_tokenizer_class *tkm_python_class_find(const char *name);

/* class_choice.c: the class that AutoTokenizer would pick, if python_classes.c has it; else NULL.
 */
const tkm_tokenizer_class *tkm_load_find_python_class(const tkm_loader *loader);

/* Sets the class that AutoTokenizer would pick. */
tkm_status tkm_load_choose_class(tkm_loader *loader);

/* The error for a vocabulary file that the class does not read. */
tkm_status tkm_load_fail_wrong_file(const tkm_loader *loader);

/* Follows tokenizer.json, with a warning, where the class contradicts it. */
tkm_status tkm_load_check_class(tkm_loader *loader);

/* classes.c: everything between reading the vocabulary and renaming tokens. */
tkm_status tkm_load_run_class(tkm_loader *loader);

/* class_tokens.c: puts the class's tokens into the settings, and later resets their flags. */
tkm_status tkm_load_class_tokens(tkm_loader *loader);
tkm_status tkm_load_reset_class_tokens(tkm_loader *loader);

/* How many <extra_id_N> tokens T5 has. */
tkm_status tkm_load_sentinel_count(tkm_loader *loader, int *count);

/* mistral_pattern.c: gives Tekken's pattern to a Mistral tokenizer that was saved with another. */
tkm_status tkm_load_fix_mistral_pattern(tkm_loader *loader);

/* whisper.c */
tkm_status tkm_load_whisper_template(tkm_loader *loader);

#endif
