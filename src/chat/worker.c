/* From the rendered text to ids, and from stretches of the text to a mask over them. */
#include "chat/worker.h"

#include <stdlib.h>

#include "chat/chat.h"
#include "chat/mask/tokens.h"

struct tkm_chat_worker {
    const tkm_chat *chat;
    tkm_encoder *encoder;
    jinja_run run;
    tkm_encode_watch watch;
    tkm_origins origins;

    const char *field;
    tkm_ids sides[3]; /* Of a pair: its prompt alone, and with each reply. */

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
    tkm_origins_free(&worker->origins);
    for (size_t i = 0; i < TKM_COUNT(worker->sides); i++) tkm_ids_free(&worker->sides[i]);
    free(worker);
}

void tkm_chat_worker_keep_special_text(tkm_chat_worker *worker, bool keeps) {
    worker->watch.keeps_quoted_text = keeps;
}

void tkm_chat_worker_use_field(tkm_chat_worker *worker, const char *field) {
    worker->field = field;
}

chat_omissions tkm_chat_worker_omissions(const tkm_chat_worker *worker) {
    return worker->rendering.omissions;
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
    worker->origins.size = worker->origins.spaces.size = watch->landmarks.size = 0;
    encoder->watch = watch;
    tkm_status status =
        traces ? tkm_encoder_trace(encoder, text, flags, worker->ids, &worker->origins, run->error)
               : tkm_encoder_encode(encoder, text, flags, worker->ids, run->error);
    encoder->watch = NULL;
    jinja_check(run, status);
}

/* A base model's text begins as any text does. Spelt out, BOS would change the first word's token.
 */
static void add_prefix(jinja_run *run, const tkm_chat_worker *worker) {
    size_t count;
    const uint32_t *ids = tkm_tokenizer_prefix_ids(worker->chat->tokenizer, &count);
    char is_trained = (char)(worker->chat->train_on == TKM_TRAIN_ON_ALL);
    for (size_t i = 0; i < count; i++) {
        jinja_check(run, TKM_PUSH(worker->ids, run->error, ids[i]));
        if (worker->mask) jinja_check(run, TKM_PUSH(worker->mask, run->error, is_trained));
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
    if (chat->is_base_model) add_prefix(run, worker);
    size_t first = worker->ids->size;
    uint64_t special_count = watch->special_count;
    encode_text(run, worker, watch, traces);
    if (!worker->mask) return;

    size_t count = worker->ids->size - first;
    jinja_check(run, TKM_RESERVE(worker->mask, count, run->error));
    char *mask = worker->mask->data + worker->mask->size;
    memset(mask, !marks_turns, count);
    if (marks_turns && (traces || !tkm_chat_mask_by_spelling(run, chat->tokenizer, watch,
                                                             worker->ids, first, mask))) {
        if (!traces) {
            worker->ids->size = first;
            watch->special_count = special_count;
            encode_text(run, worker, watch, true);
        }
        tkm_chat_mask_by_origin(run, &worker->origins, mask);
    }
    worker->mask->size += count;
}

static void begin_record(tkm_chat_worker *worker, tkm_bytes record, bool is_for_training) {
    worker->rendering = tkm_chat_rendering_of(worker->chat, record, is_for_training);
    if (worker->field) worker->rendering.request.fields[CHAT_COLUMN_MESSAGES] = worker->field;
}

static tkm_status render_and_encode(tkm_chat_worker *worker, tkm_ids *ids, tkm_buffer *mask,
                                    tkm_error *error) {
    worker->ids = ids;
    worker->mask = mask;
    size_t old_size = ids->size, old_mask_size = mask ? mask->size : 0;
    TKM_TRY(tkm_chat_render_record(&worker->run, &worker->rendering, error));
    tkm_status status = tkm_jinja_guard(&worker->run, encode_record, worker, error);
    if (status != TKM_OK) ids->size = old_size;
    if (status != TKM_OK && mask) mask->size = old_mask_size;
    return status;
}

tkm_status tkm_chat_worker_encode(tkm_chat_worker *worker, tkm_bytes record, tkm_ids *ids,
                                  tkm_buffer *mask, tkm_error *error) {
    begin_record(worker, record, mask != NULL);
    return render_and_encode(worker, ids, mask, error);
}

/* If one reply has reasoning that needs the template's thinking mode, all sides get that mode, so
 * that they share their prompt. */
static tkm_status encode_sides(tkm_chat_worker *worker, tkm_error *error) {
    chat_rendering *rendering = &worker->rendering;
    for (chat_side side = CHAT_REJECTED; side >= CHAT_PROMPT; side--) {
        tkm_ids *ids = &worker->sides[side - CHAT_PROMPT];
        ids->size = 0;
        rendering->request.side = side;
        uint64_t special_count = worker->watch.special_count;
        TKM_TRY(render_and_encode(worker, ids, NULL, error));
        /* Both whole sides have counted the prompt's. */
        if (side == CHAT_PROMPT)
            worker->watch.special_count = 2 * special_count - worker->watch.special_count;
        if (rendering->conversation.turns_thinking_on && !rendering->forces_thinking) {
            rendering->forces_thinking = true;
            side = CHAT_REJECTED + 1;
        }
    }
    return TKM_OK;
}

static size_t shared_ids(const tkm_ids *a, const tkm_ids *b) {
    size_t size = 0;
    while (size < a->size && size < b->size && a->data[size] == b->data[size]) size++;
    return size;
}

static tkm_status append_third(const tkm_ids *from, size_t begin, size_t end, bool is_marked,
                               tkm_ids *ids, tkm_buffer *mask, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(ids, end - begin, error));
    TKM_TRY(TKM_RESERVE(mask, end - begin, error));
    memcpy(ids->data + ids->size, from->data + begin, (end - begin) * sizeof *ids->data);
    memset(mask->data + mask->size, is_marked, end - begin);
    ids->size += end - begin;
    mask->size += end - begin;
    return TKM_OK;
}

tkm_status tkm_chat_worker_encode_pair(tkm_chat_worker *worker, tkm_bytes record, tkm_ids *ids,
                                       tkm_buffer *mask, tkm_error *error) {
    begin_record(worker, record, true);
    TKM_TRY(encode_sides(worker, error));
    const tkm_ids *prompt = &worker->sides[0], *chosen = prompt + 1, *rejected = prompt + 2;
    /* The prompt's last tokens may merge with a reply's first, or be absent before it. */
    size_t size = TKM_MIN(shared_ids(prompt, chosen), shared_ids(prompt, rejected));
    if (size == 0 || size == chosen->size || size == rejected->size)
        return tkm_fail(error, TKM_ERR_FORMAT, "the pair's %s has no token of its own",
                        size == 0              ? "prompt"
                        : size == chosen->size ? "chosen reply"
                                               : "rejected reply");
    TKM_TRY(append_third(prompt, 0, size, false, ids, mask, error));
    TKM_TRY(append_third(chosen, size, chosen->size, true, ids, mask, error));
    return append_third(rejected, size, rejected->size, false, ids, mask, error);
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
