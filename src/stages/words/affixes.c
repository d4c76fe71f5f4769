#include "stages/words/affixes.h"

#include "stages/words/characters.h"
#include "unicode/utf8.h"

enum {
    PEELED = TKM_CHAR_QUOTE | TKM_CHAR_PEELED | TKM_CHAR_ICON | TKM_CHAR_DASH,
    ELLIPSIS = 0x2026
};

/* Both give a space beyond the text. */
static uint32_t character_at(tkm_bytes text, size_t at) {
    return at < text.size ? tkm_utf8_at(text.data, at) : ' ';
}

static uint32_t step_back(tkm_bytes text, size_t *at) {
    return *at > 0 ? tkm_utf8_previous(text.data, at) : ' ';
}

static bool is(uint32_t character, unsigned classes) {
    return (tkm_classes_of(character) & classes) != 0;
}

/* Short enough to be compared as one number. */
typedef char short_word[8];

static bool is_among(const short_word *list, size_t count, tkm_bytes word) {
    if (word.size >= sizeof *list || word.size == 0 || word.data[word.size - 1] == 0) return false;
    uint64_t wanted = 0;
    for (size_t i = 0; i < word.size; i++) wanted |= (uint64_t)(uint8_t)word.data[i] << 8 * i;
    for (size_t i = 0; i < count; i++)
        if (tkm_load64(list[i]) == wanted) return true;
    return false;
}

#define IS_LISTED(list, word) is_among(list, TKM_COUNT(list), word)

static size_t dots_from(tkm_bytes text, size_t at) {
    size_t end = at;
    while (end < text.size && text.data[end] == '.') end++;
    return end - at > 1 ? end - at : 0;
}

size_t tkm_prefix_size(tkm_bytes text) {
    size_t size = 0;
    uint32_t first = tkm_utf8_next(text.data, &size);
    if (is(first, PEELED | TKM_CHAR_CURRENCY) || first == '%' || first == '=' || first == U'§')
        return size;
    if (first == '+') return !is(character_at(text, 1), TKM_CHAR_DIGIT);
    if (first == 'U' && tkm_bytes_starts_with(text, tkm_bytes_of("US$"))) return 3;
    return dots_from(text, 0);
}

/* A unit of measure after a number. */
static size_t unit_size(tkm_bytes text) {
    static const short_word units[] = {"km",  "m",    "dm",  "cm",  "mm",  "ha", "µm",   "nm", "yd",
                                       "in",  "ft",   "kg",  "g",   "mg",  "µg", "t",    "lb", "oz",
                                       "m/s", "km/h", "kmh", "mph", "hPa", "Pa", "mbar", "mb", "MB",
                                       "kb",  "KB",   "gb",  "GB",  "tb",  "TB", "T",    "G",  "M",
                                       "K",   "%",    "km²", "m²",  "cm²", "m³"};
    for (size_t size = 1; size <= 4 && size < text.size; size++) {
        size_t start = text.size - size;
        if ((unsigned)(text.data[start - 1] - '0') < 10)
            return IS_LISTED(units, tkm_bytes_slice(text, start, text.size)) ? size : 0;
    }
    return 0;
}

/* A full stop stays with a single capital, as in "John F." and "U.S.". */
static size_t final_dots_size(tkm_bytes text) {
    size_t at = text.size - 1;
    while (at > 0 && text.data[at - 1] == '.') at--;
    if (text.size - at > 1) return text.size - at;
    uint32_t last = step_back(text, &at);
    if (is(last, TKM_CHAR_LOWER | TKM_CHAR_DIGIT | TKM_CHAR_QUOTE | TKM_CHAR_PEELED)) return 1;
    if (last == '%' || last == '-' || last == '+' || last == '|' || last == U'²') return 1;
    uint32_t before = step_back(text, &at);
    return is(last, TKM_CHAR_UPPER) && (is(before, TKM_CHAR_UPPER) || before == U'°');
}

size_t tkm_suffix_size(tkm_bytes text) {
    size_t at = text.size;
    uint32_t last = step_back(text, &at);
    size_t size = text.size - at;
    if (is(last, PEELED)) return size;
    if (last == '.') return final_dots_size(text);
    uint32_t before = step_back(text, &at);
    if ((last | 0x20) == 's' && (before == '\'' || before == U'’')) return text.size - at;
    if (last == '+' || is(last, TKM_CHAR_CURRENCY)) return is(before, TKM_CHAR_DIGIT) ? size : 0;
    return is(last, TKM_CHAR_DIGIT) ? 0 : unit_size(text);
}

static size_t hyphen_size(tkm_bytes text, size_t at, uint32_t hyphen) {
    size_t most = hyphen == '-' ? 3 : hyphen == U'—' ? 2 : 1, end = at;
    for (size_t i = 0; i < most && character_at(text, end) == hyphen; i++)
        end += tkm_utf8_size(text.data[end]);
    return is(character_at(text, end), TKM_CHAR_LETTER) ? end - at : 0;
}

