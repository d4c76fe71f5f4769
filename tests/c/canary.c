/* Makes the mistake that the named sanitizer must report. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static volatile int counter;

static void *count_for_a_while(void *unused) {
    for (int i = 0; i < 100000; i++) counter++;
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 2) return EXIT_FAILURE;
    if (strcmp(argv[1], "address") == 0) {
        /* Behind a volatile pointer, so that UBSan cannot see the size and report it first. */
        char *volatile bytes = calloc(1, 1);
        if (bytes) counter = (unsigned char)bytes[argc];
        free(bytes);
    } else if (strcmp(argv[1], "undefined") == 0) {
        counter = INT_MAX;
        counter += argc;
    } else {
        pthread_t thread;
        if (pthread_create(&thread, NULL, count_for_a_while, NULL) != 0) return EXIT_FAILURE;
        count_for_a_while(NULL);
        pthread_join(thread, NULL);
    }
    return EXIT_SUCCESS;
}
