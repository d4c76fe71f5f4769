/* The JSON files that make folders of Arrow streams a DatasetDict. */
#ifndef TKM_DATASET_FORMATS_HF_H
#define TKM_DATASET_FORMATS_HF_H

#include "dataset/format.h"

tkm_status tkm_hf_describe(const tkm_dataset_summary *dataset, tkm_error *error);

#endif
