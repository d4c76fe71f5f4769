/* Large zeroed tables that are read at random, on huge pages where the system offers them. */
#ifndef TKM_BASE_PAGES_H
#define TKM_BASE_PAGES_H

#include <stddef.h>

/* Aligned to a page; NULL when memory runs out. */
void *tkm_pages_alloc(size_t size);

/* `size` is the one that was asked for. Accepts NULL. */
void tkm_pages_free(void *pages, size_t size);

#endif
