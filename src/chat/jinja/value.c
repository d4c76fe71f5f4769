#include <xxhash.h>

#include "chat/jinja/text.h"

/* A larger dict has a hash table after its entries. */
#define MAX_UNINDEXED 12

const char *tkm_jinja_kind_name(jinja_value value) {
    static const char *const names[] = {"nothing",
                                        "an undefined value",
                                        "none",
                                        "a boolean",
                                        "an integer",
                                        "a float",
                                        "an integer past 64 bits",
                                        "a string",
                                        "a list",
                                        "a tuple",
                                        "a range",
                                        "a dict's keys",
                                        "a dict's values",
                                        "a dict's items",
                                        "a dict",
                                        "a generator",
                                        "a namespace",
                                        "a loop",
                                        "a macro",
                                        "a function"};
    return names[value.kind];
}

void tkm_jinja_refuse(jinja_run *run, const char *action, jinja_value value) {
    if (value.kind == JINJA_UNDEFINED && value.size > 0)
        jinja_fail(run, "'%.*s' is undefined", TKM_SHOW(jinja_bytes(value)));
    tkm_status status = value.kind == JINJA_HUGE ? TKM_ERR_UNSUPPORTED : TKM_ERR_FORMAT;
    tkm_jinja_fail_as(run, status, "%s %s", action, tkm_jinja_kind_name(value));
}

int64_t tkm_jinja_need_integer(jinja_run *run, jinja_value value) {
    if (!jinja_is_whole(value)) tkm_jinja_refuse(run, "expected an integer, not", value);
    return value.integer;
}

jinja_value tkm_jinja_need_string(jinja_run *run, jinja_value value) {
    if (value.kind != JINJA_STRING) tkm_jinja_refuse(run, "expected a string, not", value);
    return value;
}

static int order_numbers(jinja_value a, jinja_value b) {
    if (a.kind != JINJA_REAL && b.kind != JINJA_REAL)
        return (a.integer > b.integer) - (a.integer < b.integer);
    /* Wide enough for every integer, which Python compares exactly. */
    long double x = a.kind == JINJA_REAL ? (long double)a.real : (long double)a.integer;
    long double y = b.kind == JINJA_REAL ? (long double)b.real : (long double)b.integer;
    return x == y ? 0 : x < y ? -1 : x > y ? 1 : JINJA_UNORDERED;
}

static bool holds(jinja_run *run, jinja_value sequence, jinja_value item) {
    for (size_t i = 0; i < sequence.size; i++)
        if (tkm_jinja_equal(run, sequence.items[i], item)) return true;
    return false;
}

static bool equal_contents(jinja_run *run, jinja_value a, jinja_value b) {
    if (a.size != b.size) return false;
    if (a.items == b.items) return true;
    bool equal = a.kind != JINJA_VALUES;
    jinja_enter(run);
    for (size_t i = 0; i < a.size && equal; i++) {
        if (a.kind == JINJA_DICT)
            equal = tkm_jinja_equal(run, a.items[2 * i + 1], jinja_get(run, b, a.items[2 * i]));
        else if (a.kind == JINJA_KEYS || a.kind == JINJA_ITEMS)
            equal = holds(run, b, a.items[i]);
        else
            equal = tkm_jinja_equal(run, a.items[i], b.items[i]);
    }
    jinja_leave(run);
    return equal;
}

bool tkm_jinja_equal(jinja_run *run, jinja_value a, jinja_value b) {
    jinja_spend(run, 1);
    if (jinja_is_number(a) && jinja_is_number(b)) return order_numbers(a, b) == 0;
    if (a.kind != b.kind) return false;
    if (a.kind <= JINJA_NONE) return true;
    if (a.kind <= JINJA_STRING) {
        if (a.size == b.size) jinja_spend_bytes(run, a.size);
        return tkm_bytes_equal(jinja_bytes(a), jinja_bytes(b));
    }
    return a.kind <= JINJA_DICT ? equal_contents(run, a, b) : a.items == b.items;
}

