#include "base/spelling.h"

#include <stdio.h>

static tkm_respell_fn process_hook;
static _Thread_local tkm_respeller thread_hook;

void tkm_respell_in_process(tkm_respell_fn respell) {
    process_hook = respell;
}

void tkm_respell_on_thread(tkm_respeller respeller) {
    thread_hook = respeller;
}

tkm_respeller tkm_thread_respeller(void) {
    return thread_hook;
}

const char *tkm_respell(const char *text, char *out, size_t capacity) {
    tkm_respell_fn hook = thread_hook.respell ? thread_hook.respell : process_hook;
    return hook && strstr(text, "--") && hook(thread_hook.context, text, out, capacity) ? out
                                                                                        : text;
}

tkm_spelled tkm_spell(const char *text) {
    tkm_spelled out;
    if (tkm_respell(text, out.text, sizeof out.text) == text)
        snprintf(out.text, sizeof out.text, "%s", text);
    return out;
}

tkm_spelled tkm_spell_option(const char *name) {
    char flag[64];
    snprintf(flag, sizeof flag, "--%s", name);
    for (char *at = flag; (at = strchr(at, '_'));) *at = '-';
    return tkm_spell(flag);
}
