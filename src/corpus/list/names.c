#include "corpus/list/names.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#include "base/folder.h"

static bool ends_with(const char *path, size_t size, const char *suffix) {
    size_t length = strlen(suffix);
    return size >= length && strncasecmp(path + size - length, suffix, length) == 0;
}

tkm_name_facts tkm_name_facts_of(const char *path) {
    static const struct {
        const char *suffix;
        tkm_compression compression;
    } compressions[] = {{".gz", TKM_GZIP},
                        {".gzip", TKM_GZIP},
                        {".zst", TKM_ZSTD},
                        {".zstd", TKM_ZSTD},
                        {".xz", TKM_XZ}};
    static const struct {
        const char *suffix;
        tkm_input_format format;
    } formats[] = {{".jsonl", TKM_FORMAT_JSONL},     {".ndjson", TKM_FORMAT_JSONL},
                   {".json", TKM_FORMAT_JSON},       {".csv", TKM_FORMAT_CSV},
                   {".tsv", TKM_FORMAT_TSV},         {".txt", TKM_FORMAT_TEXT},
                   {".text", TKM_FORMAT_TEXT},       {".md", TKM_FORMAT_TEXT},
                   {".parquet", TKM_FORMAT_PARQUET}, {".pq", TKM_FORMAT_PARQUET},
                   {".arrow", TKM_FORMAT_ARROW},     {".arrows", TKM_FORMAT_ARROW},
                   {".feather", TKM_FORMAT_ARROW},   {".ipc", TKM_FORMAT_ARROW}};
    static const char *const unreadable[] = {".tar", ".tgz", ".zip", ".7z", ".bz2", ".lz4", ".br"};

    size_t size = strlen(path);
    tkm_name_facts facts = {.uncompressed_size = size};
    /* pandas' manual gives this name to ordinary Parquet whose pages use gzip. */
    if (ends_with(path, size, ".parquet.gzip"))
        return (tkm_name_facts){TKM_FORMAT_PARQUET, TKM_PLAIN, size};
    for (size_t i = 0; i < TKM_COUNT(compressions); i++) {
        if (!ends_with(path, size, compressions[i].suffix)) continue;
        facts.compression = compressions[i].compression;
        facts.uncompressed_size = size - strlen(compressions[i].suffix);
    }
    size = facts.uncompressed_size;
    for (size_t i = 0; i < TKM_COUNT(formats); i++) {
        if (ends_with(path, size, formats[i].suffix)) facts.format = formats[i].format;
    }
    for (size_t i = 0; i < TKM_COUNT(unreadable); i++)
        facts.is_unreadable |= ends_with(path, size, unreadable[i]);
    facts.is_prose = ends_with(path, size, ".md");
    return facts;
}

bool tkm_name_is_metadata(const char *path) {
    static const char *const patterns[] = {"readme",
                                           "readme.*",
                                           "licen[cs]e",
                                           "licen[cs]e.*",
                                           "state.json",
                                           "config.json",
                                           "metadata.json",
                                           "dataset_info.json",
                                           "dataset_infos.json",
                                           "dataset_dict.json",
                                           "_success",
                                           "_metadata",
                                           "_common_metadata",
                                           "cache-*.arrow",
                                           "*.lock",
                                           "md5sums*",
                                           "sha256sums*",
                                           "tokenmill.json",
                                           "thumbs.db",
                                           "desktop.ini"};
    const char *name = tkm_path_name(path);
    for (size_t i = 0; i < TKM_COUNT(patterns); i++) {
        /* The first byte settles most, which counts among millions of files. */
        if (patterns[i][0] != '*' && (patterns[i][0] | 0x20) != (name[0] | 0x20)) continue;
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0) return true;
    }
    return false;
}

static bool is_letter(char byte) {
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || (uint8_t)byte >= 0x80;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

const char *tkm_name_split(const char *path, size_t *at) {
    /* The words that `datasets` takes for splits, each with the split that it means. */
    static const char *const words[][2] = {
        {"train", "train"},      {"training", "train"}, {"validation", "validation"},
        {"valid", "validation"}, {"val", "validation"}, {"dev", "validation"},
        {"test", "test"},        {"testing", "test"},   {"eval", "test"},
        {"evaluation", "test"}};
    for (*at = 0; path[*at];) {
        size_t size = 0;
        while (is_letter(path[*at + size])) size++;
        for (size_t i = 0; size > 0 && i < TKM_COUNT(words); i++) {
            if (size == strlen(words[i][0]) && strncasecmp(path + *at, words[i][0], size) == 0)
                return words[i][1];
        }
        *at += TKM_MAX(size, 1);
    }
    return NULL;
}

bool tkm_name_shard(const char *path, tkm_shard_name *shard) {
    const char *name = tkm_path_name(path);
    for (const char *of = name; (of = strstr(of, "-of-")); of++) {
        const char *number = of;
        while (number > name && is_digit(number[-1])) number--;
        if (number == of || !is_digit(of[4])) continue;
        *shard = (tkm_shard_name){{path, (size_t)(number - path)},
                                  strtoull(number, NULL, 10),
                                  strtoull(of + 4, NULL, 10)};
        return true;
    }
    return false;
}
