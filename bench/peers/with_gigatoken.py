"""gigatoken, through the call that it documents as its fastest: CORPUS TOKENIZER_JSON OUT."""

import sys

import awkward
import gigatoken

from bench.peers.files import print_seconds, save_ids

corpus, tokenizer_json, output = sys.argv[1:]
tokenizer = gigatoken.Tokenizer(tokenizer_json)
with print_seconds():
    rows = tokenizer.encode_files(gigatoken.JsonlFileSource([corpus], field="text"))
    ids, lengths = awkward.to_numpy(awkward.flatten(rows)), awkward.to_numpy(awkward.num(rows))
    save_ids(output, ids, lengths, tokenizer.vocab_size)
