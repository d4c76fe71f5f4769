"""Times one kind of call into one library, and prints the seconds and a digest of the results:
TASK WAY CORPUS FOLDER TOKENIZER_JSON RANKS. Loading and reading are not timed; no text comes twice.
"""

import base64
import gc
import hashlib
import json
import sys
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

task, way, corpus, folder, tokenizer_json, rank_file = sys.argv[1:]
inputs = json.loads(Path(corpus).read_bytes())
BATCH = 1000


def load() -> Any:
    library = way.split()[0]
    if library == "tokenmill":
        import tokenmill

        return tokenmill.Tokenizer.from_pretrained(folder)
    if library == "AutoTokenizer":
        import transformers

        return transformers.AutoTokenizer.from_pretrained(folder)
    if library == "tokenizers":
        import tokenizers

        return tokenizers.Tokenizer.from_file(tokenizer_json)
    if library == "gigatoken":
        import gigatoken

        return gigatoken.Tokenizer(tokenizer_json)
    import tiktoken
    from tiktoken_ext.openai_public import r50k_pat_str

    lines = map(bytes.split, Path(rank_file).read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    return tiktoken.Encoding("gpt2", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})


tok = load()
if task == "decode":
    flat = np.fromiter(chain.from_iterable(inputs), np.uint32)
    offsets = np.cumsum([0, *map(len, inputs)])
    arrays = np.split(flat, offsets[1:-1])


def in_batches() -> list[Any]:
    batches = (tok(inputs[at : at + BATCH]) for at in range(0, len(inputs), BATCH))
    return [row for batch in batches for row in batch["input_ids"]]


CALLS: dict[tuple[str, str], Callable[[], list[Any]]] = {
    ("batch", "tokenmill"): in_batches,
    ("batch", "AutoTokenizer"): in_batches,
    ("short", "tokenmill encode"): lambda: [tok.encode(text) for text in inputs],
    ("short", "tiktoken encode"): lambda: [tok.encode(text) for text in inputs],
    ("short", "tiktoken encode_ordinary"): lambda: [tok.encode_ordinary(text) for text in inputs],
    ("short", "gigatoken encode"): lambda: [tok.encode(text) for text in inputs],
    ("short", "tokenizers encode"): lambda: [tok.encode(text).ids for text in inputs],
    ("decode", "tokenmill decode_batch (arrays)"): lambda: tok.decode_batch(flat, offsets),
    ("decode", "tokenmill batch_decode (lists)"): lambda: tok.batch_decode(inputs),
    ("decode", "gigatoken decode (arrays)"): lambda: [tok.decode(row).decode() for row in arrays],
    ("decode", "tiktoken decode (lists)"): lambda: [tok.decode(row) for row in inputs],
    ("decode", "tokenizers decode_batch (lists)"): lambda: tok.decode_batch(inputs, False),
}

# The results are kept only to be compared, and the collector would charge every library for that.
gc.disable()
start = time.perf_counter()
results = CALLS[task, way]()
seconds = time.perf_counter() - start
digest = hashlib.sha256(json.dumps(results, default=np.ndarray.tolist).encode()).hexdigest()
print(json.dumps({"seconds": seconds, "digest": digest}))
