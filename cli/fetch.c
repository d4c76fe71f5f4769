#include "fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"

static void free_words(char **words) {
    for (char **word = words; *word; word++) free(*word);
    free((void *)words);
}

/* A value is joined to its flag, so that none can be taken for a flag itself. */
static bool add_word(char **words, size_t *count, const char *flag, const char *value) {
    char *word;
    if (asprintf(&word, "%s%s", flag, value) < 0) return false;
    words[(*count)++] = word;
    return true;
}

/* `--include` cannot serve: clients before 1.0 keep only the last one, and later ones take only one
 * value for each. All of them read two or more operands as patterns, and one as a file's name. */
static char **spell_command(const tkm_fetch_request *request) {
    enum { OTHER_WORDS = 7 };
    char **words = (char **)calloc(request->pattern_count + OTHER_WORDS, sizeof *words);
    if (!words) return NULL;
    size_t count = 0, operands = request->pattern_count;
    if (operands == 1 && !request->is_one_file) operands = 2;
    bool ok = add_word(words, &count, "hf", "") && add_word(words, &count, "download", "") &&
              add_word(words, &count, "", request->repository);
    for (size_t i = 0; ok && i < operands; i++) {
        const char *pattern = request->patterns[i % request->pattern_count];
        bool looks_like_flag = pattern[0] == '-';
        ok = add_word(words, &count, looks_like_flag ? "[-]" : "", pattern + looks_like_flag);
    }
    if (ok && strcmp(request->repository_type, "model") != 0)
        ok = add_word(words, &count, "--repo-type=", request->repository_type);
    if (ok && request->revision) ok = add_word(words, &count, "--revision=", request->revision);
    if (ok) return words;
    free_words(words);
    return NULL;
}

static void print_for_shell(const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=";
    const char *quote = word[strspn(word, plain)] ? "'" : "";
    fprintf(stderr, " %s", quote);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", stderr);
        else
            fputc((unsigned char)*word < ' ' ? '?' : *word, stderr);
    }
    fputs(quote, stderr);
}

/* pip installs the client beside this command, in a folder that may not be on the PATH. */
static int spawn_beside(pid_t *child, const posix_spawn_file_actions_t *actions, char **words) {
    char path[PATH_MAX];
    ssize_t size = readlink("/proc/self/exe", path, sizeof path - sizeof "hf");
    char *slash = size > 0 ? memrchr(path, '/', (size_t)size) : NULL;
    if (!slash) return ENOENT;
    memcpy(slash + 1, "hf", sizeof "hf");
    return posix_spawn(child, path, actions, NULL, words, environ);
}

/* The command's stdin and stdout carry data, so the client gets neither. Returns an errno. */
static int spawn_client(pid_t *child, char **words, bool is_quiet) {
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause) return cause;
    cause = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!cause)
        cause = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!cause && is_quiet)
        cause = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!cause) cause = posix_spawnp(child, words[0], &actions, NULL, words, environ);
    if (cause == ENOENT) cause = spawn_beside(child, &actions, words);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static tkm_status run_client(const tkm_fetch_request *request, char **words, tkm_error *error) {
    const char *repository = request->repository;
    /* Otherwise the client also asks the package index for news of itself, and prints hints. */
    setenv("HF_HUB_DISABLE_UPDATE_CHECK", "1", 0);
    pid_t child;
    int cause = spawn_client(&child, words, request->is_optional), result;
    if (cause && request->is_optional) return TKM_ERR_NOT_FOUND;
    if (cause) {
        cli_note("To fetch %s, run:", repository);
        fputc(' ', stderr);
        for (char **word = words; *word; word++) print_for_shell(*word);
        fputc('\n', stderr);
        return cli_error(error, TKM_ERR_NOT_FOUND,
                         "%s: not all in the cache, and the hf client %s%s; install it with `pip "
                         "install huggingface_hub`",
                         repository, cause == ENOENT ? "is not on the PATH" : "does not start: ",
                         cause == ENOENT ? "" : strerror(cause));
    }
    if (!request->is_one_file) cli_note("Fetching %s with the hf client", repository);
    while (waitpid(child, &result, 0) < 0) {
        if (errno != EINTR)
            return cli_error(error, TKM_ERR_IO, "cannot wait for hf: %s", strerror(errno));
    }
    if (WIFSIGNALED(result))
        return cli_error(error, TKM_ERR_CANCELLED, "%s: the download was stopped", repository);
    if (WEXITSTATUS(result) == 0) return TKM_OK;
    return cli_error(
        error, TKM_ERR_NOT_FOUND,
        "%s: not all in the cache, and `hf download` failed; check the name, and for a "
        "gated repository run `hf auth login`",
        repository);
}

tkm_status cli_fetch(void *context, const tkm_fetch_request *request, tkm_error *error) {
    (void)context;
    char **words = spell_command(request);
    if (!words) return cli_error(error, TKM_ERR_MEMORY, "out of memory");
    tkm_status status = run_client(request, words, error);
    free_words(words);
    return status;
}
