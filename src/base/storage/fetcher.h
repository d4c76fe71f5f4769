/* Blocks of objects in memory, and the threads that fetch them ahead of their readers.
 *
 * There is one fetcher in a process, so that a block which was asked for before its file was opened
 * is found afterwards. It has threads and memory only while somebody holds it. */
#ifndef TKM_BASE_STORAGE_FETCHER_H
#define TKM_BASE_STORAGE_FETCHER_H

#include "base/digest.h"
#include "base/file.h"
#include "base/storage/storage.h"

/* `window` is how many bytes may be fetched ahead; 0 accepts the usual. As many again are kept
 * after they were read. The largest wish of the holders counts. */
void tkm_fetcher_hold(uint64_t window);
void tkm_fetcher_release(void);

/* Counts files that are being read from start to end. Each gets room for two blocks more. */
void tkm_fetcher_count_streams(int change);

/* How many bytes one of those may have ahead. */
uint64_t tkm_fetcher_share(void);

/* What tells one version of one object from all others. */
tkm_digest tkm_object_id(tkm_pinned_object object);

typedef struct tkm_block_request {
    tkm_pinned_object object;
    tkm_digest id;
    tkm_byte_range range; /* Of at most TKM_MOST_READ_BYTES. */
} tkm_block_request;

/* Starts on a block that will be read soon. False if there is no room for it now. */
bool tkm_fetcher_offer(const tkm_block_request *request);

/* Copies from any block that holds `offset`, up to that block's end, and says how much in `*size`.
 * If none does, it fetches the requested one, which must. */
tkm_status tkm_fetcher_read(const tkm_block_request *request, uint64_t offset, char *data,
                            size_t *size, tkm_error *error);

/* Says that the blocks which were offered for an object may never be read. */
void tkm_fetcher_withdraw(tkm_digest id);

/* As tkm_storage_stat(), but it may repeat an answer from since the fetcher was first held. A task
 * opens some files again for each read. */
tkm_status tkm_fetcher_stat(const char *address, tkm_object_facts *out, tkm_error *error);

#endif
