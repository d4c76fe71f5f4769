/* JSONL, JSON, CSV, TSV and plain text, also compressed. The input is a bundle of one file, whose
 * name gives the format and may ask for an option. */
#include "subjects.h"

bool fuzz_target(tkm_bytes input) {
    fuzz_bundle bundle;
    if (!fuzz_bundle_read(&bundle, input)) return false;
    const char *name = bundle.files[0].name, *path = fuzz_save_file(name, bundle.files[0].content);
    tkm_input_options options = {0};
    if (strstr(name, "nested")) options.field = "meta.text";
    if (strstr(name, "lines")) options.text_unit = "line";
    if (strstr(name, "paragraphs")) options.text_unit = "paragraph";
    if (strstr(name, "separated")) options.separator = "\n--\n";
    if (strstr(name, "unquoted")) options.quoting = "none";
    if (strstr(name, "utf16")) options.encoding = "UTF-16";
    return path && fuzz_try_corpus(path, options);
}
