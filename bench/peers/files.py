"""The reading and writing that the tokenizer peers share."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import numpy.typing as npt

SEPARATOR = b"<|next document|>"


def text_batches(corpus: str, size: int = 2000) -> Iterator[list[str]]:
    with open(corpus, "rb") as lines:
        while batch := [json.loads(line)["text"] for line in islice(lines, size)]:
            yield batch


def save_ids(folder: str, ids: npt.ArrayLike, lengths: npt.ArrayLike, vocabulary: int) -> None:
    """Writes ids as narrow as tokenmill's, and syncs them as it does."""
    Path(folder).mkdir()
    narrow = np.asarray(ids, np.uint16 if vocabulary <= 1 << 16 else np.uint32)
    for name, array in (("ids", narrow), ("lengths", np.asarray(lengths, np.int64))):
        with open(Path(folder) / f"{name}.npy", "wb") as file:
            np.save(file, array)
            file.flush()
            os.fsync(file.fileno())


def read_documents(path: str) -> list[str]:
    """The documents of a file that has SEPARATOR between them, which spares a peer the JSON."""
    return [document.decode() for document in Path(path).read_bytes().split(SEPARATOR)]


@contextmanager
def print_seconds() -> Iterator[None]:
    """Encloses the work that follows start-up."""
    start = time.perf_counter()
    yield
    print(time.perf_counter() - start)
