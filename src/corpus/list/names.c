#include "corpus/list/names.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#include "base/folder.h"

static bool ends_with(const char *path, size_t size, const char *suffix) {
    size_t length = strlen(suffix);
    return size >= length && strncasecmp(path + size - length, suffix, length) == 0;
}

static bool has_suffix_among(const char *path, const char *const *suffixes, size_t count) {
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < count; i++)
        if (strcasecmp(dot + 1, suffixes[i]) == 0) return true;
    return false;
}

tkm_name_facts tkm_name_facts_of(const char *path) {
    static const struct {
        const char *suffix;
        tkm_compression compression;
    } compressions[] = {{".gz", TKM_GZIP},   {".gzip", TKM_GZIP}, {".zst", TKM_ZSTD},
                        {".zstd", TKM_ZSTD}, {".xz", TKM_XZ},     {".bz2", TKM_BZIP2}};
    static const struct {
        const char *suffix;
        tkm_input_format format;
    } formats[] = {{".jsonl", TKM_FORMAT_JSONL},     {".ndjson", TKM_FORMAT_JSONL},
                   {".json", TKM_FORMAT_JSON},       {".csv", TKM_FORMAT_CSV},
                   {".tsv", TKM_FORMAT_TSV},         {".txt", TKM_FORMAT_TEXT},
                   {".text", TKM_FORMAT_TEXT},       {".md", TKM_FORMAT_TEXT},
                   {".parquet", TKM_FORMAT_PARQUET}, {".pq", TKM_FORMAT_PARQUET},
                   {".arrow", TKM_FORMAT_ARROW},     {".arrows", TKM_FORMAT_ARROW},
                   {".feather", TKM_FORMAT_ARROW},   {".ipc", TKM_FORMAT_ARROW},
                   {".wet", TKM_FORMAT_WET}};
    static const char *const unreadable[] = {".7z", ".rar", ".lz4", ".br"};
    static const char *const archives[] = {".tar", ".tgz", ".tbz2", ".txz", ".tzst", ".zip"};

    size_t size = strlen(path);
    tkm_name_facts facts = {.uncompressed_size = size};
    /* Writers add the codec of a Parquet file's pages to its name. Whether the whole file is
     * compressed too is seen when it is opened. */
    static const char *const codecs[] = {"snappy", "sz", "lz4", "br", "brotli"};
    const char *parquet = strcasestr(tkm_path_name(path), ".parquet.");
    if (parquet && !strchr(parquet + strlen(".parquet."), '.') &&
        has_suffix_among(path, codecs, TKM_COUNT(codecs)))
        return (tkm_name_facts){TKM_FORMAT_PARQUET, TKM_PLAIN, size, (size_t)(parquet - path)};
    for (size_t i = 0; i < TKM_COUNT(compressions); i++) {
        if (!ends_with(path, size, compressions[i].suffix)) continue;
        facts.compression = compressions[i].compression;
        facts.uncompressed_size = size - strlen(compressions[i].suffix);
    }
    size = facts.stem_size = facts.uncompressed_size;
    for (size_t i = 0; i < TKM_COUNT(formats); i++) {
        if (!ends_with(path, size, formats[i].suffix)) continue;
        facts.format = formats[i].format;
        facts.stem_size = size - strlen(formats[i].suffix);
    }
    if (tkm_format_is_columnar(facts.format)) facts.compression = TKM_PLAIN;
    for (size_t i = 0; i < TKM_COUNT(unreadable); i++)
        facts.is_unreadable |= ends_with(path, size, unreadable[i]);
    for (size_t i = 0; i < TKM_COUNT(archives); i++)
        facts.is_archive |= ends_with(path, size, archives[i]);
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
                                           "sha1sums*",
                                           "sha512sums*",
                                           "dummy_data.zip",
                                           "sha256sums*",
                                           "tokenmill.json",
                                           "thumbs.db",
                                           "desktop.ini"};
    const char *name = tkm_path_name(path);
    for (size_t i = 0; i < TKM_COUNT(patterns); i++) {
        /* The first byte settles most, which counts among millions of files. */
        if (patterns[i][0] != '*' && (patterns[i][0] | 0x20) != (name[0] | 0x20)) continue;
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) != 0) continue;
        /* "readme.jsonl" and "license.parquet" are tables with such a subject. */
        tkm_input_format format = tkm_name_facts_of(name).format;
        return !format || format == TKM_FORMAT_TEXT || !tkm_path_has_suffix(patterns[i], "*");
    }
    return false;
}

tkm_name_role tkm_name_role_of(const char *path) {
    static const char *const sources[] = {"py",   "ipynb", "sh",  "r",   "sql", "yaml", "yml",
                                          "toml", "cfg",   "ini", "bib", "cff", "rst",  "md"};
    static const char *const companions[] = {"png", "jpg", "jpeg", "gif", "svg",    "webp",
                                             "crc", "md5", "sha1", "pyc", "sha256", "sha512",
                                             "sig", "asc", "idx",  "log", "npy"};
    static const char *const names[] = {"makefile", "dockerfile", "citation", "notice",
                                        "copying",  "changelog",  "nohup.out"};
    if (has_suffix_among(path, sources, TKM_COUNT(sources))) return TKM_ROLE_SOURCE;
    if (has_suffix_among(path, companions, TKM_COUNT(companions))) return TKM_ROLE_COMPANION;
    for (size_t i = 0; i < TKM_COUNT(names); i++)
        if (strcasecmp(tkm_path_name(path), names[i]) == 0) return TKM_ROLE_COMPANION;
    return TKM_ROLE_UNKNOWN;
}

/* pyarrow skips every such name, and `datasets` only folders that begin with two underscores. Names
 * such as "_posts/a.md" and "_8fJq.json" are data, and so is the partition "_year=2024". */
bool tkm_name_is_scratch(const char *path, tkm_input_format format) {
    const char *file = tkm_path_name(path);
    for (const char *at = path; at < file; at += strcspn(at, "/") + 1) {
        if (*at != '_' || at[strcspn(at, "=/")] == '=') continue;
        if (format != TKM_FORMAT_TEXT || strncmp(at, "_temporary/", strlen("_temporary/")) == 0 ||
            strncmp(at, "__pycache__/", strlen("__pycache__/")) == 0)
            return true;
    }
    return *file == '_' && (!format || tkm_format_is_columnar(format));
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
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