size_t tkm_infix_size(tkm_bytes text, size_t at) {
    size_t end = at, start = at;
    uint32_t middle = tkm_utf8_next(text.data, &end), next = character_at(text, end);
    if (middle == ELLIPSIS || is(middle, TKM_CHAR_ICON)) return end - at;
    if (middle == '.' && next == '.') return dots_from(text, at);
    unsigned left = tkm_classes_of(step_back(text, &start)), right = tkm_classes_of(next);
    bool is_operator = middle == '+' || middle == '-' || middle == '*' || middle == '^';
    if (is_operator && left & TKM_CHAR_DIGIT && (right & TKM_CHAR_DIGIT || next == '-')) return 1;
    if (middle == '.')
        return left & (TKM_CHAR_LOWER | TKM_CHAR_QUOTE) &&
               right & (TKM_CHAR_UPPER | TKM_CHAR_QUOTE);
    if (middle == ',') return left & TKM_CHAR_LETTER && right & TKM_CHAR_LETTER;
    if (!(left & (TKM_CHAR_LETTER | TKM_CHAR_DIGIT))) return 0;
    if (middle == '-' || middle == '~' || is(middle, TKM_CHAR_DASH))
        return hyphen_size(text, at, middle);
    bool joins = middle == ':' || middle == '<' || middle == '>' || middle == '=' || middle == '/';
    return joins && right & TKM_CHAR_LETTER;
}

size_t tkm_clitic_size(tkm_bytes text) {
    static const short_word endings[] = {"m", "d", "ll", "ve", "re"};
    size_t at = text.size;
    for (size_t letters = 0; letters <= 2; letters++) {
        tkm_bytes ending = tkm_bytes_slice(text, at, text.size);
        uint32_t character = step_back(text, &at);
        if (at < 1) return 0;
        if (character != '\'' && character != U'’') continue;
        if (tkm_bytes_is(ending, "t"))
            return at > 1 && text.data[at - 1] == 'n' ? text.size - at + 1 : 0;
        return IS_LISTED(endings, ending) ? text.size - at : 0;
    }
    return 0;
}

bool tkm_is_fixed_word(tkm_bytes text) {
    static const short_word abbreviations[] = {
        "Mr.",   "Mrs.",  "Ms.",  "Dr.",   "Prof.",   "Jr.",   "St.",   "Mt.",   "Adm.",  "Gen.",
        "Gov.",  "Rep.",  "Rev.", "Sen.",  "Messrs.", "Bros.", "Co.",   "Corp.", "Inc.",  "Ltd.",
        "Ph.D.", "E.g.",  "I.e.", "Jan.",  "Feb.",    "Mar.",  "Apr.",  "Jun.",  "Jul.",  "Aug.",
        "Sep.",  "Sept.", "Oct.", "Nov.",  "Dec.",    "Ak.",   "Ala.",  "Ariz.", "Ark.",  "Calif.",
        "Colo.", "Conn.", "Del.", "Fla.",  "Ga.",     "Ia.",   "Id.",   "Ill.",  "Ind.",  "Kan.",
        "Kans.", "Ky.",   "La.",  "Mass.", "Md.",     "Mich.", "Minn.", "Miss.", "Mo.",   "Mont.",
        "Neb.",  "Nebr.", "Nev.", "Okla.", "Ore.",    "Pa.",   "Tenn.", "Va.",   "Wash.", "Wis."};
    static const short_word others[] = {
        ":)", ":-)", ":))", ";)", ";-)", ":(", ":-(", "):",  "(:",  "=)",  ":/",    ":D",
        ":P", ":p",  ";D",  ":|", ":]",  "8)", "<3",  ":0",  ":1",  ":3",  ":o",    ":x",
        "''", "'s",  "'S",  "’s", "'re", "'d", "'ll", "'em", "C++", "w/o", "and/or"};
    static const short_word small[] = {"a.m.", "p.m.", "e.g.", "i.e.", "vs.", "v.s.", "co."};
    if (text.size < 2 || text.size > 7) return false;
    char first = text.data[0];
    if (text.data[text.size - 1] != '.')
        return (text.size <= 4 || first == 'a') && IS_LISTED(others, text);
    if (first >= 'A' && first <= 'Z') return IS_LISTED(abbreviations, text);
    if (first < 'a' || first > 'z' || text.size > 4) return false;
    return text.size == 2 || IS_LISTED(small, text);
}

/* A host name ends in a dot and two or more small letters. */
static bool starts_with_host(tkm_bytes text) {
    size_t at = 0, label = 0;
    bool is_small = true;
    while (at < text.size) {
        size_t next = at;
        uint32_t character = tkm_utf8_next(text.data, &next);
        if (character == '.') {
            if (at == label || text.data[at - 1] == '-') return false;
            label = next;
            is_small = true;
        } else if (!is(character, TKM_CHAR_LOWER)) {
            bool fits = is(character, TKM_CHAR_UPPER | TKM_CHAR_DIGIT) || character > 0xA0 ||
                        (at > label && (character == '-' || character == '_'));
            if (!fits) break;
            is_small = false;
        }
        at = next;
    }
    if (label == 0 || !is_small || at - label < 2) return false;
    if (character_at(text, at) == ':' && is(character_at(text, at + 1), TKM_CHAR_DIGIT)) do
            at++;
        while (is(character_at(text, at), TKM_CHAR_DIGIT));
    uint32_t after = character_at(text, at);
    return at == text.size || after == '/' || after == '?' || after == '#';
}

bool tkm_is_web_address(tkm_bytes text) {
    if (!memchr(text.data, '.', text.size)) return false;
    const char *scheme = memmem(text.data, text.size, "://", 3);
    const char *user = memrchr(text.data, '@', text.size);
    return starts_with_host(text) ||
           (scheme &&
            starts_with_host(tkm_bytes_slice(text, (size_t)(scheme + 3 - text.data), text.size))) ||
           (user &&
            starts_with_host(tkm_bytes_slice(text, (size_t)(user + 1 - text.data), text.size)));
}
