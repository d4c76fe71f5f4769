"""The library's tensors as NumPy arrays or as torch tensors."""

import functools
import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenmill._arguments import choose

# Each type's bytes, and the name that torch, NumPy and ml_dtypes share.
_TYPES = {
    "BOOL": (1, "bool"),
    **{f"U{bits}": (bits // 8, f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"I{bits}": (bits // 8, f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"F{bits}": (bits // 8, f"float{bits}") for bits in (16, 32, 64)},
    **{f"C{bits}": (bits // 8, f"complex{bits}") for bits in (64, 128)},
    "BF16": (2, "bfloat16"),
    "F8_E4M3": (1, "float8_e4m3fn"),
    "F8_E4M3FNUZ": (1, "float8_e4m3fnuz"),
    "F8_E5M2": (1, "float8_e5m2"),
    "F8_E5M2FNUZ": (1, "float8_e5m2fnuz"),
    "F8_E8M0": (1, "float8_e8m0fnu"),
}

Shape = tuple[int, ...]


def framework(return_tensors: object) -> str:
    """Gives "np" or "pt". None means torch where it is installed."""
    if return_tensors is None:
        return "pt" if importlib.util.find_spec("torch") else "np"
    return choose("return_tensors", return_tensors, {"np": "np", "pt": "pt"})


def has_type(kind: str) -> bool:
    return kind in _TYPES


@functools.cache
def _numpy_type(kind: str) -> np.dtype[Any]:
    size, name = _TYPES[kind]
    if not name.startswith(("bfloat", "float8")):
        return np.dtype(name)
    if importlib.util.find_spec("ml_dtypes"):
        scalar: type[np.generic] = getattr(importlib.import_module("ml_dtypes"), name)
        return np.dtype(scalar)
    # A record refuses arithmetic, where bare integers would give nonsense.
    return np.dtype([(name, f"<u{size}")])


def view(memory: NDArray[Any], kind: str, shape: Shape, strides: Shape | None, wanted: str) -> Any:
    """A tensor on the bytes `memory`. Strides are in elements."""
    size, name = _TYPES[kind]
    if wanted == "np":
        steps = strides and tuple(stride * size for stride in strides)
        return np.ndarray(shape, _numpy_type(kind), memory, strides=steps)
    import torch

    if memory.size == 0:
        return torch.empty(shape, dtype=getattr(torch, name))
    if memory.ctypes.data % size:
        # torch's kernels assume that elements are aligned, and in an archive they need not be.
        memory = memory.copy()
    flat = torch.from_numpy(memory).view(getattr(torch, name))
    return flat.as_strided(shape, strides) if strides else flat.view(shape)


@functools.cache
def allocator(wanted: str) -> Callable[[str, Shape], tuple[object, int]]:
    """A function that makes an empty tensor, and gives its address too."""

    def new_array(kind: str, shape: Shape) -> tuple[object, int]:
        array = np.empty(shape, _numpy_type(kind))
        return array, array.ctypes.data

    if wanted == "np":
        return new_array
    import torch

    types = {kind: getattr(torch, name, name) for kind, (_, name) in _TYPES.items()}
    # The library writes there, so a default device that the caller has set must not apply.
    empty, cpu = torch.empty, torch.device("cpu")

    def new_tensor(kind: str, shape: Shape) -> tuple[object, int]:
        tensor = empty(shape, dtype=types[kind], device=cpu)
        return tensor, tensor.data_ptr()

    return new_tensor
