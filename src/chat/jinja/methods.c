/* The methods of strings, lists and dicts. */
#include "chat/jinja/builtins.h"
#include "unicode/classes.h"
#include "unicode/uppercase.h"

enum {
    OF_STRING = 1 << JINJA_STRING,
    OF_LIST = 1 << JINJA_LIST,
    OF_SEQUENCE = OF_STRING | OF_LIST | 1 << JINJA_TUPLE | 1 << JINJA_RANGE,
    OF_DICT = 1 << JINJA_DICT,
    /* The variant of a method that would change its value, which the sandbox leaves undefined. */
    MODIFIES = -1
};

jinja_value tkm_jinja_bind_method(jinja_run *run, jinja_value self, const jinja_builtin *method) {
    if (!method || !(method->kinds >> self.kind & 1)) return (jinja_value){0};
    if (method->variant == MODIFIES) return jinja_undefined(jinja_word(method->name));
    return tkm_jinja_new_function(run, method, self);
}

static jinja_value strip(jinja_run *run, jinja_value self, const jinja_args *args) {
    return tkm_jinja_strip(run, self, args->values[0], args->variant);
}

static jinja_value change_case(jinja_run *run, jinja_value self, const jinja_args *args) {
    return tkm_jinja_change_case(run, self, args->variant);
}

static jinja_value replace(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value replacement = args->values[1];
    if (self.is_markup) replacement = tkm_jinja_escape(run, tkm_jinja_to_string(run, replacement));
    return tkm_jinja_replace(
        run, self, tkm_jinja_need_string(run, args->values[0]),
        tkm_jinja_need_string(run, replacement),
        tkm_jinja_need_integer(run, jinja_or(args->values[2], jinja_integer(-1))));
}

/* Takes the first or last word from `*rest`, which has no space on that side. */
static jinja_value take_word(jinja_run *run, jinja_value *rest, int side) {
    size_t at = side == JINJA_LEFT ? 0 : rest->size;
    for (size_t next = at; side == JINJA_LEFT ? at < rest->size : at > 0; at = next) {
        jinja_spend(run, 1);
        if (tkm_jinja_is_space(side == JINJA_LEFT ? tkm_utf8_next(rest->text, &next)
                                                  : tkm_utf8_previous(rest->text, &next)))
            break;
    }
    jinja_value before = tkm_jinja_substring(run, *rest, 0, at),
                after = tkm_jinja_substring(run, *rest, at, rest->size);
    *rest = tkm_jinja_strip(run, side == JINJA_LEFT ? after : before, jinja_none(), side);
    return side == JINJA_LEFT ? before : after;
}

static size_t find_from_side(jinja_run *run, jinja_value text, jinja_value needle, int side) {
    return side == JINJA_LEFT
               ? tkm_jinja_find(run, jinja_bytes(text), jinja_bytes(needle), 0)
               : tkm_jinja_find_last(run, jinja_bytes(text), jinja_bytes(needle), text.size);
}

static jinja_value need_separator(jinja_run *run, jinja_value separator) {
    if (tkm_jinja_need_string(run, separator).size == 0) jinja_fail(run, "the separator is empty");
    return separator;
}

static jinja_value split(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value separator = args->values[0];
    int side = args->variant;
    int64_t cuts = tkm_jinja_need_integer(run, jinja_or(args->values[1], jinja_integer(-1)));
    bool at_spaces = !jinja_is_given(separator);
    jinja_value rest = at_spaces ? tkm_jinja_strip(run, self, jinja_none(), side) : self;
    if (!at_spaces) need_separator(run, separator);
    size_t base = run->stack.size;
    for (; cuts != 0 && rest.size > 0; cuts -= cuts > 0) {
        if (at_spaces) {
            tkm_jinja_push(run, take_word(run, &rest, side));
            continue;
        }
        size_t at = find_from_side(run, rest, separator, side);
        if (at == SIZE_MAX) break;
        jinja_value before = tkm_jinja_substring(run, rest, 0, at),
                    after = tkm_jinja_substring(run, rest, at + separator.size, rest.size);
        tkm_jinja_push(run, side == JINJA_LEFT ? before : after);
        rest = side == JINJA_LEFT ? after : before;
    }
    if (!at_spaces || rest.size > 0) tkm_jinja_push(run, rest);
    jinja_value parts = tkm_jinja_collect(run, JINJA_LIST, base);
    return side == JINJA_LEFT
               ? parts
               : tkm_jinja_slice(run, parts, jinja_none(), jinja_none(), jinja_integer(-1));
}

