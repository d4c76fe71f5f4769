/* Storage callbacks that pass each request to another process, which has the store's client.
 *
 * That client is Python, and its network runtime does not survive fork(). In a process of its own
 * it serves the command too, needs none of the caller's GIL, and each worker of a data loader
 * starts its own. python/tokenmill/storage/_client.py describes what the two exchange. */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/folder.h"
#include "base/storage/storage.h"
#include "base/temporary.h"

#define PROTOCOL "1"
#define CHANNEL_BYTES (UINT64_C(1) << 32)
#define INSTALL "install it with: pip install \"tokenmill[cloud]\""

/* The client gets the descriptors from BELL_OUT on. Its end of LIFE closes when it dies. */
enum { BELL_IN, LIFE_OUT, BELL_OUT, LIFE_IN, MEMORY, FIRST_DONE };
enum { DESCRIPTORS = FIRST_DONE + TKM_MOST_REQUESTS };

typedef struct message_header {
    uint64_t status, size;
} message_header;

static struct client {
    pthread_mutex_t lock;
    pthread_cond_t has_freed;
    tkm_strings command;
    pid_t process; /* 0 while none runs. */
    bool has_died;
    tkm_digest settings; /* Of the environment that it was started in. */
    int descriptors[DESCRIPTORS];
    size_t open_count;
    uint32_t busy; /* A bit for each channel. */
} self = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void close_descriptors(void) {
    while (self.open_count > 0)
        if (self.descriptors[--self.open_count] >= 0) close(self.descriptors[self.open_count]);
    self.process = 0;
    self.has_died = false;
}

/* A child that kept the bell would keep its parent's client alive. */
static void forget_after_fork(void) {
    close_descriptors();
    self = (struct client){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, self.command};
}

static void stop(void) {
    pid_t process = self.process;
    close_descriptors();
    while (process && waitpid(process, NULL, 0) < 0 && errno == EINTR) continue;
}

/* A program may set its keys after a first request, as in a notebook. */
static tkm_digest digest_settings(void) {
    static const char *const prefixes[] = {"AWS_", "GOOGLE_", "AZURE_"};
    tkm_digest parts[2] = {{{0}}};
    for (char **entry = environ; entry && *entry; entry++) {
        for (size_t i = 0; i < TKM_COUNT(prefixes); i++) {
            if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) != 0) continue;
            parts[1] = tkm_digest_block(tkm_bytes_of(*entry));
            parts[0] = tkm_digest_combine(parts, TKM_COUNT(parts));
        }
    }
    return parts[0];
}

static bool open_descriptors(void) {
    int bell[2] = {-1, -1}, life[2] = {-1, -1}, *all = self.descriptors;
    bool ok = pipe2(bell, O_CLOEXEC) == 0 && pipe2(life, O_CLOEXEC) == 0;
    all[BELL_OUT] = bell[0], all[BELL_IN] = bell[1];
    all[LIFE_OUT] = life[0], all[LIFE_IN] = life[1];
    for (self.open_count = MEMORY; ok && self.open_count < DESCRIPTORS; self.open_count++) {
        all[self.open_count] = self.open_count == MEMORY ? memfd_create("tokenmill", MFD_CLOEXEC)
                                                         : eventfd(0, EFD_CLOEXEC);
        ok = all[self.open_count] >= 0;
    }
    return ok;
}

/* Returns an errno. The client must outlast a request to stop, while its caller saves its work. */
static int spawn(char **words, posix_spawn_file_actions_t *actions, posix_spawnattr_t *attributes) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT), sigaddset(&blocked, SIGTERM), sigaddset(&blocked, SIGHUP);
    int cause = posix_spawnattr_setsigmask(attributes, &blocked);
    if (!cause) cause = posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK);
    for (int stream = STDIN_FILENO; !cause && stream <= STDOUT_FILENO; stream++)
        cause = posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0);
    /* Duplicating a descriptor to itself lets it stay open in the new program. */
    for (size_t i = BELL_OUT; !cause && i < DESCRIPTORS; i++)
        cause = posix_spawn_file_actions_adddup2(actions, self.descriptors[i], self.descriptors[i]);
    return cause ? cause
                 : posix_spawnp(&self.process, words[0], actions, attributes, words, environ);
}

