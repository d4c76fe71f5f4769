/* Splitting a text into words, for the quality filters and for deduplication. Every instruction set
 * must give what the plain code gives. The input is the text. */
#include "fuzz.h"
#include "stages/dedup/signature.h"
#include "stages/filters/filter.h"

static void note(tkm_buffer *notes, const void *data, size_t size) {
    FUZZ_MUST(tkm_buffer_append(notes, data, size, NULL));
}

/* The first rule that rejects a page hides the later ones, so each rule also judges alone. */
static void judge(const tkm_quality_filter *filter, tkm_web_page *page, tkm_buffer *notes) {
    size_t count = 0;
    while (filter->thresholds[count].name) count++;
    for (size_t alone = 0; alone <= count; alone++) {
        double limits[TKM_MAX_THRESHOLDS] = {0};
        for (size_t i = 0; i < count; i++)
            if (i == alone || alone == count) limits[i] = filter->thresholds[i].value;
        tkm_filter_verdict verdict = {TKM_PASSES};
        FUZZ_MUST(filter->judge(page, limits, &verdict, &fuzz_error));
        note(notes, &verdict.reason, sizeof verdict.reason);
        FUZZ_CHECK(!verdict.text.data || fuzz_is_utf8(verdict.text));
        note(notes, verdict.text.data, verdict.text.size);
    }
}

static tkm_buffer examine(tkm_isa isa, tkm_bytes text) {
    static const tkm_quality_filter *const filters[] = {&tkm_gopher_repetition, &tkm_gopher_quality,
                                                        &tkm_fineweb, &tkm_c4};
    tkm_buffer notes = {0};
    tkm_web_page page = {isa};
    FUZZ_MUST(tkm_page_load(&page, text, &fuzz_error));
    FUZZ_MUST(tkm_page_split_words(&page, &fuzz_error));
    note(&notes, page.english.words.data, page.english.words.size * sizeof(tkm_english_word));
    for (size_t i = 0; i < TKM_COUNT(filters); i++) judge(filters[i], &page, &notes);
    tkm_page_free(&page);

    tkm_signer signer = {isa, 0.8};
    tkm_signature signature = {0};
    FUZZ_MUST(tkm_sign_words(&signer, text, &signature, &fuzz_error));
    note(&notes, &signature, sizeof signature);
    tkm_signer_free(&signer);
    return notes;
}

bool fuzz_target(tkm_bytes input) {
    if (!fuzz_is_utf8(input)) return false;
    tkm_buffer plain = examine(TKM_ISA_SCALAR, input);
    for (tkm_isa isa = TKM_ISA_AVX2; isa <= TKM_ISA_NEON; isa++) {
        if (!tkm_isa_available(isa)) continue;
        tkm_buffer tuned = examine(isa, input);
        FUZZ_CHECK(tkm_bytes_equal(tkm_buffer_bytes(&plain), tkm_buffer_bytes(&tuned)));
        tkm_buffer_free(&tuned);
    }
    tkm_buffer_free(&plain);
    return true;
}
