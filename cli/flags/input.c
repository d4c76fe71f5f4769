#include "flags/input.h"

#include <stdlib.h>
#include <string.h>

static const cli_flag flags[] = {
    {"field", 0, CLI_STRING, "NAME",
     "the field or column that holds the text, such as meta.text (default text)"},
    {"input-format", 0, CLI_CHOICE, NULL, "the format (default: by the name; jsonl for stdin)",
     CLI_CHOICES("jsonl", "json", "csv", "tsv", "text", "parquet", "arrow")},
    {"text-unit", 0, CLI_CHOICE, NULL, "one document of plain text (default file)",
     CLI_CHOICES("file", "line", "paragraph")},
    {"separator", 0, CLI_STRING, "TEXT",
     "cut plain text into documents at TEXT, in which \\n is a line end"},
    {"delimiter", 0, CLI_STRING, "CHAR",
     "what stands between cells of CSV, or \\t (default: as in the header)"},
    {"quoting", 0, CLI_CHOICE, NULL, "none makes quotes in CSV and TSV plain text (default double)",
     CLI_CHOICES("double", "none")},
    {"encoding", 0, CLI_STRING, "NAME",
     "the encoding of text files, such as latin1 or utf-16 (default utf-8)"},
    {0}};

const cli_flag_group cli_input_flags = {"Input", flags};

/* A new string in which \n, \r, \t, \f and \\ stand for what they do in C: shells make those hard
 * to type. NULL for NULL, or when memory runs out. */
static char *unescape(const char *typed) {
    static const char letters[] = "nrtf\\", meanings[] = "\n\r\t\f\\";
    char *text = typed ? malloc(strlen(typed) + 1) : NULL;
    if (!text) return NULL;
    char *to = text;
    for (; *typed; typed++) {
        const char *letter = typed[0] == '\\' && typed[1] ? strchr(letters, typed[1]) : NULL;
        *to++ = *(letter ? &meanings[letter - letters] : typed);
        if (letter) typed++;
    }
    *to = 0;
    return text;
}

tkm_status cli_input_options(const cli_args *args, const tkm_store_options *hub,
                             tkm_input_options *out, tkm_error *error) {
    *out = (tkm_input_options){.struct_size = sizeof *out,
                               .format = cli_string(args, "input-format"),
                               .field = cli_string(args, "field"),
                               .text_unit = cli_string(args, "text-unit"),
                               .separator = unescape(cli_string(args, "separator")),
                               .delimiter = unescape(cli_string(args, "delimiter")),
                               .quoting = cli_string(args, "quoting"),
                               .encoding = cli_string(args, "encoding"),
                               .hub = hub,
                               .warn = cli_on_warning};
    if ((out->separator || !cli_given(args, "separator")) &&
        (out->delimiter || !cli_given(args, "delimiter")))
        return TKM_OK;
    return cli_error(error, TKM_ERR_MEMORY, "out of memory");
}

void cli_input_options_free(tkm_input_options *options) {
    free((char *)options->separator);
    free((char *)options->delimiter);
}

tkm_status cli_open_corpus(const cli_args *args, cli_list paths, const tkm_store_options *hub,
                           tkm_corpus **out, tkm_error *error) {
    *out = NULL;
    tkm_input *inputs = calloc(paths.size + 1, sizeof *inputs);
    if (!inputs) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    for (size_t i = 0; i < paths.size; i++) inputs[i].name = paths.data[i];
    tkm_input_options options;
    tkm_status status = cli_input_options(args, hub, &options, error);
    if (status == TKM_OK) status = tkm_corpus_open(inputs, paths.size, &options, out, error);
    cli_input_options_free(&options);
    free(inputs);
    return status;
}
