/* From the rendered text to ids, and from stretches of the text to a mask over them. */
#include "chat/worker.h"

#include <stdlib.h>

#include "chat/chat.h"
#include "tokenizer/decode/table.h"
#include "tokenizer/encoder.h"

struct tkm_chat_worker {
    const tkm_chat *chat;
    tkm_encoder *encoder;
    jinja_run run;
    tkm_encode_watch watch;
    tkm_origins origins;

    chat_rendering rendering;
    tkm_ids *ids;
    tkm_buffer *mask;
};

tkm_status tkm_chat_worker_create(const tkm_chat *chat, tkm_encoder *encoder, tkm_chat_worker **out,
                                  tkm_error *error) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tkm_fail_memory(error);
    (*out)->chat = chat;
    (*out)->encoder = encoder;
    (*out)->watch.keeps_quoted_text = chat->flags & TKM_CHAT_SPECIAL_AS_TEXT;
    return TKM_OK;
}

void tkm_chat_worker_free(tkm_chat_worker *worker) {
    if (!worker) return;
    tkm_jinja_run_free(&worker->run);
    free(worker->watch.quoted.data);
    free(worker->watch.landmarks.data);
    free(worker->origins.data);
    free(worker);
}

void tkm_chat_worker_keep_special_text(tkm_chat_worker *worker, bool keeps) {
    worker->watch.keeps_quoted_text = keeps;
}

uint64_t tkm_chat_worker_special_count(const tkm_chat_worker *worker) {
    return worker->watch.special_count;
}

/* Tells the encoder which bytes came from the conversation. */
static void quote_conversation(jinja_run *run, tkm_encode_watch *watch) {
    watch->quoted.size = 0;
    for (size_t i = 0; i < run->pieces.size; i++) {
        jinja_piece piece = run->pieces.data[i];
        size_t size = chat_piece_text(run, i).size;
        if (piece.origin != 0 && size > 0)
            jinja_check(run, TKM_PUSH(&watch->quoted, run->error,
                                      (tkm_alignment){piece.begin, piece.begin + (uint32_t)size}));
    }
}

/* With `traces`, it takes the slow way, which gives each token's origin. */
static void encode_text(jinja_run *run, tkm_chat_worker *worker, tkm_encode_watch *watch,
                        bool traces) {
    tkm_encoder *encoder = worker->encoder;
    tkm_bytes text = tkm_buffer_bytes(&run->text);
    uint32_t flags = TKM_ENCODE_NO_TEMPLATE | TKM_ENCODE_VALIDATED |
                     (watch->keeps_quoted_text ? TKM_ENCODE_SPECIAL_AS_TOKEN : 0);
    jinja_check(run, tkm_encode_prepare(encoder->tokenizer, text, &flags, run->error));
    worker->origins.size = watch->landmarks.size = 0;
    encoder->watch = watch;
    tkm_status status =
        traces ? tkm_encoder_trace(encoder, text, flags, worker->ids, &worker->origins, run->error)
               : tkm_encoder_encode(encoder, text, flags, worker->ids, run->error);
    encoder->watch = NULL;
    jinja_check(run, status);
}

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

/* Marks the tokens that overlap a turn, without offsets. `mask` is for the ids from `first` on. */
static bool mark_by_spelling(jinja_run *run, const tkm_chat_worker *worker, size_t first,
                             char *mask) {
    const tkm_landmark *landmarks = worker->watch.landmarks.data;
    token_walk walk = {.text = tkm_buffer_bytes(&run->text),
                       .ids = worker->ids,
                       .landmark = landmarks,
                       .landmarks_end = landmarks + worker->watch.landmarks.size};
    jinja_check(run, tkm_decode_table_get(worker->chat->tokenizer, &walk.table, run->error));
    for (size_t i = 0; i < run->generated.size; i++) {
        jinja_block turn = run->generated.data[i];
        bool is_empty = turn.begin >= turn.end;
        if (turn.end == 0 || turn.begin == run->text.size) continue;
        if (!walk_to(&walk, TKM_MIN(turn.begin, turn.end - 1))) return false;
        size_t begin = walk.at.index;
        if (!walk_to(&walk, TKM_MAX(turn.begin, turn.end - 1)) ||
            walk.at.index == worker->ids->size)
            return false;
        /* As in transformers, an empty block marks a token that spans its place. */
        if (!is_empty || walk.at.index == begin)
            memset(mask + (begin - first), 1, walk.at.index + 1 - begin);
    }
    return true;
}

static void mark_by_origin(const jinja_run *run, const tkm_origins *origins, char *mask) {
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

static void encode_record(jinja_run *run, void *context) {
    tkm_chat_worker *worker = context;
    const tkm_chat *chat = worker->chat;
    bool marks_turns = worker->mask && chat->train_on != TKM_TRAIN_ON_ALL;
    if (marks_turns) {
        const chat_framing *framing = &worker->rendering.profile->framing;
        if (framing->refusal.message[0]) jinja_unfit(run, "%s", framing->refusal.message);
        tkm_chat_find_turns(run, chat, &worker->rendering.conversation, framing);
    }

    tkm_encode_watch *watch = &worker->watch;
    quote_conversation(run, watch);
    bool traces = watch->keeps_quoted_text && chat->tokenizer->added.normalizes_special;
    size_t first = worker->ids->size;
    uint64_t special_count = watch->special_count;
    encode_text(run, worker, watch, traces);
    if (!worker->mask) return;

    size_t count = worker->ids->size - first;
    jinja_check(run, TKM_RESERVE(worker->mask, count, run->error));
    char *mask = worker->mask->data + worker->mask->size;
    memset(mask, !marks_turns, count);
    if (marks_turns && (traces || !mark_by_spelling(run, worker, first, mask))) {
        if (!traces) {
            worker->ids->size = first;
            watch->special_count = special_count;
            encode_text(run, worker, watch, true);
        }
        mark_by_origin(run, &worker->origins, mask);
    }
    worker->mask->size += count;
}

tkm_status tkm_chat_worker_encode(tkm_chat_worker *worker, tkm_bytes record, tkm_ids *ids,
                                  tkm_buffer *mask, tkm_error *error) {
    worker->rendering = tkm_chat_rendering_of(worker->chat, record, mask != NULL);
    worker->ids = ids;
    worker->mask = mask;
    size_t old_size = ids->size;
    TKM_TRY(tkm_chat_render_record(&worker->run, &worker->rendering, error));
    tkm_status status = tkm_jinja_guard(&worker->run, encode_record, worker, error);
    if (status != TKM_OK) ids->size = old_size;
    return status;
}

tkm_status tkm_chat_encode(const tkm_chat *chat, tkm_bytes conversation, tkm_ids *ids,
                           tkm_buffer *mask, tkm_error *error) {
    if (!chat->tokenizer)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "this chat has no tokenizer to encode with");
    tkm_encoder *encoder;
    TKM_TRY(tkm_encoder_borrow(chat->tokenizer, &encoder, error));
    tkm_chat_worker *worker;
    tkm_status status = tkm_chat_worker_create(chat, encoder, &worker, error);
    if (status == TKM_OK) status = tkm_chat_worker_encode(worker, conversation, ids, mask, error);
    tkm_chat_worker_free(worker);
    tkm_encoder_give_back(encoder);
    return status;
}
