/* The process's resident memory. */
#ifndef TKM_BASE_RESIDENT_H
#define TKM_BASE_RESIDENT_H

#include "tokenmill/base.h"

/* Gives back the pages of a mapping from tkm_file_map(). It stays readable, by other threads too.
 */
void tkm_resident_release(tkm_bytes mapped);

/* What it holds now, less mapped files, which the kernel can drop; 0 if the system cannot say. */
uint64_t tkm_resident_bytes(void);

#endif
