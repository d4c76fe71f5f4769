/* Where raw text can be cut, so that several threads can share one document. A cut must end a piece
 * whatever the normalizer does, so it is made only beside characters that all of them treat
 * plainly. */
#include "tokenizer/fast/plan.h"
#include "tokenizer/fast/split_table.h"
#include "unicode/classes.h"
#include "unicode/utf8.h"

static bool is_among(const json_t *stage, const char *const *types, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (tkm_stage_is(stage, types[i])) return true;
    }
    return false;
}

static bool rewrites_characters(const json_t *stage) {
    static const char *const types[] = {"NFC",        "NFD",          "NFKC",           "NFKD",
                                        "Lowercase",  "StripAccents", "BertNormalizer", "Nmt",
                                        "Precompiled"};
    return is_among(stage, types, TKM_COUNT(types));
}

static bool leaves_a_lone_space(const json_t *stage) {
    const json_t *pattern = json_object_get(stage, "pattern");
    if (tkm_stage_is(stage, "Replace"))
        return tkm_stage_has(pattern, "Regex", " {2,}") ||
               (tkm_stage_has(pattern, "Regex", "\\s+") && tkm_stage_has(stage, "content", " "));
    return tkm_stage_is(stage, "Prepend") ||
           (tkm_stage_is(stage, "Strip") && json_is_false(json_object_get(stage, "strip_left")));
}

static bool table_cuts(const tkm_splitter *splitter, uint32_t before, uint32_t after) {
    return splitter->table->cuts[tkm_splitter_class(splitter, before)] >>
               tkm_splitter_class(splitter, after) &
           1;
}

/* A normalizer may turn a letter into any other, a mark or a digit. So a compiled splitter must end
 * a piece between each of those and a space. */
static bool cuts_after_any_word(const tkm_splitter *splitter) {
    for (uint32_t c = 0; c <= UINT16_MAX; c++) {
        if (tkm_in_categories(c, TKM_LETTERS | TKM_MARKS | TKM_NUMBERS) &&
            !table_cuts(splitter, c, ' '))
            return false;
    }
    return true;
}

/* NFC and its like leave ASCII and Chinese letters and the stops as they are, but for the wide
 * comma; a change of case does not. */
static bool only_normalizes_forms(const tkm_stages *stages) {
    static const char *const types[] = {"NFC", "NFD", "NFKC", "NFKD"};
    for (size_t i = 0; i < stages->count; i++)
        if (!is_among(stages->at[i], types, TKM_COUNT(types))) return false;
    return true;
}

void tkm_plan_cuts(tkm_fast_plan *plan) {
    tkm_stages stages = tkm_stages_of(plan->pipeline.normalizer_json, "normalizers");
    bool at_spaces = !stages.overflowed, at_punctuation = plan->prefix != TKM_ADD_SPACE_ALWAYS;
    for (size_t i = 0; i < stages.count; i++) {
        const json_t *stage = stages.at[i];
        if (tkm_stage_marks_spaces(stage)) {
            at_spaces &= plan->marks_spaces;
        } else if (rewrites_characters(stage)) {
            /* Junctions hold for given characters, not for what those may turn into. */
            at_spaces &= plan->piece_kind != TKM_PIECE_SENTENCE;
            at_punctuation &= !tkm_stage_is(stage, "Precompiled");
        } else {
            at_spaces &= leaves_a_lone_space(stage);
            at_punctuation &= !tkm_stage_is(stage, "Replace") || !plan->marks_spaces;
        }
    }
    if (plan->splitter && plan->splitter->table) {
        plan->cuts_by_table = stages.count == 0;
        at_spaces &= plan->cuts_by_table || cuts_after_any_word(plan->splitter);
        at_punctuation &= only_normalizes_forms(&stages);
    }
    plan->cuts_at_spaces = at_spaces;
    plan->cuts_at_punctuation = at_spaces && at_punctuation;
}

/* No normal form or change of case turns these into anything but letters and digits. */
static bool is_stable(uint32_t c) {
    return c < 0x80 ? tkm_in_categories(c, TKM_LETTERS | TKM_NUMBERS) : c >= 0x4E00 && c <= 0x9FA5;
}

/* Nor these into white space, or a grapheme with a space. That leaves out modifier letters,
 * presentation forms, Malayalam's dot reph, and the vowel AM of Thai and Lao. */
static bool is_plain(uint32_t c) {
    bool is_letter = tkm_in_categories(c, TKM_LETTERS & ~(1 << TKM_LM));
    return is_stable(c) || (is_letter && c < 0xFB00 && c != 0x0D4E && c != 0x0E33 && c != 0x0EB3);
}

static bool can_cut(const tkm_fast_plan *plan, uint32_t before, uint32_t after, uint32_t next) {
    const tkm_splitter *splitter = plan->splitter;
    if (plan->cuts_by_table)
        return before != TKM_REPLACEMENT_CHARACTER && after != TKM_REPLACEMENT_CHARACTER &&
               (after == ' ' || plan->prefix == TKM_ADD_SPACE_NEVER) &&
               table_cuts(splitter, before, after);
    bool is_stop =
        after == '\n' || after == ',' || after == '.' || after == 0x3002 || after == 0xFF0C;
    if (after == ' ' ? !is_plain(before) || !is_plain(next)
                     : !is_stop || !plan->cuts_at_punctuation || !is_stable(before))
        return false;
    if (splitter && splitter->table && after != ' ')
        return table_cuts(splitter, before, after) &&
               table_cuts(splitter, before, after == 0xFF0C ? ',' : after);
    if (!splitter || splitter->rule != TKM_SPLIT_NEIGHBOURS) return true;
    if (plan->piece_kind == TKM_PIECE_SENTENCE && after >= 0x80)
        return !tkm_junctions_join(plan->junctions, before, after);
    return tkm_classes_part(tkm_splitter_class(splitter, before),
                            tkm_splitter_class(splitter, after));
}

/* The text has not been validated, so a bad byte reads as a character that nothing is cut at. */
static uint32_t take_character(tkm_bytes text, size_t *at) {
    size_t size = 1, start = *at;
    bool is_valid =
        (uint8_t)text.data[start] < 0x80 ||
        tkm_utf8_check(tkm_bytes_slice(text, start, text.size), &size) == TKM_UTF8_VALID;
    *at += size;
    return is_valid ? tkm_utf8_at(text.data, start) : TKM_REPLACEMENT_CHARACTER;
}

size_t tkm_fast_plan_find_cut(const tkm_fast_plan *plan, tkm_bytes text, size_t from) {
    if (!plan->cuts_at_spaces) return text.size;
    uint32_t before = TKM_REPLACEMENT_CHARACTER, after = TKM_REPLACEMENT_CHARACTER;
    for (size_t at = from - TKM_MIN(from, (size_t)TKM_UTF8_MAX_SIZE), cut = 0; at < text.size;) {
        size_t next_cut = at;
        uint32_t next = take_character(text, &at);
        if (cut >= from && can_cut(plan, before, after, next)) return cut;
        before = after, after = next, cut = next_cut;
    }
    return text.size;
}
