"""Reading the arguments that several functions share."""

import operator
from collections.abc import Mapping
from typing import Any, TypeVar

T = TypeVar("T")


def choose(name: str, value: object, choices: Mapping[Any, T]) -> T:
    """What `value` stands for. It may be a member of one of transformers' enums."""
    try:
        return choices[getattr(value, "value", value)]
    except (KeyError, TypeError):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}") from None


def at_least(lowest: int, **numbers: Any) -> None:
    """Checks each number that is not None."""
    for name, number in numbers.items():
        if number is None:
            continue
        if not hasattr(number, "__index__"):
            raise TypeError(f"{name} must be an integer, not {number!r}")
        if number < lowest:
            raise ValueError(f"{name} must be at least {lowest}, not {number}")


def position(index: Any, count: int, what: str) -> int:
    """An index as a list takes it, counted from the start."""
    number = operator.index(index)
    if not -count <= number < count:
        raise IndexError(f"there is no {what} {number}; there are {count}")
    return number % count


def plain(value: Any) -> Any:
    """A NumPy array or a tensor as lists or a number; anything else as it is."""
    return value.tolist() if hasattr(value, "tolist") else value
