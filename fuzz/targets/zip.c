/* The table of a ZIP archive, and a DDUF store on top of it. */
#include "store/zip.h"
#include "fuzz.h"
#include "store/store.h"

static void read_as_store(tkm_bytes input) {
    tkm_store *store;
    tkm_strings names = {0};
    if (!FUZZ_ACCEPTS(tkm_store_open(fuzz_save_file("a.dduf", input), NULL, &store, &fuzz_error)))
        return;
    bool is_listed = FUZZ_ACCEPTS(tkm_store_walk(store, &names, &fuzz_error));
    for (size_t i = 0; is_listed && i < names.size; i++) {
        tkm_bytes content;
        if (FUZZ_ACCEPTS(tkm_store_read(store, names.data[i], &content, &fuzz_error)))
            fuzz_touch(content.data, content.size);
    }
    tkm_strings_free(&names);
    tkm_store_free(store);
}

bool fuzz_target(tkm_bytes input) {
    tkm_zip zip;
    if (!FUZZ_ACCEPTS(tkm_zip_open(&zip, input, &fuzz_error))) return false;
    for (const tkm_named_bytes *entry = zip.entries; entry != zip.entries + zip.count; entry++) {
        FUZZ_CHECK(tkm_zip_find(&zip, entry->name) == entry);
        FUZZ_CHECK(entry->name[0] != '/' && !strstr(entry->name, "/../"));
        fuzz_touch(entry->content.data, entry->content.size);
    }
    tkm_zip_close(&zip);
    read_as_store(input);
    return true;
}