static int spawn_with(const char *numbers) {
    char **words = (char **)calloc(self.command.size + 3, sizeof *words);
    if (!words) return ENOMEM;
    for (size_t i = 0; i < self.command.size; i++) words[i] = self.command.data[i];
    words[self.command.size] = PROTOCOL;
    words[self.command.size + 1] = (char *)numbers;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    int cause = spawn(words, &actions, &attributes);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free((void *)words);
    return cause;
}

/* The reading end of the bell stays open here too, so that ringing it never raises SIGPIPE. */
static tkm_status start(tkm_error *error) {
    char numbers[DESCRIPTORS * 12] = "";
    int cause = open_descriptors() ? 0 : errno;
    for (size_t i = BELL_OUT, used = 0; !cause && i < DESCRIPTORS; i++)
        used += (size_t)snprintf(numbers + used, sizeof numbers - used, "%s%d", used ? "," : "",
                                 self.descriptors[i]);
    if (!cause) cause = spawn_with(numbers);
    if (!cause) {
        close(self.descriptors[LIFE_IN]);
        self.descriptors[LIFE_IN] = -1;
        return TKM_OK;
    }
    close_descriptors();
    return tkm_fail(error, TKM_ERR_IO, "the storage client %s does not start (%s)%s",
                    self.command.data[0], strerror(cause), cause == ENOENT ? "; " INSTALL : "");
}

static tkm_status take_channel(unsigned *channel, tkm_error *error) {
    tkm_digest settings = digest_settings();
    pthread_mutex_lock(&self.lock);
    while (self.busy == UINT32_MAX) pthread_cond_wait(&self.has_freed, &self.lock);
    if (!self.busy && (self.has_died || !tkm_digest_equal(settings, self.settings))) stop();
    if (!self.process) self.settings = settings;
    tkm_status status = self.process ? TKM_OK : start(error);
    *channel = (unsigned)__builtin_ctz(~self.busy);
    if (status == TKM_OK) self.busy |= UINT32_C(1) << *channel;
    pthread_mutex_unlock(&self.lock);
    return status;
}

static void give_back(unsigned channel, bool has_died) {
    pthread_mutex_lock(&self.lock);
    self.busy &= ~(UINT32_C(1) << channel);
    self.has_died |= has_died;
    pthread_cond_signal(&self.has_freed);
    pthread_mutex_unlock(&self.lock);
}

typedef struct exchange {
    const char *fields[6]; /* The request. */
    void *data;            /* Receives a reply of exactly `size` bytes, unless NULL. */
    size_t size;
    tkm_buffer text; /* Receives any other reply. */
    bool has_died;
} exchange;

static tkm_status await_reply(exchange *call, unsigned channel, tkm_error *error) {
    struct pollfd events[] = {{self.descriptors[FIRST_DONE + channel], POLLIN},
                              {self.descriptors[LIFE_OUT], POLLIN}};
    ssize_t rung = write(self.descriptors[BELL_IN], &(uint8_t){(uint8_t)channel}, 1);
    while (rung == 1 && poll(events, TKM_COUNT(events), -1) < 0 && errno == EINTR) continue;
    eventfd_t count;
    if (events[0].revents & POLLIN && eventfd_read(events[0].fd, &count) == 0) return TKM_OK;
    call->has_died = true;
    return tkm_fail(error, TKM_ERR_IO,
                    "the storage client has stopped; if it printed no reason, it may have run out "
                    "of memory");
}

static tkm_status converse(exchange *call, unsigned channel, tkm_error *error) {
    const tkm_file memory = {self.descriptors[MEMORY], "the storage client's memory"};
    const uint64_t at = channel * CHANNEL_BYTES, body = at + sizeof(message_header);
    tkm_buffer *text = &call->text;
    for (const char *const *field = call->fields; *field; field++)
        TKM_TRY(tkm_buffer_append(text, *field, strlen(*field) + 1, error));
    message_header header = {TKM_OK, text->size};
    TKM_TRY(tkm_file_write_at(&memory, at, &header, sizeof header, error));
    TKM_TRY(tkm_file_write_at(&memory, body, text->data, text->size, error));
    TKM_TRY(await_reply(call, channel, error));
    TKM_TRY(tkm_file_read_at(&memory, at, &header, sizeof header, error));
    if (header.status == TKM_OK && call->data)
        return header.size == call->size
                   ? tkm_file_read_at(&memory, body, call->data, call->size, error)
                   : tkm_fail(error, TKM_ERR_IO, "the server sent %" PRIu64 " bytes for %zu",
                              header.size, call->size);
    text->size = 0;
    TKM_TRY(TKM_RESERVE(text, header.size + 1, error));
    TKM_TRY(tkm_file_read_at(&memory, body, text->data, header.size, error));
    text->data[text->size = header.size] = '\0';
    if (header.size > TKM_MOST_READ_BYTES) tkm_temporary_discard(&memory, at, CHANNEL_BYTES);
    if (header.status == TKM_OK) return TKM_OK;
    return tkm_fail(error, (tkm_status)header.status, "%s", text->data);
}

