"""tiktoken with GPT-2's ranks, straight to NumPy on a pool of threads: CORPUS RANKS OUT THREADS."""

import base64
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import tiktoken
from tiktoken_ext.openai_public import r50k_pat_str

from bench.peers.files import save_ids, text_batches

corpus, rank_file, output, threads = sys.argv[1:]
lines = map(bytes.split, Path(rank_file).read_bytes().splitlines())
ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
encoding = tiktoken.Encoding(
    "gpt2",
    pat_str=r50k_pat_str,
    mergeable_ranks=ranks,
    special_tokens={"<|endoftext|>": len(ranks)},
)
encode = partial(encoding.encode_to_numpy, allowed_special="all")
with ThreadPoolExecutor(int(threads)) as pool:
    rows = [row for batch in text_batches(corpus) for row in pool.map(encode, batch)]
save_ids(output, np.concatenate(rows), [len(row) for row in rows], encoding.n_vocab)
