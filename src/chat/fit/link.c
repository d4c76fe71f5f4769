/* Pairing each tool's result with its call. */
#include <stdio.h>

#include "chat/fit/fit.h"

static jinja_value new_id(jinja_run *run, chat_id_form form, const chat_call *call, size_t number) {
    bool is_kept = call->id.size > 0;
    if (form == CHAT_IDS_NINE) is_kept = call->id.size == 9;
    if (form == CHAT_IDS_NAMED && is_kept)
        is_kept =
            tkm_jinja_find(run, jinja_bytes(call->id), jinja_bytes(call->name), 0) != SIZE_MAX;
    if (is_kept || form == CHAT_IDS_AS_GIVEN) return call->id;
    char digits[32];
    (void)snprintf(digits, sizeof digits, form == CHAT_IDS_NAMED ? ":%zu" : "call%05zu", number);
    jinja_output_start opened = tkm_jinja_open(run);
    if (form == CHAT_IDS_NAMED) {
        jinja_write_word(run, "functions.", 0);
        tkm_jinja_write(run, call->name);
    }
    jinja_write_word(run, digits, 0);
    return tkm_jinja_close(run, opened);
}

/* The call that the result in `place` answers: by its id, or else by its order. */
static size_t call_of(jinja_run *run, const chat_message *reply, const chat_message *result,
                      size_t place) {
    if (result->call_id.size == 0) return place;
    if (place < reply->call_count && tkm_jinja_equal(run, reply->calls[place].id, result->call_id))
        return place;
    for (size_t i = 0; i < reply->call_count; i++)
        if (tkm_jinja_equal(run, reply->calls[i].id, result->call_id)) return i;
    return place;
}

static void append(jinja_run *run, chat_messages *out, chat_message message) {
    out->items = tkm_chat_grow(run, out->items, out->count, sizeof message);
    out->items[out->count++] = message;
}

/* Such a model makes a call, reads its result, and makes the next. */
static void append_one_by_one(jinja_run *run, chat_messages *out, const chat_message *reply,
                              const size_t *calls) {
    for (size_t i = 0; i < reply->call_count; i++) {
        chat_message single = *reply;
        if (i > 0)
            single = (chat_message){.number = reply->number,
                                    .role = CHAT_ASSISTANT,
                                    .content = jinja_word(""),
                                    .is_prompt = reply->is_prompt,
                                    .is_muted = reply->is_muted};
        single.calls = &reply->calls[calls[i]];
        single.call_count = 1;
        append(run, out, single);
        append(run, out, reply[1 + i]);
    }
}

static bool answers_each_once(jinja_run *run, const size_t *calls, size_t count) {
    bool *is_answered = tkm_jinja_alloc(run, count, sizeof(bool));
    memset(is_answered, 0, count * sizeof(bool));
    for (size_t i = 0; i < count; i++) {
        if (is_answered[calls[i]]) return false;
        is_answered[calls[i]] = true;
    }
    return true;
}

chat_messages tkm_chat_link_calls(jinja_run *run, const chat_conventions *conventions,
                                  chat_messages messages) {
    bool has_calls = false;
    for (size_t i = 0; i < messages.count; i++) has_calls |= messages.items[i].call_count > 0;
    if (!has_calls) return messages;
    chat_messages out = {0};
    for (size_t at = 0, calls_before = 0; at < messages.count;) {
        chat_message *reply = &messages.items[at++], *results = reply + 1;
        size_t count = 0;
        while (reply->call_count > 0 && at < messages.count && messages.items[at].role == CHAT_TOOL)
            at++, count++;
        size_t *calls = tkm_jinja_alloc(run, count, sizeof *calls);
        for (size_t i = 0; i < count; i++) calls[i] = call_of(run, reply, &results[i], i);
        for (size_t i = 0; i < reply->call_count; i++)
            reply->calls[i].id = new_id(run, conventions->ids, &reply->calls[i], calls_before++);
        for (size_t i = 0; i < count; i++) {
            if (calls[i] >= reply->call_count) continue;
            const chat_call *call = &reply->calls[calls[i]];
            if (conventions->ids != CHAT_IDS_AS_GIVEN) results[i].call_id = call->id;
            if (conventions->wants_result_names && results[i].tool_name.size == 0)
                results[i].tool_name = call->name;
        }
        if (conventions->takes_one_call && count > 1 && count == reply->call_count &&
            answers_each_once(run, calls, count))
            append_one_by_one(run, &out, reply, calls);
        else
            for (size_t i = 0; i <= count; i++) append(run, &out, reply[i]);
    }
    return out;
}
