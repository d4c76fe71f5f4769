#include "tokenizer/added.h"

#include "unicode/classes.h"
#include "unicode/utf8.h"

static tkm_status spell(tkm_added_set *set, tkm_added_entry *entry,
                        const tkm_normalizer *normalizer, tkm_normalizer_scratch *scratch,
                        tkm_error *error) {
    entry->spelling = (tkm_bytes){entry->token->content, entry->token->size};
    if (!entry->token->normalized) return TKM_OK;
    tkm_bytes normalized;
    TKM_TRY(tkm_normalize(normalizer, entry->spelling, TKM_NORMALIZE_WHOLE, scratch, &normalized,
                          error));
    entry->spelling = (tkm_bytes){tkm_arena_copy(&set->arena, normalized), normalized.size};
    return entry->spelling.data ? TKM_OK : tkm_fail_memory(error);
}

static tkm_status add_entry(tkm_added_set *set, uint32_t place, const tkm_normalizer *normalizer,
                            tkm_normalizer_scratch *scratch, tkm_error *error) {
    tkm_added_entry *entry = &set->entries[place];
    const tkm_blueprint_token *token = entry->token;
    TKM_TRY(spell(set, entry, normalizer, scratch, error));
    set->place_of_id[token->id] = place + 1;
    set->strips |= token->lstrip || token->rstrip;
    set->normalizes_special |=
        token->special && token->normalized && !tkm_normalizer_is_empty(normalizer);
    if (entry->spelling.size == 0) return TKM_OK;
    if (!token->normalized) return tkm_finder_add(&set->raw, entry->spelling, place, error);
    /* Without a normalizer, the first search can clear the text for the second. */
    if (tkm_normalizer_is_empty(normalizer)) tkm_finder_watch(&set->raw, entry->spelling);
    return tkm_finder_add(&set->normalized, entry->spelling, place, error);
}

tkm_status tkm_added_set_init(tkm_added_set *set, const tkm_blueprint *blueprint,
                              const tkm_normalizer *normalizer, tkm_error *error) {
    size_t count = blueprint->added.size;
    size_t normalized_count = 0;
    size_t id_limit = 0;
    for (size_t i = 0; i < count; i++) {
        normalized_count += blueprint->added.data[i].normalized;
        id_limit = TKM_MAX(id_limit, (size_t)blueprint->added.data[i].id + 1);
    }
    TKM_TRY(tkm_finder_init(&set->raw, count - normalized_count, error));
    TKM_TRY(tkm_finder_init(&set->normalized, normalized_count, error));
    set->entries = tkm_arena_alloc(&set->arena, count + 1, sizeof *set->entries);
    set->place_of_id = tkm_arena_alloc(&set->arena, id_limit + 1, sizeof *set->place_of_id);
    if (!set->entries || !set->place_of_id) return tkm_fail_memory(error);
    set->id_limit = id_limit;

    tkm_normalizer_scratch scratch = {0};
    tkm_status status = TKM_OK;
    for (uint32_t place = 0; place < count && status == TKM_OK; place++) {
        set->entries[place].token = &blueprint->added.data[place];
        status = add_entry(set, place, normalizer, &scratch, error);
    }
    tkm_normalizer_scratch_free(&scratch);
    return status;
}

void tkm_added_set_free(tkm_added_set *set) {
    tkm_finder_free(&set->raw);
    tkm_finder_free(&set->normalized);
    tkm_arena_free(&set->arena);
    *set = (tkm_added_set){0};
}

static bool touches_word(tkm_bytes text, tkm_match match) {
    size_t before = match.begin;
    return (before > 0 && tkm_has_trait(tkm_utf8_previous(text.data, &before), TKM_TRAIT_WORD)) ||
           (match.end < text.size &&
            tkm_has_trait(tkm_utf8_at(text.data, match.end), TKM_TRAIT_WORD));
}

static size_t skip_space_before(const tkm_added_walk *walk, size_t begin) {
    for (size_t at = begin; at > walk->given; begin = at) {
        if (!tkm_is_whitespace(tkm_utf8_previous(walk->text.data, &at))) break;
    }
    return TKM_MAX(begin, walk->given);
}

/* A token may itself be whitespace, so the end of a run is remembered and not sought again. */
static size_t skip_space_after(tkm_added_walk *walk, size_t end) {
    end = TKM_MAX(end, walk->space_end);
    for (size_t at = end; at < walk->text.size; end = at) {
        if (!tkm_is_whitespace(tkm_utf8_next(walk->text.data, &at))) break;
    }
    walk->space_end = end;
    return end;
}

static bool is_quoted(const tkm_added_walk *walk, tkm_match match) {
    size_t begin =
        walk->base + (walk->alignments ? walk->alignments[match.begin].begin : match.begin);
    size_t end = walk->base + (walk->alignments ? walk->alignments[match.end - 1].end : match.end);
    const tkm_alignment *quoted = walk->watch->quoted.data;
    size_t low = 0, high = walk->watch->quoted.size;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (quoted[middle].end <= begin)
            low = middle + 1;
        else
            high = middle;
    }
    return low < walk->watch->quoted.size && quoted[low].begin < end;
}

/* As in the reference, a match that is turned down hides every other that begins inside it. */
static const tkm_blueprint_token *token_at(tkm_added_walk *walk, size_t at, tkm_match *match) {
    if (!tkm_finder_match_at(walk->finder, walk->text, at, match)) {
        walk->search = at + 1;
        return NULL;
    }
    walk->search = match->end;
    const tkm_blueprint_token *token = walk->set->entries[match->value].token;
    if (token->single_word && touches_word(walk->text, *match)) return NULL;
    *walk->special_count += token->special;
    if (walk->watch && token->special && is_quoted(walk, *match)) {
        walk->watch->special_count++;
        if (walk->watch->keeps_quoted_text) return NULL;
    }
    return token->special && walk->special_as_text ? NULL : token;
}

bool tkm_added_next(tkm_added_walk *walk, tkm_added_step *step) {
    size_t size = walk->text.size;
    size_t given = walk->given;
    size_t at = tkm_finder_skip(walk->finder, walk->text, walk->search);
    size_t first_suspect = at > given ? at - given : 0;
    for (; at < size; at = tkm_finder_skip(walk->finder, walk->text, walk->search)) {
        tkm_match match;
        const tkm_blueprint_token *token = token_at(walk, at, &match);
        if (!token) continue;
        size_t begin = token->lstrip ? skip_space_before(walk, match.begin) : match.begin;
        size_t end = token->rstrip ? skip_space_after(walk, match.end) : match.end;
        uint32_t id = begin < end ? token->id : TKM_NO_ID;
        *step = (tkm_added_step){given, TKM_MAX(given, begin), first_suspect, begin, end, id};
        walk->given = end;
        return true;
    }
    *step = (tkm_added_step){given, size, first_suspect, size, size, TKM_NO_ID};
    walk->given = walk->search = size;
    return given < size;
}
