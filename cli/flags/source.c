#include "flags/source.h"

#include "fetch.h"

static const cli_flag flags[] = {
    {"subfolder", 0, CLI_STRING, "NAME", "a component of the folder, archive or repository"},
    {"revision", 0, CLI_STRING, "REVISION", "the branch, tag or commit of a hub name"},
    {"cache-dir", 0, CLI_STRING, "FOLDER",
     "the Hugging Face cache to read; nothing is fetched into it (default: that of the hf client)"},
    {0},
};

const cli_flag_group cli_source_flags = {"Finding the files", flags};

tkm_store_options cli_source_options(const cli_args *args) {
    tkm_store_options options = TKM_STORE_OPTIONS_INIT;
    options.subfolder = cli_string(args, "subfolder");
    options.revision = cli_string(args, "revision");
    options.cache_dir = cli_string(args, "cache-dir");
    options.fetch = cli_fetch;
    options.warn = cli_on_warning;
    return options;
}
