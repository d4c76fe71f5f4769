"""The numbers in a caller's arrays, as Python's. NumPy is imported only for narrow floats."""

from typing import Any


def to_list(array: Any) -> Any:
    """As `array.tolist()`, for NumPy and torch, but a float32 or float16 keeps the digits that it
    is printed with: 3.1, not 3.0999999046325684.
    """
    kind = str(getattr(array, "dtype", "")).removeprefix("torch.")
    if kind not in ("float16", "float32"):
        return array.tolist()
    import numpy as np

    return np.array(array.tolist(), kind).astype(str).astype(float).tolist()
