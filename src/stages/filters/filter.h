/* A quality filter. Its rules, thresholds and reasons are those of datatrove 0.10, by name. */
#ifndef TKM_STAGES_FILTERS_FILTER_H
#define TKM_STAGES_FILTERS_FILTER_H

#include "stages/filters/page.h"

enum { TKM_MAX_THRESHOLDS = 13 };

/* Why a page is dropped, filter by filter. stage.c has the names. */
enum {
    TKM_PASSES = -1,
    TKM_PAGE_REPEATS, /* One for each threshold of gopher-repetition. */

    TKM_PAGE_SHORT = TKM_PAGE_REPEATS + 13,
    TKM_PAGE_LONG,
    TKM_PAGE_SHORT_WORDS,
    TKM_PAGE_LONG_WORDS,
    TKM_PAGE_HASHES,
    TKM_PAGE_ELLIPSES,
    TKM_PAGE_BULLETS,
    TKM_PAGE_END_ELLIPSES,
    TKM_PAGE_FEW_LETTERS,
    TKM_PAGE_FEW_STOP_WORDS,

    TKM_PAGE_LOREM_IPSUM,
    TKM_PAGE_CURLY_BRACKET,
    TKM_PAGE_FEW_SENTENCES,

    TKM_PAGE_UNPUNCTUATED,
    TKM_PAGE_SHORT_LINES,
    TKM_PAGE_REPEATED,
    TKM_PAGE_LIST,

    TKM_PAGE_EMPTY /* Two filters give this one. */
};

typedef struct tkm_threshold {
    const char *name;
    double value; /* The default. 0 turns its rule off. */
    double most;
} tkm_threshold;

typedef struct tkm_filter_verdict {
    int reason;     /* One of those. */
    tkm_bytes text; /* What is left of a page that passes, if the filter removes lines. */
} tkm_filter_verdict;

typedef struct tkm_quality_filter {
    const char *name;
    const tkm_threshold *thresholds; /* Ends with {NULL}. */
    /* `limits` are in the order of `thresholds`. `verdict` comes as {TKM_PASSES}. */
    tkm_status (*judge)(tkm_web_page *page, const double *limits, tkm_filter_verdict *verdict,
                        tkm_error *error);
    int first_reason, end_reason; /* Those that are its own. */
} tkm_quality_filter;

extern const tkm_quality_filter tkm_gopher_repetition, tkm_gopher_quality, tkm_c4, tkm_fineweb;

static inline tkm_status tkm_filter_rejects(tkm_filter_verdict *verdict, int reason) {
    verdict->reason = reason;
    return TKM_OK;
}

#endif
