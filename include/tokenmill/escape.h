/** Showing users' text on a terminal. The library's own messages are escaped already.
 *
 *  Unsafe are the control characters (C0, DEL and C1), those that change the direction of text, the
 *  line and paragraph separators, and bytes that are not UTF-8. Any thread may call these. */
#ifndef TOKENMILL_ESCAPE_H
#define TOKENMILL_ESCAPE_H

#include "tokenmill/base.h"

#define TKM_ESCAPE_SIZE 8

/** Returns the size of the first character of `text`, which is not empty. `escape`, which has room
 *  for TKM_ESCAPE_SIZE bytes, becomes "" if that is safe, else JSON's escape for it, or \xNN for a
 *  byte that is not UTF-8. */
TKM_API size_t tkm_escape_character(tkm_bytes text, char *escape);

/** Copies as much of `text` as fits, with a NUL after it. A line feed becomes a space, and every
 *  other unsafe character its escape. `capacity` is at least 1. */
TKM_API void tkm_escape_line(const char *text, char *out, size_t capacity);

#endif
