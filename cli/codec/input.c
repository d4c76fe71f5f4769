#include "codec/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tokenmill/storage.h"

#define BLOCK_SIZE ((size_t)2 << 20)

static bool starts_with(tkm_bytes text, const char *mark) {
    return text.size >= strlen(mark) && memcmp(text.data, mark, strlen(mark)) == 0;
}

tkm_status cli_input_open(cli_input *input, const cli_args *args, tkm_error *error) {
    cli_list operands = cli_operands(args);
    return cli_input_open_path(input, operands.size > 0 ? operands.data[0] : "-", error);
}

tkm_status cli_input_open_path(cli_input *input, const char *path, tkm_error *error) {
    *input = (cli_input){.name = "standard input", .descriptor = STDIN_FILENO, .line = 1};
    if (tkm_is_remote(path))
        return cli_error(error, TKM_ERR_UNSUPPORTED,
                         "%s: this command reads only local files; download it, or pipe it to '-'",
                         path);
    if (strcmp(path, "-") != 0) {
        input->name = path;
        input->descriptor = open(input->name, O_RDONLY | O_CLOEXEC);
        if (input->descriptor < 0)
            return cli_error(error, TKM_ERR_IO, "%s: cannot open: %s", input->name,
                             strerror(errno));
    }
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    tkm_status status = cli_input_fill(input, strlen(byte_order_mark), error);
    if (status != TKM_OK) return status;
    if (starts_with(input->unread, byte_order_mark)) cli_input_take(input, strlen(byte_order_mark));
    if (starts_with(input->unread, "\xFF\xFE") || starts_with(input->unread, "\xFE\xFF"))
        return cli_error(error, TKM_ERR_FORMAT, "%s: the text is UTF-16; save it as UTF-8",
                         input->name);
    return TKM_OK;
}

void cli_input_close(cli_input *input) {
    if (input->descriptor > STDIN_FILENO) close(input->descriptor);
    free(input->memory);
}

static tkm_status make_room(cli_input *input, tkm_error *error) {
    size_t kept = input->unread.size;
    if (kept > 0 && input->unread.data != input->memory)
        memmove(input->memory, input->unread.data, kept);
    if (input->capacity - kept < BLOCK_SIZE) {
        size_t capacity = 2 * (kept + BLOCK_SIZE);
        char *memory = realloc(input->memory, capacity);
        if (!memory) return cli_error(error, TKM_ERR_MEMORY, "%s: out of memory", input->name);
        input->memory = memory;
        input->capacity = capacity;
    }
    input->unread.data = input->memory;
    return TKM_OK;
}

tkm_status cli_input_read(cli_input *input, tkm_error *error) {
    /* A program at the other end of two pipes may wait for our answer before it writes more. */
    tkm_status status = cli_flush(error);
    if (status == TKM_OK) status = make_room(input, error);
    if (status != TKM_OK) return status;
    ssize_t got;
    do got = read(input->descriptor, input->memory + input->unread.size, BLOCK_SIZE);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return cli_error(error, TKM_ERR_IO, "%s: cannot read: %s", input->name, strerror(errno));
    input->unread.size += (size_t)got;
    input->at_end = got == 0;
    return TKM_OK;
}

tkm_status cli_input_fill(cli_input *input, size_t size, tkm_error *error) {
    tkm_status status = TKM_OK;
    while (status == TKM_OK && input->unread.size < size && !input->at_end)
        status = cli_input_read(input, error);
    return status;
}

tkm_bytes cli_input_take(cli_input *input, size_t size) {
    tkm_bytes taken = {input->unread.data, size};
    const char *end = taken.data + size;
    for (const char *at = taken.data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        input->line++;
    input->unread = (tkm_bytes){end, input->unread.size - size};
    input->searched = 0;
    return taken;
}

static bool is_blank(tkm_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\0' || !strchr(" \t\r\n", text.data[i])) return false;
    }
    return true;
}

bool cli_input_line(cli_input *input, tkm_bytes *text, uint64_t *line) {
    while (input->unread.size > 0) {
        tkm_bytes unread = input->unread;
        const char *end =
            memchr(unread.data + input->searched, '\n', unread.size - input->searched);
        input->searched = unread.size;
        if (!end && !input->at_end) break;
        *line = input->line;
        *text = cli_input_take(input, end ? (size_t)(end - unread.data) + 1 : unread.size);
        if (!is_blank(*text)) return true;
    }
    return false;
}

tkm_status cli_input_blame(const cli_input *input, uint64_t line, tkm_status status,
                           tkm_error *error) {
    if (status == TKM_OK) return TKM_OK;
    tkm_error cause = *error;
    return cli_error(error, status, "%s:%" PRIu64 ": %s%s", input->name, line, cause.message,
                     status == TKM_ERR_NOT_FOUND ? "; choose one with --field" : "");
}
