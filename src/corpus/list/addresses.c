/* Inputs that are addresses. A job may name thousands of single objects, as a crawl's list of paths
 * does, so those take a short way. Folders, globs and archives go the way of local paths. */
#include <stdlib.h>

#include "base/thread.h"
#include "corpus/list/names.h"
#include "corpus/list/selection.h"

typedef struct asking {
    const tkm_input *inputs;
    tkm_asked_object *answers;
} asking;

static bool is_address(const tkm_input *input) {
    return input->kind == TKM_INPUT_PATH && input->name && tkm_is_remote(input->name);
}

static bool may_be_one_object(const char *address) {
    if (tkm_is_http(address)) return true;
    return !strchr(address, '*') && !tkm_path_has_suffix(address, "/") &&
           strchr(strstr(address, "://") + 3, '/');
}

static tkm_status ask(void *context, size_t worker, size_t index, tkm_error *error) {
    (void)worker;
    const asking *self = context;
    const char *address = self->inputs[index].name;
    tkm_asked_object *answer = &self->answers[index];
    answer->status = TKM_ERR_NOT_FOUND;
    if (!is_address(&self->inputs[index]) || !may_be_one_object(address)) return TKM_OK;
    answer->status = tkm_storage_stat(address, &answer->facts, error);
    if (answer->status != TKM_ERR_NOT_FOUND) return answer->status;
    if (!tkm_is_http(address)) return TKM_OK;
    if (strchr(address, '*') || tkm_path_has_suffix(address, "/"))
        tkm_error_append(error, "; a web server cannot be listed, so name each file");
    return TKM_ERR_NOT_FOUND;
}

tkm_status tkm_ask_for_objects(const tkm_input *inputs, size_t count, tkm_asked_object **out,
                               tkm_error *error) {
    size_t first = 0;
    while (first < count && !is_address(&inputs[first])) first++;
    *out = NULL;
    if (first == count) return TKM_OK;
    *out = calloc(count, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    return tkm_parallel_for(TKM_MOST_REQUESTS, count, ask, &(asking){inputs, *out}, error);
}

tkm_status tkm_list_address(tkm_listing *listing, const char *address,
                            const tkm_asked_object *asked) {
    const tkm_object_facts *facts = &asked->facts;
    if (!tkm_is_http(address) && (asked->status != TKM_OK || facts->size == 0))
        return tkm_list_path(listing, address, 0);
    tkm_arena *arena = &listing->corpus->arena;
    tkm_entry entry = {0};
    TKM_TRY(tkm_entry_of_object(&entry, (tkm_pinned_object){address, facts->version, facts->size},
                                arena, listing->error));
    char *shown = tkm_arena_copy(arena, tkm_bytes_of(address));
    if (!shown) return tkm_fail_memory(listing->error);
    tkm_address_strip(shown);
    size_t name_size = strlen(tkm_path_name(shown));
    if (!tkm_name_facts_of(shown).is_archive)
        return tkm_list_entry(listing, entry, shown, name_size);
    return tkm_list_search(listing, (tkm_search){shown, shown, .is_archive = true, name_size,
                                                 .address = entry.address});
}
