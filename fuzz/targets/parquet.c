/* Parquet. */
#include "subjects.h"

bool fuzz_target(tkm_bytes input) {
    return fuzz_try_table("data.parquet", input);
}
