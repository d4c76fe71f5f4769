/* Precompiled, as the reference applies it, which is not as SentencePiece does. A grapheme of under
 * six bytes that begins with a key is replaced whole. Any other goes character by character. */
#include "tokenizer/normalize/charsmap.h"
#include "tokenizer/normalize/edit.h"
#include "tokenizer/normalize/fields.h"
#include "tokenizer/normalize/step.h"
#include "tokenizer/normalize/stops.h"
#include "unicode/graphemes.h"
#include "unicode/utf8.h"

enum { LONG_GRAPHEME = 6 };

typedef struct precompiled_step {
    tkm_charsmap map;
    tkm_stop_set stops;
} precompiled_step;

static const char *find_whole(const tkm_charsmap *map, tkm_bytes grapheme) {
    return grapheme.size < LONG_GRAPHEME ? tkm_charsmap_find(map, grapheme) : NULL;
}

/* New characters use up one old one each. Old ones that are left over go to the last change,
 * whichever that is, and to none at the start of the text: the reference's alignments then lag. */
static tkm_status add_changes(tkm_changes *changes, tkm_bytes old, tkm_bytes new,
                              tkm_error *error) {
    size_t left = tkm_utf8_count(old);
    for (size_t offset = 0; offset<new.size; left -= left> 0)
        TKM_TRY(TKM_PUSH(changes, error, (tkm_change){tkm_utf8_next(new.data, &offset), left > 0}));
    if (changes->size > 0) changes->data[changes->size - 1].consumed += (uint32_t)left;
    return TKM_OK;
}

static tkm_status add_grapheme(const tkm_charsmap *map, tkm_bytes grapheme, tkm_changes *changes,
                               tkm_error *error) {
    const char *found = find_whole(map, grapheme);
    if (found) return add_changes(changes, grapheme, tkm_bytes_of(found), error);
    for (size_t offset = 0; offset < grapheme.size;) {
        tkm_bytes character = {grapheme.data + offset, tkm_utf8_size(grapheme.data[offset])};
        found = tkm_charsmap_find(map, character);
        TKM_TRY(add_changes(changes, character, found ? tkm_bytes_of(found) : character, error));
        offset += character.size;
    }
    return TKM_OK;
}

static tkm_status plain(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                        tkm_normalizer_scratch *scratch, tkm_error *error) {
    const precompiled_step *step = self;
    tkm_bytes source = text->text;
    scratch->changes.size = 0;
    for (size_t begin = 0, end = 0; end < source.size;) {
        end += tkm_utf8_size(source.data[end]);
        if (!tkm_grapheme_breaks_at(source, end)) continue;
        TKM_TRY(add_grapheme(&step->map, tkm_bytes_slice(source, begin, end), &scratch->changes,
                             error));
        begin = end;
    }
    TKM_TRY(tkm_changes_apply(&scratch->changes, *text, out, error));
    *text = tkm_aligned_view(out);
    return TKM_OK;
}

/* Widens one character to its grapheme, if that is short and has others. Sizes are asked first:
 * they settle most scripts, whose characters take three bytes. */
static bool widen_to_short_grapheme(tkm_bytes text, tkm_text_range *range) {
    tkm_text_range wide = *range;
    for (;;) {
        size_t before = wide.begin, after = wide.end;
        if (before > 0) tkm_utf8_previous(text.data, &before);
        if (after < text.size) after += tkm_utf8_size(text.data[after]);
        if (wide.end - before < LONG_GRAPHEME && !tkm_grapheme_breaks_at(text, wide.begin))
            wide.begin = before;
        else if (after - wide.begin < LONG_GRAPHEME && !tkm_grapheme_breaks_at(text, wide.end))
            wide.end = after;
        else
            break;
    }
    if (wide.end - wide.begin == range->end - range->begin) return false;
    *range = wide;
    return tkm_grapheme_breaks_at(text, wide.begin) && tkm_grapheme_breaks_at(text, wide.end);
}

static tkm_status tuned(const void *self, tkm_aligned_text *text, tkm_aligned_buffer *out,
                        tkm_normalizer_scratch *scratch, tkm_error *error) {
    const precompiled_step *step = self;
    tkm_bytes source = text->text;
    tkm_edit edit = tkm_edit_start(*text, out);
    size_t unsafe = 0; /* Where a deletion would change the alignments before or after it. */
    tkm_stops stops;
    tkm_stops_start(&stops, &step->stops, source);
    for (size_t stop; (stop = tkm_stops_next(&stops, edit.done)) < source.size;) {
        tkm_text_range character = {stop, stop + tkm_utf8_size(source.data[stop])}, old = character;
        const char *found = NULL;
        if (widen_to_short_grapheme(source, &old))
            found = tkm_charsmap_find(&step->map, tkm_bytes_slice(source, old.begin, old.end));
        if (!found) {
            old = character;
            found = tkm_charsmap_find(&step->map, tkm_bytes_slice(source, old.begin, old.end));
        }
        if (!found) continue;
        tkm_bytes new = tkm_bytes_of(found);
        if (!text->alignments) {
            TKM_TRY(tkm_edit_replace(&edit, old.begin, old.end, new, error));
            continue;
        }
        if (new.size == 0 && old.begin == unsafe) {
            tkm_aligned_reset(out, true);
            return plain(self, text, out, scratch, error);
        }
        tkm_aligned_text part = tkm_aligned_slice(*text, old.begin, old.end);
        if (tkm_utf8_count(new) > tkm_utf8_count(part.text)) unsafe = old.end;
        scratch->changes.size = 0;
        TKM_TRY(tkm_edit_cut(&edit, old.begin, old.end, 0, error));
        TKM_TRY(add_changes(&scratch->changes, part.text, new, error));
        TKM_TRY(tkm_changes_apply(&scratch->changes, part, out, error));
    }
    return tkm_edit_finish(&edit, text, error);
}

/* Besides the keys: one character, at least, of each short grapheme that has several. */
static bool is_stop(const tkm_charsmap *map, uint32_t character) {
    char bytes[TKM_UTF8_MAX_SIZE];
    tkm_grapheme_kind kind = tkm_grapheme_kind_of(character);
    return character == '\r' || kind == TKM_GRAPHEME_ATTACHED || kind == TKM_GRAPHEME_PREFIX ||
           tkm_charsmap_find(map, (tkm_bytes){bytes, tkm_utf8_encode(character, bytes)});
}

static tkm_status init(void *self, const json_t *json, unsigned variant, tkm_error *error) {
    (void)variant;
    precompiled_step *step = self;
    tkm_bytes base64;
    TKM_TRY(tkm_field_text(json, "precompiled_charsmap", &base64, error));
    TKM_TRY(tkm_charsmap_read(&step->map, base64, error));
    for (uint32_t character = 0; character < TKM_FIRST_PLANE; character++)
        if (is_stop(&step->map, character)) tkm_stop_set_add(&step->stops, character);
    return tkm_stop_set_start(&step->stops, error);
}

static void release(void *self) {
    tkm_charsmap_free(&((precompiled_step *)self)->map);
}

const tkm_step_ops tkm_precompiled_step = {sizeof(precompiled_step), init, plain, tuned, release};
