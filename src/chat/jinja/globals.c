/* The functions that every template can call. */
#include "chat/jinja/builtins.h"

/* The sandbox's own limit. */
#define MAX_RANGE 100000

static jinja_value range(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)self;
    const jinja_value *given = args->values;
    bool has_start = given[1].kind != JINJA_ABSENT;
    int64_t at = has_start ? tkm_jinja_need_integer(run, given[0]) : 0;
    int64_t stop = tkm_jinja_need_integer(run, given[has_start]);
    int64_t step = tkm_jinja_need_integer(run, jinja_or(given[2], jinja_integer(1)));
    if (step == 0) jinja_fail(run, "a range's step cannot be 0");
    size_t base = run->stack.size;
    while (step > 0 ? at < stop : at > stop) {
        if (run->stack.size - base == MAX_RANGE)
            tkm_jinja_fail_as(run, TKM_ERR_LIMIT, "a range is limited to %d numbers", MAX_RANGE);
        tkm_jinja_push(run, jinja_integer(at));
        if (__builtin_add_overflow(at, step, &at)) break;
    }
    return tkm_jinja_collect(run, JINJA_RANGE, base);
}

static jinja_value dict(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)self;
    if (args->count > 1) jinja_fail(run, "only one argument may come without a name");
    size_t base = run->stack.size;
    jinja_value pairs = args->count ? args->values[0] : (jinja_value){0};
    if (pairs.kind == JINJA_UNDEFINED) tkm_jinja_refuse(run, "cannot make a dict of", pairs);
    if (args->count)
        pairs = pairs.kind == JINJA_DICT ? tkm_jinja_view(run, pairs, JINJA_ITEMS)
                                         : tkm_jinja_iterate(run, pairs);
    for (size_t i = 0; i < pairs.size; i++) {
        jinja_value pair = tkm_jinja_iterate(run, pairs.items[i]);
        if (pair.size != 2) jinja_fail(run, "a dict is made of pairs, not of %u values", pair.size);
        tkm_jinja_push(run, pair.items[0]);
        tkm_jinja_push(run, pair.items[1]);
    }
    for (size_t i = 0; i < 2 * (size_t)args->named.size; i++)
        tkm_jinja_push(run, args->named.items[i]);
    return tkm_jinja_collect_dict(run, base);
}

static jinja_value namespace(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value entries = args->count ? dict(run, self, args) : args->named;
    jinja_binding **attributes = tkm_jinja_alloc(run, 1, sizeof *attributes);
    *attributes = NULL;
    for (size_t i = 0; i < entries.size; i++)
        tkm_jinja_bind(run, attributes, entries.items[2 * i], entries.items[2 * i + 1]);
    return (jinja_value){.kind = JINJA_NAMESPACE, .attributes = attributes};
}

static jinja_value raise_exception(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)self;
    jinja_value message = tkm_jinja_to_string(run, args->values[0]);
    jinja_fail(run, "%.*s", (int)tkm_jinja_offset_of(run, message, 600), message.text);
}

static jinja_value strftime_now(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)self;
    jinja_value format = tkm_jinja_need_string(run, args->values[0]);
    struct tm now;
    if (run->date) {
        now = *run->date;
    } else {
        time_t seconds = time(NULL);
        localtime_r(&seconds, &now);
    }
    /* Python's date has no zone, and it fills in the microseconds itself. */
    jinja_output_start opened = tkm_jinja_open(run);
    for (size_t at = 0; at < format.size;) {
        char code[4] = {format.text[at++]}, text[128];
        if (code[0] != '%' || at == format.size) {
            tkm_jinja_write_bytes(run, (tkm_bytes){code, 1}, 0);
            continue;
        }
        bool has_flag = strchr("-_0^", format.text[at]) && at + 1 < format.size;
        memcpy(code + 1, format.text + at, 1 + (size_t)has_flag);
        at += 1 + (size_t)has_flag;
        char letter = code[1 + has_flag];
        if (!letter || !strchr("aAbBcCdDeFfgGhHIjklmMnpPrRStTuUVwWxXyYzZ%", letter))
            jinja_unsupported(run, "a code in the date format '%.*s'",
                              TKM_SHOW(jinja_bytes(format)));
        jinja_spend(run, 20);
        if (letter == 'f')
            jinja_write_word(run, "000000", 0);
        else if (letter != 'z' && letter != 'Z')
            tkm_jinja_write_bytes(run, (tkm_bytes){text, strftime(text, sizeof text, code, &now)},
                                  0);
    }
    return tkm_jinja_close(run, opened);
}

const jinja_builtin tkm_jinja_globals[] = {{"range", range, {"start", "stop", "step"}, 1},
                                           {"dict", dict, {"*"}},
                                           {"namespace", namespace, {"*"}},
                                           {"raise_exception", raise_exception, {"message"}, 1},
                                           {"strftime_now", strftime_now, {"format"}, 1},
                                           {"cycler"},
                                           {"joiner"},
                                           {"lipsum"},
                                           {0}};
