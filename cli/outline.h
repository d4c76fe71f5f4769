/* A JSON description, printed for people as indented lines of names and values. */
#ifndef TKM_CLI_OUTLINE_H
#define TKM_CLI_OUTLINE_H

#include <jansson.h>

/* Leaves out members that are null or empty, and cuts long lists short. */
void cli_print_outline(json_t *object);

#endif
