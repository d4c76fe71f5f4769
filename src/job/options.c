/* The one table of options: the rows here, and then those of each stage.
 *
 * A row becomes a flag, a recipe's key, a Python keyword, a term of the contract and a part of the
 * plan. CONTRIBUTING.md says how to add one. */
#include "option/option.h"
#include "stages/stage.h"

#define SWITCH TKM_OPTION_SWITCH
#define COUNT TKM_OPTION_COUNT
#define FRACTION TKM_OPTION_FRACTION
#define TEXT TKM_OPTION_TEXT
#define PACK TKM_FOR_PACK
#define ENCODE (TKM_FOR_PACK | TKM_FOR_COUNT)
#define TRAIN TKM_FOR_TRAIN
#define OWN_TERM TKM_OPTION_OWN_TERM
#define OF_THE_RUN (TKM_OPTION_SAME_BYTES | TKM_OPTION_NO_KEY)
#define READING (TKM_OPTION_IN_SOURCE | TKM_OPTION_OWN_TERM)

/* The command shares these flags with `encode` and `generate`. A template is given as a file, and
 * its variables as a mapping; here they are the file's text and a JSON object. */
#define TEMPLATE (TKM_OPTION_OWN_TERM | TKM_OPTION_NO_FLAG)

static const tkm_option rows[] = {
    {"format", TEXT, PACK, "Output", NULL,
     "hf for datasets.load_from_disk (the default), raw for nanoGPT, llmc for llm.c", "hf",
     TKM_CHOICES("hf", "megatron", "npy", "raw", "llmc"), .traits = OWN_TERM},
    {"dtype", TEXT, PACK, "Output", NULL,
     "the type of an id (default: the narrowest that holds them all)",
     .choices = TKM_CHOICES("uint16", "uint32", "int32", "int64"), .traits = OWN_TERM},
    {"shard_tokens", COUNT, PACK, "Output", "N", "start a new file after about this many ids",
     .min = 1, .traits = OWN_TERM},
    {"attention_mask", SWITCH, PACK, "Output", NULL, "add an attention_mask column",
     .traits = OWN_TERM},
    {"checksum", TEXT, PACK, "Output", NULL, "sha256 adds each file's SHA-256 to the manifest",
     "xxh3", TKM_CHOICES("xxh3", "sha256"), .traits = OWN_TERM},
    {"trace", SWITCH, PACK, "Output", NULL,
     "record where each stretch of each row came from, for `tokenmill trace` (the default)", "true",
     .traits = OWN_TERM},
    {"compress", TEXT, TKM_FOR_CURATE, "Output", NULL, "compress the kept records",
     .choices = TKM_CHOICES("gzip", "zstd")},
    {"overwrite", SWITCH, PACK | TKM_FOR_CURATE | TRAIN, "Output", NULL,
     "replace a different result at OUT once the new one is complete", .traits = OF_THE_RUN},

    {"vocab_size", COUNT, TRAIN, "Vocabulary", "N",
     "how many tokens the result has, special ones included", .min = 1},
    {"special_token", TEXT, TRAIN, "Vocabulary", "TOKEN", "add a special token; may be repeated",
     .traits = TKM_OPTION_LIST},
    {"end_of_text", TEXT, TRAIN, "Vocabulary", "TOKEN",
     "the spelling of EOS (default <|endoftext|>, or that of --like or --extend)"},
    {"algorithm", TEXT, TRAIN, "Vocabulary", NULL, "only bpe, the default, can be trained", "bpe",
     TKM_CHOICES("bpe", "unigram", "wordpiece")},

    {"length", COUNT, PACK, "Rows", "L", "ids in each row", .min = 1, .traits = OWN_TERM,
     .short_name = 'l'},
    {"packing", TEXT, PACK, "Rows", NULL,
     "documents: a row each (the default); concat: the stream cut every L ids (the default with "
     "--length); framed: cut every L-2 ids, between BOS and EOS; best-fit: whole documents fitted "
     "into rows, with their lengths (the default with --chat and --length)",
     .choices = TKM_CHOICES("documents", "concat", "framed", "best-fit"), .traits = OWN_TERM},
    {"overlong", TEXT, PACK, "Rows", NULL,
     "what becomes of a document longer than L, with best-fit or documents (default split; for "
     "--chat, fail)",
     .choices = TKM_CHOICES("split", "truncate", "drop", "fail"), .traits = OWN_TERM},
    {"labels", SWITCH, PACK, "Rows", NULL,
     "with best-fit of text, write the labels (the default), or leave them to the collator", "true",
     .traits = OWN_TERM},
    {"document_tokens", TEXT, PACK, "Rows", NULL,
     "the tokens around each document (default: EOS, and BOS if the tokenizer starts a text with "
     "it)",
     .choices = TKM_CHOICES("eos", "bos", "both", "none"), .traits = OWN_TERM},
    {"bos", TEXT, PACK, "Rows", "TOKEN",
     "the spelling of BOS (default: the tokenizer's, else its CLS)", .traits = OWN_TERM},
    {"eos", TEXT, PACK, "Rows", "TOKEN",
     "the spelling of EOS (default: the tokenizer's end of text, else its SEP)",
     .traits = OWN_TERM},
    {"pad", TEXT, PACK, "Rows", "TOKEN",
     "the spelling of the padding token (default: the tokenizer's)", .traits = OWN_TERM},

    {"validation", COUNT, PACK, "Splits and order", "N",
     "hold out N documents: the last, or with --shuffle or a blend, by a hash of their text",
     .traits = OWN_TERM},
    {"validation_fraction", FRACTION, PACK, "Splits and order", "F",
     "hold out such a share of the documents, chosen likewise", .traits = OWN_TERM},
    {"shuffle", SWITCH, PACK, "Splits and order", NULL,
     "put each split's documents in a random order", .traits = OWN_TERM},
    {"seed", COUNT, PACK, "Splits and order", "N",
     "chooses that order, and the samples of a blend (default 0)", .traits = OWN_TERM},

    {"chat", SWITCH, TKM_FOR_ALL, "Conversations", NULL,
     "records are conversations (messages, ShareGPT, or prompt and completion); a pack applies "
     "the chat template, and writes labels",
     .traits = OWN_TERM},
    {"train_on", TEXT, ENCODE, "Conversations", NULL,
     "the tokens that get labels: the assistant's turns (the default), its last one, or all",
     "assistant", TKM_CHOICES("assistant", "last", "all"), .traits = OWN_TERM, .needs = "chat"},
    {"chat_template", TEXT, ENCODE, .traits = TEMPLATE | TKM_OPTION_NO_KEY, .needs = "chat"},
    {"chat_template_name", TEXT, ENCODE, .traits = TEMPLATE, .needs = "chat"},
    {"chat_vars", TEXT, ENCODE, .traits = TEMPLATE | TKM_OPTION_NO_KEY, .needs = "chat"},
    {"chat_date", TEXT, ENCODE, .traits = TEMPLATE, .needs = "chat"},

    {"field", TEXT, TKM_FOR_ALL, "Input", "NAME",
     "the field or column that holds the text, such as meta.text (default text)",
     .traits = READING},
    {"input_format", TEXT, TKM_FOR_ALL, "Input", NULL,
     "the format (default: by the name; jsonl for stdin)",
     .choices = TKM_CHOICES("jsonl", "json", "csv", "tsv", "text", "parquet", "arrow", "wet"),
     .traits = READING},
    {"text_unit", TEXT, TKM_FOR_ALL, "Input", NULL, "one document of plain text (default file)",
     "file", TKM_CHOICES("file", "line", "paragraph"), .traits = READING},
    {"separator", TEXT, TKM_FOR_ALL, "Input", "TEXT",
     "cut plain text into documents at TEXT, in which \\n is a line end",
     .traits = READING | TKM_OPTION_ESCAPES},
    {"delimiter", TEXT, TKM_FOR_ALL, "Input", "CHAR",
     "what stands between cells of CSV, or \\t (default: as in the header)",
     .traits = READING | TKM_OPTION_ESCAPES},
    {"quoting", TEXT, TKM_FOR_ALL, "Input", NULL,
     "none makes quotes in CSV and TSV plain text (default double)", "double",
     TKM_CHOICES("double", "none"), .traits = READING},
    {"encoding", TEXT, TKM_FOR_ALL, "Input", "NAME",
     "the encoding of text files, such as latin1 or utf-16 (default utf-8)", .traits = READING},
    {"on_error", TEXT, TKM_FOR_ALL, "Input", NULL,
     "at a bad record: stop, or count it and go on (default fail)", "fail",
     TKM_CHOICES("fail", "skip"), .traits = OWN_TERM},

    {"special_text", TEXT, ENCODE, "Encoding", NULL,
     "what a special token's spelling inside a document becomes; auto, the default, keeps strays "
     "as text and makes markup tokens",
     "auto", TKM_CHOICES("auto", "token", "plain"), .traits = OWN_TERM},
    {"expected_vocabulary", COUNT, ENCODE, "Encoding", "N",
     "stop unless the tokenizer has this many tokens, without added ones", .min = 1,
     .traits = TKM_OPTION_SAME_BYTES},

    {"threads", COUNT, TKM_FOR_ALL, "Resources", "N",
     "how many threads work (default: one for each CPU)", .min = 1, .traits = OF_THE_RUN,
     .short_name = 'j'},
    {"memory", COUNT, PACK | TKM_FOR_CURATE | TRAIN, "Resources", "BYTES",
     "the most that the process may hold, such as 2GiB; fewer threads work if not all fit",
     .min = 1, .traits = OF_THE_RUN},
};

const tkm_option *tkm_option_at(size_t index) {
    if (index < TKM_COUNT(rows)) return &rows[index];
    index -= TKM_COUNT(rows);
    for (const tkm_stage_ops *const *stage = tkm_stages; *stage; stage++)
        for (const tkm_option *option = (*stage)->options; option && option->name; option++)
            if (index-- == 0) return option;
    return NULL;
}

tkm_status tkm_option_values_new(uint32_t command, tkm_option_values **out, tkm_error *error) {
    return tkm_option_values_create(tkm_option_at, command, out, error);
}