int tkm_jinja_order(jinja_run *run, jinja_value a, jinja_value b) {
    if (jinja_is_number(a) && jinja_is_number(b)) return order_numbers(a, b);
    if (a.kind != b.kind || a.kind < JINJA_STRING || a.kind > JINJA_TUPLE) {
        if (a.kind == JINJA_UNDEFINED || a.kind == JINJA_HUGE)
            tkm_jinja_refuse(run, "cannot order", a);
        if (b.kind == JINJA_UNDEFINED || b.kind == JINJA_HUGE)
            tkm_jinja_refuse(run, "cannot order", b);
        jinja_fail(run, "cannot order %s and %s", tkm_jinja_kind_name(a), tkm_jinja_kind_name(b));
    }
    size_t shared = TKM_MIN(a.size, b.size);
    int order = 0;
    if (a.kind == JINJA_STRING) {
        jinja_spend_bytes(run, shared);
        order = memcmp(a.text, b.text, shared);
        order = (order > 0) - (order < 0);
    } else {
        size_t i = 0;
        while (i < shared && tkm_jinja_equal(run, a.items[i], b.items[i])) i++;
        jinja_enter(run);
        if (i < shared) order = tkm_jinja_order(run, a.items[i], b.items[i]);
        jinja_leave(run);
    }
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

jinja_value tkm_jinja_copy_items(jinja_run *run, jinja_kind kind, const jinja_value *items,
                                 size_t count) {
    jinja_value *copy = tkm_jinja_alloc(run, count, sizeof *copy);
    if (count > 0) memcpy(copy, items, count * sizeof *copy);
    return jinja_sequence(kind, copy, count);
}

void tkm_jinja_push(jinja_run *run, jinja_value value) {
    tkm_jinja_charge(run, sizeof value);
    jinja_check(run, TKM_PUSH(&run->stack, run->error, value));
}

jinja_value tkm_jinja_collect(jinja_run *run, jinja_kind kind, size_t base) {
    size_t count = run->stack.size - base;
    run->stack.size = base;
    return tkm_jinja_copy_items(run, kind, count ? run->stack.data + base : NULL, count);
}

jinja_value tkm_jinja_collect_generator(jinja_run *run, size_t base) {
    jinja_value *rest = tkm_jinja_alloc(run, 1, sizeof *rest);
    *rest = tkm_jinja_collect(run, JINJA_LIST, base);
    return (jinja_value){.kind = JINJA_GENERATOR, .rest = rest};
}

/* Fails on what Python cannot hash. */
static uint64_t hash(jinja_run *run, jinja_value key) {
    if (key.kind == JINJA_STRING) {
        jinja_spend_bytes(run, key.size);
        return XXH3_64bits(key.text, key.size);
    }
    if (jinja_is_number(key)) {
        double number = jinja_as_real(key) + 0.0;
        return XXH3_64bits(&number, sizeof number);
    }
    if (key.kind == JINJA_LIST || key.kind == JINJA_DICT || key.kind == JINJA_KEYS ||
        key.kind == JINJA_ITEMS)
        tkm_jinja_refuse(run, "a key cannot be", key);
    uint64_t sum = 0;
    jinja_enter(run);
    for (size_t i = 0; key.kind == JINJA_TUPLE && i < key.size; i++)
        sum = sum * 31 + hash(run, key.items[i]);
    jinja_leave(run);
    return sum;
}

static size_t slot_count(size_t entries) {
    return entries <= MAX_UNINDEXED ? 0 : (size_t)4 << (63 - __builtin_clzll(entries));
}

/* The slot that holds the place + 1 of `key`, or else 0. */
static uint32_t *find_slot(jinja_run *run, const jinja_value *entries, uint32_t *slots,
                           size_t count, jinja_value key) {
    size_t at = hash(run, key) & (count - 1);
    while (slots[at] && !tkm_jinja_equal(run, entries[2 * (slots[at] - 1)], key))
        at = (at + 1) & (count - 1);
    return &slots[at];
}

jinja_value *tkm_jinja_find_entry(jinja_run *run, jinja_value dict, jinja_value key) {
    if (dict.size > MAX_UNINDEXED) {
        uint32_t place =
            *find_slot(run, dict.items, (uint32_t *)(dict.items + 2 * (size_t)dict.size),
                       slot_count(dict.size), key);
        return place ? &dict.items[2 * place - 1] : NULL;
    }
    if (key.kind != JINJA_STRING) (void)hash(run, key);
    for (size_t i = 0; i < dict.size; i++) {
        jinja_value *entry = &dict.items[2 * i];
        if (key.kind == JINJA_STRING && entry->size != key.size) continue;
        if (tkm_jinja_equal(run, *entry, key)) return entry + 1;
    }
    return NULL;
}

jinja_value tkm_jinja_collect_dict(jinja_run *run, size_t base) {
    size_t count = (run->stack.size - base) / 2;
    size_t slots_size = slot_count(count);
    jinja_value *entries = tkm_jinja_alloc(run, 2 * count + slots_size / 4, sizeof *entries);
    uint32_t *slots = (uint32_t *)(entries + 2 * count);
    memset(slots, 0, slots_size * sizeof *slots);
    jinja_value dict = jinja_sequence(JINJA_DICT, entries, 0);
    for (size_t i = base; i < run->stack.size; i += 2) {
        jinja_value key = run->stack.data[i];
        jinja_value *value;
        if (slots_size > 0) {
            uint32_t *slot = find_slot(run, entries, slots, slots_size, key);
            value = *slot ? &entries[2 * *slot - 1] : NULL;
            if (!value) *slot = dict.size + 1;
        } else {
            value = tkm_jinja_find_entry(run, dict, key);
        }
        if (!value) {
            entries[2 * (size_t)dict.size] = key;
            value = &entries[2 * (size_t)dict.size++ + 1];
        }
        *value = run->stack.data[i + 1];
    }
    run->stack.size = base;
    if (dict.size == count || slots_size == 0) return dict;
    /* Repeated keys left the table in the wrong place. */
    for (size_t i = 0; i < 2 * (size_t)dict.size; i++) tkm_jinja_push(run, entries[i]);
    return tkm_jinja_collect_dict(run, base);
}

jinja_value tkm_jinja_view(jinja_run *run, jinja_value dict, jinja_kind kind) {
    jinja_value *items = tkm_jinja_alloc(run, dict.size, sizeof *items);
    for (size_t i = 0; i < dict.size; i++) {
        jinja_value *entry = &dict.items[2 * i];
        items[i] = kind == JINJA_ITEMS ? jinja_sequence(JINJA_TUPLE, entry, 2)
                                       : entry[kind == JINJA_VALUES];
    }
    return jinja_sequence(kind, items, dict.size);
}

jinja_value tkm_jinja_iterate(jinja_run *run, jinja_value value) {
    if (!jinja_is_iterable(value)) tkm_jinja_refuse(run, "cannot loop over", value);
    size_t base = run->stack.size;
    if (value.kind == JINJA_DICT) {
        value = tkm_jinja_view(run, value, JINJA_KEYS);
    } else if (value.kind == JINJA_GENERATOR) {
        jinja_value *rest = value.rest;
        value = *rest;
        rest->size = 0;
    } else if (value.kind == JINJA_STRING) {
        for (size_t at = 0, end; at < value.size; at = end) {
            end = at + tkm_utf8_size(value.text[at]);
            tkm_jinja_push(run, tkm_jinja_substring(run, jinja_plain(value), at, end));
        }
    }
    if (!jinja_has_items(value)) value = tkm_jinja_collect(run, JINJA_LIST, base);
    jinja_spend(run, value.size);
    return jinja_sequence(JINJA_LIST, value.items, value.size);
}

size_t tkm_jinja_length(jinja_run *run, jinja_value value) {
    if (value.kind == JINJA_UNDEFINED) return 0;
    if (value.kind < JINJA_STRING || value.kind > JINJA_DICT)
        tkm_jinja_refuse(run, "cannot take the length of", value);
    if (value.kind != JINJA_STRING) return value.size;
    jinja_spend_bytes(run, value.size);
    return tkm_utf8_count(jinja_bytes(value));
}

void tkm_jinja_bind(jinja_run *run, jinja_binding **list, jinja_value name, jinja_value value) {
    while (*list && !tkm_jinja_equal(run, (*list)->name, name)) list = &(*list)->next;
    if (!*list) {
        *list = tkm_jinja_alloc(run, 1, sizeof **list);
        **list = (jinja_binding){.name = name};
    }
    (*list)->value = value;
}
