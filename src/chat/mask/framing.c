/* Learning how a template opens and closes the assistant's turns, from sample conversations. */
#include <stdatomic.h>
#include <stdlib.h>

#include "chat/fit/samples.h"
#include "tokenizer/pipeline.h"

#define MAX_MARKER 48

typedef struct learning {
    const tkm_chat *chat;
    chat_probe *probe;
    chat_framing *framing;
    tkm_strings prompts; /* What follows a question when the model is served, in each mode. */
    size_t bare_size;    /* Of what follows it with no generation prompt, or after a last call. */
} learning;

static tkm_bytes text_before(const learning *self, size_t message) {
    return tkm_chat_text_before(self->probe, message);
}

static tkm_bytes text_after(const learning *self, size_t message) {
    return tkm_chat_text_after(self->probe, message);
}

/* Returns the list's copy, or NULL for an empty text. */
static const char *add(jinja_run *run, tkm_strings *list, tkm_bytes text) {
    if (text.size == 0) return NULL;
    for (size_t i = 0; i < list->size; i++)
        if (tkm_bytes_is(text, list->data[i])) return list->data[i];
    jinja_check(run,
                tkm_strings_take(list, tkm_format("%.*s", (int)text.size, text.data), run->error));
    return list->data[list->size - 1];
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

static void study_dialogue(jinja_run *run, void *context) {
    learning *self = context;
    if (self->probe->template->jinja.has_generation_tags) {
        tkm_chat_check_generated(run);
        if (run->generated.size == 0)
            jinja_fail(run, "its {%% generation %%} blocks mark no reply");
        return;
    }
    tkm_bytes early = text_after(self, 1), last = text_after(self, 3);
    if (!early.data || !last.data) jinja_fail(run, "it leaves replies out");
    tkm_bytes closer = shared_closer(run, self, early, last);
    if (closer.size == 0 && first_marker(self, last).size == 0) {
        /* As in GLM: the model ends its reply by writing the marker of the next message. */
        closer = first_marker(self, early);
        if (closer.size == 0) jinja_fail(run, "no token ends a reply");
        self->framing->added_closers[0] = add(run, &self->framing->closers, closer);
    } else if (closer.size == 0) {
        /* The two differ. A lone marker before the next question is the user's header. */
        closer = first_marker(self, early);
        if (closer.size == 0 || first_marker(self, rest_after(early, closer)).size == 0)
            jinja_fail(run, "no token ends a reply before the next question");
        add(run, &self->framing->closers, first_marker(self, last));
    }
    add(run, &self->framing->closers, closer);
    add(run, &self->framing->openers, text_before(self, 1));
    add(run, &self->framing->openers, text_before(self, 3));
}

static void study_question(jinja_run *run, void *context) {
    (void)run;
    learning *self = context;
    self->bare_size = text_after(self, 0).size;
}

/* An opener may go on past the header, as with an empty reasoning block. What it shares with
 * `other` is the header itself, unless that ends inside a marker. */
static void add_shared_openers(jinja_run *run, const learning *self, tkm_bytes other) {
    tkm_strings *openers = &self->framing->openers;
    for (size_t i = openers->size; other.data && i > 0; i--) {
        tkm_bytes opener = tkm_bytes_of(openers->data[i - 1]);
        size_t shared = shared_start(opener, other).size, size = 0;
        while (size < shared) {
            size_t step = TKM_MAX(marker_at(self->chat->tokenizer, opener, size),
                                  tkm_utf8_size(opener.data[size]));
            if (size + step > shared) break;
            size += step;
        }
        add(run, openers, tkm_bytes_slice(opener, 0, size));
    }
}

static void study_prompt(jinja_run *run, void *context) {
    learning *self = context;
    tkm_bytes prompt = text_after(self, 0);
    add_shared_openers(run, self, prompt);
    if (prompt.size > self->bare_size) add(run, &self->prompts, prompt);
}

static void study_reasoning(jinja_run *run, void *context) {
    const learning *self = context;
    tkm_bytes header = text_before(self, 1);
    for (size_t i = 0; i < self->framing->openers.size; i++)
        if (chat_holds(run, header, self->framing->openers.data[i])) return;
    add_shared_openers(run, self, header);
}

/* What an opener has after the longest prompt that begins it, the model writes itself: in gpt-oss,
 * the channel. Empty if that is nothing but white space, or is unknown. */
static tkm_bytes written_by_model(const learning *self, tkm_bytes opener) {
    size_t served = 0;
    for (size_t i = 0; i < self->prompts.size; i++)
        if (tkm_bytes_starts_with(opener, tkm_bytes_of(self->prompts.data[i])))
            served = TKM_MAX(served, strlen(self->prompts.data[i]));
    tkm_bytes rest = tkm_bytes_slice(opener, served, opener.size);
    return served > 0 && first_marker(self, rest).size > 0 ? rest : tkm_bytes_of("");
}

static void end_openers_with_prompts(jinja_run *run, void *context) {
    learning *self = context;
    tkm_strings *openers = &self->framing->openers;
    for (size_t i = 0; i < openers->size; i++) {
        tkm_bytes rest = written_by_model(self, tkm_bytes_of(openers->data[i]));
        /* The opener that `rest` lies in is cut last. */
        for (size_t k = 1; rest.size > 0 && k <= openers->size; k++) {
            char *other = openers->data[(i + k) % openers->size];
            size_t size = strlen(other);
            if (size > rest.size && tkm_bytes_ends_with(tkm_bytes_of(other), rest))
                other[size - rest.size] = '\0';
        }
    }
    for (size_t i = 0; i < self->prompts.size; i++)
        add(run, openers, tkm_bytes_of(self->prompts.data[i]));
}

static void study_last_opener(jinja_run *run, void *context) {
    learning *self = context;
    add(run, &self->framing->openers, text_before(self, self->probe->conversation.read.count - 1));
}

static void study_tool_results(jinja_run *run, void *context) {
    learning *self = context;
    add(run, &self->framing->openers, text_before(self, 3));
    study_last_opener(run, self);
}

/* A turn that calls a tool may have an end token of its own. */
static void study_call(jinja_run *run, void *context) {
    learning *self = context;
    tkm_bytes text = text_after(self, 1);
    tkm_strings *closers = &self->framing->closers;
    self->bare_size = text.size;
    if (!text.data || self->framing->added_closers[0]) return;
    for (size_t i = 0; i < closers->size; i++)
        if (tkm_jinja_find(run, text, tkm_bytes_of(closers->data[i]), 0) != SIZE_MAX) return;
    add(run, closers, last_marker(self, text));
}

/* Where the next message's marker ends a reply, that of a result ends a call. If results have none,
 * the call's own last marker does. */
static void study_marker_after_call(jinja_run *run, void *context) {
    learning *self = context;
    tkm_bytes text = text_after(self, 1);
    if (!self->framing->added_closers[0] || !text.data || text.size < self->bare_size) return;
    tkm_strings *closers = &self->framing->closers;
    tkm_bytes next = first_marker(self, tkm_bytes_slice(text, self->bare_size, text.size));
    self->framing->added_closers[1] = add(run, closers, next);
    if (next.size == 0) add(run, closers, last_marker(self, text));
}

static void study_marker_of_system(jinja_run *run, void *context) {
    learning *self = context;
    if (self->framing->added_closers[0] && self->probe->is_complete)
        add(run, &self->framing->closers, first_marker(self, text_after(self, 1)));
}

typedef struct lesson {
    void (*study)(jinja_run *run, void *context);
    chat_sample sample;
} lesson;

#define ASKS SAMPLE_ASKS ","
#define REPLIES SAMPLE_REPLIES ","
#define USES_TOOL SAMPLE_CALLS "," SAMPLE_RESULT ","
#define SERVED(variables)                                                                          \
    { "[" SAMPLE_ASKS "]", false, true, variables }

// clang-format off
static const lesson lessons[] = {
    {study_dialogue, {"[" ASKS REPLIES ASKS SAMPLE_REPLIES "]"}},
    {study_question, {"[" SAMPLE_ASKS "]"}},
    {study_prompt, SERVED(NULL)},
    {study_prompt, SERVED("{\"enable_thinking\":false,\"thinking\":false}")},
    {study_prompt, SERVED("{\"enable_thinking\":true,\"thinking\":true}")},
    {study_last_opener, {"[" SAMPLE_RULES "," SAMPLE_REPLIES "]"}},
    {study_last_opener, {"[" ASKS REPLIES SAMPLE_REPLIES "]"}},
    {study_reasoning, {"[" ASKS SAMPLE_SAYS("assistant", "<think>Thought</think>Answer") "]"}},
    {study_call, {"[" ASKS SAMPLE_CALLS "]"}},
    {study_marker_after_call, {"[" ASKS SAMPLE_CALLS "," SAMPLE_RESULT "]"}},
    {study_marker_of_system, {"[" ASKS REPLIES SAMPLE_RULES "]"}},
    {study_tool_results, {"[" ASKS USES_TOOL SAMPLE_REPLIES "]"}},
    {study_tool_results, {"[" ASKS USES_TOOL REPLIES ASKS SAMPLE_REPLIES "]"}},
    {end_openers_with_prompts, {"[" ASKS REPLIES ASKS SAMPLE_REPLIES "]"}}};
// clang-format on

static void learn_framing(chat_probe *probe, chat_profile *profile) {
    learning self = {probe->chat, probe, &profile->framing};
    size_t count = probe->template->jinja.has_generation_tags ? 1 : TKM_COUNT(lessons);
    for (size_t i = 0; i < count; i++) {
        tkm_status status = TKM_ERR_FORMAT;
        if (tkm_chat_probe(probe, &profile->conventions, lessons[i].sample))
            status = tkm_jinja_guard(&probe->run, lessons[i].study, &self, &probe->cause);
        probe->lacks_memory |= status == TKM_ERR_MEMORY;
        /* A template may refuse any sample but the first. */
        if (status == TKM_OK || i > 0) continue;
        tkm_error_format(&profile->framing.refusal,
                         "%s cannot be masked safely: on a plain dialogue, %s; mark the replies "
                         "with {%% generation %%}, or train on all tokens",
                         probe->template->name, probe->cause.message);
        break;
    }
    tkm_strings_free(&self.prompts);
}

tkm_status tkm_chat_profile(const tkm_chat *chat, chat_template *template, const chat_profile **out,
                            tkm_error *error) {
    *out = atomic_load(&template->profile);
    if (*out) return TKM_OK;
    chat_profile *profile = calloc(1, sizeof *profile);
    if (!profile) return tkm_fail_memory(error);
    chat_probe probe = {.chat = chat, .template = template};
    tkm_chat_learn_conventions(&probe, &profile->conventions);
    learn_framing(&probe, profile);
    tkm_jinja_run_free(&probe.run);
    chat_profile *none = NULL;
    if (probe.lacks_memory || !atomic_compare_exchange_strong(&template->profile, &none, profile))
        tkm_chat_profile_free(profile);
    *out = atomic_load(&template->profile);
    return *out ? TKM_OK : tkm_fail_memory(error);
}

void tkm_chat_profile_free(chat_profile *profile) {
    if (!profile) return;
    tkm_strings_free(&profile->framing.openers);
    tkm_strings_free(&profile->framing.closers);
    free(profile);
}
