/* Making stages in tokenizer.json's schema. Each function returns NULL when memory runs out, and
 * takes over the values that it is given. */
#ifndef TKM_TOKENIZER_LOAD_STAGES_H
#define TKM_TOKENIZER_LOAD_STAGES_H

#include "tokenizer/load/blueprint.h"

/* SentencePiece's spelling of a space. */
#define TKM_SPACE_MARK "\xE2\x96\x81"

/* By tkm_model_kind. */
extern const char *const tkm_model_type_names[4];

/* Replaces one of a model's strings with a copy of `value`, which may be NULL. */
tkm_status tkm_model_set_string(char **slot, const char *value, tkm_error *error);

/* `stage` itself, or the first member of a Sequence, that has this type; else NULL. Borrowed. */
json_t *tkm_stage_find(json_t *stage, const char *type);

json_t *tkm_stage_plain(const char *type);
json_t *tkm_stage_sequence(const char *member, json_t *stages);
json_t *tkm_stage_byte_level(bool add_prefix_space, bool trim_offsets, bool use_regex);

/* `kind` is "String" or "Regex". */
json_t *tkm_stage_replace(const char *kind, const char *pattern, const char *content);
json_t *tkm_stage_split(const char *kind, const char *pattern, const char *behavior, bool invert);

/* Isolates the matches of `pattern`, then spells the bytes. */
json_t *tkm_stage_split_bytes(const char *pattern, bool add_prefix_space);

/* The decoder that turns space marks and <0xNN> tokens back. */
json_t *tkm_stage_piece_decoder(bool byte_fallback, bool strip_first_space);

/* Sets a TemplateProcessing post-processor. A layout has two characters for each piece: A or B for
 * a text, or a digit for that item of the array `spellings`; then the type id. So "00A010" is the
 * first token, the text and the second token. The tokens must exist. */
tkm_status tkm_use_template(tkm_blueprint *blueprint, const char *single, const char *pair,
                            json_t *spellings, tkm_error *error);

/* The template that puts BOS before and EOS after each text, where wanted and where there is one.
 */
tkm_status tkm_use_bos_eos_template(tkm_blueprint *blueprint, bool bos, bool eos, tkm_error *error);

/* The id of a token that a post-processor is to name. `spelling` is borrowed, and may be NULL. */
tkm_status tkm_template_token_id(const tkm_blueprint *blueprint, const json_t *spelling, int *id,
                                 tkm_error *error);

#endif
