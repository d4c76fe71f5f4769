"""What decides a mixture's rows, as plain data that a saved state can hold and compare."""

import math
import numbers
import operator
import os
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, TypedDict

from tokenmill._arguments import at_least
from tokenmill._sources import StrPath

Folders = StrPath | Iterable[StrPath]
Weights = Mapping[str, float]

# Shares become whole parts of this. The order depends on it, so it never changes.
WHOLE = 10**12


class Mixing(TypedDict):
    """Each list is in order of the row that its entries begin with."""

    seed: int
    length: int
    split: str
    weights: list[tuple[int, dict[str, int]]]
    folders: dict[str, list[tuple[int, str]]]  # Their contract digests, by source.


def whole_number(name: str, value: Any, lowest: int = 0, bits: int = 63) -> int:
    at_least(lowest, **{name: value})
    if operator.index(value) >> bits:
        raise ValueError(f"{name} must be below 2**{bits}, not {value}")
    return operator.index(value)


def _by_row(name: str, values: Mapping[Any, Any]) -> list[tuple[int, Any]]:
    rows = ((whole_number(f"a row in {name}", row), value) for row, value in values.items())
    return sorted(rows, key=operator.itemgetter(0))


def read_folders(name: str, given: Folders | Mapping[int, Folders]) -> list[tuple[int, StrPath]]:
    """A source's folders, each with the row at which it joins."""
    if not isinstance(name, str):
        raise TypeError(f"a source's name must be a str, not {name!r}")
    if isinstance(given, set | frozenset):
        raise TypeError(f"the folders of {name!r} need an order; give a list")
    groups = _by_row(f"sources[{name!r}]", given) if isinstance(given, Mapping) else [(0, given)]
    folders: list[tuple[int, Any]] = [
        (row, folder)
        for row, group in groups
        for folder in ([group] if isinstance(group, str | bytes | os.PathLike) else group)
    ]
    if not folders:
        raise ValueError(f"the source {name!r} has no folder")
    return folders


def _parts(row: int, weights: Weights, names: Mapping[str, object]) -> dict[str, int]:
    if not isinstance(weights, Mapping):
        raise TypeError("weights must be {name: weight}, or {row: {name: weight}} throughout")
    for name, weight in weights.items():
        if name not in names:
            raise ValueError(f"weights name {name!r}, which is no source; there are {list(names)}")
        if not isinstance(weight, numbers.Real) or not 0 <= float(weight) < math.inf:
            raise ValueError(f"the weight of {name!r} must be a number from 0 up, not {weight!r}")
    # By way of its text, 0.1 is exactly a tenth, so 0.9 : 0.1 gives the order of 9 : 1.
    exact = {name: Fraction(str(weight)) for name, weight in weights.items() if weight}
    if not exact:
        raise ValueError(f"the weights from row {row} on are all 0")
    total = sum(exact.values())
    return {name: math.ceil(exact[name] / total * WHOLE) for name in sorted(exact)}


def read_weights(
    given: Weights | Mapping[int, Weights], names: Mapping[str, object]
) -> list[tuple[int, dict[str, int]]]:
    """Each row at which the shares change, with those that are not 0."""
    if not isinstance(given, Mapping):
        raise TypeError(f"weights must map each source's name to its weight, not be {given!r}")
    changes = any(isinstance(value, Mapping) for value in given.values())
    listed: list[tuple[int, Any]] = _by_row("weights", given) if changes else [(0, given)]
    periods: list[tuple[int, dict[str, int]]] = []
    for row, weights in listed:
        parts = _parts(row, weights, names)
        if not periods or parts != periods[-1][1]:
            periods.append((row, parts))
    named = {name for _, weights in listed for name in weights}
    for name in names:
        if name not in named:
            raise ValueError(f"the source {name!r} has no weight; give it one, or 0")
    return periods


def _before(row: int, entries: Iterable[Any]) -> list[tuple[int, Any]]:
    return [(first, value) for first, value in entries if first < row]


def _shown(periods: list[tuple[int, dict[str, int]]]) -> dict[int, dict[str, float]]:
    return {row: {name: part / WHOLE for name, part in parts.items()} for row, parts in periods}


def check_same_before(row: int, saved: Mapping[str, Any], current: Mapping[str, Any]) -> None:
    """Raises ValueError, naming the change, unless both mixings give the same rows before `row`."""
    for key in ("seed", "length", "split"):
        if saved[key] != current[key]:
            raise ValueError(f"the state was saved with {key} {saved[key]}, not {current[key]}")
    then, now = _before(row, saved["weights"]), _before(row, current["weights"])
    used = sorted({name for _, parts in then for name in parts})
    for name in used:
        if name not in current["folders"]:
            raise ValueError(
                f"the state was saved with the source {name!r}, which is missing; keep it, and "
                f"leave it out of the weights from row {row} on"
            )
    if then != now:
        raise ValueError(
            f"the state was saved with weights {_shown(then)}, not {_shown(now)}; keep those, and "
            f"change them from row {row} on: weights={{0: {{...}}, {row}: {{...}}}}"
        )
    for name in used:
        if _before(row, saved["folders"][name]) != _before(row, current["folders"][name]):
            raise ValueError(
                f"the state was saved with other datasets in the source {name!r}; keep those in "
                f"their order, and let new folders join from row {row} on: "
                f"{{{name!r}: {{0: [...], {row}: [...]}}}}"
            )