static jinja_value partition(jinja_run *run, jinja_value self, const jinja_args *args) {
    size_t begin = find_from_side(run, self, need_separator(run, args->values[0]), args->variant);
    size_t end = begin + args->values[0].size;
    if (begin == SIZE_MAX) begin = end = args->variant == JINJA_LEFT ? self.size : 0;
    jinja_value parts[] = {tkm_jinja_substring(run, self, 0, begin),
                           tkm_jinja_substring(run, self, begin, end),
                           tkm_jinja_substring(run, self, end, self.size)};
    return tkm_jinja_copy_items(run, JINJA_TUPLE, parts, TKM_COUNT(parts));
}

static jinja_value split_lines(jinja_run *run, jinja_value self, const jinja_args *args) {
    return tkm_jinja_split_lines(run, self, jinja_is_true(args->values[0]));
}

/* The part that the arguments `start` and `end` leave; absent if they cross, as then not even an
 * empty string is found. */
static jinja_value window(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value start = args->values[1], end = args->values[2];
    if (!jinja_is_given(start) && !jinja_is_given(end)) return self;
    jinja_value part = tkm_jinja_slice(run, self, start, end, jinja_none());
    if (part.size > 0 || !jinja_is_given(start)) return part;
    int64_t first =
        start.integer < 0 ? start.integer + (int64_t)tkm_jinja_length(run, self) : start.integer;
    return first > (int64_t)tkm_jinja_length(
                       run, tkm_jinja_slice(run, self, jinja_none(), end, jinja_none()))
               ? (jinja_value){0}
               : part;
}

static bool has_at_side(jinja_run *run, jinja_value text, jinja_value affix, int side) {
    jinja_spend(run, 1 + tkm_jinja_need_string(run, affix).size / 32);
    if (text.kind == JINJA_ABSENT) return false;
    return side == JINJA_LEFT ? tkm_bytes_starts_with(jinja_bytes(text), jinja_bytes(affix))
                              : tkm_bytes_ends_with(jinja_bytes(text), jinja_bytes(affix));
}

static jinja_value has_affix(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value part = window(run, self, args), affixes = args->values[0];
    if (affixes.kind != JINJA_TUPLE)
        return jinja_boolean(has_at_side(run, part, affixes, args->variant));
    for (size_t i = 0; i < affixes.size; i++)
        if (has_at_side(run, part, affixes.items[i], args->variant)) return jinja_boolean(true);
    return jinja_boolean(false);
}

static jinja_value remove_affix(jinja_run *run, jinja_value self, const jinja_args *args) {
    size_t size = has_at_side(run, self, args->values[0], args->variant) ? args->values[0].size : 0;
    return args->variant == JINJA_LEFT ? tkm_jinja_substring(run, self, size, self.size)
                                       : tkm_jinja_substring(run, self, 0, self.size - size);
}

static jinja_value find(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value part = window(run, self, args), needle = args->values[0];
    if (self.kind != JINJA_STRING) {
        for (size_t i = 0; i < part.size; i++)
            if (tkm_jinja_equal(run, part.items[i], needle))
                return jinja_integer(part.items + i - self.items);
        return jinja_integer(-1);
    }
    tkm_jinja_need_string(run, needle);
    size_t at =
        part.kind == JINJA_ABSENT ? SIZE_MAX : find_from_side(run, part, needle, args->variant);
    if (at == SIZE_MAX) return jinja_integer(-1);
    return jinja_integer((int64_t)tkm_jinja_length(
        run, tkm_jinja_substring(run, self, 0, (size_t)(part.text - self.text) + at)));
}

static jinja_value index_of(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value index = find(run, self, args);
    if (index.integer < 0) jinja_fail(run, "'index' did not find its argument");
    return index;
}

