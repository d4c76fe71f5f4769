/* Reading a tokenizer's text files, as JSON or by lines. Errors get the file's name and line. */
#ifndef TKM_TOKENIZER_LOAD_TEXT_FILES_H
#define TKM_TOKENIZER_LOAD_TEXT_FILES_H

#include "base/json_scan.h"
#include "tokenizer/load/loader.h"

/* Puts the path of the store's file before the message unless `status` is TKM_OK, and returns it.
 * A `line` of 0 is left out. */
tkm_status tkm_load_blame(const tkm_loader *loader, const char *name, size_t line,
                          tkm_status status);

/* The file without its BOM, checked to be UTF-8. */
tkm_status tkm_load_text(tkm_loader *loader, const char *name, tkm_bytes *text);

/* Calls `read` for each line, which LF or CRLF ends. `index` counts from 0. */
typedef tkm_status (*tkm_line_fn)(tkm_loader *loader, tkm_bytes line, size_t index, void *context);
tkm_status tkm_load_lines(tkm_loader *loader, const char *name, tkm_line_fn read, void *context);

/* Calls `read` for each member of the next object; it must consume the value. `key` lasts until
 * the next string is read. */
typedef tkm_status (*tkm_member_fn)(tkm_loader *loader, tkm_json *json, tkm_bytes key,
                                    void *context);
tkm_status tkm_load_members(tkm_loader *loader, tkm_json *json, tkm_member_fn read, void *context);

/* The same for a file that is one object. */
tkm_status tkm_load_object_file(tkm_loader *loader, const char *name, tkm_member_fn read,
                                void *context);

/* A tkm_member_fn that puts the member into the Jansson object `object`. */
tkm_status tkm_load_keep_member(tkm_loader *loader, tkm_json *json, tkm_bytes key, void *object);

/* Reads a file that is one object into `*out`, which is the caller's also on failure. An absent
 * file leaves it NULL. */
tkm_status tkm_load_optional_object(tkm_loader *loader, const char *name, json_t **out);

/* A tkm_member_fn that appends a token to the model's vocabulary, which the caller then indexes. */
tkm_status tkm_load_vocab_member(tkm_loader *loader, tkm_json *json, tkm_bytes key, void *unused);

tkm_status tkm_load_id(tkm_json *json, uint32_t *id);

/* An id in decimal digits alone; TKM_NO_ID if `text` is anything else. */
uint32_t tkm_parse_id(tkm_bytes text);

/* Reads an added token's object onto `list`. An "id" member replaces `id`. */
tkm_status tkm_load_listed_token(tkm_loader *loader, tkm_json *json, uint32_t id,
                                 tkm_listed_tokens *list);

#endif
