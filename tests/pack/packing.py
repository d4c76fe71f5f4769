"""What the pack tests share: small corpora, a plain model of the rows, and reading them back."""

import json
import random
import subprocess
from pathlib import Path

import pyarrow as pa
from support import run_tokenmill

BOS, EOS = 256, 257


def random_texts(count, seed=0, longest=60):
    """Distinct texts of uneven length."""
    rng = random.Random(seed)
    words = ["a", "mill", "turns", "Grüße", "水車", "12", "\n", "it's", "🍋", "  "]
    return [
        f"{number} " + " ".join(rng.choices(words, k=int(rng.random() ** 3 * longest)))
        for number in range(count)
    ]


def write_jsonl(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def pack(source, output, *flags, tokenizer="bytes", **how):
    return run_tokenmill("pack", source, "-t", tokenizer, "-o", output, *flags, **how)


def fault_shim(folder):
    """Builds fault_shim.c there, and gives the environment that loads it."""
    library, code = folder / "fault_shim.so", Path(__file__).with_name("fault_shim.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, code, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library)}


def manifest(output):
    return json.loads((output / "tokenmill.json").read_text())


def rows(output, split="train", column="input_ids"):
    """The rows of a dataset in the hf format."""
    found = []
    for path in sorted((output / split).glob("data-*.arrow")):
        found += pa.ipc.open_stream(path.read_bytes()).read_all()[column].to_pylist()
    return found


def texts_of(output, split="train"):
    """The documents that the bytes tokenizer packed, one to a row."""
    return [bytes(row[:-1]).decode() for row in rows(output, split)]


def contents(folder):
    """Every file below `folder`, or None where it is absent."""
    if not folder.exists():
        return None
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def model_rows(documents, packing, length=None, bos=BOS, eos=EOS, marks="eos"):
    """The rows that lists of ids should make, and how many ids are dropped."""
    before = [bos] * (marks in ("bos", "both"))
    after = [eos] * (marks in ("eos", "both"))
    marked = [[*before, *ids, *after] for ids in documents]
    if packing == "documents":
        return marked, 0
    stream = [token for ids in marked for token in ids]
    piece = length - 2 if packing == "framed" else length
    pieces = [stream[at : at + piece] for at in range(0, len(stream) - piece + 1, piece)]
    if packing == "framed":
        pieces = [[bos, *ids, eos] for ids in pieces]
    return pieces, len(stream) % piece
