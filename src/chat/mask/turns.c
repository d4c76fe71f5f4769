/* Which stretches of the rendered text are the assistant's turns. */
#include "chat/chat.h"

/* The pieces `first` to `end`, which hold one message's text and the template's own, and no more.
 */
typedef struct cluster {
    size_t message, first, end;
    size_t last_said; /* The last piece that is no name or id; SIZE_MAX if all are. */
} cluster;

/* It also ends with the token at which a model stops, as some templates make two turns of one
 * message. */
static cluster cluster_at(jinja_run *run, const chat_conversation *conversation,
                          const chat_framing *framing, size_t first) {
    tkm_bytes stop = tkm_bytes_of(framing->closers.data[0]);
    cluster found = {chat_message_of(conversation, run->pieces.data[first].origin), first, first,
                     SIZE_MAX};
    for (; found.end < run->pieces.size; found.end++) {
        uint32_t origin = run->pieces.data[found.end].origin;
        if (origin == 0 &&
            tkm_jinja_find(run, chat_piece_text(run, found.end), stop, 0) != SIZE_MAX) {
            found.end++;
            break;
        }
        if (origin == 0) continue;
        if (chat_message_of(conversation, origin) != found.message) break;
        chat_part_kind kind = conversation->parts[origin].kind;
        if (kind != CHAT_PART_REFERENCE && kind != CHAT_PART_CALL_NAME) found.last_said = found.end;
    }
    return found;
}

/* After the opener that ends last in the template's text before the message. What follows it, such
 * as the tag that opens a tool call or reasoning, is for the model to write. */
static size_t find_begin(jinja_run *run, const chat_conversation *conversation,
                         const chat_framing *framing, cluster turn, size_t previous_end) {
    jinja_piece first = run->pieces.data[turn.first];
    if (turn.first == 0 || run->pieces.data[turn.first - 1].origin != 0) return first.begin;
    tkm_bytes gap = chat_piece_text(run, turn.first - 1);
    size_t gap_begin = first.begin - gap.size, end = 0;
    for (size_t i = 0; i < framing->openers.size; i++) {
        tkm_bytes opener = tkm_bytes_of(framing->openers.data[i]);
        if (tkm_bytes_ends_with(gap, opener)) return first.begin;
        for (size_t at = 0; (at = tkm_jinja_find(run, gap, opener, at)) != SIZE_MAX; at++)
            end = TKM_MAX(end, at + opener.size);
    }
    if (end > 0) return TKM_MAX(gap_begin + end, previous_end);
    if (conversation->parts[first.origin].kind == CHAT_PART_CONTENT) return first.begin;
    if (previous_end > gap_begin) return previous_end;
    tkm_jinja_fail_as(run, TKM_ERR_UNSUPPORTED,
                      "%s opens message %zu in an unknown way, so it cannot be masked safely; mark "
                      "the replies with {%% generation %%}, or train on all tokens",
                      run->name, conversation->read.items[turn.message].number);
}

/* After the first end-of-turn token that the template writes past the message; 0 if it has none. */
static size_t find_end(jinja_run *run, const chat_framing *framing, cluster turn) {
    for (size_t i = turn.last_said == SIZE_MAX ? turn.first : turn.last_said; i < turn.end; i++) {
        if (run->pieces.data[i].origin != 0) continue;
        size_t begin = SIZE_MAX, size = 0;
        for (size_t k = 0; k < framing->closers.size; k++) {
            tkm_bytes closer = tkm_bytes_of(framing->closers.data[k]);
            size_t at = tkm_jinja_find(run, chat_piece_text(run, i), closer, 0);
            if (at < begin) begin = at, size = closer.size;
        }
        if (begin != SIZE_MAX) return run->pieces.data[i].begin + begin + size;
    }
    return 0;
}

/* A turn needs no end token where the assistant goes on, or where the model is to go on. */
static size_t end_without_token(jinja_run *run, const tkm_chat *chat,
                                const chat_conversation *conversation, cluster turn) {
    if (turn.end == run->pieces.size && chat->continue_field) return run->text.size;
    if (turn.end < run->pieces.size &&
        chat_is_reply(conversation,
                      chat_message_of(conversation, run->pieces.data[turn.end].origin))) {
        size_t last = turn.end - 1 - (run->pieces.data[turn.end - 1].origin == 0);
        return run->pieces.data[last].begin + chat_piece_text(run, last).size;
    }
    tkm_jinja_fail_as(run, TKM_ERR_UNSUPPORTED,
                      "%s puts no end-of-turn token after message %zu, so it cannot be masked "
                      "safely; mark the replies with {%% generation %%}, or train on all tokens",
                      run->name, conversation->read.items[turn.message].number);
}

