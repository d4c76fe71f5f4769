/* Text rules: replacements, in order, that mean what str.replace and re.sub mean in Python. */
#ifndef TKM_STAGES_RULES_RULES_H
#define TKM_STAGES_RULES_RULES_H

#include "base/error.h"
#include "tokenmill/pack.h"

/* Compiled rules. Once all are added, any number of threads may share them. */
typedef struct tkm_rules tkm_rules;

tkm_status tkm_rules_new(tkm_rules **out, tkm_error *error);
void tkm_rules_free(tkm_rules *rules);

/* `given` has a replacement and either a literal or a regex, all valid UTF-8, and is not kept. */
tkm_status tkm_rules_add(tkm_rules *rules, const tkm_text_rule *given, tkm_error *error);

/* One thread's buffers and match state. */
typedef struct tkm_rewriter tkm_rewriter;

tkm_status tkm_rewriter_new(const tkm_rules *rules, tkm_rewriter **out, tkm_error *error);
void tkm_rewriter_free(tkm_rewriter *rewriter);

/* `text` is valid UTF-8. `*out` is `text` itself where no rule matched; otherwise it lives until
 * the next call. */
tkm_status tkm_rewriter_apply(tkm_rewriter *rewriter, tkm_bytes text, tkm_bytes *out,
                              tkm_error *error);

#endif