static const char *next_field(const tkm_buffer *text, size_t *at) {
    const char *field = text->data + TKM_MIN(*at, text->size);
    *at += strlen(field) + 1;
    return field;
}

/* A reply that lists objects has four fields for each. A folder has no size. */
static tkm_status request(exchange call, tkm_object_fn visit, void *context, tkm_error *error) {
    unsigned channel;
    TKM_TRY(take_channel(&channel, error));
    tkm_status status = converse(&call, channel, error);
    give_back(channel, call.has_died);
    for (size_t at = 0; visit && status == TKM_OK && at < call.text.size;) {
        tkm_object object = {next_field(&call.text, &at)};
        object.version = next_field(&call.text, &at);
        const char *size = next_field(&call.text, &at);
        object.size = strtoull(size, NULL, 10);
        object.is_folder = !*size;
        object.modified = strtoll(next_field(&call.text, &at), NULL, 10);
        status = visit(context, &object, error);
    }
    tkm_buffer_free(&call.text);
    return status;
}

typedef struct decimal {
    char text[24];
} decimal;

static decimal decimal_of(uint64_t number) {
    decimal out;
    (void)snprintf(out.text, sizeof out.text, "%" PRIu64, number);
    return out;
}

static tkm_status list(void *unused, const char *folder, tkm_list_depth depth, tkm_object_fn visit,
                       void *context, tkm_error *error) {
    static const char *const verbs[] = {"list_children", "list_all", "list_any"};
    (void)unused;
    return request((exchange){{verbs[depth], folder}}, visit, context, error);
}

static tkm_status stat_object(void *unused, const char *address, tkm_object_fn visit, void *context,
                              tkm_error *error) {
    (void)unused;
    return request((exchange){{"stat", address}}, visit, context, error);
}

static tkm_status read_range(void *unused, const char *address, const tkm_object *object,
                             uint64_t offset, void *data, size_t size, tkm_error *error) {
    (void)unused;
    decimal begin = decimal_of(offset), end = decimal_of(offset + size);
    bool is_whole = size == object->size;
    return request(
        (exchange){
            {"read", address, object->version, is_whole ? NULL : begin.text, end.text}, data, size},
        NULL, NULL, error);
}

static tkm_status put(void *unused, const char *address, const char *file, const char *replaces,
                      tkm_error *error) {
    (void)unused;
    return request((exchange){{"put", address, file, replaces}}, NULL, NULL, error);
}

static tkm_status copy(void *unused, const char *from, const char *to, uint64_t size,
                       tkm_error *error) {
    (void)unused;
    decimal bytes = decimal_of(size);
    return request((exchange){{"copy", to, from, bytes.text}}, NULL, NULL, error);
}

static tkm_status remove_object(void *unused, const char *address, tkm_error *error) {
    (void)unused;
    return request((exchange){{"remove", address}}, NULL, NULL, error);
}

static void watch_for_fork(void) {
    (void)pthread_atfork(NULL, NULL, forget_after_fork);
}

tkm_status tkm_set_storage_client(const char *const *command, tkm_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!command || !*command) return tkm_fail(error, TKM_ERR_ARGUMENT, "the client has no name");
    pthread_once(&once, watch_for_fork);
    TKM_TRY(tkm_set_storage(NULL, error));
    stop();
    tkm_strings_free(&self.command);
    for (; *command; command++) TKM_TRY(tkm_strings_take(&self.command, strdup(*command), error));
    return tkm_set_storage(&(tkm_storage_callbacks){sizeof(tkm_storage_callbacks), NULL, list,
                                                    stat_object, read_range, put, copy,
                                                    remove_object},
                           error);
}
