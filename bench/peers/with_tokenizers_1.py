"""Hugging Face tokenizers 1.x, compiled, with no Python ints: DOCUMENTS TOKENIZER_JSON OUT."""

import sys

import numpy as np
from tokenizers import Tokenizer

from bench.peers.files import print_seconds, read_documents, save_ids

documents, tokenizer_json, output = sys.argv[1:]
tokenizer = Tokenizer.from_file(tokenizer_json).compile()
with print_seconds():
    encodings = tokenizer.encode_batch(read_documents(documents), add_special_tokens=False)
    rows = [np.from_dlpack(encoding.ids_dlpack) for encoding in encodings]
    ids = np.concatenate(rows, dtype=np.uint32, casting="unsafe")
    save_ids(output, ids, [len(row) for row in rows], int(ids.max()) + 1)
