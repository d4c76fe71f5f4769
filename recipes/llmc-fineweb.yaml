# The shards of FineWeb's 10B-token sample, as llm.c's dev/data/fineweb.py writes them for GPT-2.
tokenizer:
  name: gpt2
  revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
expected_vocabulary: 50_257

format: llmc
dtype: uint16
shard_tokens: 100_000_000
document_tokens: bos # GPT-2's BOS is <|endoftext|>.
special_text: plain

sources:
  fineweb:
    inputs: hf://datasets/HuggingFaceFW/fineweb@9bb295ddab0e05d785b879661af7260fed5140fc/sample/10BT/*.parquet
    expected_documents: 14_868_862

# The first shard is held out, so these bounds must equal shard_tokens.
splits:
  val:
    from: fineweb[:100_000_000 tokens]
    shard_prefix: fineweb_val_
  train:
    from: fineweb[100_000_000 tokens:]
    shard_prefix: fineweb_train_
    first_shard: 1
