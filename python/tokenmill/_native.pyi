from collections.abc import Mapping
from typing import TypeAlias

version: str
_Options: TypeAlias = Mapping[str, object]

# tokenizer.c
def tokenizer_load(
    source: bytes,
    place: _Options,
    renames: tuple[tuple[str, str], ...],
    preset: str | None,
    as_written: bool,
    /,
) -> object: ...
