/* A user's program: it sees only the installed headers. */
#include <stdio.h>

#include <tokenmill/encode.h>
#include <tokenmill/tokenizer_load.h>

int main(void) {
    tkm_tokenizer *tokenizer = NULL;
    tkm_ids ids = {0};
    tkm_error error;
    tkm_status status = tkm_tokenizer_load("bytes", NULL, &tokenizer, &error);
    if (status == TKM_OK)
        status = tkm_tokenizer_encode(tokenizer, (tkm_bytes){"hi", 2}, TKM_ENCODE_NO_TEMPLATE, &ids,
                                      &error);
    if (status != TKM_OK) fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; i < ids.size; i++)
        printf("%u%c", ids.data[i], i + 1 < ids.size ? ' ' : '\n');
    tkm_ids_free(&ids);
    tkm_tokenizer_free(tokenizer);
    return status != TKM_OK;
}
