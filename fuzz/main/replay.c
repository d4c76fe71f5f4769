/* Runs a target on its stored inputs, with any compiler. Every seed must be accepted: one that is
 * refused early leads the fuzzer nowhere. */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/folder.h"
#include "fuzz.h"

static size_t replay(const char *folder, bool must_accept) {
    tkm_strings names = {0};
    if (tkm_path_kind_of(folder) == TKM_PATH_FOLDER)
        FUZZ_MUST(tkm_folder_list(folder, &names, &fuzz_error));
    size_t count = names.size;
    for (size_t i = 0; i < count; i++) {
        char *path = tkm_path_join(folder, names.data[i]);
        tkm_bytes input;
        FUZZ_CHECK(path);
        fprintf(stderr, "%s\n", path);
        FUZZ_MUST(tkm_file_map(path, &input, &fuzz_error));
        if (!fuzz_target(input) && must_accept) fuzz_fail("refused: %s", fuzz_error.message);
        tkm_file_unmap(&input);
        free(path);
    }
    tkm_strings_free(&names);
    return count;
}

int main(int argc, char **argv) {
    if (argc != 3) fuzz_fail("usage: %s SEEDS FINDINGS", argv[0]);
    FUZZ_CHECK(replay(argv[1], true) > 0);
    replay(argv[2], false);
    return EXIT_SUCCESS;
}
