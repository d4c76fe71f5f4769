/* The options for reading: from the caller's spelling, and back to it for the contract. */
#include <iconv.h>
#include <jansson.h>
#include <strings.h>

#include "base/spelling.h"
#include "corpus/catalog.h"
#include "corpus/text/lines.h"
#include "unicode/utf8.h"

static const char *const format_names[] = {"unknown", "jsonl",   "json",  "csv", "tsv",
                                           "text",    "parquet", "arrow", "wet", "callback"};
static const char *const unit_names[] = {"file", "line", "paragraph", "separated"};
static const char *const quoting_names[] = {"double", "none"};

const char *tkm_input_format_name(tkm_input_format format) {
    return format_names[format];
}

/* Looks among `names[first]` to `names[last]`. No `value` gives 0. */
static tkm_status choose(const char *flag, const char *value, const char *const *names,
                         size_t first, size_t last, size_t *choice, tkm_error *error) {
    *choice = 0;
    if (!value) return TKM_OK;
    for (*choice = first; *choice <= last; ++*choice) {
        if (strcasecmp(value, names[*choice]) == 0) return TKM_OK;
    }
    tkm_error_format(error, "%s cannot be '%.100s'; choose one of", tkm_spell(flag).text, value);
    for (size_t i = first; i <= last; i++) tkm_error_append(error, " %s", names[i]);
    return TKM_ERR_ARGUMENT;
}

static tkm_status set_choices(tkm_dialect *dialect, const tkm_input_options *options,
                              tkm_error *error) {
    size_t format, unit, quoting;
    TKM_TRY(choose("--input-format", options->format, format_names, TKM_FORMAT_JSONL,
                   TKM_FORMAT_WET, &format, error));
    TKM_TRY(choose("--text-unit", options->text_unit, unit_names, TKM_UNIT_FILE, TKM_UNIT_PARAGRAPH,
                   &unit, error));
    TKM_TRY(choose("--quoting", options->quoting, quoting_names, 0, 1, &quoting, error));
    dialect->format = (tkm_input_format)format;
    dialect->unit = (tkm_text_unit)unit;
    dialect->has_quotes = quoting == 0;
    if (options->delimiter) dialect->implied = TKM_FORMAT_CSV;
    if (options->text_unit || options->separator) dialect->implied = TKM_FORMAT_TEXT;
    return TKM_OK;
}

static tkm_status check_utf8(const char *flag, tkm_bytes value, tkm_error *error) {
    if (tkm_utf8_valid_prefix(TKM_ISA_SCALAR, value) == value.size) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT, "%s is not valid UTF-8", tkm_spell(flag).text);
}

static tkm_status set_separator(tkm_dialect *dialect, const tkm_input_options *options,
                                tkm_arena *arena, tkm_error *error) {
    if (options->text_unit)
        return tkm_fail(error, TKM_ERR_ARGUMENT, "give --separator or --text-unit, not both");
    if (!*options->separator) return tkm_fail(error, TKM_ERR_ARGUMENT, "--separator is empty");
    char *copy = tkm_arena_copy(arena, tkm_bytes_of(options->separator));
    if (!copy) return tkm_fail_memory(error);
    dialect->separator = (tkm_bytes){copy, tkm_unify_line_ends(copy, strlen(copy))};
    dialect->unit = TKM_UNIT_SEPARATED;
    return check_utf8("--separator", dialect->separator, error);
}

static tkm_status set_delimiter(tkm_dialect *dialect, const char *delimiter, tkm_error *error) {
    if (strlen(delimiter) != 1 || (uint8_t)*delimiter > 127 || strchr("\"\r\n", *delimiter))
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "--delimiter must be one ASCII character other than a quote or a line end");
    dialect->delimiter = *delimiter;
    return TKM_OK;
}

static tkm_status set_encoding(tkm_dialect *dialect, const char *name, tkm_arena *arena,
                               tkm_error *error) {
    if (strcasecmp(name, "utf-8") == 0 || strcasecmp(name, "utf8") == 0) return TKM_OK;
    /* To iconv, "" is the locale's encoding, and a suffix such as //IGNORE drops text silently. */
    iconv_t converter = *name && !strchr(name, '/') ? iconv_open("UTF-8", name) : NULL;
    if (!converter || (intptr_t)converter == -1)
        return tkm_fail(error, TKM_ERR_ARGUMENT,
                        "--encoding '%.100s' is not known; `iconv --list` prints the names, such "
                        "as latin1, cp1252, utf-16 and gb18030",
                        name);
    iconv_close(converter);
    dialect->encoding = tkm_arena_copy(arena, tkm_bytes_of(name));
    return dialect->encoding ? TKM_OK : tkm_fail_memory(error);
}

tkm_status tkm_dialect_init(tkm_dialect *dialect, const tkm_input_options *options,
                            tkm_arena *arena, tkm_error *error) {
    *dialect = (tkm_dialect){0};
    TKM_TRY(set_choices(dialect, options, error));
    if (options->separator) TKM_TRY(set_separator(dialect, options, arena, error));
    if (options->delimiter) TKM_TRY(set_delimiter(dialect, options->delimiter, error));
    if (options->encoding) TKM_TRY(set_encoding(dialect, options->encoding, arena, error));
    tkm_bytes field = tkm_bytes_of(options->field ? options->field : "text");
    dialect->names_field = options->field != NULL;
    TKM_TRY(check_utf8("--field", field, error));
    dialect->field = (tkm_bytes){tkm_arena_copy(arena, field), field.size};
    return dialect->field.data ? TKM_OK : tkm_fail_memory(error);
}

struct json_t *tkm_corpus_contract(const tkm_corpus *corpus, bool gives_records) {
    const tkm_dialect *dialect = &corpus->dialect;
    const char delimiter[] = {dialect->delimiter, 0};
    return json_pack("{ss* ss? ss ss% ss ss ss}", "format",
                     dialect->format ? format_names[dialect->format] : NULL, "field",
                     gives_records ? tkm_messages_field(dialect) : dialect->field.data, "text_unit",
                     unit_names[dialect->unit], "separator",
                     dialect->separator.data ? dialect->separator.data : "",
                     dialect->separator.size, "delimiter", delimiter, "quoting",
                     quoting_names[!dialect->has_quotes], "encoding",
                     dialect->encoding ? dialect->encoding : "utf-8");
}

const char *tkm_corpus_named_field(const tkm_corpus *corpus) {
    return tkm_messages_field(&corpus->dialect);
}
