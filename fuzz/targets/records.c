/* Records with their fields, out of any format. The input is a bundle of one file. Words in its
 * name say who reads it: "where", "chat", "benchmark", or else `curate`, which takes every field.
 */
#include "subjects.h"

static fuzz_view view_in_name(const char *name) {
    static const char *const named[] = {"text", "id", "meta", "url", "a.b", NULL};
    static const char *const of_chats[] = {"messages", "prompt", "completion", "tools", NULL};
    if (strstr(name, "where")) return (fuzz_view){{named, .takes_textless = true}};
    if (strstr(name, "chat")) return (fuzz_view){{.conversation = of_chats}, true};
    bool is_benchmark = strstr(name, "benchmark");
    return (fuzz_view){{.wants_all = true}, is_benchmark, is_benchmark};
}

bool fuzz_target(tkm_bytes input) {
    fuzz_bundle bundle;
    if (!fuzz_bundle_read(&bundle, input)) return false;
    const char *name = bundle.files[0].name, *path = fuzz_save_file(name, bundle.files[0].content);
    return path && fuzz_try_corpus(path, fuzz_options_in_name(name), view_in_name(name));
}
