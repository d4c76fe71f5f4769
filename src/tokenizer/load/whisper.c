/* Whisper's template: the start of a transcript, then its language, task and timestamp mode. */
#include <ctype.h>
#include <stdio.h>

#include "tokenizer/load/classes.h"
#include "tokenizer/load/stages.h"
#include "tokenizer/load/values.h"

/* The code and the names of each language, in the order of their tokens. */
static const char *const languages[] = {
    /* clang-format off */
    "en english", "zh chinese mandarin", "de german", "es spanish castilian", "ru russian",
    "ko korean", "fr french", "ja japanese", "pt portuguese", "tr turkish", "pl polish",
    "ca catalan valencian", "nl dutch flemish", "ar arabic", "sv swedish", "it italian",
    "id indonesian", "hi hindi", "fi finnish", "vi vietnamese", "he hebrew", "uk ukrainian",
    "el greek", "ms malay", "cs czech", "ro romanian moldavian moldovan", "da danish",
    "hu hungarian", "ta tamil", "no norwegian", "th thai", "ur urdu", "hr croatian", "bg bulgarian",
    "lt lithuanian", "la latin", "mi maori", "ml malayalam", "cy welsh", "sk slovak", "te telugu",
    "fa persian", "lv latvian", "bn bengali", "sr serbian", "az azerbaijani", "sl slovenian",
    "kn kannada", "et estonian", "mk macedonian", "br breton", "eu basque", "is icelandic",
    "hy armenian", "ne nepali", "mn mongolian", "bs bosnian", "kk kazakh", "sq albanian",
    "sw swahili", "gl galician", "mr marathi", "pa punjabi panjabi", "si sinhala sinhalese",
    "km khmer", "sn shona", "yo yoruba", "so somali", "af afrikaans", "oc occitan", "ka georgian",
    "be belarusian", "tg tajik", "sd sindhi", "gu gujarati", "am amharic", "yi yiddish", "lo lao",
    "uz uzbek", "fo faroese", "ht haitian-creole haitian", "ps pashto pushto", "tk turkmen",
    "nn nynorsk", "mt maltese", "sa sanskrit", "lb luxembourgish letzeburgesch",
    "my myanmar burmese", "bo tibetan", "tl tagalog", "mg malagasy", "as assamese", "tt tatar",
    "haw hawaiian", "ln lingala", "ha hausa", "ba bashkir", "jw javanese", "su sundanese",
    "yue cantonese",
    /* clang-format on */
};

static size_t find_language(tkm_bytes name) {
    char lower[32];
    size_t size = TKM_MIN(name.size, sizeof lower), index = 0;
    for (size_t i = 0; i < size; i++)
        lower[i] = (char)(name.data[i] == ' ' ? '-' : tolower((unsigned char)name.data[i]));
    while (index < TKM_COUNT(languages) &&
           !tkm_words_contain(languages[index], (tkm_bytes){lower, size}))
        index++;
    return index;
}

static tkm_bytes spelling_of(const tkm_blueprint *blueprint, uint32_t id) {
    for (size_t i = 0; i < blueprint->added.size; i++) {
        const tkm_blueprint_token *token = &blueprint->added.data[i];
        if (token->id == id) return (tkm_bytes){token->content, token->size};
    }
    return tkm_vocab_spelling(&blueprint->model.vocab, id);
}

static tkm_status add_language(tkm_loader *loader, const json_t *language, json_t *spellings) {
    int start;
    TKM_TRY(tkm_template_token_id(loader->blueprint, json_array_get(spellings, 1), &start,
                                  loader->error));
    size_t index = find_language(tkm_value_text(language));
    tkm_bytes token = spelling_of(loader->blueprint, (uint32_t)(start + 1 + index));
    if (index == TKM_COUNT(languages) || !token.data)
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "Whisper has no language \"%.*s\"; use a code such as \"en\"",
                        TKM_SHOW(tkm_value_text(language)));
    return tkm_json_push(spellings, json_stringn(token.data, token.size), loader->error);
}

static tkm_status list_tokens(tkm_loader *loader, json_t *spellings) {
    const json_t *language = tkm_value_get(loader->settings, "language");
    if (language) TKM_TRY(add_language(loader, language, spellings));
    const json_t *task = tkm_value_get(loader->settings, "task");
    if (task && !tkm_value_is(task, "transcribe") && !tkm_value_is(task, "translate"))
        return tkm_fail(loader->error, TKM_ERR_FORMAT,
                        "Whisper's \"task\" must be \"transcribe\" or \"translate\"");
    if (task)
        TKM_TRY(tkm_json_push(spellings, json_sprintf("<|%s|>", json_string_value(task)),
                              loader->error));
    if (tkm_value_flag(loader->settings, "predict_timestamps", false)) return TKM_OK;
    return tkm_json_push(spellings, json_string("<|notimestamps|>"), loader->error);
}

tkm_status tkm_load_whisper_template(tkm_loader *loader) {
    json_t *spellings = json_pack("[O?s]", json_object_get(loader->blueprint->roles, "eos_token"),
                                  "<|startoftranscript|>");
    tkm_status status = spellings ? list_tokens(loader, spellings) : tkm_fail_memory(loader->error);
    if (status != TKM_OK) {
        json_decref(spellings);
        return status;
    }
    int prefix = 2 * ((int)json_array_size(spellings) - 1);
    char single[16], pair[16];
    (void)snprintf(single, sizeof single, "%.*sA000", prefix, "10203040");
    (void)snprintf(pair, sizeof pair, "%.*sA0B101", prefix, "10203040");
    return tkm_use_template(loader->blueprint, single, pair, spellings, loader->error);
}
