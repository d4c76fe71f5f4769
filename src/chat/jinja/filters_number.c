/* The filters that give numbers. */
#include <math.h>
#include <strings.h>

#include "base/decimal.h"
#include "chat/jinja/builtins.h"

typedef struct numeral {
    tkm_bytes rest;
    char *kept; /* What was read, without underscores. */
    size_t size;
} numeral;

static bool take_one_of(numeral *self, const char *bytes) {
    if (self->rest.size == 0 || !self->rest.data[0] || !strchr(bytes, self->rest.data[0]))
        return false;
    self->kept[self->size++] = self->rest.data[0];
    self->rest = tkm_bytes_slice(self->rest, 1, self->rest.size);
    return true;
}

static bool take_digits(numeral *self) {
    size_t before = self->size;
    while (take_one_of(self, "0123456789")) {
        tkm_bytes rest = self->rest;
        if (rest.size > 1 && rest.data[0] == '_' && rest.data[1] >= '0' && rest.data[1] <= '9')
            self->rest = tkm_bytes_slice(rest, 1, rest.size);
    }
    return self->size > before;
}

static bool spells(tkm_bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

/* As int(), or else float(), reads it; absent where both fail. */
static jinja_value parse_number(jinja_run *run, jinja_value string) {
    string = tkm_jinja_strip(run, string, jinja_none(), JINJA_BOTH);
    jinja_spend(run, string.size);
    numeral self = {jinja_bytes(string), tkm_jinja_alloc(run, string.size + 2, 1)};
    bool is_negative = take_one_of(&self, "+-") && self.kept[0] == '-';
    double sign = is_negative ? -1 : 1;
    if (spells(self.rest, "nan")) return jinja_real(NAN);
    if (spells(self.rest, "inf") || spells(self.rest, "infinity"))
        return jinja_real(sign * INFINITY);
    self.kept[0] = '0';
    self.size = 1;
    bool has_digits = take_digits(&self);
    bool is_whole = has_digits && self.rest.size == 0;
    if (take_one_of(&self, ".")) has_digits |= take_digits(&self);
    if (take_one_of(&self, "eE")) {
        take_one_of(&self, "+-");
        has_digits &= take_digits(&self);
    }
    if (!has_digits || self.rest.size > 0) return (jinja_value){0};
    int64_t whole = 0;
    for (size_t i = 0; i < self.size && is_whole; i++)
        is_whole = !__builtin_mul_overflow(whole, 10, &whole) &&
                   !__builtin_add_overflow(whole, self.kept[i] - '0', &whole);
    if (is_whole && whole != 0) return jinja_integer(is_negative ? -whole : whole);
    return jinja_real(sign * tkm_parse_real((tkm_bytes){self.kept, self.size}));
}

static jinja_value number_of(jinja_run *run, jinja_value value) {
    if (value.kind == JINJA_UNDEFINED || value.kind == JINJA_HUGE)
        tkm_jinja_refuse(run, "cannot convert", value);
    if (value.kind == JINJA_STRING) return parse_number(run, value);
    return jinja_is_number(value) ? value : (jinja_value){0};
}

static jinja_value whole_part(jinja_run *run, double real) {
    if (!isfinite(real)) jinja_fail(run, "only a finite number has a whole part");
    if (fabs(real) >= 0x1p63) jinja_unsupported(run, "an integer past 64 bits");
    return jinja_integer((int64_t)real);
}

static jinja_value to_integer(jinja_run *run, jinja_value self, const jinja_args *args) {
    if (self.kind == JINJA_STRING &&
        !tkm_jinja_equal(run, jinja_or(args->values[1], jinja_integer(10)), jinja_integer(10)))
        jinja_unsupported(run, "a base other than 10");
    jinja_value number = number_of(run, self);
    if (jinja_is_whole(number)) return jinja_integer(number.integer);
    if (number.kind == JINJA_ABSENT || isnan(number.real) ||
        (self.kind == JINJA_STRING && isinf(number.real)))
        return jinja_or(args->values[0], jinja_integer(0));
    return whole_part(run, number.real);
}

static jinja_value to_real(jinja_run *run, jinja_value self, const jinja_args *args) {
    jinja_value number = number_of(run, self);
    return number.kind == JINJA_ABSENT ? jinja_or(args->values[0], jinja_real(0))
                                       : jinja_real(jinja_as_real(number));
}

static jinja_value absolute(jinja_run *run, jinja_value self, const jinja_args *args) {
    (void)args;
    if (self.kind == JINJA_REAL) return jinja_real(fabs(self.real));
    return tkm_jinja_calculate(run, JINJA_MULTIPLY, self,
                               jinja_integer(tkm_jinja_need_integer(run, self) < 0 ? -1 : 1));
}

static jinja_value round_number(jinja_run *run, jinja_value self, const jinja_args *args) {
    int64_t digits = tkm_jinja_need_integer(run, jinja_or(args->values[0], jinja_integer(0)));
    jinja_value method = jinja_or(args->values[1], jinja_word("common"));
    if (!jinja_is_number(self)) tkm_jinja_refuse(run, "cannot round", self);
    if (digits < 0 || digits > 18)
        jinja_unsupported(run, "rounding to less than 0 or more than 18 places");
    if (jinja_is_word(method, "common")) {
        if (jinja_is_whole(self)) return jinja_integer(self.integer);
        return isfinite(self.real) ? jinja_real(tkm_parse_real(
                                         jinja_bytes(tkm_jinja_fixed(run, self.real, (int)digits))))
                                   : self;
    }
    bool is_up = jinja_is_word(method, "ceil");
    if (!is_up && !jinja_is_word(method, "floor"))
        jinja_fail(run, "the method must be common, ceil or floor");
    jinja_value scale =
        tkm_jinja_calculate(run, JINJA_POWER, jinja_integer(10), jinja_integer(digits));
    double scaled = jinja_as_real(tkm_jinja_calculate(run, JINJA_MULTIPLY, self, scale));
    return tkm_jinja_calculate(run, JINJA_DIVIDE,
                               whole_part(run, is_up ? ceil(scaled) : floor(scaled)), scale);
}

const jinja_builtin tkm_jinja_number_filters[] = {{"int", to_integer, {"default", "base"}},
                                                  {"float", to_real, {"default"}},
                                                  {"abs", absolute},
                                                  {"round", round_number, {"precision", "method"}},
                                                  {0}};
