#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json_scan.h"
#include "fuzz.h"
#include "unicode/utf8.h"

tkm_error fuzz_error;

void fuzz_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("finding: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

bool fuzz_judge(tkm_status status, const char *call) {
    if (status != TKM_OK && (status == TKM_ERR_MEMORY || !fuzz_error.message[0]))
        fuzz_fail("%s: status %d, \"%s\"", call, status, fuzz_error.message);
    return status == TKM_OK;
}

void fuzz_touch(const void *data, size_t size) {
    const volatile char *bytes = data;
    for (size_t i = 0; i < size; i++) (void)bytes[i];
}

bool fuzz_is_utf8(tkm_bytes text) {
    return tkm_utf8_valid_prefix(TKM_ISA_SCALAR, text) == text.size;
}

bool fuzz_ids_equal(const tkm_ids *ids, const uint32_t *others, size_t count) {
    return ids->size == count &&
           (count == 0 || memcmp(ids->data, others, count * sizeof *others) == 0);
}

void fuzz_check_json(tkm_bytes text) {
    tkm_json json = tkm_json_start(text, TKM_ISA_SCALAR, &fuzz_error);
    json.allows_nan = true;
    tkm_status status = tkm_json_skip(&json, NULL);
    if (status != TKM_ERR_LIMIT) FUZZ_MUST(status == TKM_OK ? tkm_json_finish(&json) : status);
    FUZZ_CHECK(fuzz_is_utf8(text));
}

void fuzz_finish_json(tkm_buffer *text) {
    fuzz_check_json(tkm_buffer_bytes(text));
    tkm_buffer_free(text);
}
