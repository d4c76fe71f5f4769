tokenizer: bytes
format: raw
length: 4
inputs: a.jsonl
validation: 2
