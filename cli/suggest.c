/* "Did you mean": the nearest name by edit distance, where swapping neighbours is one edit. */
#include <ctype.h>
#include <string.h>

#include "frame.h"

enum { LONGEST_NAME = 48 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t edit_distance(tkm_bytes typed, tkm_bytes name) {
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= typed.size; i++) cost[i][0] = i;
    for (size_t j = 0; j <= name.size; j++) cost[0][j] = j;
    for (size_t i = 1; i <= typed.size; i++) {
        for (size_t j = 1; j <= name.size; j++) {
            bool same = tolower((unsigned char)typed.data[i - 1]) == name.data[j - 1];
            bool swapped = i > 1 && j > 1 && typed.data[i - 1] == name.data[j - 2] &&
                           typed.data[i - 2] == name.data[j - 1];
            size_t best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = smaller(best, cost[i - 1][j - 1] + !same);
            cost[i][j] = swapped ? smaller(best, cost[i - 2][j - 2] + 1) : best;
        }
    }
    return cost[typed.size][name.size];
}

void cli_suggestion_offer(cli_suggestion *suggestion, const char *name) {
    tkm_bytes typed = suggestion->typed;
    size_t size = strlen(name);
    if (typed.size > LONGEST_NAME || size > LONGEST_NAME) return;
    size_t distance = edit_distance(typed, (tkm_bytes){name, size});
    bool abbreviates = typed.size >= 3 && strncmp(name, typed.data, typed.size) == 0;
    if (!abbreviates && distance > (size + 1) / 3) return;
    if (suggestion->best && distance >= suggestion->distance) return;
    suggestion->best = name;
    suggestion->distance = distance;
}
