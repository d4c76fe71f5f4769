"""The distance from each character to its lower case."""

from tokenizers import normalizers

from . import emit
from .probe import CODE_POINT_COUNT, changed_by

HEADER = "unicode/lowercase.h"


def generate() -> str:
    lowered = changed_by(normalizers.Lowercase())
    assert {c: lower for c, lower in lowered.items() if len(lower) > 1} == {"\u0130": "i\u0307"}
    distances = [0] * CODE_POINT_COUNT
    for c, lower in lowered.items():
        distances[ord(c)] = ord(lower[0]) - ord(c)
    return emit.two_level("int32_t", "tkm_lowercase", distances)
