"""Reading back what each program wrote, to compare it."""

from pathlib import Path

import numpy as np
import numpy.typing as npt
import pyarrow as pa

Ids = npt.NDArray[np.uint32]


def dataset_ids(folder: Path) -> Ids:
    """All ids of a saved Hugging Face dataset, row after row."""
    parts = []
    for shard in sorted(folder.rglob("data-*.arrow")):
        for batch in pa.ipc.open_stream(pa.memory_map(str(shard))):
            parts.append(batch.column("input_ids").flatten().to_numpy())
    return np.concatenate(parts).astype(np.uint32)


def peer_stream(folder: Path, eos: int) -> Ids:
    """The documents that a peer encoded, each followed by `eos`."""
    ids = np.load(folder / "ids.npy").astype(np.uint32)
    return np.insert(ids, np.cumsum(np.load(folder / "lengths.npy")), eos)


def framed(stream: Ids, length: int, bos: int, eos: int) -> Ids:
    room = length - 2
    rows = stream[: len(stream) // room * room].reshape(-1, room)
    return np.pad(rows, ((0, 0), (1, 1)), constant_values=((0, 0), (bos, eos))).ravel()
