#include "stages/decontaminate/quotes.h"

#include <stdlib.h>

#include "base/digest_kernel.h"
#include "base/pages.h"
#include "unicode/classes.h"
#include "unicode/utf8.h"

enum {
    ANCHOR_BYTES = 16,
    WORD = 4, /* Lengths are in quarters of a word, which is what a letter of Thai counts. */
    MOST_PIECES = 64, /* The most words into which a document may divide a run. */
    LEAST_TELLING = 4,
    AHEAD = 16
};

typedef struct tkm_quote {
    uint64_t anchor, hash, label;
    uint64_t size_bit;
} tkm_quote;

TKM_ALWAYS_INLINE uint64_t anchor_at(const char *letters) {
    return tkm_hash_pair(tkm_load64(letters), tkm_load64(letters + 8)) | 1;
}

static uint64_t hash_run(const char *letters, size_t size) {
    return XXH3_64bits(letters, size) | 1;
}

static size_t weight_of(tkm_bytes word) {
    tkm_spacing spacing = tkm_spacing_of(tkm_utf8_at(word.data, 0));
    return spacing == TKM_UNSPACED_LETTER ? 1 : spacing == TKM_UNSPACED_SYLLABLE ? 2 : WORD;
}

/* Numbers and single letters tell little: pages count and spell without quoting anybody. */
static bool is_telling(tkm_bytes word) {
    size_t at = 0;
    uint32_t first = tkm_utf8_next(word.data, &at);
    if (tkm_in_categories(first, TKM_NUMBERS)) return false;
    return at < word.size || tkm_category_of(first) == TKM_LO;
}

static bool has_information(const tkm_folded *passage, size_t from, size_t to) {
    tkm_bytes seen[LEAST_TELLING];
    size_t count = 0;
    for (size_t i = from; i < to && count < LEAST_TELLING; i++) {
        tkm_bytes word = tkm_folded_word(passage, i);
        bool is_new = is_telling(word);
        for (size_t k = 0; k < count && is_new; k++) is_new = !tkm_bytes_equal(word, seen[k]);
        if (is_new) seen[count++] = word;
    }
    return count == LEAST_TELLING;
}

static tkm_status add_run(tkm_quote_index *index, const tkm_folded *passage, size_t from, size_t to,
                          uint64_t label, tkm_error *error) {
    const char *letters = passage->letters.data + passage->starts.data[from];
    size_t size = passage->starts.data[to] - passage->starts.data[from];
    if (size < ANCHOR_BYTES || !has_information(passage, from, to)) return TKM_OK;
    return TKM_PUSH(
        &index->quotes, error,
        (tkm_quote){anchor_at(letters), hash_run(letters, size), label, UINT64_C(1) << size % 64});
}

tkm_status tkm_quotes_add(tkm_quote_index *index, const tkm_folded *passage, uint64_t label,
                          tkm_error *error) {
    size_t words = passage->starts.size, weight = 0;
    for (size_t from = 0, to = 0; from < words; from++) {
        while (to < words && weight < (size_t)TKM_QUOTE_WORDS * WORD)
            weight += weight_of(tkm_folded_word(passage, to++));
        size_t least = from == 0 ? TKM_LEAST_PASSAGE_WORDS : TKM_QUOTE_WORDS;
        if (weight < least * WORD) break;
        TKM_TRY(add_run(index, passage, from, to, label, error));
        weight -= weight_of(tkm_folded_word(passage, from));
    }
    return TKM_OK;
}

static size_t home_of(const tkm_quote_table *table, uint64_t key) {
    return (size_t)(__extension__(unsigned __int128) key * table->size >> 64);
}

/* The entry with this key, or the empty one where it belongs. */
static tkm_quote_entry *find_entry(const tkm_quote_table *table, uint64_t key) {
    size_t slot = home_of(table, key);
    while (table->entries[slot].key != key && table->entries[slot].key != 0)
        slot = slot + 1 < table->size ? slot + 1 : 0;
    return &table->entries[slot];
}

static bool make_table(tkm_quote_table *table, size_t count) {
    table->size = count + count / 2 + 1;
    table->entries = tkm_pages_alloc(table->size * sizeof *table->entries);
    if (table->entries) tkm_pages_populate(table->entries, table->size * sizeof *table->entries);
    return table->entries != NULL;
}

