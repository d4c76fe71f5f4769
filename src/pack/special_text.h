/* Deciding what the spellings of special tokens in a source's documents mean. In a web page,
 * `<s>$20</s>` is text. In a corpus of rendered chats, `<s>` is markup and must become the token.
 * The share of the first documents that have any spelling tells the two apart. */
#ifndef TKM_PACK_SPECIAL_TEXT_H
#define TKM_PACK_SPECIAL_TEXT_H

#include "job/job.h"

typedef struct tkm_held_chunk {
    tkm_chunk_reader *reader;
    const tkm_chunk *chunk;
} tkm_held_chunk;

typedef TKM_ARRAY(tkm_held_chunk) tkm_held_chunks;

/* Whether spellings stay text in a source of files, by the job's option or else by a look at the
 * source's start. It fails, and shows a spelling, where that look tells nothing. It passes over bad
 * records, since work that stopped at one may be continued with --on-error skip, and both must
 * decide alike. Where they are very many, it fails with the first. */
tkm_status tkm_special_text_of(const tkm_pack *job, size_t source, bool *stays_text,
                               tkm_error *error);

/* The same for an input that cannot be read twice. It reads from `pass`, and hands the chunks over
 * in `held`. The caller frees their readers, also after a failure. A bad record only ends the look:
 * the run will meet it again, in its turn. */
tkm_status tkm_special_text_of_stream(const tkm_pack *job, size_t source, tkm_pass *pass,
                                      tkm_held_chunks *held, bool *stays_text, tkm_error *error);

#endif
