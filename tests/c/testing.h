/* cmocka with the headers that it needs first, and assertions on a status and its message. */
#ifndef TKM_TESTS_TESTING_H
#define TKM_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/error.h"

/* A failed assertion never returns, which cmocka does not tell the compiler or the analyzer. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* `error` is the tkm_error that `call` fills. */
#define assert_ok(call, error) require((call) == TKM_OK, "%s: %s", #call, (error).message)

#define assert_fails(call, error, status, words)                                                   \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        require(strstr((error).message, words), "\"%s\" lacks \"%s\"", (error).message, words);    \
    } while (0)

#endif
