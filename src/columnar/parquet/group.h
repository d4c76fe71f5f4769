/* Records out of one row group: its leaf columns are read side by side, a page of each at a time,
 * and their repetition and definition levels say where each value belongs. */
#ifndef TKM_COLUMNAR_PARQUET_GROUP_H
#define TKM_COLUMNAR_PARQUET_GROUP_H

#include "columnar/parquet/reader.h"

typedef struct tkm_group_reader tkm_group_reader;

/* Borrows `column`, and `file`, which was opened for records. Free `*out` after a failure too. */
tkm_status tkm_group_reader_new(const tkm_column *column, const tkm_parquet_state *file,
                                size_t group, uint64_t first_row, tkm_group_reader **out,
                                tkm_error *error);
void tkm_group_reader_free(tkm_group_reader *reader);

/* Writes the next row. */
tkm_status tkm_group_read(tkm_group_reader *reader, tkm_record_writer *writer);

#endif
