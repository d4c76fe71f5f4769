/* The one input of `encode` and `decode`: a file or stdin, read a block at a time. */
#ifndef TKM_CLI_CODEC_INPUT_H
#define TKM_CLI_CODEC_INPUT_H

#include "cli.h"

typedef struct cli_input {
    const char *name;
    int descriptor;
    char *memory;
    size_t capacity;
    tkm_bytes unread; /* In `memory`. Callers take from its start with cli_input_take(). */
    size_t searched;  /* So many unread bytes hold no line break. */
    uint64_t line;    /* Where `unread` begins. */
    bool at_end;      /* All that is left is in `unread`. */
} cli_input;

/* Opens the command's operand, or `path`, and drops a byte order mark. Close it on failure too. */
tkm_status cli_input_open(cli_input *input, const cli_args *args, tkm_error *error);
tkm_status cli_input_open_path(cli_input *input, const char *path, tkm_error *error);
void cli_input_close(cli_input *input);

/* Adds what one read gives to `unread`, which may move. */
tkm_status cli_input_read(cli_input *input, tkm_error *error);

/* Reads until `unread` has `size` bytes, or the input ends. */
tkm_status cli_input_fill(cli_input *input, size_t size, tkm_error *error);

tkm_bytes cli_input_take(cli_input *input, size_t size);

/* Takes the next whole line of `unread` that is not blank. False if there is none. */
bool cli_input_line(cli_input *input, tkm_bytes *text, uint64_t *line);

/* Puts "FILE:LINE: " before the message, and returns `status`. */
tkm_status cli_input_blame(const cli_input *input, uint64_t line, tkm_status status,
                           tkm_error *error);

#endif
