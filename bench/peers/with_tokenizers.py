"""Hugging Face tokenizers, on whole documents and without offsets: CORPUS TOKENIZER_JSON OUT."""

import sys

import numpy as np
from tokenizers import Tokenizer

from bench.peers.files import save_ids, text_batches

corpus, tokenizer_json, output = sys.argv[1:]
tokenizer = Tokenizer.from_file(tokenizer_json)
rows = [
    np.array(encoding.ids, np.uint32)
    for batch in text_batches(corpus)
    for encoding in tokenizer.encode_batch_fast(batch, add_special_tokens=False)
]
save_ids(output, np.concatenate(rows), [len(row) for row in rows], tokenizer.get_vocab_size())
