/* A corpus for training, without the files that were given for validation. */
#include <stdlib.h>

#include "corpus/list/selection.h"

static tkm_status copy_named(tkm_listing *listing, const tkm_corpus *from, size_t first,
                             size_t end) {
    for (size_t i = first; i < end; i++) {
        const tkm_entry *entry = &from->entries.data[i];
        if (tkm_file_set_has(listing->held_out, entry))
            return tkm_fail(listing->error, TKM_ERR_ARGUMENT,
                            "%s: is given for training and for validation; name it for one of them",
                            entry->file.path);
        TKM_TRY(TKM_PUSH(&listing->corpus->entries, listing->error, *entry));
    }
    return TKM_OK;
}

static tkm_status list_again(tkm_listing *listing, const tkm_corpus *from) {
    listing->corpus->dialect = from->dialect;
    size_t next = 0;
    for (size_t i = 0; i < from->searches.size; i++) {
        const tkm_search *search = &from->searches.data[i];
        TKM_TRY(copy_named(listing, from, next, search->first));
        TKM_TRY(tkm_list_search(listing, *search));
        next = search->end;
    }
    TKM_TRY(copy_named(listing, from, next, from->entries.size));
    TKM_TRY(tkm_corpus_check_folders(listing->corpus, listing->error));
    if (listing->corpus->entries.size > 0)
        return tkm_refuse_repeats(listing->corpus, listing->error);
    return tkm_fail(listing->error, TKM_ERR_ARGUMENT,
                    "%s: all of its files are given for validation, so none is left for training",
                    from->searches.data[0].label);
}

static size_t count_shared(const tkm_corpus *corpus, const tkm_file_set *set) {
    size_t count = 0;
    for (size_t i = 0; i < corpus->entries.size; i++)
        count += tkm_file_set_has(set, &corpus->entries.data[i]);
    return count;
}

tkm_status tkm_corpus_without(const tkm_corpus *corpus, const tkm_corpus *const *held_out,
                              size_t count, tkm_corpus **out, tkm_error *error) {
    *out = NULL;
    tkm_file_set set = {0};
    tkm_status status = TKM_OK;
    for (size_t i = 0; status == TKM_OK && i < count; i++)
        status = tkm_file_set_add(&set, held_out[i], error);
    if (status == TKM_OK && set.size > 0 && (corpus->doubt || count_shared(corpus, &set) > 0)) {
        *out = calloc(1, sizeof **out);
        tkm_listing listing = {*out, &(tkm_input_options){0}, error, &set};
        status = *out ? list_again(&listing, corpus) : tkm_fail_memory(error);
    }
    free(set.data);
    if (status == TKM_OK) return TKM_OK;
    tkm_corpus_free(*out);
    *out = NULL;
    return status;
}

tkm_status tkm_corpus_is_within(const tkm_corpus *corpus, const tkm_corpus *other, bool *is_within,
                                tkm_error *error) {
    tkm_file_set set = {0};
    tkm_status status = tkm_file_set_add(&set, other, error);
    *is_within = !corpus->doubt && count_shared(corpus, &set) == corpus->entries.size;
    free(set.data);
    return status;
}
