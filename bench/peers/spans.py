"""Times encode_batch without and with spans, and tokenizers' encode_batch, on one thread."""

import json
import sys
import time
from collections.abc import Callable
from itertools import islice

import tokenmill
from transformers import AutoTokenizer

from bench.peers.files import text_batches

MOST_CHARACTERS, PEER_TEXTS, BATCH = 30_000_000, 300, 1000


def cpu_seconds(texts: list[str], encode: Callable[[list[str]], object]) -> float:
    start = time.process_time()
    for first in range(0, len(texts), BATCH):
        encode(texts[first : first + BATCH])
    return time.process_time() - start


def size_of(texts: list[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def main(corpus: str, folder: str) -> None:
    texts: list[str] = []
    for batch in text_batches(corpus):
        texts += batch
        if sum(map(len, texts)) > MOST_CHARACTERS:
            break

    def ours(spans: bool) -> float:
        # A new tokenizer has an empty word cache, as it would for text that it has not seen.
        tok = tokenmill.Tokenizer.from_pretrained(folder)
        if spans:
            return cpu_seconds(texts, lambda batch: tok.encode_batch(batch, spans=True, threads=1))
        return cpu_seconds(texts, lambda batch: tok.encode_batch(batch, threads=1))

    ours(False)  # Python then keeps each string's UTF-8.
    seconds = [min(ours(spans) for _ in range(2)) for spans in (False, True)]
    sample = list(islice(texts, PEER_TEXTS))
    # `Tokenizer.from_file` rounds T5's scores in another way, which changes a few ids.
    peer = AutoTokenizer.from_pretrained(folder).backend_tokenizer
    peer.no_truncation()
    peer.no_padding()
    peer_seconds = cpu_seconds(sample, peer.encode_batch)
    found = tokenmill.Tokenizer.from_pretrained(folder).encode_batch(sample, spans=True).spans
    wanted = [list(span) for row in peer.encode_batch(sample) for span in row.offsets]
    rates = [size_of(texts) / one for one in seconds] + [size_of(sample) / peer_seconds]
    print(json.dumps({"rates": rates, "same": found.tolist() == wanted}))


if __name__ == "__main__":
    main(*sys.argv[1:])
