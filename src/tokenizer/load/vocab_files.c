/* vocab.json with merges.txt, and vocab.txt. They say nothing of the stages, so a class must. */
#include <ctype.h>

#include "tokenizer/load/classes.h"
#include "tokenizer/load/merges.h"
#include "tokenizer/load/patterns.h"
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
    } else if (!class->rules) {
        loader->class = tkm_class_find(guess);
        tkm_warn(loader->options.warn, loader->options.context,
                 "%s: no class is named, so %s is read as that of a %s%s; to choose, set "
                 "\"tokenizer_class\" in tokenizer_config.json",
                 tkm_store_label(loader->store), loader->file, guess, detail);
    } else if (!class->vocab_file || strcmp(class->vocab_file, loader->file) != 0) {
        status = tkm_load_fail_wrong_file(loader);
    }
    return tkm_load_blame(loader, loader->file, 0, status);
}

static tkm_status read_merge_line(tkm_loader *loader, tkm_bytes line, size_t index, void *merges) {
    (void)index;
    return line.size == 0 ? TKM_OK : tkm_spelled_merges_add_line(merges, line, loader->error);
}

/* In a whole pair of files, nearly every token that two others could make has its merge. */
static tkm_status check_merges_are_whole(tkm_loader *loader) {
    enum { MOST_UNMADE = 200 };
    const tkm_model_spec *model = &loader->blueprint->model;
    const tkm_vocab *vocab = &model->vocab;
    bool *is_made = tkm_arena_alloc(&loader->arena, vocab->entry_of_id.size + 1, sizeof *is_made);
    if (!is_made) return tkm_fail_memory(loader->error);
    for (size_t i = 0; i < model->merges.size; i++) is_made[model->merges.data[i].merged] = true;
    size_t unmade = 0;
    for (uint32_t id = 0; id < vocab->entry_of_id.size; id++) {
        tkm_bytes token = tkm_vocab_spelling(vocab, id);
        for (size_t cut = 1; !is_made[id] && cut < token.size && token.size < 64; cut++) {
            is_made[id] =
                tkm_vocab_find(vocab, tkm_bytes_slice(token, 0, cut)) != TKM_NO_ID &&
                tkm_vocab_find(vocab, tkm_bytes_slice(token, cut, token.size)) != TKM_NO_ID;
            unmade += is_made[id];
        }
    }
    if (unmade <= MOST_UNMADE) return TKM_OK;
    return tkm_fail(loader->error, TKM_ERR_FORMAT,
                    "it has no merge for %zu tokens of vocab.json, so it is cut short or another "
                    "tokenizer's; fetch it again",
                    unmade);
}

/* Whether GPT-2's pattern never leaves these two ASCII bytes, or a byte and a line break, in one
 * piece. `next` is in byte-level spelling. */
static bool gpt2_cuts_between(unsigned char byte, tkm_bytes next) {
    if (!ispunct(byte) || byte == '\'') return false;
    return isalnum((unsigned char)next.data[0]) ||
           tkm_bytes_starts_with(next, tkm_bytes_of("\u010A"));
}

/* A vocabulary shows the pattern that it was trained with. Later patterns than GPT-2's make tokens
 * such as "(x" and ";\n", and those that isolate digits make none such as "10". */
static bool was_trained_as_gpt2(const tkm_loader *loader) {
    enum { SURE_TO_HAVE_NUMBERS = 20000 };
    const tkm_model_spec *model = &loader->blueprint->model;
    for (size_t i = 0; i < model->merges.size; i++) {
        tkm_bytes left = tkm_vocab_spelling(&model->vocab, model->merges.data[i].left);
        tkm_bytes right = tkm_vocab_spelling(&model->vocab, model->merges.data[i].right);
        if (left.size > 0 && right.size > 0 &&
            gpt2_cuts_between((unsigned char)left.data[left.size - 1], right))
            return false;
    }
    return has_token(loader, "\u0120") &&
           (model->merges.size < SURE_TO_HAVE_NUMBERS || has_token(loader, "\u01201"));
}

tkm_status tkm_load_vocab_json(tkm_loader *loader) {
    const char *name = "merges.txt";
    if (!tkm_store_has(loader->store, name))
        return tkm_load_blame(loader, loader->file, 0,
                              tkm_fail(loader->error, TKM_ERR_FORMAT,
                                       "it needs merges.txt; name a folder that has both"));
    TKM_TRY(tkm_load_object_file(loader, loader->file, tkm_load_vocab_member, NULL));
    TKM_TRY(tkm_vocab_index(&loader->blueprint->model.vocab, loader->error));
    tkm_spelled_merges merges = {0};
    tkm_status status = tkm_load_lines(loader, name, read_merge_line, &merges);
    if (status == TKM_OK)
        status = tkm_load_blame(
            loader, name, 0,
            tkm_spelled_merges_resolve(&merges, &loader->blueprint->model, loader->error));
    tkm_spelled_merges_free(&merges);
    TKM_TRY(status);

    TKM_TRY(tkm_load_blame(loader, name, 0, check_merges_are_whole(loader)));
    if (has_token(loader, "a</w>") && has_token(loader, "<|startoftext|>"))
        return settle_class(loader, "CLIPTokenizer", "");
    if (!loader->class->rules && !tkm_loader_as_written(loader) &&
        !tkm_load_given_pattern(loader) && !was_trained_as_gpt2(loader))
        return tkm_load_blame(loader, loader->file, 0,
                              tkm_load_ask_for_pattern(loader, "no class is named, and its tokens "
                                                               "are not those of GPT-2's pattern"));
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
    if (!loader->class->rules) {
        if (!has_token(loader, "[UNK]") && !json_object_get(loader->settings, "unk_token"))
            return tkm_load_blame(loader, loader->file, 0,
                                  tkm_fail(loader->error, TKM_ERR_FORMAT,
                                           "no line is [UNK], so this is no WordPiece vocabulary"));
        TKM_TRY(tkm_value_set_default(loader->settings, "do_lower_case",
                                      json_boolean(!has_token(loader, "A")), loader->error));
        /* Lower-casing strips accents too, unless it is told not to. */
        if (!has_token(loader, "A") && (has_token(loader, "\u00E9") || has_token(loader, "\u00FC")))
            TKM_TRY(tkm_value_set_default(loader->settings, "strip_accents", json_false(),
                                          loader->error));
    }
    bool lower = tkm_value_flag(loader->settings, "do_lower_case", true);
    bool is_mpnet = has_token(loader, "<s>") && has_token(loader, "<mask>");
    return settle_class(loader, is_mpnet ? "MPNetTokenizer" : "BertTokenizer",
                        lower ? ", uncased" : ", cased");
}
