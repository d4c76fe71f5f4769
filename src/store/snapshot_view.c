#include "store/snapshot_view.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "store/globs.h"

bool tkm_sorted_hold(const tkm_strings *sorted, const char *name) {
    return tkm_find_by_name((const void *)sorted->data, sorted->size, sizeof(char *), name);
}

tkm_status tkm_snapshot_want(const tkm_snapshot_view *view, const char *name) {
    return tkm_strings_take(&view->lack->patterns, tkm_pattern_of_name(tkm_bytes_of(name)),
                            view->error);
}

tkm_status tkm_snapshot_note_lack(const tkm_snapshot_view *view, const char *missing) {
    tkm_buffer *text = &view->lack->text;
    return tkm_buffer_printf(text, view->error, "%s%s", text->size ? ", " : "", missing);
}

tkm_status tkm_snapshot_judge_unlisted(const tkm_snapshot_view *view, tkm_bytes glob,
                                       const tkm_strings *matches, char **missing) {
    if (matches->size == 0 || (matches->size == 1 && tkm_bytes_is(glob, matches->data[0])))
        return TKM_OK;
    view->lack->has_unknown_matches = true;
    for (size_t i = 0; i < matches->size; i++)
        view->lack->has_unnumbered |= !strstr(tkm_path_name(matches->data[i]), "-of-");
    return tkm_glob_find_missing_shard(glob, matches, missing, view->error);
}

/* The client tries each pattern on each name, so thousands of names are slow. The glob itself
 * replaces them where it would fetch nothing else. */
static tkm_status shorten_patterns(const tkm_snapshot_view *view, const char *glob,
                                   const tkm_strings *chosen) {
    char *pattern = tkm_pattern_of_glob(tkm_bytes_of(glob));
    if (!pattern) return tkm_fail_memory(view->error);
    bool is_exact = !strpbrk(pattern, "[\\"); /* C and Python read these differently. */
    for (size_t i = 0; i < view->known->listed.size && is_exact; i++) {
        const char *name = view->known->listed.data[i];
        bool matches = fnmatch(pattern, name, FNM_LEADING_DIR) == 0;
        is_exact =
            matches == tkm_sorted_hold(chosen, name) || tkm_sorted_hold(&view->present, name);
    }
    free(pattern);
    if (!is_exact) return TKM_OK;
    tkm_strings_free(&view->lack->patterns);
    return tkm_patterns_add_glob(tkm_bytes_of(glob), true, &view->lack->patterns, view->error);
}

/* Some small files say which of a folder's files belong together. They come before any data. */
static tkm_status want_descriptions(const tkm_snapshot_view *view, const tkm_strings *names) {
    for (size_t i = 0; i < names->size; i++) {
        const char *name = names->data[i], *last = tkm_path_name(name);
        bool is_saved = strcmp(last, "dataset_dict.json") == 0 || strcmp(last, "state.json") == 0;
        if ((!is_saved && strcmp(last, TKM_DATASET_CARD) != 0) ||
            tkm_sorted_hold(&view->present, name))
            continue;
        /* Most cards say nothing of the kind, so a cache that cannot be completed does without. */
        if (is_saved && view->lack->text.size == 0) TKM_TRY(tkm_snapshot_note_lack(view, name));
        TKM_TRY(tkm_snapshot_want(view, name));
    }
    return TKM_OK;
}

static tkm_status check_listed_data(const tkm_snapshot_view *view, const tkm_data_request *data,
                                    tkm_strings *names) {
    tkm_lack *lack = view->lack;
    TKM_TRY(tkm_glob_select(tkm_bytes_of(data->glob), &view->known->listed, names, view->error));
    if (names->size == 0) return tkm_snapshot_note_lack(view, data->glob);
    TKM_TRY(want_descriptions(view, names));
    bool has_all = true;
    for (size_t i = 0; i < names->size; i++)
        has_all &= tkm_sorted_hold(&view->present, names->data[i]);
    if (has_all || lack->text.size > 0) return TKM_OK;
    bool lacks_card = lack->patterns.size > 0;
    tkm_status status = data->choose(data->context, tkm_store_label(view->store), names);
    if (status == TKM_ERR_FORMAT && lacks_card)
        return tkm_snapshot_note_lack(view, TKM_DATASET_CARD);
    TKM_TRY(status);
    for (size_t i = 0; i < names->size; i++) {
        if (tkm_store_has(view->store, names->data[i])) continue;
        if (lack->text.size == 0) TKM_TRY(tkm_snapshot_note_lack(view, names->data[i]));
        if (lacks_card) return TKM_OK;
        TKM_TRY(tkm_snapshot_want(view, names->data[i]));
    }
    return lack->text.size > 0 ? shorten_patterns(view, data->glob, names) : TKM_OK;
}

static tkm_status check_unlisted_data(const tkm_snapshot_view *view, const tkm_data_request *data,
                                      tkm_strings *names) {
    tkm_bytes glob = tkm_bytes_of(data->glob);
    TKM_TRY(tkm_glob_select(glob, &view->present, names, view->error));
    if (names->size == 0 || (names->size == 1 && strcmp(names->data[0], TKM_DATASET_CARD) == 0))
        return tkm_snapshot_note_lack(view, data->glob);
    char *missing = NULL;
    tkm_status status = tkm_snapshot_judge_unlisted(view, glob, names, &missing);
    if (status == TKM_OK && missing) status = tkm_snapshot_note_lack(view, missing);
    if (status == TKM_OK && view->lack->has_unnumbered)
        status = tkm_glob_find_skipped_number(glob, names, &view->lack->skipped, view->error);
    free(missing);
    return status;
}

tkm_status tkm_snapshot_check_data(const tkm_snapshot_view *view, const tkm_data_request *data) {
    tkm_strings names = {0};
    tkm_status status = view->lack->is_listed ? check_listed_data(view, data, &names)
                                              : check_unlisted_data(view, data, &names);
    tkm_strings_free(&names);
    return status;
}
