/* Whether the template printed each part of the record. */
#include <ctype.h>

#include "chat/fit/fit.h"
#include "tokenmill/chat.h"

static size_t size_without_spaces(tkm_bytes text) {
    size_t size = 0;
    for (size_t at = 0, end = 0; at < text.size; at = end)
        if (!tkm_jinja_is_space(tkm_utf8_next(text.data, &end))) size += end - at;
    return size;
}

/* The bytes of words such as <think> and /no_think, which the template looks for and takes out. */
static size_t size_of_control_words(jinja_run *run, tkm_bytes source, tkm_bytes text) {
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] != '<' && text.data[at] != '/') continue;
        size_t end = at + 1;
        while (end < text.size &&
               (isalpha((unsigned char)text.data[end]) || memchr("/_|", text.data[end], 3)))
            end++;
        end += end < text.size && text.data[end] == '>';
        if (end - at > 3 && tkm_chat_template_quotes(run, source, tkm_bytes_slice(text, at, end)))
            size += end - at;
        at = end - 1;
    }
    return size;
}

/* For each part, the bytes printed that are no white space. */
static size_t *count_without_spaces(jinja_run *run, const chat_conversation *conversation) {
    size_t *sizes = tkm_jinja_alloc(run, conversation->part_count, sizeof *sizes);
    memset(sizes, 0, conversation->part_count * sizeof *sizes);
    for (size_t i = 0; i < run->pieces.size; i++)
        sizes[run->pieces.data[i].origin] += size_without_spaces(chat_piece_text(run, i));
    return sizes;
}

/* Nearly always the sizes decide at once. `*exact` is worked out for the first part that needs it.
 */
static bool is_printed(jinja_run *run, tkm_bytes source, const chat_conversation *conversation,
                       size_t origin, const size_t **exact) {
    const chat_part *part = &conversation->parts[origin];
    if (!part->text.data) return part->printed > 0;
    if (part->printed >= part->text.size) return true;
    size_t trimmed = chat_trimmed(run, jinja_string(part->text)).size;
    if (part->printed >= trimmed) return true;
    size_t wanted = part->printed > 0 || trimmed < 32 ? size_without_spaces(part->text) : SIZE_MAX;
    if (wanted == SIZE_MAX) return false;
    if (!*exact) *exact = count_without_spaces(run, conversation);
    return (*exact)[origin] + size_of_control_words(run, source, part->text) >= wanted;
}

/* The reply that the conversation ends with, but for the results of its calls. */
static size_t last_reply(const chat_conversation *conversation, uint32_t flags) {
    size_t at = conversation->read.count - 1;
    while (at > 0 && conversation->read.items[at].role == CHAT_TOOL) at--;
    bool is_trained = chat_is_reply(conversation, at) && !conversation->read.items[at].is_muted;
    return is_trained && !(flags & TKM_CHAT_GENERATION_PROMPT) ? at : CHAT_NO_MESSAGE;
}

const chat_part *tkm_chat_audit(jinja_run *run, const chat_fitting *fitting,
                                chat_conversation *conversation, chat_omissions *omissions) {
    for (size_t i = 0; i < run->pieces.size; i++)
        conversation->parts[run->pieces.data[i].origin].printed += chat_piece_text(run, i).size;
    for (size_t i = 0; i < conversation->read.count; i++)
        omissions->weights += conversation->read.items[i].has_odd_weight;
    size_t last = last_reply(conversation, fitting->flags);
    const size_t *exact = NULL;
    for (size_t origin = CHAT_FIRST_PART; origin < conversation->part_count; origin++) {
        const chat_part *part = &conversation->parts[origin];
        if (part->kind < CHAT_PART_DETAIL ||
            is_printed(run, fitting->source, conversation, origin, &exact))
            continue;
        /* gpt-oss takes the text beside a call for reasoning, and so drops it from earlier turns.
         */
        bool has_expired = part->kind == CHAT_PART_CONTENT && part->message != last &&
                           part->printed == 0 && fitting->conventions->prints_call_text &&
                           conversation->read.items[part->message].call_count > 0;
        bool may_go = part->kind == CHAT_PART_REASONING &&
                      (part->message != last || fitting->flags & TKM_CHAT_DROP_REASONING);
        if (part->kind == CHAT_PART_DETAIL)
            omissions->details++;
        else if (may_go || has_expired)
            omissions->reasonings++;
        else
            return part;
    }
    return NULL;
}

void tkm_chat_fail_lost(jinja_run *run, const chat_conversation *conversation,
                        const chat_part *part) {
    if (part->message == CHAT_NO_MESSAGE) {
        const char *what = part->kind == CHAT_PART_DOCUMENT ? "document" : "tool";
        jinja_unfit(run,
                    "%s does not print %s %zu, so the model would not see it; use a template that "
                    "does, or leave them out with --chat-column %ss=",
                    run->name, what, part->number, what);
    }
    const chat_message *message = &conversation->read.items[part->message];
    chat_place place = tkm_chat_place(message);
    const char *verb = part->printed > 0 ? "prints only a part of" : "does not print";
    if (part->kind == CHAT_PART_REASONING)
        jinja_unfit(run,
                    "%s %s the reasoning of %s, the last reply; use a template that prints it, or "
                    "choose --reasoning inline or drop",
                    run->name, verb, place.text);
    /* Skipping helps where the template can print the like in other records. */
    bool is_rare = part->printed > 0 || part->number > 1 || part->kind == CHAT_PART_ARGUMENT ||
                   (part->kind == CHAT_PART_CONTENT && part->message > 0);
    tkm_status status = is_rare ? TKM_ERR_FORMAT : TKM_ERR_UNSUPPORTED;
    if (part->kind == CHAT_PART_CALL_NAME || part->kind == CHAT_PART_ARGUMENT)
        jinja_unfit(
            run,
            "%s %s %stool call %zu of %s, so a model would not learn it; use a template that does",
            run->name, verb, part->kind == CHAT_PART_ARGUMENT ? "an argument in " : "",
            part->number, place.text);
    if (part->kind == CHAT_PART_MEMBER)
        tkm_jinja_fail_as(
            run, status,
            "%s %s the tools, calls or results that are members of %s; give them as the "
            "record's \"tools\", a reply's \"tool_calls\", and messages of the role tool",
            run->name, verb, place.text);
    if (message->call_count > 0)
        jinja_unfit(
            run,
            "%s %s the text beside the calls in %s; use a template that does, or remove the text",
            run->name, verb, place.text);
    jinja_value role = tkm_chat_any_member(run, message->written, CHAT_WORDS("role", "from"));
    tkm_jinja_fail_as(
        run, status,
        "%s %s %s (%.*s), so the model would not see it; use a template that does, or "
        "change the record",
        run->name, verb, place.text, TKM_SHOW(jinja_bytes(jinja_or(role, jinja_word("tool")))));
}
