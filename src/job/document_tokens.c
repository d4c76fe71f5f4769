#include "job/document_tokens.h"

#include "base/spelling.h"
#include "job/settings.h"

typedef struct role {
    const char *flag, *name, *stand_in;
} role;

static const role eos_role = {"--eos", "eos_token", "sep_token"};
static const role bos_role = {"--bos", "bos_token", "cls_token"};

static tkm_status find_role(const tkm_tokenizer *tokenizer, role wanted, const char *spelling,
                            bool is_needed, uint32_t *id, tkm_error *error) {
    if (spelling) {
        *id = tkm_tokenizer_token_to_id(tokenizer, tkm_bytes_of(spelling));
        if (*id != TKM_NO_ID) return TKM_OK;
        return tkm_fail(error, TKM_ERR_NOT_FOUND,
                        "%s: the tokenizer has no token \"%.100s\"; `tokenmill inspect TOKENIZER` "
                        "lists its special tokens",
                        tkm_spell(wanted.flag).text, spelling);
    }
    *id = tkm_tokenizer_role_id(tokenizer, wanted.name);
    if (*id == TKM_NO_ID && wanted.stand_in)
        *id = tkm_tokenizer_role_id(tokenizer, wanted.stand_in);
    if (*id != TKM_NO_ID || !is_needed) return TKM_OK;
    return tkm_fail(error, TKM_ERR_NOT_FOUND,
                    "the tokenizer names no %s and no %s; give the spelling of one with %s",
                    wanted.name, wanted.stand_in, tkm_spell(wanted.flag).text);
}

/* A chat model's EOS is the token that ends a turn, but in pretraining each document ended with
 * another. No file says which, so both kinds are known by their spellings. */
static uint32_t end_of_text(const tkm_tokenizer *tokenizer, uint32_t eos) {
    static const char *const turn_ends[] = {"<|im_end|>",    "<|eot_id|>",
                                            "<|eom_id|>",    "<|eot|>",
                                            "<|eom|>",       "<end_of_turn>",
                                            "<turn|>",       "<|end|>",
                                            "<|return|>",    "<|call|>",
                                            "<|user|>",      "<|end_of_turn|>",
                                            "[|endofturn|]", "<|END_OF_TURN_TOKEN|>",
                                            "<|EOT|>",       "<|assistant_end|>"};
    static const char *const text_ends[] = {
        "<|end_of_text|>", "<|endoftext|>",         "<eos>", "<EOS_TOKEN>",
        "[EOS]",           "<｜end▁of▁sentence｜>", "</s>"};
    tkm_bytes spelling = tkm_tokenizer_id_to_token(tokenizer, eos);
    bool ends_turn = false;
    for (size_t i = 0; i < TKM_COUNT(turn_ends); i++)
        ends_turn |= tkm_bytes_is(spelling, turn_ends[i]);
    for (size_t i = 0; ends_turn && i < TKM_COUNT(text_ends); i++) {
        uint32_t id = tkm_tokenizer_token_to_id(tokenizer, tkm_bytes_of(text_ends[i]));
        if (id != TKM_NO_ID && tkm_tokenizer_is_special(tokenizer, id)) return id;
    }
    return eos;
}

/* A model saw BOS before every document if its tokenizer's template starts with it. A framed row
 * has a BOS of its own. */
static const char *usual_document_tokens(const tkm_pack *job) {
    const tkm_row_shape *shape = &job->shape;
    uint32_t own_bos = TKM_NO_ID;
    (void)find_role(job->encoding.tokenizer, bos_role, NULL, false, &own_bos, NULL);
    size_t count = 0;
    const uint32_t *prefix = tkm_tokenizer_prefix_ids(job->encoding.tokenizer, &count);
    if (count == 0 || prefix[0] != own_bos || shape->packing == TKM_PACK_FRAMED) return "eos";
    /* Where one token has both roles, a stream would hold it twice between two documents. */
    return shape->bos == shape->eos && shape->packing == TKM_PACK_CONCAT ? "bos" : "both";
}

static tkm_status refuse_other_token(const tkm_tokenizer *tokenizer, role wanted, uint32_t id,
                                     tkm_error *error) {
    uint32_t own = TKM_NO_ID;
    TKM_TRY(find_role(tokenizer, wanted, NULL, false, &own, error));
    if (id == own) return TKM_OK;
    return tkm_fail(error, TKM_ERR_ARGUMENT,
                    "%s does nothing with --chat; the template takes --chat-var %s=TOKEN",
                    tkm_spell(wanted.flag).text, wanted.name);
}

tkm_status tkm_document_tokens_settle(tkm_pack *job, tkm_error *error) {
    enum { EOS, BOS, BOTH, NONE };
    tkm_pack_options *options = &job->options;
    const tkm_tokenizer *tokenizer = job->encoding.tokenizer;
    TKM_TRY(find_role(tokenizer, eos_role, options->eos, false, &job->shape.eos, error));
    TKM_TRY(find_role(tokenizer, bos_role, options->bos, false, &job->shape.bos, error));
    if (!options->document_tokens) options->document_tokens = usual_document_tokens(job);
    size_t choice = tkm_choose("document_tokens", &options->document_tokens);
    bool before = choice == BOS || choice == BOTH, after = choice == EOS || choice == BOTH;
    bool framed = job->shape.packing == TKM_PACK_FRAMED;
    TKM_TRY(find_role(tokenizer, eos_role, options->eos, after || framed, &job->shape.eos, error));
    TKM_TRY(find_role(tokenizer, bos_role, options->bos, before || framed, &job->shape.bos, error));
    if (!options->eos && (after || framed)) job->shape.eos = end_of_text(tokenizer, job->shape.eos);
    TKM_TRY(
        find_role(tokenizer, (role){"--pad", "pad_token"}, options->pad, false, &job->pad, error));
    if (options->chat) {
        TKM_TRY(refuse_other_token(tokenizer, eos_role, job->shape.eos, error));
        TKM_TRY(refuse_other_token(tokenizer, bos_role, job->shape.bos, error));
    }
    job->shape.pad = job->pad != TKM_NO_ID ? job->pad : job->shape.eos;
    if (job->shape.is_padded && job->shape.pad == TKM_NO_ID)
        return tkm_fail(error, TKM_ERR_NOT_FOUND,
                        "the %s format needs padding, and the tokenizer names no pad_token and no "
                        "eos_token; give the spelling of one with --pad",
                        options->format);
    if (job->shape.is_padded) job->pad = job->shape.pad;
    if (before) job->encoding.before = job->shape.bos;
    if (after) job->encoding.after = job->shape.eos;
    options->bos = options->eos = options->pad = NULL;
    return TKM_OK;
}
