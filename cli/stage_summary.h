/* The lines that say what stages did to a source. */
#ifndef TKM_CLI_STAGE_SUMMARY_H
#define TKM_CLI_STAGE_SUMMARY_H

#include <jansson.h>
#include <stdbool.h>

typedef void (*cli_line_fn)(const char *format, ...);

/* `source` is one of a manifest's `sources`, or the result of `count`. Lines begin with `indent`.
 */
void cli_stage_summary(const json_t *source, const char *indent, cli_line_fn print);

/* For each source of a manifest: what came in, what each stage took, and what is left. */
void cli_funnel(const json_t *manifest, bool shows_samples, cli_line_fn print);

#endif