static jinja_value count(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value part = window(run, self, args), needle = args->values[0];
    int64_t found = 0;
    if (self.kind != JINJA_STRING) {
        for (size_t i = 0; i < part.size; i++) found += tkm_jinja_equal(run, part.items[i], needle);
    } else if (tkm_jinja_need_string(run, needle).size == 0) {
        found = part.kind == JINJA_ABSENT ? 0 : (int64_t)tkm_jinja_length(run, part) + 1;
    } else if (part.size > 0) {
        for (size_t at = 0;
             (at = tkm_jinja_find(run, jinja_bytes(part), jinja_bytes(needle), at)) != SIZE_MAX;
             at += needle.size)
            found++;
    }
    return jinja_integer(found);
}

static jinja_value join(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value items = tkm_jinja_iterate(run, args->values[0]);
    size_t base = run->stack.size;
    for (size_t i = 0; i < items.size; i++)
        tkm_jinja_push(run, self.is_markup
                                ? tkm_jinja_escape(run, tkm_jinja_to_string(run, items.items[i]))
                                : tkm_jinja_need_string(run, items.items[i]));
    return jinja_like(tkm_jinja_join(run, tkm_jinja_collect(run, JINJA_LIST, base), self), self);
}

static jinja_value pad(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value fill = tkm_jinja_need_string(run, jinja_or(args->values[1], jinja_word(" ")));
    if (tkm_jinja_length(run, fill) != 1) jinja_fail(run, "the filling must be one character");
    return tkm_jinja_pad(run, self, tkm_jinja_need_integer(run, args->values[0]),
                         (char)args->variant, fill);
}

enum { SPACES, LETTERS, DECIMALS, DIGITS, ALPHANUMERIC, ASCII };

static bool is_in_class(uint32_t character, int class) {
    switch (class) {
    case SPACES: return tkm_jinja_is_space(character);
    case LETTERS: return tkm_in_categories(character, TKM_LETTERS);
    case DECIMALS: return tkm_category_of(character) == TKM_ND;
    case DIGITS: return tkm_has_casing(character, TKM_DIGIT);
    case ALPHANUMERIC: return tkm_in_categories(character, TKM_LETTERS | TKM_NUMBERS);
    default: return character < 0x80;
    }
}

static jinja_value is_all(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_spend(run, self.size / 2);
    for (size_t at = 0; at < self.size;)
        if (!is_in_class(tkm_utf8_next(self.text, &at), args->variant)) return jinja_boolean(false);
    return jinja_boolean(self.size > 0 || args->variant == ASCII);
}

static jinja_value has_case(jinja_run *run, jinja_value self, const jinja_args *args) {
    bool found = false;
    jinja_spend(run, self.size / 2);
    for (size_t at = 0; at < self.size;) {
        uint32_t character = tkm_utf8_next(self.text, &at);
        if (!tkm_has_casing(character, TKM_CASED)) continue;
        if (!tkm_has_casing(character, args->variant)) return jinja_boolean(false);
        found = true;
    }
    return jinja_boolean(found);
}

static jinja_value get(jinja_run *run, jinja_value self, const jinja_args *args) {
    return jinja_or(jinja_get(run, self, args->values[0]), jinja_or(args->values[1], jinja_none()));
}

static jinja_value view(jinja_run *run, jinja_value self, const jinja_args *args) {
    return tkm_jinja_view(run, self, args->variant);
}

static jinja_value copy(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)run, (void)args;
    return self;
}

#define SEARCH {"sub", "start", "end"}, 1
#define KNOWN(name, of)                                                                            \
    { name, .kinds = (of) }
#define UNSAFE(name, of)                                                                           \
    { name, .variant = MODIFIES, .kinds = (of) }

