/* Unigram: of all ways to spell a word in tokens, the one whose scores add up highest. */
#include <math.h>

#include "tokenizer/model/kinds.h"
#include "unicode/utf8.h"

/* The best spelling found so far of the word up to one byte. */
typedef struct path {
    double score;
    uint32_t id;    /* Of its last token; TKM_NO_ID while there is no path. */
    uint32_t start; /* Of that token. Once the best path is known, the end of the next one. */
} path;

tkm_status tkm_unigram_prepare(tkm_model *model, tkm_error *error) {
    enum { UNKNOWN_PENALTY = 10 };
    double least = INFINITY;
    for (size_t i = 0; i < model->spec->scores.size; i++)
        least = TKM_MIN(least, model->spec->scores.data[i]);
    model->unk_score = least - UNKNOWN_PENALTY;
    return tkm_trie_build(&model->trie, &model->spec->vocab, error);
}

/* Strictly greater: on a tie the path whose last token starts earlier stays. */
static bool improves(const path *known, double score) {
    return (known->id == TKM_NO_ID) | (score > known->score);
}

static tkm_status find_paths(const tkm_model *model, tkm_bytes word, path *paths,
                             tkm_error *error) {
    const double *scores = model->spec->scores.data;
    for (size_t i = 0; i <= word.size; i++) paths[i] = (path){.id = TKM_NO_ID};
    for (uint32_t start = 0, next; start < word.size; start = next) {
        next = start + (uint32_t)tkm_utf8_size(word.data[start]);
        double so_far = paths[start].score;
        bool character_is_known = false;
        uint32_t node = TKM_TRIE_ROOT;
        for (size_t end = start + 1; end <= word.size; end++) {
            node = tkm_trie_step(&model->trie, node, word.data[end - 1]);
            if (node == TKM_TRIE_NOWHERE) break;
            uint32_t id = model->trie.data[node].id;
            /* Neither test can be predicted, so a path that loses is stored too, to no effect. */
            bool is_token = id != TKM_NO_ID;
            double score = scores[id & -(uint32_t)is_token] + so_far;
            paths[(is_token & improves(&paths[end], score)) ? end : word.size + 1] =
                (path){score, id, start};
            character_is_known |= is_token & (end == next);
        }
        if (character_is_known || !improves(&paths[next], model->unk_score + so_far)) continue;
        TKM_TRY(tkm_model_need_unk(model, tkm_bytes_slice(word, start, next), error));
        paths[next] = (path){model->unk_score + so_far, model->unk_id, start};
    }
    return TKM_OK;
}

/* Afterwards `paths[0].start` is the end of the first token, and so on. */
static void reverse_links(path *paths, size_t size) {
    uint32_t later = 0;
    for (uint32_t end = (uint32_t)size; end > 0;) {
        uint32_t start = paths[end].start;
        paths[end].start = later;
        later = end;
        end = start;
    }
    paths[0].start = later;
}

static tkm_status emit_unknown_run(const tkm_model *model, tkm_bytes word, size_t begin, size_t end,
                                   tkm_ids *ids, tkm_token_spans *spans, tkm_error *error) {
    tkm_bytes run = tkm_bytes_slice(word, begin, end);
    uint32_t id = tkm_vocab_find(&model->spec->vocab, run);
    if (id != TKM_NO_ID || !tkm_model_can_fall_back(model, run))
        return tkm_emit_token(id == TKM_NO_ID ? model->unk_id : id, begin, end, ids, spans, error);
    /* The reference gives every byte the span of the whole run. */
    for (size_t i = 0; i < run.size; i++) {
        id = model->fallback_ids[(uint8_t)run.data[i]];
        TKM_TRY(tkm_emit_token(id, begin, end, ids, spans, error));
    }
    return TKM_OK;
}

tkm_status tkm_unigram_encode(const tkm_model *model, tkm_bytes word, tkm_model_scratch *scratch,
                              tkm_ids *ids, tkm_token_spans *spans, tkm_error *error) {
    TKM_TRY(TKM_RESERVE(&scratch->work, (word.size + 2) * sizeof(path), error));
    path *paths = (path *)(void *)scratch->work.data;
    TKM_TRY(find_paths(model, word, paths, error));
    reverse_links(paths, word.size);
    for (size_t begin = 0, end; begin < word.size; begin = end) {
        end = paths[begin].start;
        if (paths[end].id != model->unk_id) {
            TKM_TRY(tkm_emit_token(paths[end].id, begin, end, ids, spans, error));
            continue;
        }
        while (end < word.size && paths[paths[end].start].id == model->unk_id)
            end = paths[end].start;
        TKM_TRY(emit_unknown_run(model, word, begin, end, ids, spans, error));
    }
    return TKM_OK;
}
