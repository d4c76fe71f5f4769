# OpenWebText for diffusion language models: rows of 1,024 GPT-2 ids, with the last 100,000
# documents held out.
tokenizer:
  name: gpt2
  revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
expected_vocabulary: 50_257

packing: framed
length: 1024
dtype: uint16
document_tokens: eos
special_text: token # The pipeline that this repeats lets <|endoftext|> in a text be that token.

sources:
  train:
    inputs: hf://datasets/Skylion007/openwebtext@79d93d786212f7344586290adb811d4ae6a1762c/plain_text/train-*.parquet
    expected_documents: 8_013_769

splits:
  train: train[:-100000]
  validation: train[-100000:]
