/* What a fuzz target defines, and the checks that all of them use. A target is the file
 * targets/NAME.c; the build finds it. */
#ifndef TKM_FUZZ_FUZZ_H
#define TKM_FUZZ_FUZZ_H

#include "base/buffer.h"
#include "tokenmill/store.h"

/* Tries one input, aborts on a finding, and returns whether the input was accepted. */
bool fuzz_target(tkm_bytes input);

TKM_PRINTF(1) _Noreturn void fuzz_fail(const char *format, ...);

#define FUZZ_CHECK(condition)                                                                      \
    ((condition) ? (void)0 : fuzz_fail("%s:%d: %s", __FILE__, __LINE__, #condition))

/* The `error` of every call below. */
extern tkm_error fuzz_error;

/* For a call that may refuse its input: it must then say why, and not blame memory. */
#define FUZZ_ACCEPTS(call) (fuzz_error.message[0] = '\0', fuzz_judge(call, #call))
bool fuzz_judge(tkm_status status, const char *call);

/* For a call that must succeed. */
#define FUZZ_MUST(call)                                                                            \
    ((call) == TKM_OK ? (void)0 : fuzz_fail("%s: %s", #call, fuzz_error.message))

/* If set, it is asked before each allocation from an arena, most of which need no malloc(). */
extern bool (*fuzz_allocation_fails)(void);

/* Reads every byte, so that the sanitizer sees a view that leaves its memory. */
void fuzz_touch(const void *data, size_t size);

bool fuzz_is_utf8(tkm_bytes text);
bool fuzz_ids_equal(const tkm_ids *ids, const uint32_t *others, size_t count);

/* Both check that `text` is one JSON value. The second releases it. */
void fuzz_check_json(tkm_bytes text);
void fuzz_finish_json(tkm_buffer *text);

/* Takes `*rest` up to the next `mark`, or to its end, and passes the mark. */
tkm_bytes fuzz_take_until(tkm_bytes *rest, const char *mark);

/* Several files in one input, each after a line "==> NAME <==", as `head` prints them. */
enum { FUZZ_MOST_FILES = 16, FUZZ_NAME_SIZE = 64 };
typedef struct fuzz_bundle {
    tkm_named_bytes files[FUZZ_MOST_FILES];
    char names[FUZZ_MOST_FILES][FUZZ_NAME_SIZE];
    size_t count;
} fuzz_bundle;

/* Whether a path that starts from a folder stays in it. */
bool fuzz_is_inner_name(const char *name);

/* False if `input` is no bundle, or a name would lead out of its folder. */
bool fuzz_bundle_read(fuzz_bundle *bundle, tkm_bytes input);

/* Empties this process's own folder, puts the files there, and returns its path. NULL if the names
 * contradict each other. A manifest gets the digest of its content. */
const char *fuzz_save_files(const tkm_named_bytes *files, size_t count);

/* The same for one file, whose path it returns. */
const char *fuzz_save_file(const char *name, tkm_bytes content);

#endif
