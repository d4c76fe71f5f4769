/* An expression of --where, and a record's fields on the next line. */
#include <stdlib.h>

#include "chat/jinja/condition.h"
#include "fuzz.h"

static bool test_each_way(const jinja_condition *condition, tkm_bytes fields) {
    const tkm_record records[] = {{fields},
                                  {fields, fields, TKM_FIELDS_OF_JSON},
                                  {fields, fields, TKM_FIELDS_OF_TABLE},
                                  {fields, fields, TKM_FIELDS_OF_CSV}};
    jinja_tester *tester;
    FUZZ_MUST(tkm_tester_new(condition, &tester, &fuzz_error));
    bool is_judged = false, holds;
    for (size_t i = 0; i < TKM_COUNT(records); i++)
        is_judged |= FUZZ_ACCEPTS(tkm_tester_run(tester, &records[i], &holds, &fuzz_error));
    tkm_tester_free(tester);
    return is_judged;
}

bool fuzz_target(tkm_bytes input) {
    if (!fuzz_is_utf8(input)) return false;
    tkm_bytes line = fuzz_take_until(&input, "\n");
    char *expression = strndup(line.data, line.size);
    jinja_condition *condition;
    bool accepted = FUZZ_ACCEPTS(tkm_condition_parse(expression, &condition, &fuzz_error)) &&
                    test_each_way(condition, input);
    tkm_condition_free(condition);
    free(expression);
    return accepted;
}
