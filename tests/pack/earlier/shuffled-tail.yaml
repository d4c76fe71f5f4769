tokenizer: bytes
format: raw
length: 4
inputs: a.jsonl
shuffle: true
validation: 2
