"""Tables to write, and reading a column back through the command."""

import itertools
import json
import random
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from support import run_sanitized


def sample_texts(count, seed=0, nulls=True):
    """Texts that repeat, share prefixes, and range from empty to longer than a small page."""
    generator = random.Random(seed)
    words = ["the", "mill", "grinds", "café", "日本語", "🙂", "\n", "x" * 40]
    texts = []
    for row in range(count):
        kind = generator.random()
        if nulls and (kind < 0.1 or 100 <= row < 140):
            texts.append(None)
        elif kind < 0.3 and texts and texts[-1]:
            texts.append(texts[-1][: generator.randrange(60)] + generator.choice(["", "tail"]))
        else:
            texts.append(" ".join(generator.choices(words, k=generator.choice([0, 1, 3, 9, 120]))))
    return texts


def sample_table(count=400, text_type=None):
    """The text lies between columns of other kinds, and again two structs down."""
    text_type = text_type or pa.string()
    inner = pa.struct([("n", pa.int8()), ("body", text_type)])
    nested = [
        None if row % 17 == 0 else {"inner": None if row % 13 == 0 else {"n": 1, "body": text}}
        for row, text in enumerate(sample_texts(count, seed=1))
    ]
    return pa.table(
        {
            "id": range(count),
            "tags": [["a", "b"][: row % 3] for row in range(count)],
            "url": pa.array(sample_texts(count, seed=2), text_type),
            "text": pa.array(sample_texts(count), text_type),
            "meta": pa.array(nested, pa.struct([("inner", inner)])),
            "score": [row / 2 for row in range(count)],
        }
    )


def values_at(table, field):
    """The cells of a dotted field as bytes; None for a null, or for what is not UTF-8."""
    top, *inner = field.split(".")
    cells = []
    for value in table.column(top).to_pylist():
        for name in inner:
            value = value and value[name]
        value = value.encode() if isinstance(value, str) else value
        cells.append(
            value if value is None or value.decode(errors="ignore").encode() == value else None
        )
    return cells


def pack_column(path, field="text", *options, status=None):
    """Returns the finished process and, if it succeeded, the documents and the skipped count."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        arguments = ["pack", path, "-t", "bytes", "--format", "npy", "--field", field, "-o", out]
        env = {"TOKENMILL_CHUNK_BYTES": "8192"}
        result = run_sanitized(*arguments, "--threads", 2, *options, env=env, status=status)
        if result.returncode != 0:
            assert not out.exists()
            return result, None
        ids = np.load(out / "train.npy").astype(np.uint8).tobytes()
        offsets = np.load(out / "train.offsets.npy").tolist()
        counts = json.loads((out / "tokenmill.json").read_text())["splits"]["train"]
        documents = [ids[begin : end - 1] for begin, end in itertools.pairwise(offsets)]
        return result, (documents, counts["skipped_documents"])


def check_column(path, table, field="text"):
    cells = values_at(table, field)
    _, found = pack_column(path, field, "--on-error", "skip", status=0)
    assert found == ([cell for cell in cells if cell is not None], cells.count(None))


def refusal(path, field="text", *options):
    result, _ = pack_column(path, field, *options, status=1)
    assert path.name in result.stderr
    return result.stderr
