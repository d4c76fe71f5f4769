/* vocab.json with merges.txt, and vocab.txt. They say nothing of the stages, so a class must. */
#include "tokenizer/load/classes.h"
#include "tokenizer/load/merges.h"
#include "tokenizer/load/text_files.h"
#include "tokenizer/load/values.h"
#include "unicode/classes.h"
#include "unicode/utf8.h"

static bool has_token(const tkm_loader *loader, const char *spelling) {
    return tkm_vocab_find(&loader->blueprint->model.vocab, tkm_bytes_of(spelling)) != TKM_NO_ID;
}

/* Where the files name no class, the one that `guess` names is used, with a warning. */
static tkm_status settle_class(tkm_loader *loader, const char *guess, const char *detail) {
    const tkm_tokenizer_class *class = loader->class;
    tkm_status status = TKM_OK;
    if (tkm_loader_as_written(loader)) {
        status = tkm_fail(loader->error, TKM_ERR_UNSUPPORTED,
                          "it does not say how text is split, and --as-written finds no "
                          "tokenizer.json to follow");
    } else if (!class->build) {
        loader->class = tkm_class_find(guess);
        tkm_warn(loader->options.warn, loader->options.context,
                 "%s: no class is named, so %s is read as that of a %s%s; to choose, set "
                 "\"tokenizer_class\" in tokenizer_config.json",
                 tkm_store_label(loader->store), loader->file, guess, detail);
    } else if (strcmp(class->vocab_file, loader->file) != 0) {
        status = tkm_fail(loader->error, TKM_ERR_FORMAT,
                          "the class %s needs tokenizer.json or %s instead", class->name,
                          class->vocab_file);
    }
    return tkm_load_blame(loader, loader->file, 0, status);
}

static tkm_status read_merge_line(tkm_loader *loader, tkm_bytes line, size_t index, void *merges) {
    (void)index;
    return line.size == 0 ? TKM_OK : tkm_spelled_merges_add_line(merges, line, loader->error);
}

tkm_status tkm_load_vocab_json(tkm_loader *loader) {
    const char *name = "merges.txt";
    if (!tkm_store_has(loader->store, name))
        return tkm_load_blame(loader, loader->file, 0,
                              tkm_fail(loader->error, TKM_ERR_FORMAT,
                                       "it needs merges.txt; name a folder that has both"));
    TKM_TRY(tkm_load_object_file(loader, loader->file, tkm_load_vocab_member, NULL));
    tkm_spelled_merges merges = {0};
    tkm_status status = tkm_load_lines(loader, name, read_merge_line, &merges);
    if (status == TKM_OK)
        status = tkm_load_blame(
            loader, name, 0,
            tkm_spelled_merges_resolve(&merges, &loader->blueprint->model, loader->error));
    tkm_spelled_merges_free(&merges);
    TKM_TRY(status);

    if (has_token(loader, "a</w>")) return settle_class(loader, "CLIPTokenizer", "");
    bool is_roberta = has_token(loader, "<s>") && has_token(loader, "<mask>");
    return settle_class(loader, is_roberta ? "RobertaTokenizer" : "GPT2Tokenizer", "");
}

/* A token's id is its line, so a blank line counts. */
static tkm_status read_token_line(tkm_loader *loader, tkm_bytes line, size_t index, void *unused) {
    (void)unused;
    for (size_t end = line.size; end > 0 && tkm_is_whitespace(tkm_utf8_previous(line.data, &end));)
        line.size = end;
    return tkm_vocab_add(&loader->blueprint->model.vocab, line, (uint32_t)index, loader->error);
}

tkm_status tkm_load_vocab_txt(tkm_loader *loader) {
    loader->blueprint->model.kind = TKM_MODEL_WORDPIECE;
    TKM_TRY(tkm_load_lines(loader, loader->file, read_token_line, NULL));
    if (!loader->class->build) {
        if (!has_token(loader, "[UNK]") && !json_object_get(loader->settings, "unk_token"))
            return tkm_load_blame(loader, loader->file, 0,
                                  tkm_fail(loader->error, TKM_ERR_FORMAT,
                                           "no line is [UNK], so this is no WordPiece vocabulary"));
        TKM_TRY(tkm_value_set_default(loader->settings, "do_lower_case",
                                      json_boolean(!has_token(loader, "A")), loader->error));
    }
    bool lower = tkm_value_flag(loader->settings, "do_lower_case", true);
    return settle_class(loader, "BertTokenizer", lower ? ", uncased" : ", cased");
}
