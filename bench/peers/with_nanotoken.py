"""nanotoken, reading the file itself: CORPUS TOKENIZER_JSON OUT."""

import sys

import nanotoken

from bench.peers.files import print_seconds, save_ids

corpus, tokenizer_json, output = sys.argv[1:]
tokenizer = nanotoken.Tokenizer(tokenizer_json)
with print_seconds():
    source = nanotoken.JsonlFileSource([corpus], field="text")
    rows = tokenizer.encode_files(source, add_special_tokens=False)
    save_ids(output, rows.ids, rows.lengths, tokenizer.vocab_size)
