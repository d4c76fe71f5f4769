"""NumPy arrays on the library's memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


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
