# train.bin and val.bin of OpenWebText, as nanoGPT's data/openwebtext/prepare.py writes them.
tokenizer:
  name: gpt2
  revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
expected_vocabulary: 50_257

format: raw
dtype: uint16
document_tokens: eos
special_text: plain

sources:
  openwebtext:
    inputs: hf://datasets/Skylion007/openwebtext@79d93d786212f7344586290adb811d4ae6a1762c/plain_text/train-*.parquet
    expected_documents: 8_013_769
    permutation_seed: 2357

# With that seed, this is train_test_split(test_size=0.0005) of `datasets`.
splits:
  train: openwebtext[0.0005:]
  val: openwebtext[:0.0005]
