"""fastokens, through its call for bulk work: DOCUMENTS TOKENIZER_JSON OUT."""

import sys

import fastokens
import numpy as np

from bench.peers.files import print_seconds, read_documents, save_ids

documents, tokenizer_json, output = sys.argv[1:]
tokenizer = fastokens.Tokenizer.from_file(tokenizer_json)
with print_seconds():
    ids, offsets = tokenizer.encode_batch_flat(read_documents(documents))
    lengths = np.diff(np.frombuffer(offsets, np.uint64))
    save_ids(output, np.frombuffer(ids, np.uint32), lengths, tokenizer.vocab_size)
