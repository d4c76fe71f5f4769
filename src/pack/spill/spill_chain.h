/* Regions of many spills, read as one. Only a few of their files are open at a time. */
#ifndef TKM_PACK_SPILL_SPILL_CHAIN_H
#define TKM_PACK_SPILL_SPILL_CHAIN_H

#include "pack/spill/spill.h"

/* Appends a region of the spill STEM to `spill`, which is closed and empty at first and is only for
 * reading. Ids after a region's last document begin the first document of the next. */
tkm_status tkm_spill_chain_add(tkm_spill *spill, const char *stem, tkm_spill_size from,
                               tkm_spill_size to, tkm_error *error);

/* A task that begins inside a file numbers its records from there. This gives the lines before the
 * region that was appended last, so that they are read with their true numbers. */
void tkm_spill_chain_renumber(tkm_spill *spill, uint64_t lines_before);

/* For spill.c. Threads may read at once. */
tkm_status tkm_spill_chain_read_index(tkm_spill_chain *chain, uint64_t first, size_t count,
                                      tkm_spill_entry *entries, tkm_error *error);
tkm_status tkm_spill_chain_read_ids(tkm_spill_chain *chain, uint64_t first, size_t count, char *ids,
                                    tkm_error *error);
void tkm_spill_chain_free(tkm_spill_chain *chain);

#endif