// clang-format off
const jinja_builtin tkm_jinja_methods[] = {
    {"get", get, {"key", "default"}, 1, 0, OF_DICT},
    {"items", view, {0}, 0, JINJA_ITEMS, OF_DICT},
    {"keys", view, {0}, 0, JINJA_KEYS, OF_DICT},
    {"values", view, {0}, 0, JINJA_VALUES, OF_DICT},
    {"copy", copy, {0}, 0, 0, OF_DICT | OF_LIST},
    {"strip", strip, {"chars"}, 0, JINJA_BOTH, OF_STRING},
    {"lstrip", strip, {"chars"}, 0, JINJA_LEFT, OF_STRING},
    {"rstrip", strip, {"chars"}, 0, JINJA_RIGHT, OF_STRING},
    {"split", split, {"sep", "maxsplit"}, 0, JINJA_LEFT, OF_STRING},
    {"rsplit", split, {"sep", "maxsplit"}, 0, JINJA_RIGHT, OF_STRING},
    {"splitlines", split_lines, {"keepends"}, 0, 0, OF_STRING},
    {"partition", partition, {"sep"}, 1, JINJA_LEFT, OF_STRING},
    {"rpartition", partition, {"sep"}, 1, JINJA_RIGHT, OF_STRING},
    {"startswith", has_affix, SEARCH, JINJA_LEFT, OF_STRING},
    {"endswith", has_affix, SEARCH, JINJA_RIGHT, OF_STRING},
    {"removeprefix", remove_affix, {"prefix"}, 1, JINJA_LEFT, OF_STRING},
    {"removesuffix", remove_affix, {"suffix"}, 1, JINJA_RIGHT, OF_STRING},
    {"find", find, SEARCH, JINJA_LEFT, OF_STRING},
    {"rfind", find, SEARCH, JINJA_RIGHT, OF_STRING},
    {"index", index_of, SEARCH, JINJA_LEFT, OF_SEQUENCE},
    {"rindex", index_of, SEARCH, JINJA_RIGHT, OF_STRING},
    {"count", count, SEARCH, 0, OF_SEQUENCE},
    {"replace", replace, {"old", "new", "count"}, 2, 0, OF_STRING},
    {"join", join, {"iterable"}, 1, 0, OF_STRING},
    {"format", tkm_jinja_format_braces, {"*"}, 0, 0, OF_STRING},
    {"lower", change_case, {0}, 0, JINJA_LOWER, OF_STRING},
    {"upper", change_case, {0}, 0, JINJA_UPPER, OF_STRING},
    {"capitalize", change_case, {0}, 0, JINJA_CAPITALIZE, OF_STRING},
    {"title", change_case, {0}, 0, JINJA_TITLE, OF_STRING},
    {"ljust", pad, {"width", "fillchar"}, 1, '<', OF_STRING},
    {"rjust", pad, {"width", "fillchar"}, 1, '>', OF_STRING},
    {"center", pad, {"width", "fillchar"}, 1, '^', OF_STRING},
    {"isspace", is_all, {0}, 0, SPACES, OF_STRING},
    {"isalpha", is_all, {0}, 0, LETTERS, OF_STRING},
    {"isdecimal", is_all, {0}, 0, DECIMALS, OF_STRING},
    {"isdigit", is_all, {0}, 0, DIGITS, OF_STRING},
    {"isalnum", is_all, {0}, 0, ALPHANUMERIC, OF_STRING},
    {"isascii", is_all, {0}, 0, ASCII, OF_STRING},
    {"islower", has_case, {0}, 0, TKM_LOWER_CASE, OF_STRING},
    {"isupper", has_case, {0}, 0, TKM_UPPER_CASE, OF_STRING},

    KNOWN("casefold", OF_STRING), KNOWN("encode", OF_STRING), KNOWN("expandtabs", OF_STRING),
    KNOWN("format_map", OF_STRING), KNOWN("isidentifier", OF_STRING),
    KNOWN("isnumeric", OF_STRING), KNOWN("isprintable", OF_STRING), KNOWN("istitle", OF_STRING),
    KNOWN("maketrans", OF_STRING), KNOWN("swapcase", OF_STRING), KNOWN("translate", OF_STRING),
    KNOWN("zfill", OF_STRING), KNOWN("fromkeys", OF_DICT),

    UNSAFE("append", OF_LIST), UNSAFE("extend", OF_LIST), UNSAFE("insert", OF_LIST),
    UNSAFE("remove", OF_LIST), UNSAFE("reverse", OF_LIST), UNSAFE("sort", OF_LIST),
    UNSAFE("clear", OF_LIST | OF_DICT), UNSAFE("pop", OF_LIST | OF_DICT),
    UNSAFE("popitem", OF_DICT), UNSAFE("setdefault", OF_DICT), UNSAFE("update", OF_DICT),
    {0}};
// clang-format on
