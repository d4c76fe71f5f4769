"""Each family beside the fast peers: a fresh process, from the file to ids on disk"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.chart import Bar, draw
from bench.measure import measure, print_header, print_row
from bench.outputs import Ids, dataset_ids, peer_stream
from bench.peers.files import SEPARATOR, text_batches
from bench.setting import ROOT, TOKENMILL, Command, Setting, UnavailableError

# tokenizers 1.x cannot share an environment with the 0.23 that is our reference.
PYTHON = Path(os.environ.get("TOKENMILL_PEERS", ROOT / ".venv-peers")) / "bin/python"
PEERS = {
    "gigatoken": "with_gigatoken",
    "fastokens": "with_fastokens",
    "tokie": "with_tokie",
    "nanotoken": "with_nanotoken",
    "tokenizers 1": "with_tokenizers_1",
}
READ_JSONL = {"gigatoken", "nanotoken"}

BYTE_LEVEL = ["gpt2", "llama3", "qwen3", "gpt-oss"]
OTHERS = ["llama2", "gemma3", "t5", "clip", "bert-base-uncased"]
ROWS = {"english": BYTE_LEVEL + OTHERS, "code": BYTE_LEVEL, "multilingual": BYTE_LEVEL + OTHERS}


@dataclass(frozen=True)
class Result:
    name: str
    seconds: float
    working_seconds: float
    is_exact: bool = True

    @property
    def label(self) -> str:
        return self.name if self.is_exact else f"{self.name} (ids differ)"


def run_ours(setting: Setting, corpus: Path, tokenizer: str) -> tuple[Result, Ids]:
    out, empty = setting.scratch / "out", setting.scratch / "empty.txt"
    empty.touch()
    start_up = measure(setting, [TOKENMILL, "encode", "-t", setting.tokenizer(tokenizer), empty])
    whole = measure(setting, setting.comparable_pack_command(corpus, tokenizer, out), out)
    return Result("tokenmill", whole.seconds, whole.seconds - start_up.seconds), dataset_ids(out)


def run_peer(setting: Setting, name: str, source: Path, tokenizer: str, ids: Ids) -> Result | None:
    """None if the peer does not support the tokenizer."""
    out = setting.scratch / "out"
    script, tokenizer_json = f"bench.peers.{PEERS[name]}", setting.tokenizer_json(tokenizer)
    command: Command = [PYTHON, "-m", script, source, tokenizer_json, out]
    try:
        peer = measure(setting, command, out)
    except RuntimeError as failure:
        print(f"{name}, {tokenizer}: {str(failure).splitlines()[-1]:.120}", file=sys.stderr)
        return None
    is_exact = np.array_equal(peer_stream(out, int(ids[-1])), ids)
    return Result(name, peer.seconds, float(peer.stdout), is_exact)


def print_comparison(titles: list[str], megabytes: float, ours: Result, peers: list[Result]) -> Bar:
    whole = min(peers, key=lambda peer: peer.seconds)
    working = min(peers, key=lambda peer: peer.working_seconds)
    print_row(
        *titles,
        f"{megabytes / ours.seconds:.0f}",
        f"{whole.seconds / ours.seconds:.1f}\N{MULTIPLICATION SIGN} {whole.label}",
        f"{megabytes / ours.working_seconds:.0f}",
        f"{working.working_seconds / ours.working_seconds:.1f}\N{MULTIPLICATION SIGN} "
        + working.label,
        ", ".join(f"{p.name} {megabytes / p.seconds:.0f}{'*' * (not p.is_exact)}" for p in peers),
    )
    return Bar(titles[1], megabytes / ours.seconds, whole.label, megabytes / whole.seconds)


def compare(setting: Setting, rows: dict[str, list[str]]) -> dict[str, list[Bar]]:
    """`rows` names the tokenizers for each corpus."""
    if not PYTHON.exists():
        raise UnavailableError(f"there is no {PYTHON}; `make bench` creates it")
    print_header(
        *["corpus", "tokenizer", "MB/s", "over the fastest peer", "MB/s without start-up"],
        *["over the fastest peer", "each peer's MB/s (* ids differ)"],
    )
    bars: dict[str, list[Bar]] = {corpus_name: [] for corpus_name in rows}
    for corpus_name, tokenizers in rows.items():
        corpus, documents = setting.corpus(corpus_name), setting.scratch / "documents.txt"
        texts = [text.encode() for batch in text_batches(str(corpus)) for text in batch]
        documents.write_bytes(SEPARATOR.join(texts))
        for tokenizer in tokenizers:
            ours, ids = run_ours(setting, corpus, tokenizer)
            results = [
                run_peer(setting, name, corpus if name in READ_JSONL else documents, tokenizer, ids)
                for name in PEERS
            ]
            peers = [result for result in results if result]
            megabytes = corpus.stat().st_size / 1e6
            titles = [corpus_name, tokenizer]
            bars[corpus_name].append(print_comparison(titles, megabytes, ours, peers))
    return bars


def run(setting: Setting) -> None:
    draw(compare(setting, ROWS)["english"], TOKENMILL.parent / "performance.svg")
