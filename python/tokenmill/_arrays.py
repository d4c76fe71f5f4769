"""NumPy arrays on the library's memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_list(array: Any) -> Any:
    """As `array.tolist()`, for NumPy and torch, but a float32 or float16 keeps the digits that it
    is printed with: 3.1, not 3.0999999046325684.
    """
    kind = str(getattr(array, "dtype", "")).removeprefix("torch.")
    if kind not in ("float16", "float32"):
        return array.tolist()
    return np.array(array.tolist(), kind).astype(str).astype(float).tolist()


class _Memory:
    """Stands in for the buffer protocol, which Python 3.10's stable ABI lacks."""

    __slots__ = ("__array_interface__", "owner")

    def __init__(self, owner: object, interface: dict[str, object]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def view(owner: object, address: int, kind: str, count: int, writable: bool) -> NDArray[Any]:
    """The `count` values at `address`. The array keeps `owner` alive."""
    if count == 0:
        return np.empty(0, kind)
    interface = {"version": 3, "data": (address, not writable), "typestr": kind, "shape": (count,)}
    return np.asarray(_Memory(owner, interface))
