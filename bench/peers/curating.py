"""One stage of a peer. STAGE CORPUS MEGABYTES BENCHMARK.

Prints the megabytes of the corpus that it took, and its CPU seconds for them. Imports, reading and
a warm-up are not counted.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

Stage = Callable[[list[str]], object]


def with_filter(name: str) -> Stage:
    from datatrove.data import Document
    from datatrove.pipeline import filters

    step = {
        "gopher-repetition": filters.GopherRepetitionFilter,
        "gopher-quality": filters.GopherQualityFilter,
        "c4": filters.C4QualityFilter,
        "fineweb": filters.FineWebQualityFilter,
    }[name]()
    return lambda texts: [step.filter(Document(text, "")) for text in texts]


def with_ngrams(benchmark: Path, folder: str) -> Stage:
    from datatrove.data import Document
    from datatrove.pipeline.decont import NGramsDecontFilter, NGramsDecontIndexer

    # The indexer asks for lighteval, which it needs only to fetch benchmarks by name.
    NGramsDecontIndexer._requires_dependencies = []
    records = map(json.loads, benchmark.read_text().splitlines())
    pairs = (Document(r["answer"], "", metadata={"query": r["question"]}) for r in records)
    indexer, step = NGramsDecontIndexer(folder), NGramsDecontFilter(folder)
    hashes = (each for d in pairs for each in indexer.compute_hashes(d.text, d.metadata["query"]))
    step._index_hashes = dict.fromkeys(hashes, "benchmark")
    return lambda texts: [step.filter(Document(text, "")) for text in texts]


def with_minhash(folder: str) -> Stage:
    """The signatures alone, which are the first of datatrove's four steps."""
    from datatrove.data import Document
    from datatrove.pipeline.dedup import MinhashDedupSignature

    step = MinhashDedupSignature(folder)
    return lambda texts: step.run(Document(text, "") for text in texts)


def with_rensa(texts: list[str]) -> object:
    from rensa import RMinHash, RMinHashLSH

    index, copies = RMinHashLSH(0.8, 128, 16), 0
    for number, text in enumerate(texts):
        words = text.lower().split()
        signature = RMinHash(128, 0)
        signature.update([" ".join(words[i : i + 5]) for i in range(max(len(words) - 4, 1))])
        copies += bool(index.query(signature))
        index.insert(number, signature)
    return copies


def main() -> None:
    name, corpus, megabytes, benchmark = sys.argv[1:]
    with open(corpus, "rb") as file:
        lines = file.readlines(int(float(megabytes) * 1e6))
    warm_up, lines = lines[:20], lines[20:]
    with tempfile.TemporaryDirectory() as folder:
        makers: dict[str, Callable[[], Stage]] = {
            "decontaminate": lambda: with_ngrams(Path(benchmark), folder),
            "minhash": lambda: with_minhash(folder),
            "rensa": lambda: with_rensa,
        }
        stage = makers[name]() if name in makers else with_filter(name)
        stage([json.loads(line)["text"] for line in warm_up])
        texts = [json.loads(line)["text"] for line in lines]
        started = time.process_time()
        stage(texts)
        print(sum(map(len, lines)) / 1e6, time.process_time() - started)


if __name__ == "__main__":
    main()
