"""Batches as flat NumPy arrays, with no Python object for each id."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tokenmill import _native


class EncodedBatch(NamedTuple):
    """Row `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[np.uint32]
    offsets: NDArray[np.int64]


class SpannedBatch(NamedTuple):
    """As EncodedBatch. `ids[k]` came from the characters `spans[k, 0]:spans[k, 1]` of its text."""

    ids: NDArray[np.uint32]
    offsets: NDArray[np.int64]
    spans: NDArray[np.int64]


def decode_rows(tokenizer: object, ids: ArrayLike, offsets: ArrayLike, flags: int) -> list[str]:
    given, bounds = _integers("ids", ids), _integers("offsets", offsets).astype(np.int64)
    if not len(bounds) or (np.diff(bounds, prepend=0, append=len(given)) < 0).any():
        raise ValueError(f"offsets must rise, from 0 or more to at most {len(given)}")
    if not np.can_cast(given.dtype, np.uint32) and len(given):
        for extreme in (int(given.min()), int(given.max())):
            if not 0 <= extreme < 2**32:
                raise OverflowError(f"{extreme} is no token id; ids are from 0 to 2**32 - 1")
    flat = np.require(given, np.uint32, ["C_CONTIGUOUS", "ALIGNED"])
    return _native.decode_rows(tokenizer, flat.ctypes.data, bounds.tobytes(), flags)


def _integers(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise TypeError(f"{name} must be a flat array of integers")
    return array
