tokenizer: bytes
format: raw
length: 4
sources: {a: a.jsonl, b: b.jsonl}
splits: {train: {blend: {a: 1, b: 1}, blend_tokens: 96}}
