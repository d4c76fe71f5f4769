/* Large zeroed tables, straight from the system. */
#ifndef TKM_BASE_PAGES_H
#define TKM_BASE_PAGES_H

#include <stddef.h>

/* Aligned to a page; NULL when memory runs out. A page costs nothing until it is touched. */
void *tkm_pages_alloc(size_t size);

/* Makes all pages resident in one go, which is cheaper than a fault for each. */
void tkm_pages_populate(void *pages, size_t size);

/* Asks for huge pages, and keeps the contents. In a virtual machine that can take 3 ms for each
 * MiB, so it is for tables that have shown that they will be read for long. */
void tkm_pages_make_huge(void *pages, size_t size);

/* `size` is the one that was asked for. Accepts NULL. */
void tkm_pages_free(void *pages, size_t size);

#endif
