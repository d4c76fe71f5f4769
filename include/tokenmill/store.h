/** A model's files by name, wherever they are: a folder, one file, the Hugging Face cache, a DDUF
 *  archive or memory. Loaders read from a store and never learn which kind it is. */
#ifndef TOKENMILL_STORE_H
#define TOKENMILL_STORE_H

#include "tokenmill/base.h"

/** Any number of threads may share a store. It never writes. */
typedef struct tkm_store tkm_store;

/** What a cached snapshot must hold to be chosen, and so what is fetched. Combine them with `|`. */
enum {
    TKM_NEED_TOKENIZER = 1, /**< A tokenizer, in any of its forms. */
    TKM_NEED_CONFIG = 2,    /**< The configuration of a model, adapter or pipeline. */
    TKM_NEED_WEIGHTS = 4    /**< The weights, with all their shards. */
};

/** The files that a cache lacks. New fields may be added at the end. */
typedef struct tkm_fetch_request {
    const char *repository;      /**< Such as "Qwen/Qwen3-0.6B". */
    const char *repository_type; /**< "model" or "dataset". */
    const char *revision;        /**< NULL for the default branch. */
    const char *const *patterns; /**< As `allow_patterns` of huggingface_hub; some match nothing. */
    size_t pattern_count;
    /** The cache may do without these files. A failure is passed over, so do not report it. */
    bool is_optional;
    /** The one pattern is a plain name, for hf_hub_download(), which records it if it is absent. */
    bool is_one_file;
} tkm_fetch_request;

/** Downloads the files into the default cache. The library itself never opens a socket. */
typedef tkm_status (*tkm_fetch_fn)(void *context, const tkm_fetch_request *request,
                                   tkm_error *error);

/** A NULL or empty string means "not given". */
typedef struct tkm_store_options {
    size_t struct_size;
    const char *subfolder; /**< A component of the folder, snapshot or archive. */

    /* The rest applies to hub names only. */
    const char *revision;        /**< A branch, tag or commit. No other one is ever used. */
    const char *cache_dir;       /**< Default: as huggingface_hub reads the environment. */
    const char *repository_type; /**< "model" (the default) or "dataset". */
    size_t needs;                /**< TKM_NEED_* flags. */
    const char *variant;         /**< Of the weights that TKM_NEED_WEIGHTS asks for: "fp16". */
    /** More files that the snapshot must hold. Each is a file, a folder, a glob (`**` spans
     *  folders), or a choice such as "tokenizer.json|vocab.json+merges.txt". */
    const char *const *required;
    size_t required_count;
    /** Called, perhaps more than once, where files are or may be missing, unless `cache_dir` or
     *  HF_HUB_OFFLINE is set. */
    tkm_fetch_fn fetch;
    tkm_warning_fn warn;
    void *context; /**< For both callbacks. */
} tkm_store_options;
#define TKM_STORE_OPTIONS_INIT                                                                     \
    { sizeof(tkm_store_options) }

/** Opens a folder, a `.dduf` archive, any other file (as a store of that one file) or, where no
 *  such path exists, a hub name. Keeps no argument; `options` may be NULL. */
TKM_API tkm_status tkm_store_open(const char *source, const tkm_store_options *options,
                                  tkm_store **out, tkm_error *error);

typedef struct tkm_named_bytes {
    const char *name;
    tkm_bytes content;
} tkm_named_bytes;

/** Makes a store from copies of `files`. Messages call it `label`. */
TKM_API tkm_status tkm_store_from_memory(const char *label, const tkm_named_bytes *files,
                                         size_t count, tkm_store **out, tkm_error *error);

/** Opens a subfolder as a store of its own. The two may be freed in either order. */
TKM_API tkm_status tkm_store_enter(const tkm_store *store, const char *subfolder, tkm_store **out,
                                   tkm_error *error);

/** Accepts NULL. What was opened from the store stays valid. */
TKM_API void tkm_store_free(tkm_store *store);

/** The store's name in messages: its path, or "ARCHIVE/SUBFOLDER". */
TKM_API const char *tkm_store_label(const tkm_store *store);

/** The files, and the folders, directly in the store, sorted bytewise; NULL past the last. */
TKM_API const char *tkm_store_file_name(const tkm_store *store, size_t index);
TKM_API const char *tkm_store_folder_name(const tkm_store *store, size_t index);

/** `name` may lead into subfolders. A dangling link is a missing file. */
TKM_API bool tkm_store_has(const tkm_store *store, const char *name);

/** Maps a file. The bytes last as long as the store, and have no particular alignment. */
TKM_API tkm_status tkm_store_read(const tkm_store *store, const char *name, tkm_bytes *out,
                                  tkm_error *error);

/** Finds the cached snapshot of a hub repository. `*path` is its folder, followed by the subfolder
 *  if one is given; release it with tkm_free(). A miss is TKM_ERR_NOT_FOUND, and its message lists
 *  the places searched and what each snapshot lacks. */
TKM_API tkm_status tkm_hub_resolve(const char *name, const tkm_store_options *options, char **path,
                                   tkm_error *error);

#endif
