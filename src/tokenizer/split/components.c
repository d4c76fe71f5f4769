/* From the pre-tokenizers that tokenizer.json names to steps. */
#include "tokenizer/normalize/fields.h"
#include "tokenizer/split/step.h"

#define ADD(steps, error, ...) TKM_PUSH(steps, error, (tkm_split_step){__VA_ARGS__})

static const char gpt2_regex[] =
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+";

static tkm_split_step *last_of(tkm_split_steps *steps) {
    return &steps->data[steps->size - 1];
}

static tkm_status read_behavior(const json_t *json, tkm_split_step *step, tkm_error *error) {
    static const char *const names[] = {"Isolated",       "Removed",    "MergedWithPrevious",
                                        "MergedWithNext", "Contiguous", NULL};
    unsigned choice;
    TKM_TRY(tkm_field_choice(json, "behavior", names, &choice, error));
    step->behavior = (tkm_split_behavior)choice;
    return TKM_OK;
}

static tkm_status add_byte_level(tkm_split_steps *steps, const json_t *json, tkm_error *error) {
    bool adds_space, uses_regex = true;
    TKM_TRY(tkm_field_flag(json, "add_prefix_space", &adds_space, error));
    if (tkm_field_is_set(json, "use_regex"))
        TKM_TRY(tkm_field_flag(json, "use_regex", &uses_regex, error));
    if (adds_space) TKM_TRY(ADD(steps, error, TKM_SPLIT_MARK_SPACES, .character = ' '));
    if (uses_regex) {
        TKM_TRY(ADD(steps, error, TKM_SPLIT_PATTERN));
        TKM_TRY(tkm_pattern_from_regex(tkm_bytes_of(gpt2_regex), &last_of(steps)->pattern, error));
    }
    return ADD(steps, error, TKM_SPLIT_SPELL_BYTES);
}

static tkm_status add_split(tkm_split_steps *steps, const json_t *json, tkm_error *error) {
    TKM_TRY(ADD(steps, error, TKM_SPLIT_PATTERN));
    TKM_TRY(read_behavior(json, last_of(steps), error));
    TKM_TRY(tkm_field_flag(json, "invert", &last_of(steps)->inverts, error));
    return tkm_pattern_create(json_object_get(json, "pattern"), &last_of(steps)->pattern, error);
}

static tkm_status add_metaspace(tkm_split_steps *steps, const json_t *json, tkm_error *error) {
    static const char *const schemes[] = {"always", "first", "never", NULL};
    uint32_t mark;
    unsigned scheme = TKM_PREFIX_ALWAYS;
    bool splits = true;
    TKM_TRY(tkm_field_character(json, "replacement", &mark, error));
    if (tkm_field_is_set(json, "prepend_scheme"))
        TKM_TRY(tkm_field_choice(json, "prepend_scheme", schemes, &scheme, error));
    if (tkm_field_is_set(json, "split")) TKM_TRY(tkm_field_flag(json, "split", &splits, error));
    if (json_is_false(json_object_get(json, "add_prefix_space")) && scheme != TKM_PREFIX_NEVER)
        return tkm_fail(error, TKM_ERR_FORMAT,
                        "\"add_prefix_space\" is false, so \"prepend_scheme\" must be \"never\"");
    TKM_TRY(ADD(steps, error, TKM_SPLIT_MARK_SPACES, .character = mark,
                .prefix = (tkm_prefix_scheme)scheme));
    if (!splits) return TKM_OK;
    return ADD(steps, error, TKM_SPLIT_CHARACTER, TKM_MERGED_WITH_NEXT, .character = mark);
}

static tkm_status add_punctuation(tkm_split_steps *steps, const json_t *json, tkm_error *error) {
    TKM_TRY(ADD(steps, error, TKM_SPLIT_TRAIT, .trait = TKM_TRAIT_PUNCTUATION));
    return tkm_field_is_set(json, "behavior") ? read_behavior(json, last_of(steps), error) : TKM_OK;
}

static tkm_status add_digits(tkm_split_steps *steps, const json_t *json, tkm_error *error) {
    bool isolates;
    TKM_TRY(tkm_field_flag(json, "individual_digits", &isolates, error));
    return ADD(steps, error, TKM_SPLIT_TRAIT, isolates ? TKM_ISOLATED : TKM_CONTIGUOUS,
               .trait = TKM_TRAIT_NUMERIC);
}

static tkm_status add_delimiter(tkm_split_steps *steps, const json_t *json, tkm_error *error) {
    TKM_TRY(ADD(steps, error, TKM_SPLIT_CHARACTER, TKM_REMOVED));
    return tkm_field_character(json, "delimiter", &last_of(steps)->character, error);
}

static tkm_status add_fixed_length(tkm_split_steps *steps, const json_t *json, tkm_error *error) {
    const json_t *given = json_object_get(json, "length");
    json_int_t length = given ? json_integer_value(given) : 5;
    if (length < 1)
        return tkm_fail(error, TKM_ERR_FORMAT, "\"length\" must be a whole number above 0");
    return ADD(steps, error, TKM_SPLIT_FIXED_LENGTH, .length = (size_t)length);
}

static tkm_status add_by_type(tkm_split_steps *steps, tkm_bytes type, const json_t *json,
                              tkm_error *error) {
    static const tkm_split_step at_whitespace = {TKM_SPLIT_TRAIT, TKM_REMOVED,
                                                 .trait = TKM_TRAIT_WHITESPACE};
    if (tkm_bytes_is(type, "ByteLevel")) return add_byte_level(steps, json, error);
    if (tkm_bytes_is(type, "Split")) return add_split(steps, json, error);
    if (tkm_bytes_is(type, "Metaspace")) return add_metaspace(steps, json, error);
    if (tkm_bytes_is(type, "Punctuation")) return add_punctuation(steps, json, error);
    if (tkm_bytes_is(type, "Digits")) return add_digits(steps, json, error);
    if (tkm_bytes_is(type, "CharDelimiterSplit")) return add_delimiter(steps, json, error);
    if (tkm_bytes_is(type, "FixedLength")) return add_fixed_length(steps, json, error);
    if (tkm_bytes_is(type, "WhitespaceSplit")) return TKM_PUSH(steps, error, at_whitespace);
    if (tkm_bytes_is(type, "Whitespace"))
        return ADD(steps, error, TKM_SPLIT_WORD_RUNS, TKM_REMOVED, .inverts = true);
    if (tkm_bytes_is(type, "UnicodeScripts"))
        return ADD(steps, error, TKM_SPLIT_SCRIPTS, TKM_REMOVED, .inverts = true);
    if (!tkm_bytes_is(type, "BertPreTokenizer"))
        return tkm_fail(error, TKM_ERR_UNSUPPORTED, "this type is not supported");
    TKM_TRY(TKM_PUSH(steps, error, at_whitespace));
    return ADD(steps, error, TKM_SPLIT_TRAIT, .trait = TKM_TRAIT_PUNCTUATION);
}

tkm_status tkm_split_steps_add(void *steps, const json_t *component, tkm_error *error) {
    tkm_bytes type;
    TKM_TRY(tkm_field_text(component, "type", &type, error));
    tkm_status status = add_by_type(steps, type, component, error);
    if (status != TKM_OK) tkm_error_prefix(error, "%.*s", TKM_SHOW(type));
    return status;
}
