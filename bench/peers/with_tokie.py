"""tokie, through the call that it documents as its fastest: DOCUMENTS TOKENIZER_JSON OUT."""

import sys

import numpy as np
import tokie

from bench.peers.files import SEPARATOR, print_seconds, save_ids

documents, tokenizer_json, output = sys.argv[1:]
tokenizer = tokie.Tokenizer.from_json(tokenizer_json)
with print_seconds():
    ids, offsets = tokenizer.encode_files([documents], separator=SEPARATOR)
    save_ids(output, ids, np.diff(offsets), tokenizer.vocab_size)
