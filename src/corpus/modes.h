/* Two ways of reading a corpus that only curation needs. Choose them before any pass. */
#ifndef TKM_CORPUS_MODES_H
#define TKM_CORPUS_MODES_H

#include "corpus/corpus.h"

/* Records need no particular field. In a pass that gives records and wants all fields, `fields`
 * then has every column, nested ones too. CSV needs no header, and a line of plain text is a
 * record. */
void tkm_corpus_take_any_records(tkm_corpus *corpus);

/* The next pass, which must read to the end, leaves a copy of each pipe and callback in a file
 * named `stem` and a number. Later passes with the same settings read that copy. */
tkm_status tkm_corpus_copy_one_shots(const tkm_corpus *corpus, const char *stem, tkm_error *error);

#endif
