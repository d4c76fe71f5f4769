#include "record/tally.h"

void tkm_tally_merge(tkm_tally *tally, const tkm_tally *other) {
    for (size_t at = 0; at < sizeof *tally; at += sizeof(uint64_t)) {
        uint64_t sum = tkm_load64((const char *)tally + at) + tkm_load64((const char *)other + at);
        memcpy((char *)tally + at, &sum, sizeof sum);
    }
}
