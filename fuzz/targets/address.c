/* Addresses, and messages that quote them. */
#include "base/address.h"

#include <stdlib.h>

#include "fuzz.h"

bool fuzz_target(tkm_bytes input) {
    char *text = strndup(input.data, input.size);
    FUZZ_CHECK(text);
    bool is_remote = tkm_is_remote(text);
    FUZZ_CHECK(!is_remote || tkm_is_address(text));
    (void)FUZZ_ACCEPTS(tkm_require_no_secret(text, "kept", &fuzz_error));

    /* Whatever an address on the web holds, a signature after it is cut. */
    char *with_query = tkm_format("https://host/%s?signature=\x01secret", text);
    FUZZ_CHECK(with_query);
    tkm_address_strip(with_query);
    FUZZ_CHECK(!strchr(with_query, '?'));
    free(with_query);

    char *message = tkm_format("%s https://user:\x01secret@host/a?b=\x01secret: cause", text);
    FUZZ_CHECK(message);
    tkm_hide_secrets(message);
    FUZZ_CHECK(tkm_bytes_ends_with(tkm_bytes_of(message), tkm_bytes_of(" https://host/a: cause")));
    free(message);
    tkm_hide_secrets(text);
    free(text);
    return is_remote;
}
