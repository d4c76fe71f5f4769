/* Learning how a template opens and closes the assistant's turns, from sample conversations. */
#include <stdatomic.h>
#include <stdlib.h>

#include "chat/chat.h"
#include "tokenizer/pipeline.h"

#define SAYS(role, text) "{\"role\":\"" role "\",\"content\":\"" text "\"}"
#define ASKS SAYS("user", "Question")
#define REPLIES SAYS("assistant", "Answer")
#define CALLS                                                                                      \
    "{\"role\":\"assistant\",\"content\":\"\",\"tool_calls\":[{\"id\":\"call12345\","              \
    "\"type\":\"function\",\"function\":{\"name\":\"f\",\"arguments\":{\"a\":\"b\"}}}]}"
#define RESULT                                                                                     \
    "{\"role\":\"tool\",\"name\":\"f\",\"tool_call_id\":\"call12345\",\"content\":\"Result\"}"

#define TOOLS                                                                                      \
    "{\"tools\":[{\"type\":\"function\",\"function\":{\"name\":\"f\",\"description\":\"d\","       \
    "\"parameters\":{\"type\":\"object\",\"properties\":{},\"required\":[]}}}]}"

#define MAX_MARKER 48

typedef struct learning {
    const tkm_chat *chat;
    const chat_template *template;
    chat_framing *framing;
    const char *sample;
    bool adds_generation_prompt, offers_tools;
    void (*study)(jinja_run *run, struct learning *self);
} learning;

/* The template's own text before the first piece of a message, and after its last. */
static tkm_bytes text_before(const jinja_run *run, size_t message) {
    for (size_t i = 0; i < run->pieces.size; i++)
        if (chat_message_of(run->pieces.data[i].origin) == message)
            return i > 0 && run->pieces.data[i - 1].origin == 0 ? chat_piece_text(run, i - 1)
                                                                : tkm_bytes_of("");
    return (tkm_bytes){0};
}

static tkm_bytes text_after(const jinja_run *run, size_t message) {
    for (size_t i = run->pieces.size; i > 0; i--)
        if (chat_message_of(run->pieces.data[i - 1].origin) == message)
            return i < run->pieces.size && run->pieces.data[i].origin == 0 ? chat_piece_text(run, i)
                                                                           : tkm_bytes_of("");
    return (tkm_bytes){0};
}

static void add(jinja_run *run, tkm_strings *list, tkm_bytes text) {
    if (text.size == 0) return;
    for (size_t i = 0; i < list->size; i++)
        if (tkm_bytes_is(text, list->data[i])) return;
    jinja_check(run,
                tkm_strings_take(list, tkm_format("%.*s", (int)text.size, text.data), run->error));
}

static tkm_bytes shared_start(tkm_bytes a, tkm_bytes b) {
    size_t size = 0;
    while (size < a.size && size < b.size && a.data[size] == b.data[size]) size++;
    return tkm_bytes_slice(a, 0, size);
}

/* The size of the added token at `at`, or of what would be one in the template's own tokenizer. */
static size_t marker_at(const tkm_tokenizer *tokenizer, tkm_bytes text, size_t at) {
    if (tkm_utf8_is_continuation(text.data[at]) || tkm_jinja_is_space(tkm_utf8_at(text.data, at)))
        return 0;
    tkm_match match;
    if (tokenizer && tokenizer->added.raw.longest > 0 &&
        tkm_finder_match_at(&tokenizer->added.raw, text, at, &match))
        return match.end - at;
    const char *end = text.data[at] == '<'
                          ? memchr(text.data + at, '>', TKM_MIN(text.size - at, MAX_MARKER))
                          : NULL;
    return end ? (size_t)(end - text.data) + 1 - at : 0;
}

/* Empty if there is none. */
static tkm_bytes first_marker(const learning *self, tkm_bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        size_t size = marker_at(self->chat->tokenizer, text, at);
        if (size > 0) return tkm_bytes_slice(text, at, at + size);
    }
    return tkm_bytes_of("");
}

