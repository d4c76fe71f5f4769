/** The options of packing and counting, by name.
 *
 *  One table describes them all. The command's flags, a recipe's keys and Python's keywords come
 *  from it, so a C program can set whatever they can. */
#ifndef TOKENMILL_OPTION_H
#define TOKENMILL_OPTION_H

#include "tokenmill/base.h"

typedef enum tkm_option_kind {
    TKM_OPTION_SWITCH = 0,   /**< "true" or "false". With "no_" before its name, the opposite. */
    TKM_OPTION_COUNT = 1,    /**< A whole number, as tkm_parse_count() reads it. */
    TKM_OPTION_NUMBER = 2,   /**< From 0 up. */
    TKM_OPTION_FRACTION = 3, /**< From 0 to 1: "0.05" or "5%". */
    TKM_OPTION_TEXT = 4,     /**< UTF-8. With `choices`, one of them. */
    TKM_OPTION_PATH = 5,     /**< In a recipe, it starts from the recipe's folder. */
    TKM_OPTION_PAIR = 6      /**< "NAME=VALUE". A recipe or Python gives a mapping of them. */
} tkm_option_kind;

/** What a job is for. `plan` takes the options of `pack`. */
enum { TKM_FOR_PACK = 1, TKM_FOR_COUNT = 2, TKM_FOR_CURATE = 4, TKM_FOR_TRAIN = 8 };

enum {
    /** Takes many values. Choices may also be given at once, as "a,b". */
    TKM_OPTION_LIST = 1,
    /** May also be set for one source. */
    TKM_OPTION_IN_SOURCE = 2,
    /** Changes no byte that is written, so the contract leaves it out. */
    TKM_OPTION_SAME_BYTES = 4,
    /** The contract holds what follows from it, such as an id or a digest, not the value. */
    TKM_OPTION_OWN_TERM = 8,
    /** The command makes no flag of it. */
    TKM_OPTION_NO_FLAG = 16,
    /** It belongs to one run, so a recipe has no key for it. */
    TKM_OPTION_NO_KEY = 32,
    /** In its flag, \n and \t stand for a line end and a tab, which shells make hard to type. */
    TKM_OPTION_ESCAPES = 64
};

/** A row of the table. Later versions may add fields. */
typedef struct tkm_option {
    const char *name; /**< The key and the keyword. The flag has "-" for "_". */
    tkm_option_kind kind;
    uint32_t commands;          /**< TKM_FOR_* bits. */
    const char *group;          /**< Its heading in --help. */
    const char *value_name;     /**< Such as "FILE". NULL for a switch and for choices. */
    const char *help;           /**< A phrase, which names the default. */
    const char *fallback;       /**< The default, as it would be typed. NULL: off, 0 or none. */
    const char *const *choices; /**< NULL ends them. */
    uint64_t min, max;          /**< For a count. A `max` of 0 means no limit. */
    uint32_t traits;            /**< TKM_OPTION_LIST and the bits after it. */
    const char *needs;          /**< The option without which this one does nothing, or NULL. */
    char short_name;            /**< The letter of its short flag, or 0. */
} tkm_option;

/** The rows live as long as the process. NULL past the last. */
TKM_API const tkm_option *tkm_option_at(size_t index);

/** Values of options. Whatever is set counts as given, so 0 and "false" win over a recipe too. */
typedef struct tkm_option_values tkm_option_values;

/** `command` is one TKM_FOR_* bit. The caller releases `*out` with tkm_option_values_free(). */
TKM_API tkm_status tkm_option_values_new(uint32_t command, tkm_option_values **out,
                                         tkm_error *error);
TKM_API void tkm_option_values_free(tkm_option_values *values);

/** Checks `text` and keeps a copy. A list gains it as an item, or is emptied by NULL; any other
 *  option loses its earlier value. A name that the command does not take is TKM_ERR_ARGUMENT. */
TKM_API tkm_status tkm_option_set(tkm_option_values *values, const char *name, const char *text,
                                  tkm_error *error);

/** From now on, every message in this process names options as Python's keywords
 *  (on_error="skip"), not as flags (--on-error skip). Call it before any other function. */
TKM_API void tkm_name_options_as_keywords(void);

#endif
