/* The steps that rewrite each character by itself: BertNormalizer, Lowercase, StripAccents, Nmt. */
#include "tokenizer/normalize/edit.h"
#include "tokenizer/normalize/fields.h"
#include "tokenizer/normalize/step.h"
#include "tokenizer/normalize/stops.h"
#include "unicode/classes.h"
#include "unicode/lowercase.h"
#include "unicode/utf8.h"

/* The most bytes that a character becomes: its parts, each in lower case, between two spaces. */
enum { MAX_RESULT = TKM_MAX_DECOMPOSITION * 2 * TKM_UTF8_MAX_SIZE + 2 };

typedef struct character_step {
    unsigned rules;
    tkm_stop_set stops; /* Without the ASCII capitals, which get a pass of their own. */
} character_step;

static bool nmt_drops(uint32_t c) {
    return (c >= 0x01 && c <= 0x08) || c == 0x0B || (c >= 0x0E && c <= 0x1F) || c == 0x7F ||
           c == 0x8F || c == 0x9F;
}

static bool nmt_blanks(uint32_t c) {
    return c == '\t' || c == '\n' || c == '\f' || c == '\r' || c == 0x1680 ||
           (c >= 0x200B && c <= 0x200F) || c == 0x2028 || c == 0x2029 || c == 0x2581 ||
           c == 0xFEFF || c == 0xFFFD;
}

/* Writes what `character` becomes, and returns its size. Marks are not put in order after a
 * decomposition; `*keeps_mark` is set where one is kept that may need it. */
TKM_ALWAYS_INLINE size_t rewrite(unsigned rules, uint32_t character, char *out, bool *keeps_mark) {
    unsigned traits = tkm_traits_of(character);
    if (rules & TKM_RULE_NMT) {
        if (nmt_drops(character)) return 0;
        if (nmt_blanks(character)) character = ' ';
    }
    if (rules & TKM_RULE_CLEAN) {
        if (traits & TKM_TRAIT_BERT_DROPPED) return 0;
        if (traits & TKM_TRAIT_WHITESPACE) character = ' ';
    }
    uint32_t parts[TKM_MAX_DECOMPOSITION];
    parts[0] = character;
    size_t count = 1, size = 0;
    if (rules & TKM_RULE_DECOMPOSE && tkm_form_may_change(TKM_NFD, character))
        count = tkm_decompose(character, false, parts);
    bool is_spaced = rules & TKM_RULE_SPACE_CHINESE && traits & TKM_TRAIT_BERT_CHINESE;
    unsigned dropped = (rules & TKM_RULE_DROP_ACCENTS ? TKM_TRAIT_BERT_ACCENT : 0) |
                       (rules & TKM_RULE_DROP_MARKS ? TKM_TRAIT_MARK : 0);
    if (is_spaced) out[size++] = ' ';
    for (size_t i = 0; i < count; i++) {
        if (tkm_traits_of(parts[i]) & dropped) continue;
        if (rules & TKM_RULE_DECOMPOSE && tkm_combining_rank(parts[i])) *keeps_mark = true;
        uint32_t letters[2] = {parts[i]};
        bool has_two = rules & TKM_RULE_LOWERCASE && tkm_lowercase(parts[i], letters) == 2;
        size += tkm_utf8_encode(letters[0], out + size);
        if (has_two) size += tkm_utf8_encode(letters[1], out + size);
    }
    if (is_spaced) out[size++] = ' ';
    return size;
}

static tkm_status rewrite_each(unsigned rules, tkm_aligned_text *text, tkm_aligned_buffer *out,
                               tkm_error *error) {
    tkm_aligned_reset(out, text->alignments != NULL);
    for (size_t offset = 0; offset < text->text.size;) {
        char result[MAX_RESULT];
        bool keeps_mark;
        size_t size = rewrite(rules, tkm_utf8_next(text->text.data, &offset), result, &keeps_mark);
        TKM_TRY(tkm_aligned_insert(out, (tkm_bytes){result, size}, *text, offset, error));
    }
    *text = tkm_aligned_view(out);
    return TKM_OK;
}

static tkm_status plain(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                        tkm_normalizer_scratch *scratch, tkm_error *error) {
    unsigned rules = ((const character_step *)self)->rules;
    if (rules & TKM_RULE_DECOMPOSE) {
        unsigned earlier = TKM_RULE_DECOMPOSE - 1;
        TKM_TRY(rewrite_each(rules & earlier, text, &scratch->stages[0], error));
        tkm_aligned_reset(&scratch->stages[1], out->is_aligned);
        TKM_TRY(tkm_append_form(TKM_NFD, *text, &scratch->stages[1], scratch, error));
        *text = tkm_aligned_view(&scratch->stages[1]);
        rules &= ~(earlier | TKM_RULE_DECOMPOSE);
    }
    return rewrite_each(rules, text, out, error);
}

