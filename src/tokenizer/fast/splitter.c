#include "tokenizer/fast/splitter.h"

#include <stdlib.h>

#include "tokenizer/fast/split_table.h"
#include "unicode/classes.h"

static unsigned category_class(tkm_split_rule rule, tkm_category category) {
    unsigned member = 1U << category, bits = 0;
    if (member & TKM_LETTERS) bits |= 1U << TKM_BIT_LETTER;
    if (member & TKM_NUMBERS) bits |= 1U << TKM_BIT_NUMBER;
    if (category >= TKM_ZS) bits |= 1U << TKM_BIT_SPACE;
    if (rule == TKM_SPLIT_O200K) {
        if (member & TKM_MARKS) bits |= 1U << TKM_BIT_LETTER | 1U << TKM_BIT_MARK;
        if (category == TKM_LU || category == TKM_LT) bits |= 1U << TKM_BIT_UPPER;
        if (category == TKM_LL) bits |= 1U << TKM_BIT_LOWER;
    }
    if (rule == TKM_SPLIT_DEEPSEEK) {
        if (member & TKM_MARKS) bits |= 1U << TKM_BIT_LETTER;
        if (member & (TKM_PUNCTUATION | TKM_SYMBOLS)) bits |= 1U << TKM_BIT_SYMBOL;
    }
    return bits;
}

unsigned tkm_splitter_astral_class(const tkm_splitter *splitter, uint32_t code_point) {
    /* Neighbour rules may always cut less often than they could. */
    if (splitter->rule == TKM_SPLIT_NEIGHBOURS) return 0;
    if (splitter->table)
        return tkm_alphabet_class(&splitter->table->automaton.alphabet, code_point);
    return category_class(splitter->rule, tkm_category_of(code_point));
}

static void add_bit(tkm_splitter *splitter, uint32_t first, uint32_t last, int bit) {
    for (uint32_t c = first; c <= last; c++) splitter->classes[c] |= (uint8_t)(1U << bit);
}

void tkm_splitter_classify(tkm_splitter *splitter) {
    uint8_t by_category[TKM_CATEGORY_COUNT];
    for (int i = 0; i < TKM_CATEGORY_COUNT; i++)
        by_category[i] = (uint8_t)category_class(splitter->rule, (tkm_category)i);
    for (uint32_t c = 0; c <= UINT16_MAX; c++)
        splitter->classes[c] = by_category[tkm_category_of(c)];
    /* The white space that is not a separator by category. */
    add_bit(splitter, '\t', '\r', TKM_BIT_SPACE);
    add_bit(splitter, 0x85, 0x85, TKM_BIT_SPACE);
    add_bit(splitter, '\n', '\n', TKM_BIT_NEWLINE);
    add_bit(splitter, '\r', '\r', TKM_BIT_NEWLINE);
    if (splitter->rule == TKM_SPLIT_DEEPSEEK) {
        add_bit(splitter, 0x3040, 0x30FF, TKM_BIT_CJK);
        add_bit(splitter, 0x4E00, 0x9FA5, TKM_BIT_CJK);
    }
}

size_t tkm_split_scalar(const tkm_splitter *splitter, tkm_bytes text, uint32_t *ends) {
    size_t count = 0;
    for (size_t at = 0; at < TKM_MIN(text.size, TKM_GIB) && count < TKM_BATCH;) {
        at = tkm_match_piece(splitter, text, at);
        ends[count++] = (uint32_t)TKM_MIN(at, UINT32_MAX);
    }
    return count;
}

tkm_status tkm_splitter_finish(tkm_splitter *splitter, tkm_error *error) {
    for (unsigned bit = 0; bit < TKM_CLASS_BITS; bit++) {
        for (unsigned c = 0; c < 128; c++)
            splitter->ascii_rows[bit][c % 16] |=
                (uint8_t)((splitter->classes[c] >> bit & 1) << c / 16);
    }
    tkm_isa isa;
    TKM_TRY(tkm_isa_select(&isa, error));
    splitter->split = splitter->table ? tkm_split_by_table_scalar : tkm_split_scalar;
#if defined(__x86_64__)
    if (isa == TKM_ISA_AVX2) splitter->split = tkm_split_avx2;
    if (isa == TKM_ISA_AVX512) splitter->split = tkm_split_avx512;
    if (isa >= TKM_ISA_AVX2 && splitter->table) splitter->split = tkm_split_by_table_avx2;
#elif defined(__aarch64__)
    if (isa == TKM_ISA_NEON && !splitter->table) splitter->split = tkm_split_neon;
#endif
    return TKM_OK;
}

void tkm_splitter_free(tkm_splitter *splitter) {
    if (splitter && splitter->table) {
        tkm_automaton_free(&splitter->table->automaton);
        tkm_ids_free(&splitter->table->next);
        free(splitter->table);
    }
    free(splitter);
}