static tkm_bytes rest_after(tkm_bytes text, tkm_bytes part) {
    return tkm_bytes_slice(text, (size_t)(part.data - text.data) + part.size, text.size);
}

static tkm_bytes last_marker(const learning *self, tkm_bytes text) {
    tkm_bytes last = tkm_bytes_of("");
    for (tkm_bytes marker = first_marker(self, text); marker.size > 0;
         marker = first_marker(self, rest_after(text, marker)))
        last = marker;
    return last;
}

/* Of the markers that end both replies: EOS if it is among them, else the last. If the template
 * goes on after them, they may include the start of a header, so then it is the first. */
static tkm_bytes shared_closer(jinja_run *run, const learning *self, tkm_bytes early,
                               tkm_bytes last) {
    const tkm_tokenizer *tokenizer = self->chat->tokenizer;
    uint32_t id = tokenizer ? tkm_tokenizer_role_id(tokenizer, "eos_token") : TKM_NO_ID;
    tkm_bytes eos = id == TKM_NO_ID ? (tkm_bytes){0} : tkm_tokenizer_id_to_token(tokenizer, id);
    tkm_bytes shared = shared_start(early, last);
    while (shared.size < last.size && tkm_utf8_is_continuation(last.data[shared.size]))
        shared.size--;
    if (eos.size > 0 && tkm_jinja_find(run, shared, eos, 0) != SIZE_MAX) return eos;
    return shared.size == last.size ? last_marker(self, shared) : first_marker(self, shared);
}

static void study_dialogue(jinja_run *run, learning *self) {
    if (self->template->jinja.has_generation_tags) {
        tkm_chat_check_generated(run);
        if (run->generated.size == 0)
            jinja_fail(run, "its {%% generation %%} blocks mark no reply");
        return;
    }
    tkm_bytes early = text_after(run, 1), last = text_after(run, 3);
    if (!early.data || !last.data) jinja_fail(run, "it leaves replies out");
    tkm_bytes closer = shared_closer(run, self, early, last);
    if (closer.size == 0) {
        /* The two differ. A lone marker before the next question is the user's header. */
        closer = first_marker(self, early);
        if (first_marker(self, last).size == 0) jinja_fail(run, "no token ends the last reply");
        if (closer.size == 0 || first_marker(self, rest_after(early, closer)).size == 0)
            jinja_fail(run, "no token ends a reply before the next question");
        add(run, &self->framing->closers, first_marker(self, last));
    }
    add(run, &self->framing->closers, closer);
    add(run, &self->framing->openers, text_before(run, 1));
    add(run, &self->framing->openers, text_before(run, 3));
}

/* An opener may go on past the header, as with an empty reasoning block. What it shares with the
 * generation prompt is the header itself, unless that ends inside a marker. */
static void study_prompt(jinja_run *run, learning *self) {
    tkm_bytes prompt = text_after(run, 0);
    tkm_strings *openers = &self->framing->openers;
    for (size_t i = openers->size; prompt.data && i > 0; i--) {
        tkm_bytes opener = tkm_bytes_of(openers->data[i - 1]);
        size_t shared = shared_start(opener, prompt).size, size = 0;
        while (size < shared) {
            size_t step = TKM_MAX(marker_at(self->chat->tokenizer, opener, size),
                                  tkm_utf8_size(opener.data[size]));
            if (size + step > shared) break;
            size += step;
        }
        add(run, openers, tkm_bytes_slice(opener, 0, size));
    }
}

static void study_last_opener(jinja_run *run, learning *self) {
    size_t last = 0;
    for (size_t i = 0; i < run->pieces.size; i++) last = TKM_MAX(last, run->pieces.data[i].origin);
    add(run, &self->framing->openers, text_before(run, chat_message_of((uint32_t)last)));
}

static void study_tool_results(jinja_run *run, learning *self) {
    add(run, &self->framing->openers, text_before(run, 3));
    study_last_opener(run, self);
}

