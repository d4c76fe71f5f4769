tokenizer: bytes
format: raw
length: 4
inputs: a.jsonl
splits: {train: 'train[:11]', validation: 'train[-2:]'}
