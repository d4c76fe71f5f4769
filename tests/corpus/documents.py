"""The documents of an input, as the command reads them."""

import json
import tempfile
from pathlib import Path

import numpy as np
from support import run_tokenmill

EOS = 257


def _pack(arguments, folder, **options):
    output = Path(folder) / "out"
    fixed = ["-t", "bytes", "--format", "raw", "-o", output]
    return output, run_tokenmill("pack", *arguments, *fixed, **options)


def documents(*arguments, chunk=None, **options):
    if chunk:
        options["env"] = {"TOKENMILL_CHUNK_BYTES": str(chunk)}
    with tempfile.TemporaryDirectory() as folder:
        output, _ = _pack(arguments, folder, **options)
        ids = np.concatenate([np.fromfile(p, np.uint16) for p in sorted(output.glob("*.bin"))])
    pieces = np.split(ids, np.flatnonzero(ids == EOS) + 1)[:-1]
    return [piece[:-1].astype(np.uint8).tobytes().decode() for piece in pieces]


def manifest(*arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        output, _ = _pack(arguments, folder, **options)
        return json.loads((output / "tokenmill.json").read_text())


def refusal(*arguments, status=1, **options):
    """The message of a run that must fail and leave no dataset."""
    with tempfile.TemporaryDirectory() as folder:
        output, result = _pack(arguments, folder, status=status, **options)
        assert not output.exists()
    return result.stderr


def jsonl(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
