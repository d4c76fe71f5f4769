/* A user's program: it sees only the installed headers. It packs CORPUS into OUT. */
#include <stdio.h>

#include <tokenmill/pack.h>
#include <tokenmill/tokenizer_load.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s CORPUS OUT\n", argv[0]);
        return 2;
    }
    tkm_tokenizer *tokenizer = NULL;
    tkm_corpus *corpus = NULL;
    tkm_pack *job = NULL;
    tkm_pack_options options = TKM_PACK_OPTIONS_INIT;
    options.format = "raw";
    tkm_error error;
    tkm_status status = tkm_tokenizer_load("bytes", NULL, &tokenizer, &error);
    if (status == TKM_OK)
        status = tkm_corpus_open(&(tkm_input){.name = argv[1]}, 1, NULL, &corpus, &error);
    if (status == TKM_OK) status = tkm_pack_new(tokenizer, &options, &job, &error);
    tkm_pack_inputs inputs = {.struct_size = sizeof inputs, .corpus = corpus};
    if (status == TKM_OK) status = tkm_pack_add_inputs(job, &inputs, &error);
    if (status == TKM_OK) status = tkm_pack_run(job, argv[2], NULL, &error);
    if (status != TKM_OK) fprintf(stderr, "%s\n", error.message);
    tkm_pack_free(job);
    tkm_corpus_free(corpus);
    tkm_tokenizer_free(tokenizer);
    return status != TKM_OK;
}
