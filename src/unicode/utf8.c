#include "unicode/utf8.h"

#include "unicode/utf8_avx2.h"

size_t tkm_utf8_count(tkm_bytes text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) count += !tkm_utf8_is_continuation(text.data[i]);
    return count;
}

size_t tkm_ascii_prefix(tkm_bytes text) {
    size_t offset = 0;
    for (; text.size - offset >= 8; offset += 8) {
        uint64_t high_bits = tkm_load64(text.data + offset) & 0x8080808080808080;
        if (high_bits) return offset + (size_t)__builtin_ctzll(high_bits) / 8;
    }
    while (offset < text.size && (unsigned char)text.data[offset] < 0x80) offset++;
    return offset;
}

tkm_utf8_verdict tkm_utf8_check(tkm_bytes text, size_t *size) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    unsigned first = bytes[0];
    *size = 1;
    if (first < 0x80) return TKM_UTF8_VALID;
    if (first < 0xC2 || first > 0xF4) return TKM_UTF8_MALFORMED;
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    unsigned lowest = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
    unsigned highest = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
    for (size_t wanted = tkm_utf8_size(text.data[0]); *size < wanted; ++*size) {
        if (*size == text.size) return TKM_UTF8_INCOMPLETE;
        if (bytes[*size] < lowest || bytes[*size] > highest) return TKM_UTF8_MALFORMED;
        lowest = 0x80;
        highest = 0xBF;
    }
    return TKM_UTF8_VALID;
}

size_t tkm_utf8_valid_prefix(tkm_isa isa, tkm_bytes text) {
    size_t offset = 0;
#if defined(__x86_64__)
    if (isa >= TKM_ISA_AVX2) {
        offset = tkm_utf8_skip_valid_avx2(text);
        if (offset == text.size) return offset;
        while (offset > 0 && tkm_utf8_is_continuation(text.data[offset])) offset--;
    }
#else
    (void)isa;
#endif
    while (offset < text.size) {
        tkm_bytes rest = tkm_bytes_slice(text, offset, text.size);
        size_t size = 0;
        if ((unsigned char)rest.data[0] < 0x80)
            size = tkm_ascii_prefix(rest);
        else if (tkm_utf8_check(rest, &size) != TKM_UTF8_VALID)
            break;
        offset += size;
    }
    return offset;
}

tkm_status tkm_utf8_repair(tkm_isa isa, tkm_bytes text, tkm_buffer *out, tkm_error *error) {
    for (;;) {
        size_t valid = tkm_utf8_valid_prefix(isa, text), bad;
        TKM_TRY(tkm_buffer_append(out, text.data, valid, error));
        if (valid == text.size) return TKM_OK;
        tkm_utf8_check(tkm_bytes_slice(text, valid, text.size), &bad);
        TKM_TRY(tkm_utf8_append(out, TKM_REPLACEMENT_CHARACTER, error));
        text = tkm_bytes_slice(text, valid + bad, text.size);
    }
}