/* Three bits of one word of the sieve. */
TKM_ALWAYS_INLINE uint64_t sieve_bits(uint64_t anchor) {
    return UINT64_C(1) << (anchor >> 58) | UINT64_C(1) << (anchor >> 52 & 63) |
           UINT64_C(1) << (anchor >> 46 & 63);
}

TKM_ALWAYS_INLINE uint64_t *sieve_word(const tkm_quote_index *index, uint64_t anchor) {
    return &index->sieve[anchor >> 1 & index->sieve_mask];
}

tkm_status tkm_quotes_seal(tkm_quote_index *index, tkm_error *error) {
    const tkm_quote *quotes = index->quotes.data;
    size_t count = index->quotes.size, words = 512;
    while (words < count / 4) words *= 2;
    index->sieve = calloc(words, sizeof *index->sieve);
    index->sieve_mask = words - 1;
    if (!index->sieve || !make_table(&index->anchors, count) || !make_table(&index->runs, count))
        return tkm_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const tkm_quote *later = &quotes[TKM_MIN(i + AHEAD, count - 1)];
        __builtin_prefetch(&index->anchors.entries[home_of(&index->anchors, later->anchor)]);
        __builtin_prefetch(&index->runs.entries[home_of(&index->runs, later->hash)]);
        *sieve_word(index, quotes[i].anchor) |= sieve_bits(quotes[i].anchor);
        tkm_quote_entry *entry = find_entry(&index->anchors, quotes[i].anchor);
        *entry = (tkm_quote_entry){quotes[i].anchor, entry->value | quotes[i].size_bit};
        entry = find_entry(&index->runs, quotes[i].hash);
        if (entry->key == 0) *entry = (tkm_quote_entry){quotes[i].hash, quotes[i].label};
    }
    free(index->quotes.data);
    memset(&index->quotes, 0, sizeof index->quotes);
    return TKM_OK;
}

void tkm_quotes_free(tkm_quote_index *index) {
    free(index->quotes.data);
    free(index->sieve);
    tkm_pages_free(index->anchors.entries, index->anchors.size * sizeof(tkm_quote_entry));
    tkm_pages_free(index->runs.entries, index->runs.size * sizeof(tkm_quote_entry));
}

static bool begins_run(const tkm_quote_index *index, const tkm_folded *document, size_t word,
                       uint64_t *label) {
    const uint32_t *starts = document->starts.data;
    const char *letters = document->letters.data + starts[word];
    uint64_t sizes = find_entry(&index->anchors, anchor_at(letters))->value;
    size_t last = sizes ? TKM_MIN(word + MOST_PIECES, document->starts.size) : word;
    for (size_t end = word + 1; end <= last; end++) {
        size_t size = starts[end] - starts[word];
        if (!(sizes >> size % 64 & 1)) continue;
        const tkm_quote_entry *entry = find_entry(&index->runs, hash_run(letters, size));
        *label = entry->value;
        if (entry->key != 0) return true;
    }
    return false;
}

/* The words that pass the sieve are gathered first, so that their waits for memory overlap. */
bool tkm_quotes_find(const tkm_quote_index *index, const tkm_folded *document, uint64_t *label) {
    enum { BLOCK = 512 };
    const char *letters = document->letters.data;
    const uint32_t *starts = document->starts.data;
    uint32_t passed[BLOCK] = {0};
    for (size_t from = 0; from < document->starts.size; from += BLOCK) {
        size_t count = 0;
        for (size_t i = from, end = TKM_MIN(from + BLOCK, document->starts.size); i < end; i++) {
            uint64_t anchor = anchor_at(letters + starts[i]), bits = sieve_bits(anchor);
            passed[count] = (uint32_t)i;
            count += (*sieve_word(index, anchor) & bits) == bits;
        }
        for (size_t i = 0; i < count; i++) {
            uint64_t anchor = anchor_at(letters + starts[passed[i]]);
            __builtin_prefetch(&index->anchors.entries[home_of(&index->anchors, anchor)]);
        }
        for (size_t i = 0; i < count; i++)
            if (begins_run(index, document, passed[i], label)) return true;
    }
    return false;
}
