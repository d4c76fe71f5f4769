/* What a conversation's text lacks by design. */
#ifndef TKM_CHAT_OMISSIONS_H
#define TKM_CHAT_OMISSIONS_H

#include <stdint.h>

typedef struct chat_omissions {
    uint64_t reasonings; /* Of earlier replies, or of any with TKM_CHAT_DROP_REASONING. */
    uint64_t details;    /* A message's further members, and descriptions in tools. */
    uint64_t weights;    /* Other than 0 and 1, or on a message that is no reply. */
} chat_omissions;

#endif