static bool is_capital(char byte) {
    return byte >= 'A' && byte <= 'Z';
}

/* Moves the text to `out`, unless it is there already or has no capital. */
static tkm_status lowercase_ascii(tkm_bytes *text, tkm_buffer *out, tkm_error *error) {
    typedef unsigned char vector __attribute__((vector_size(16)));
    const char *from = text->data;
    size_t size = text->size, i = 0;
    if (!from) return TKM_OK; /* An empty text may have no memory at all. */
    if (from != out->data) {
        while (i < size && !is_capital(from[i])) i++;
        if (i == size) return TKM_OK;
        TKM_TRY(tkm_buffer_append(out, from, i, error));
        TKM_TRY(TKM_RESERVE(out, size - i, error));
    }
    char *to = out->data;
    for (vector bytes; size - i >= sizeof bytes; i += sizeof bytes) {
        memcpy(&bytes, from + i, sizeof bytes);
        bytes |= (vector)(bytes - 'A' < 26) & 0x20;
        memcpy(to + i, &bytes, sizeof bytes);
    }
    for (; i < size; i++) to[i] = (char)(from[i] | is_capital(from[i]) << 5);
    out->size = size;
    *text = tkm_buffer_bytes(out);
    return TKM_OK;
}

/* Past the first plane every character is a stop, so this is asked again there. */
static bool needs_rewriting(unsigned rules, uint32_t character) {
    char before[TKM_UTF8_MAX_SIZE], after[MAX_RESULT];
    bool keeps_mark = false;
    size_t size = rewrite(rules, character, after, &keeps_mark);
    return keeps_mark || size != tkm_utf8_encode(character, before) ||
           tkm_utf8_at(after, 0) != character;
}

/* All rules in one pass. Nearly all marks that NFD would reorder are accents, which are dropped
 * anyway; a text that keeps one goes the plain way. */
static tkm_status tuned(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                        tkm_normalizer_scratch *scratch, tkm_error *error) {
    const character_step *step = self;
    const unsigned rules = step->rules;
    tkm_bytes source = text->text;
    tkm_edit edit = tkm_edit_start(*text, out);
    bool keeps_mark = false;
    tkm_stops stops;
    tkm_stops_start(&stops, &step->stops, source);
    for (size_t begin; (begin = tkm_stops_next(&stops, 0)) < source.size;) {
        size_t end = begin;
        uint32_t character = tkm_utf8_next(source.data, &end);
        if (character >= TKM_FIRST_PLANE && !needs_rewriting(rules, character)) continue;
        TKM_TRY(tkm_edit_cut(&edit, begin, end, MAX_RESULT, error));
        size_t size = rewrite(rules, character, out->text.data + out->text.size, &keeps_mark);
        out->text.size += size;
    }
    if (keeps_mark) return plain(self, text, out, scratch, error);
    TKM_TRY(tkm_edit_finish(&edit, text, error));
    if (!(rules & TKM_RULE_LOWERCASE)) return TKM_OK;
    /* Text that moves to `out` must take its alignments along. */
    if (text->alignments && edit.done == 0) {
        TKM_TRY(tkm_aligned_append(out, *text, error));
        *text = tkm_aligned_view(out);
    }
    return lowercase_ascii(&text->text, &out->text, error);
}

static tkm_status read_bert_rules(const json_t *json, unsigned *rules, tkm_error *error) {
    bool cleans, spaces, lowercases;
    TKM_TRY(tkm_field_flag(json, "clean_text", &cleans, error));
    TKM_TRY(tkm_field_flag(json, "handle_chinese_chars", &spaces, error));
    TKM_TRY(tkm_field_flag(json, "lowercase", &lowercases, error));
    bool strips = lowercases;
    if (tkm_field_is_set(json, "strip_accents"))
        TKM_TRY(tkm_field_flag(json, "strip_accents", &strips, error));
    *rules = (cleans ? TKM_RULE_CLEAN : 0) | (spaces ? TKM_RULE_SPACE_CHINESE : 0) |
             (strips ? TKM_RULE_DECOMPOSE | TKM_RULE_DROP_ACCENTS : 0) |
             (lowercases ? TKM_RULE_LOWERCASE : 0);
    return TKM_OK;
}

static tkm_status init(void *self, const json_t *json, unsigned variant, tkm_error *error) {
    character_step *step = self;
    step->rules = variant;
    if (!variant) TKM_TRY(read_bert_rules(json, &step->rules, error));
    for (uint32_t character = 0; character < TKM_FIRST_PLANE; character++)
        if ((character < 'A' || character > 'Z') && needs_rewriting(step->rules, character))
            tkm_stop_set_add(&step->stops, character);
    return tkm_stop_set_start(&step->stops, error);
}

const tkm_step_ops tkm_character_step = {sizeof(character_step), init, plain, tuned};
