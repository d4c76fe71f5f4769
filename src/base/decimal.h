/* JSON numbers as doubles, in any locale. */
#ifndef TKM_BASE_DECIMAL_H
#define TKM_BASE_DECIMAL_H

#include "base/common.h"

/* Correctly rounded, as Python reads it. `text` is a JSON number; NaN for any other word. */
double tkm_parse_real(tkm_bytes text);

/* As the Rust library reads it, which rounds twice. The last bit decides Unigram's ties. */
double tkm_parse_real_roughly(tkm_bytes text);

typedef struct tkm_real_text {
    char text[40];
} tkm_real_text;

/* A short spelling of a finite `value` that tkm_parse_real() reads back, and the rough reader too
 * where one exists. */
tkm_real_text tkm_format_real(double value);

/* A finite `value` that came from a float of `width` bytes (2, 4 or 8), as Python and NumPy print
 * it: in the fewest digits that give the same float of that width. */
tkm_real_text tkm_format_shortest(double value, size_t width);

#endif
