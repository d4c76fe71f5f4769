#include "tokenmill/conversations.h"

#include "chat/worker.h"
#include "corpus/corpus.h"

static tkm_status visit_all(const tkm_corpus *corpus, tkm_chunk_reader *reader,
                            tkm_conversation_fn visit, void *context, tkm_error *error) {
    for (;;) {
        const tkm_chunk *chunk = NULL;
        TKM_TRY(tkm_chunk_read(reader, &chunk, error));
        if (!chunk) return TKM_OK;
        for (size_t i = 0; i < chunk->count; i++) {
            tkm_status status = visit(context, chunk->documents[i].text, error);
            if (status != TKM_OK) tkm_place_prefix(chunk->documents[i].place, corpus, error);
            TKM_TRY(status);
        }
    }
}

tkm_status tkm_corpus_each_conversation(const tkm_corpus *corpus, const tkm_chat *chat,
                                        tkm_conversation_fn visit, void *context,
                                        tkm_error *error) {
    tkm_pass_settings settings = {
        .threads = 1, .gives_records = true, .fields.conversation = tkm_chat_fields(chat)};
    tkm_pass *pass = NULL;
    tkm_chunk_reader *reader = NULL;
    TKM_TRY(tkm_pass_new(corpus, &settings, &pass, error));
    tkm_status status = tkm_chunk_reader_new(pass, &reader, error);
    if (status == TKM_OK) status = visit_all(corpus, reader, visit, context, error);
    tkm_chunk_reader_free(reader);
    tkm_pass_free(pass);
    return status;
}
