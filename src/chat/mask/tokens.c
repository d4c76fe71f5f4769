#include "chat/mask/tokens.h"

#include "chat/jinja/text.h"
#include "tokenizer/decode/table.h"

/* A walk along the tokens, which checks their spellings against the text. */
typedef struct token_walk {
    const tkm_decode_table *table;
    tkm_bytes text;
    const tkm_ids *ids;
    const tkm_landmark *landmark, *landmarks_end; /* Those not yet passed. */
    tkm_landmark at;
    bool is_fresh; /* At a landmark, after which the tokenizer may have put a space. */
} token_walk;

/* Empty if it is unknown. A token of the byte fallback is spelled in `byte`. */
static tkm_bytes spelling_at(const token_walk *walk, size_t index, char *byte) {
    uint32_t id = walk->ids->data[index];
    if (id >= walk->table->count) return tkm_bytes_of("");
    tkm_bytes spelling = tkm_decode_table_text(walk->table, id);
    if (!(walk->table->entries[id].flags & TKM_ENTRY_BYTE)) return spelling;
    *byte = (char)tkm_fallback_byte(spelling);
    return (tkm_bytes){byte, 1};
}

static size_t leading_spaces(tkm_bytes text) {
    size_t count = 0;
    while (count < text.size && text.data[count] == ' ') count++;
    return count;
}

/* Whether the tokens from here on begin with more spaces than `rest`, their text. */
static bool has_added_space(const token_walk *walk, tkm_bytes rest) {
    size_t count = 0;
    for (size_t index = walk->at.index; index < walk->ids->size; index++) {
        char byte;
        tkm_bytes spelling = spelling_at(walk, index, &byte);
        count += leading_spaces(spelling);
        if (leading_spaces(spelling) < spelling.size) break;
    }
    return count > leading_spaces(rest);
}

/* Finds the token that holds the byte at `offset`, or else the next. False if it cannot be sure. */
static bool walk_to(token_walk *walk, size_t offset) {
    for (; walk->landmark < walk->landmarks_end && walk->landmark->offset <= offset;
         walk->landmark++) {
        walk->at = *walk->landmark;
        walk->is_fresh = true;
    }
    if (walk->is_fresh && walk->at.offset == offset) return true;
    /* From one landmark to the next there is often just an added token. */
    if (walk->landmark < walk->landmarks_end && walk->landmark->index == walk->at.index + 1)
        return true;
    for (; walk->at.index < walk->ids->size; walk->at.index++, walk->is_fresh = false) {
        char byte;
        tkm_bytes spelling = spelling_at(walk, walk->at.index, &byte);
        tkm_bytes rest = tkm_bytes_slice(walk->text, walk->at.offset, walk->text.size);
        if (spelling.size == 0) return false;
        if (walk->is_fresh && has_added_space(walk, rest))
            spelling = tkm_bytes_slice(spelling, 1, spelling.size);
        if (!tkm_bytes_starts_with(rest, spelling)) return false;
        if (walk->at.offset + spelling.size > offset) return true;
        walk->at.offset += spelling.size;
    }
    return walk->at.offset == offset;
}

bool tkm_chat_mask_by_spelling(jinja_run *run, const tkm_tokenizer *tokenizer,
                               const tkm_encode_watch *watch, const tkm_ids *ids, size_t first,
                               char *mask) {
    const tkm_landmark *landmarks = watch->landmarks.data;
    token_walk walk = {.text = tkm_buffer_bytes(&run->text),
                       .ids = ids,
                       .landmark = landmarks,
                       .landmarks_end = landmarks + watch->landmarks.size};
    jinja_check(run, tkm_decode_table_get(tokenizer, &walk.table, run->error));
    for (size_t i = 0; i < run->generated.size; i++) {
        jinja_block turn = run->generated.data[i];
        bool is_empty = turn.begin >= turn.end;
        if (turn.end == 0 || turn.begin == run->text.size) continue;
        if (!walk_to(&walk, TKM_MIN(turn.begin, turn.end - 1))) return false;
        size_t begin = walk.at.index;
        if (!walk_to(&walk, TKM_MAX(turn.begin, turn.end - 1)) || walk.at.index == ids->size)
            return false;
        /* As in transformers, an empty block marks a token that spans its place. */
        if (!is_empty || walk.at.index == begin)
            memset(mask + (begin - first), 1, walk.at.index + 1 - begin);
    }
    return true;
}

void tkm_chat_mask_by_origin(const jinja_run *run, const tkm_origins *origins, char *mask) {
    size_t at = 0;
    for (size_t i = 0; i < run->generated.size; i++) {
        jinja_block turn = run->generated.data[i];
        while (at < origins->size && origins->data[at].end <= turn.begin) at++;
        /* All tokens of a character have its place, and a turn that ends inside it gets the first.
         */
        bool ends_inside =
            turn.end < run->text.size && tkm_utf8_is_continuation(run->text.data[turn.end]);
        for (size_t k = at; k < origins->size && origins->data[k].begin < turn.end; k++) {
            mask[k] = 1;
            if (ends_inside && origins->data[k].end > turn.end) break;
        }
    }
}
