#include "pack_summary.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "cli.h"
#include "stage_summary.h"

typedef struct phrase {
    char text[160];
} phrase;

static uint64_t number(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *word(const json_t *object, const char *key) {
    const char *found = json_string_value(json_object_get(object, key));
    return found ? found : "";
}

static phrase counted(const char *before, uint64_t count, const char *noun, const char *after) {
    phrase result = {""};
    if (count > 0)
        snprintf(result.text, sizeof result.text, "%s%s %s%s%s", before,
                 cli_format_count(count).text, noun, count == 1 ? "" : "s", after);
    return result;
}

static phrase token(const tkm_tokenizer *tokenizer, const json_t *contract, const char *role) {
    uint32_t id = (uint32_t)number(contract, role);
    tkm_bytes spelling = tkm_tokenizer_id_to_token(tokenizer, id);
    phrase result;
    snprintf(result.text, sizeof result.text, "%.*s (%" PRIu32 ")",
             spelling.size < 100 ? (int)spelling.size : 100, spelling.data, id);
    return result;
}

static double percent(uint64_t part, uint64_t whole) {
    return whole > 0 ? 100 * (double)part / (double)whole : 0;
}

static const char *unit(const json_t *contract) {
    if (json_object_get(contract, "preference")) return "pair";
    return json_object_get(contract, "chat") ? "conversation" : "document";
}

static void print_trained(const json_t *split) {
    uint64_t trained = number(split, "trained_tokens");
    cli_note(
        "    labels: %s tokens to train on (%.1f%%)%s", cli_format_count(trained).text,
        percent(trained, number(split, "tokens")),
        counted("; ", number(split, "untrained_documents"), "conversation", " with none").text);
}

static void print_overlong(const json_t *split, const json_t *contract) {
    const char *mode = word(contract, "overlong");
    uint64_t count = number(split, "overlong_documents");
    if (count == 0) return;
    phrase documents = counted("", count, unit(contract), " longer than ");
    cli_text length = cli_format_count(number(contract, "length"));
    if (strcmp(mode, "split") == 0)
        cli_note("    %s%s split into pieces; no token lost", documents.text, length.text);
    else
        cli_note("    %s%s %s: %s", documents.text, length.text,
                 strcmp(mode, "drop") == 0 ? "dropped" : "truncated",
                 counted("", number(split, "dropped_tokens"), "token", " lost").text);
}

static void print_fit(const json_t *split, const json_t *contract) {
    uint64_t padding = number(split, "padding_tokens");
    cli_note("    padding: %s of the rows' %s places (%.2f%%)%s", cli_format_count(padding).text,
             cli_format_count(number(split, "rows") * number(contract, "length")).text,
             percent(padding, number(split, "rows") * number(contract, "length")),
             strcmp(word(contract, "format"), "hf") == 0 ? ", not stored" : "");
}

/* Three digits are shown even of a small part of an epoch. */
static void print_part(const json_t *part) {
    double epochs = json_number_value(json_object_get(part, "epochs"));
    phrase repeats = {""};
    if (epochs > 0)
        snprintf(repeats.text, sizeof repeats.text,
                 epochs < 100 ? ", %.3g epoch%s" : ", %.0f epoch%s", epochs,
                 epochs == 1 ? "" : "s");
    cli_note("    %5.1f%% from %s%s", 100 * json_number_value(json_object_get(part, "share")),
             word(part, "source"), repeats.text);
}

static void print_split(const char *name, const json_t *split, const json_t *contract) {
    uint64_t length = number(contract, "length");
    bool has_limit = json_object_get(contract, "overlong") != NULL;
    bool is_fitted = json_object_get(split, "padding_tokens") != NULL;
    uint64_t tokens = is_fitted ? number(split, "rows") * length - number(split, "padding_tokens")
                                : number(split, "tokens");
    /* The limit of a pair is not that of its row, which has both replies. */
    bool has_length = length > 0 && !json_object_get(contract, "preference");
    const char *of = has_limit ? " of at most " : " of ";
    cli_note("  %s: %s%s%s%s%s%s", name,
             counted("", number(split, "documents"), unit(contract), "").text,
             counted(", ", tokens, "token", "").text,
             counted(" in ", number(split, "rows"), "row", has_length ? of : "").text,
             has_length ? cli_format_count(length).text : "",
             counted("; ", has_limit ? 0 : number(split, "dropped_tokens"), "token",
                     " dropped at the end")
                 .text,
             counted("; ", number(split, "skipped_documents"), "bad record", " skipped").text);
    if (json_object_get(contract, "chat") && !json_object_get(contract, "preference"))
        print_trained(split);
    if (is_fitted) print_fit(split, contract);
    print_overlong(split, contract);
    const json_t *parts = json_object_get(split, "parts");
    for (size_t i = 0; i < json_array_size(parts); i++) print_part(json_array_get(parts, i));
}

static void print_document_tokens(const json_t *contract, const tkm_tokenizer *tokenizer) {
    const char *chosen = word(contract, "document_tokens");
    bool both = strcmp(chosen, "both") == 0;
    bool before = both || strcmp(chosen, "bos") == 0, after = both || strcmp(chosen, "eos") == 0;
    bool framed = strcmp(word(contract, "packing"), "framed") == 0;
    cli_note("  each document: %s%s%stext%s%s", before ? "BOS " : "",
             before ? token(tokenizer, contract, "bos").text : "", before ? ", " : "",
             after ? ", EOS " : "", after ? token(tokenizer, contract, "eos").text : "");
    if (framed)
        cli_note("  each row: BOS %s, ids, EOS %s", token(tokenizer, contract, "bos").text,
                 token(tokenizer, contract, "eos").text);
}

static void print_source(const char *name, const json_t *source, bool is_one_of_several) {
    uint64_t unknown = number(source, "unknown_tokens");
    if (is_one_of_several && (unknown > 0 || json_object_get(source, "stages")))
        cli_note("  source %s:", name);
    const char *indent = is_one_of_several ? "    " : "  ";
    cli_stage_summary(source, indent, cli_note);
    if (unknown > 0)
        cli_note("%s%s (%.2f%%) stand for text that the tokenizer has no token for", indent,
                 counted("", unknown, "unknown token", "").text,
                 percent(unknown, number(source, "tokens")));
}

void cli_pack_summary(const char *output, const tkm_pack_result *result,
                      const tkm_tokenizer *tokenizer, double seconds) {
    json_t *manifest = cli_parse_json(result->manifest, strlen(result->manifest));
    const json_t *contract = json_object_get(manifest, "contract");
    uint64_t read =
        result->input_bytes -
        (result->resumed_bytes < result->input_bytes ? result->resumed_bytes : result->input_bytes);
    if (result->already_complete)
        cli_note("%s is up to date, so packing was skipped (%s, %s)", output,
                 word(contract, "format"), word(contract, "dtype"));
    else if (seconds == 0)
        cli_note("Wrote %s (%s, %s) from %s", output, word(contract, "format"),
                 word(contract, "dtype"), cli_format_size(result->input_bytes).text);
    else
        cli_note("Wrote %s (%s, %s) from %s in %s, %s/s", output, word(contract, "format"),
                 word(contract, "dtype"), cli_format_size(result->input_bytes).text,
                 cli_format_duration(seconds).text,
                 cli_format_size((uint64_t)((double)read / seconds)).text);
    if (result->resumed_bytes > 0)
        cli_note("  resumed after %s bytes of input", cli_format_count(result->resumed_bytes).text);
    const char *name = NULL;
    json_t *split = NULL, *splits = json_object_get(manifest, "splits");
    json_t *source = NULL, *sources = json_object_get(manifest, "sources");
    json_object_foreach(sources, name, source)
        print_source(name, source, json_object_size(sources) > 1);
    json_object_foreach(splits, name, split) print_split(name, split, contract);
    if (contract && !json_object_get(contract, "chat")) print_document_tokens(contract, tokenizer);
    json_decref(manifest);
}