/* A turn that calls a tool may have an end token of its own. */
static void study_call(jinja_run *run, learning *self) {
    tkm_bytes text = text_after(run, 1);
    tkm_strings *closers = &self->framing->closers;
    if (!text.data) return;
    for (size_t i = 0; i < closers->size; i++)
        if (tkm_jinja_find(run, text, tkm_bytes_of(closers->data[i]), 0) != SIZE_MAX) return;
    add(run, closers, last_marker(self, text));
}

static void render_and_study(jinja_run *run, void *context) {
    learning *self = context;
    chat_conversation sample =
        tkm_conversation_read(run, tkm_bytes_of(self->sample), self->chat->isa, false);
    if (self->offers_tools)
        sample.variables = tkm_jinja_read_json(run, tkm_bytes_of(TOOLS), self->chat->isa);
    tkm_chat_run_template(run, self->chat, self->template, &sample, self->adds_generation_prompt);
    self->study(run, self);
}

static tkm_status take_lesson(jinja_run *run, learning *self, tkm_error *cause) {
    tkm_jinja_reset(run, self->chat->variables_size);
    return tkm_jinja_guard(run, render_and_study, self, cause);
}

static tkm_status learn(jinja_run *run, const tkm_chat *chat, const chat_template *template,
                        chat_framing *framing, tkm_error *error) {
    // clang-format off
    static const learning lessons[] = {
        {.study = study_dialogue, .sample = "[" ASKS "," REPLIES "," ASKS "," REPLIES "]"},
        {.study = study_prompt, .sample = "[" ASKS "]", .adds_generation_prompt = true},
        {.study = study_last_opener, .sample = "[" SAYS("system", "Rules") "," REPLIES "]"},
        {.study = study_last_opener, .sample = "[" ASKS "," REPLIES "," REPLIES "]"},
        {.study = study_call, .sample = "[" ASKS "," CALLS "]"},
        {.study = study_tool_results, .sample = "[" ASKS "," CALLS "," RESULT "," REPLIES "]"},
        {.study = study_tool_results, .sample = "[" ASKS "," CALLS "," RESULT "," REPLIES "," ASKS "," REPLIES "]"}};
    // clang-format on
    bool needs_tools = false;
    size_t count = template->jinja.has_generation_tags ? 1 : TKM_COUNT(lessons);
    for (size_t i = 0; i < count; i++) {
        learning self = lessons[i];
        self.chat = chat, self.template = template, self.framing = framing;
        tkm_error cause;
        self.offers_tools = needs_tools;
        tkm_status status = take_lesson(run, &self, &cause);
        if (i == 0 && status == TKM_ERR_FORMAT) {
            self.offers_tools = needs_tools = true;
            status = take_lesson(run, &self, &cause);
        }
        if (status == TKM_ERR_MEMORY) return tkm_fail_memory(error);
        /* A template may refuse any sample but the first. */
        if (status == TKM_OK || i > 0) continue;
        tkm_error_format(&framing->refusal,
                         "%s cannot be masked safely: on a plain dialogue, %s; mark the replies "
                         "with {%% generation %%}, or train on all tokens",
                         template->name, cause.message);
        break;
    }
    return TKM_OK;
}

tkm_status tkm_chat_framing(const tkm_chat *chat, chat_template *template, const chat_framing **out,
                            tkm_error *error) {
    *out = atomic_load(&template->framing);
    if (*out) return TKM_OK;
    chat_framing *framing = calloc(1, sizeof *framing);
    if (!framing) return tkm_fail_memory(error);
    jinja_run run = {0};
    tkm_status status = learn(&run, chat, template, framing, error);
    tkm_jinja_run_free(&run);
    chat_framing *none = NULL;
    if (status != TKM_OK || !atomic_compare_exchange_strong(&template->framing, &none, framing))
        tkm_chat_framing_free(framing);
    *out = atomic_load(&template->framing);
    return status;
}

void tkm_chat_framing_free(chat_framing *framing) {
    if (!framing) return;
    tkm_strings_free(&framing->openers);
    tkm_strings_free(&framing->closers);
    free(framing);
}
