/* Finding out what a template expects: each form is tried on a sample, and the first that is
 * printed whole wins. No model is known by name. */
#include <stdio.h>
#include <xxhash.h>

#include "chat/fit/samples.h"

#define DIALOGUE "[" SAMPLE_ASKS "," SAMPLE_REPLIES "]"
#define ROUND(calls) "[" SAMPLE_ASKS "," SAMPLE_CALLING("", calls, "") "," SAMPLE_RESULT "]"
#define TWO_CALLS                                                                                  \
    "[" SAMPLE_ASKS "," SAMPLE_CALLING("", SAMPLE_CALL("") "," SAMPLE_CALL(""),                    \
                                       "") "," SAMPLE_RESULT "," SAMPLE_RESULT "]"
#define THOUGHT "\"reasoning\":\"Thought\","

static bool prints_whole(chat_probe *probe, const chat_conventions *conventions,
                         const char *messages) {
    chat_sample sample = {messages, .offers_tools = strstr(messages, "tool_calls") != NULL};
    return tkm_chat_probe(probe, conventions, sample) && probe->is_complete;
}

static const char *find(tkm_bytes text, const char *word) {
    return text.size > 0 ? memmem(text.data, text.size, word, strlen(word)) : NULL;
}

static bool shows(const chat_probe *probe, const char *word) {
    return find(tkm_buffer_bytes(&probe->run.text), word) != NULL;
}

/* NULL `data` unless the text has both words, in this order. */
static tkm_bytes text_between(const chat_probe *probe, const char *first, const char *second) {
    tkm_bytes text = tkm_buffer_bytes(&probe->run.text);
    const char *begin = find(text, first);
    if (!begin) return (tkm_bytes){0};
    text = tkm_bytes_slice(text, (size_t)(begin - text.data) + strlen(first), text.size);
    const char *end = find(text, second);
    return end ? tkm_bytes_slice(text, 0, (size_t)(end - text.data)) : (tkm_bytes){0};
}

static bool copy_separator(char out[16], tkm_bytes text) {
    if (!text.data || text.size >= 16) return false;
    (void)snprintf(out, 16, "%.*s", (int)text.size, text.data);
    return strspn(out, " \n") == text.size;
}

static void learn_content(chat_probe *probe, chat_conventions *out) {
    for (unsigned tried = 0; tried < 4; tried++) {
        chat_conventions form = *out;
        form.needs_tools = tried & 1;
        form.wants_parts = tried >> 1;
        if (!prints_whole(probe, &form, DIALOGUE) || shows(probe, "'text'")) continue;
        *out = form;
        break;
    }
    /* A server joins parts by a line break, unless the template takes them itself. */
    chat_sample parts = {"[{\"role\":\"user\",\"content\":[{\"type\":\"text\",\"text\":\"First\"},"
                         "{\"type\":\"text\",\"text\":\"Second\"}]}]",
                         .is_as_written = true};
    if (!tkm_chat_probe(probe, out, parts) ||
        !copy_separator(out->part_separator, text_between(probe, "First", "Second")))
        strcpy(out->part_separator, "\n");
}

static void learn_system(chat_probe *probe, chat_conventions *out) {
    if (prints_whole(probe, out, "[" SAMPLE_RULES "," SAMPLE_ASKS "," SAMPLE_REPLIES "]")) return;
    chat_sample served = {"[" SAMPLE_RULES "," SAMPLE_SAYS("user", "Earlier") "," SAMPLE_REPLIES
                                                                              "," SAMPLE_ASKS "]",
                          .adds_generation_prompt = true};
    out->system_joins_question =
        tkm_chat_probe(probe, out, served) && probe->is_complete &&
        copy_separator(out->system_separator, text_between(probe, "Rules", "Question"));
}

/* Of the ways to say that a call has no text, takes the one that prints least: the others may print
 * "None", or an empty turn. */
static bool choose_empty_text(chat_probe *probe, chat_conventions *form) {
    size_t shortest = SIZE_MAX;
    chat_conventions tried = *form;
    for (tried.empty_text = 0; tried.empty_text <= CHAT_EMPTY_ABSENT; tried.empty_text++) {
        if (!prints_whole(probe, &tried, ROUND(SAMPLE_CALL("\"id\":\"call_0123456789\","))) ||
            probe->run.text.size >= shortest || shows(probe, "{'key': 'Value'}") ||
            shows(probe, "\\\"Value"))
            continue;
        shortest = probe->run.text.size;
        form->empty_text = tried.empty_text;
    }
    return shortest != SIZE_MAX;
}

typedef struct rendering_summary {
    bool is_complete;
    uint64_t hash;
    size_t own_size; /* Of the template's own text. */
} rendering_summary;

static rendering_summary summarize(chat_probe *probe, const chat_conventions *form) {
    rendering_summary summary = {
        prints_whole(probe, form, form->takes_one_call ? ROUND(SAMPLE_CALL("")) : TWO_CALLS)};
    if (!summary.is_complete) return summary;
    summary.hash = XXH3_64bits(probe->run.text.data, probe->run.text.size);
    for (size_t i = 0; i < probe->run.pieces.size; i++)
        if (probe->run.pieces.data[i].origin == 0)
            summary.own_size += chat_piece_text(&probe->run, i).size;
    return summary;
}

