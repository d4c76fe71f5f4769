/** All of libtokenmill. Each of these headers also stands alone. */
#ifndef TOKENMILL_TOKENMILL_H
#define TOKENMILL_TOKENMILL_H

#include "tokenmill/arrow.h"
#include "tokenmill/base.h"
#include "tokenmill/chat.h"
#include "tokenmill/conversations.h"
#include "tokenmill/corpus.h"
#include "tokenmill/count.h"
#include "tokenmill/dataset.h"
#include "tokenmill/decode.h"
#include "tokenmill/encode.h"
#include "tokenmill/escape.h"
#include "tokenmill/export.h"
#include "tokenmill/generate.h"
#include "tokenmill/llama.h"
#include "tokenmill/mixture.h"
#include "tokenmill/model.h"
#include "tokenmill/option.h"
#include "tokenmill/pack.h"
#include "tokenmill/plan.h"
#include "tokenmill/preprocess.h"
#include "tokenmill/recipe.h"
#include "tokenmill/record.h"
#include "tokenmill/replay.h"
#include "tokenmill/sampler.h"
#include "tokenmill/store.h"
#include "tokenmill/tensor.h"
#include "tokenmill/tokenizer.h"
#include "tokenmill/tokenizer_load.h"
#include "tokenmill/torch_file.h"

#endif
