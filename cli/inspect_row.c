#include "inspect_row.h"

#include <stdlib.h>
#include <string.h>

#include "codec/marked.h"

/* A row's ids, and which of them are trained. */
typedef struct shown_row {
    tkm_ids ids;
    char *trained;
    const int32_t *lengths; /* Of its sequences; NULL if it is one. */
    size_t sequences;
    size_t thirds[3]; /* The lengths of a pair's prompt, chosen and rejected reply. */
    size_t third_count;
} shown_row;

static tkm_status read_columns(const tkm_dataset *dataset, uint64_t row, shown_row *out,
                               tkm_error *error) {
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    for (size_t column = 0; column < info->column_count; column++) {
        const char *name = info->columns[column];
        const void *values;
        size_t count;
        tkm_status status = tkm_dataset_row(dataset, row, column, &values, &count, error);
        if (status != TKM_OK) return status;
        if (strcmp(name, "seq_lengths") == 0) out->lengths = values, out->sequences = count;
        if (strcmp(info->columns[0], "prompt_ids") == 0) out->thirds[out->third_count++] = count;
        for (size_t i = 0; strcmp(name, "labels") == 0 && i < count; i++)
            out->trained[i] = (char)((info->column_types[column] == TKM_ID_INT64
                                          ? ((const int64_t *)values)[i]
                                          : ((const int32_t *)values)[i]) != TKM_IGNORED_LABEL);
    }
    if (out->third_count > 0)
        memset(out->trained + out->thirds[0], 1, out->ids.size - out->thirds[0]);
    return TKM_OK;
}

static tkm_status print_sections(const shown_row *row, const tkm_tokenizer *tokenizer, bool as_json,
                                 tkm_error *error) {
    static const char *const thirds[] = {"prompt", "chosen", "rejected"};
    size_t count = row->third_count ? row->third_count : row->lengths ? row->sequences : 1;
    tkm_status status = TKM_OK;
    for (size_t i = 0, at = 0; i < count && status == TKM_OK; i++) {
        size_t size = row->third_count ? row->thirds[i]
                      : row->lengths   ? (size_t)row->lengths[i]
                                       : row->ids.size;
        if (size > row->ids.size - at) size = row->ids.size - at;
        if (as_json)
            fputs(i > 0 ? ", " : "[", stdout);
        else if (row->third_count)
            printf("--- %s\n", thirds[i]);
        else if (count > 1)
            printf("--- sequence %zu of %zu\n", i + 1, count);
        status = cli_print_marked(tokenizer, row->ids.data + at, row->trained + at, size, as_json,
                                  error);
        at += size;
    }
    if (as_json) puts(count > 0 ? "]" : "[]");
    return status;
}

tkm_status cli_print_row(const tkm_dataset *dataset, uint64_t row, const tkm_tokenizer *tokenizer,
                         bool as_json, tkm_error *error) {
    const tkm_dataset_info *info = tkm_dataset_describe(dataset);
    if (row >= info->rows)
        return cli_error(error, TKM_ERR_ARGUMENT, "split %s has %s rows, counted from 0",
                         info->split, cli_format_count(info->rows).text);
    shown_row shown = {0};
    tkm_status status = tkm_dataset_row_ids(dataset, row, SIZE_MAX, &shown.ids, error);
    shown.trained = calloc(shown.ids.size + 1, 1);
    if (!shown.trained) status = cli_error(error, TKM_ERR_MEMORY, "out of memory");
    if (shown.trained && status == TKM_OK) status = read_columns(dataset, row, &shown, error);
    if (status == TKM_OK) status = print_sections(&shown, tokenizer, as_json, error);
    free(shown.trained);
    tkm_ids_free(&shown.ids);
    return status;
}
