#include "option/fields.h"

#include <inttypes.h>
#include <stdio.h>

#include "tokenmill/pack.h"

#define FIELD_AS(name, type, member)                                                               \
    { name, offsetof(type, member), sizeof(((type *)0)->member) }
#define PACK(member) FIELD_AS(#member, tkm_pack_options, member)
#define INPUT(member) FIELD_AS(#member, tkm_input_options, member)

/* clang-format off */
const tkm_option_field tkm_pack_fields[] = {
    PACK(packing), PACK(length), PACK(format), PACK(dtype), PACK(document_tokens), PACK(bos),
    PACK(eos), PACK(pad), PACK(special_text), PACK(on_error), PACK(checksum), PACK(shard_tokens),
    PACK(seed), PACK(shuffle), PACK(attention_mask), PACK(expected_vocabulary), PACK(threads),
    PACK(overwrite), PACK(overlong), PACK(no_labels), PACK(chat), PACK(train_on),
    PACK(chat_template), PACK(chat_template_name), PACK(chat_vars), PACK(chat_date), PACK(memory),
    {0}};

const tkm_option_field tkm_input_fields[] = {
    FIELD_AS("input_format", tkm_input_options, format), INPUT(field), INPUT(text_unit),
    INPUT(separator), INPUT(delimiter), INPUT(quoting), INPUT(encoding),
    {0}};
/* clang-format on */

/* A field is an integer or a pointer, and the machine is little-endian. */
static uint64_t load(const void *options, const tkm_option_field *field) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)options + field->offset, field->size);
    return bits;
}

tkm_status tkm_option_take_fields(tkm_option_values *values, const tkm_option_field *fields,
                                  const void *from, tkm_error *error) {
    for (const tkm_option_field *field = fields; field->name; field++) {
        uint64_t bits = load(from, field);
        if (bits == 0) continue;
        tkm_option_kind kind = tkm_option_find(values->table, field->name, &(bool){false})->kind;
        char digits[24];
        const char *text = digits;
        snprintf(digits, sizeof digits, "%" PRIu64, kind == TKM_OPTION_SWITCH ? 1 : bits);
        if (kind == TKM_OPTION_TEXT) memcpy((void *)&text, &bits, sizeof text);
        TKM_TRY(tkm_option_set(values, field->name, text, error));
    }
    return TKM_OK;
}

void tkm_option_put_fields(const tkm_option_values *values, const tkm_option_field *fields,
                           void *to) {
    for (const tkm_option_field *field = fields; values && field->name; field++) {
        bool is_negated = false;
        const tkm_option *option = tkm_option_find(values->table, field->name, &is_negated);
        if (load(to, field) != 0 || !tkm_option_given(values, option->name)) continue;
        tkm_option_value value = tkm_option_get(values, option->name);
        uint64_t bits = option->kind == TKM_OPTION_TEXT ? (uintptr_t)value.text
                        : is_negated                    ? !value.count
                                                        : value.count;
        memcpy((char *)to + field->offset, &bits, field->size);
    }
}