static bool is_blank(const jinja_run *run, cluster turn) {
    for (size_t i = turn.first; i < turn.end; i++)
        if (run->pieces.data[i].origin != 0 && chat_piece_text(run, i).size > 0) return false;
    return true;
}

static void trace_turns(jinja_run *run, const tkm_chat *chat, const chat_conversation *conversation,
                        const chat_framing *framing, size_t first_message) {
    size_t latest = SIZE_MAX, previous_end = 0;
    for (size_t i = 0; i < run->pieces.size;) {
        size_t message = chat_message_of(conversation, run->pieces.data[i].origin);
        if (message < first_message || !chat_is_reply(conversation, message)) {
            i++;
            continue;
        }
        cluster turn = cluster_at(run, conversation, framing, i);
        i = turn.end;
        /* A tool's result may repeat the name or id of its call. */
        bool is_repeat = latest != SIZE_MAX && turn.message <= latest;
        if (is_repeat && (turn.last_said == SIZE_MAX || is_blank(run, turn))) continue;
        if (!is_repeat) latest = turn.message;
        size_t begin = find_begin(run, conversation, framing, turn, previous_end);
        previous_end = find_end(run, framing, turn);
        if (previous_end == 0) previous_end = end_without_token(run, chat, conversation, turn);
        if (conversation->read.items[turn.message].is_muted) continue;
        jinja_check(run, TKM_PUSH(&run->generated, run->error, (jinja_block){begin, previous_end}));
    }
}

static bool is_trained(const chat_conversation *conversation, size_t message) {
    return chat_is_reply(conversation, message) && !conversation->read.items[message].is_muted;
}

/* The tags know nothing of weights, so the blocks around a reply of weight 0 are taken out. */
static void drop_muted_blocks(jinja_run *run, const chat_conversation *conversation) {
    size_t muted = 0;
    while (muted < conversation->read.count &&
           (!chat_is_reply(conversation, muted) || is_trained(conversation, muted)))
        muted++;
    if (muted == conversation->read.count) return;
    size_t kept = 0, piece = 0;
    bool is_in_muted = false;
    for (size_t i = 0; i < run->generated.size; i++) {
        jinja_block block = run->generated.data[i];
        bool holds_muted = false, holds_trained = false;
        for (; piece < run->pieces.size && run->pieces.data[piece].begin <= block.end; piece++) {
            size_t message = chat_message_of(conversation, run->pieces.data[piece].origin);
            if (run->pieces.data[piece].begin < block.begin ||
                !chat_is_reply(conversation, message))
                continue;
            *(is_trained(conversation, message) ? &holds_trained : &holds_muted) = true;
        }
        if (holds_muted && holds_trained)
            jinja_unfit(run,
                        "message %zu has the weight 0, but one {%% generation %%} block of the "
                        "template also holds another reply; remove the tags, or the weight",
                        conversation->read.items[muted].number);
        /* A block with no byte of a message, such as an end-of-turn token, goes with the last. */
        if (holds_muted || holds_trained) is_in_muted = holds_muted;
        if (!is_in_muted) run->generated.data[kept++] = block;
    }
    run->generated.size = kept;
}

/* Keeps the blocks that begin after every message before `first_message` has begun. */
static void select_generated(jinja_run *run, const chat_conversation *conversation,
                             size_t first_message) {
    tkm_chat_check_generated(run);
    size_t floor = 0, latest = 0;
    for (size_t i = 0; i < run->pieces.size; i++) {
        jinja_piece piece = run->pieces.data[i];
        size_t message = chat_message_of(conversation, piece.origin);
        if (message >= first_message || message < latest) continue;
        latest = message + 1;
        floor = piece.begin;
    }
    size_t kept = 0;
    for (size_t i = 0; i < run->generated.size; i++) {
        jinja_block block = run->generated.data[i];
        if (latest > 0 && block.begin <= floor) continue;
        /* transformers stops at the first token of the last character, which may have several. */
        while (block.end > 0 && tkm_utf8_is_continuation(run->text.data[block.end - 1]))
            block.end--;
        /* An inner block ends, and so is listed, before the one around it. */
        while (kept > 0 && run->generated.data[kept - 1].begin >= block.begin) kept--;
        run->generated.data[kept++] = block;
    }
    run->generated.size = kept;
}

void tkm_chat_find_turns(jinja_run *run, const tkm_chat *chat,
                         const chat_conversation *conversation, const chat_framing *framing) {
    size_t first_message = 0;
    for (size_t i = 0; i < conversation->read.count; i++) {
        if (conversation->read.items[i].is_prompt) first_message = i + 1;
        if (chat->train_on == TKM_TRAIN_ON_LAST && is_trained(conversation, i)) first_message = i;
    }
    if (framing->closers.size == 0) {
        select_generated(run, conversation, first_message);
        drop_muted_blocks(run, conversation);
    } else {
        trace_turns(run, chat, conversation, framing, first_message);
    }
}