/* Whether a member is needed: without it the template fails, or leaves a gap where it belongs. One
 * that is printed with words of its own only if it is there is optional. */
static bool is_needed(chat_probe *probe, const chat_conventions *with,
                      const chat_conventions *without) {
    rendering_summary full = summarize(probe, with), bare = summarize(probe, without);
    return full.is_complete &&
           (!bare.is_complete || (full.hash != bare.hash && full.own_size <= bare.own_size));
}

static void learn_calls(chat_probe *probe, chat_conventions *out) {
    chat_conventions form = *out;
    form.wants_result_names = true;
    bool is_found = false;
    for (unsigned tried = 0; tried < 6 && !is_found; tried++) {
        form.wants_text_arguments = tried / 3;
        form.ids = CHAT_IDS_FILLED + tried % 3;
        is_found = choose_empty_text(probe, &form);
    }
    if (!is_found) return;
    form.prints_calls = true;
    form.takes_one_call = !prints_whole(probe, &form, TWO_CALLS);
    *out = form;
    form.wants_result_names = false;
    out->wants_result_names = form.wants_result_names = is_needed(probe, out, &form);
    form.ids = CHAT_IDS_AS_GIVEN;
    if (out->ids == CHAT_IDS_FILLED && !is_needed(probe, out, &form)) out->ids = CHAT_IDS_AS_GIVEN;
    out->quotes_results =
        prints_whole(probe, out,
                     "[" SAMPLE_ASKS "," SAMPLE_CALLS "," SAMPLE_SAYS("tool", "A\\\"B") "]") &&
        shows(probe, "\"A\\\"B\"");
    out->prints_call_text = prints_whole(
        probe, out, "[" SAMPLE_ASKS "," SAMPLE_CALLING("Answer", SAMPLE_CALL(""), "") "]");
}

/* A think block in the content must not follow one that the template writes itself. */
static bool opens_one_think_block(const chat_probe *probe) {
    tkm_bytes header = text_between(probe, "Question", "Thought");
    const char *tag = find(header, CHAT_THINK);
    return tag && !find(header, CHAT_END_THINK) &&
           !find(tkm_bytes_slice(header, (size_t)(tag - header.data) + 1, header.size), CHAT_THINK);
}

static chat_reasoning_form find_reasoning(chat_probe *probe, chat_conventions form, bool calls) {
    static const chat_reasoning_form forms[] = {{CHAT_REASONING_MEMBER, "reasoning_content"},
                                                {CHAT_REASONING_MEMBER, "thinking"},
                                                {CHAT_REASONING_MEMBER, "reasoning"},
                                                {CHAT_REASONING_MEMBER, "thought"},
                                                {CHAT_REASONING_MEMBER, "tool_plan"},
                                                {CHAT_REASONING_PART},
                                                {CHAT_REASONING_INLINE},
                                                {CHAT_REASONING_HIDDEN}};
    static const char *const switches[] = {NULL, "enable_thinking", "thinking"};
    const char *sample =
        calls ? "[" SAMPLE_ASKS "," SAMPLE_CALLING("", SAMPLE_CALL(""), THOUGHT) "]"
              : "[" SAMPLE_ASKS ",{" THOUGHT "\"role\":\"assistant\",\"content\":\"Answer\"}]";
    form.knows_think_tags = true;
    for (size_t i = 0; i < TKM_COUNT(forms) * TKM_COUNT(switches); i++) {
        chat_reasoning_form *tried = &form.reasoning[calls];
        *tried = forms[i / TKM_COUNT(switches)];
        const char *name = tried->thinking_switch = switches[i % TKM_COUNT(switches)];
        if (tried->member && !find(probe->template->source, tried->member)) continue;
        if (name && (!tkm_jinja_mentions(&probe->template->jinja, name) ||
                     tkm_chat_sets_variable(probe->chat, name)))
            continue;
        if (prints_whole(probe, &form, sample) && !shows(probe, ": 'Thought'") &&
            !shows(probe, "\"thinking\": \"Thought") &&
            (tried->place < CHAT_REASONING_INLINE || opens_one_think_block(probe)))
            return *tried;
    }
    return (chat_reasoning_form){CHAT_REASONING_NOWHERE};
}

void tkm_chat_learn_conventions(chat_probe *probe, chat_conventions *out) {
    const tkm_tokenizer *tokenizer = probe->chat->tokenizer;
    *out = (chat_conventions){0};
    learn_content(probe, out);
    learn_system(probe, out);
    learn_calls(probe, out);
    out->reasoning[0] = find_reasoning(probe, *out, false);
    out->reasoning[1] = find_reasoning(probe, *out, true);
    out->knows_think_tags =
        find(probe->template->source, CHAT_THINK) ||
        find(probe->template->source, CHAT_END_THINK) ||
        (tokenizer &&
         tkm_tokenizer_token_to_id(tokenizer, tkm_bytes_of(CHAT_END_THINK)) != TKM_NO_ID);
}
