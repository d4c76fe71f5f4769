"""The tokenizer."""

import os
from collections.abc import Mapping

from tokenmill import _native
from tokenmill._sources import StrPath, place


class Tokenizer:
    """Stands in for a tokenizer from transformers' `AutoTokenizer`."""

    def __init__(self, handle: object) -> None:
        self._handle = handle

    @classmethod
    def from_pretrained(
        cls,
        source: StrPath,
        *,
        subfolder: StrPath | None = None,
        revision: str | None = None,
        cache_dir: StrPath | None = None,
        rename_tokens: Mapping[str, str] | None = None,
        rename_preset: str | None = None,
        as_written: bool = False,
    ) -> "Tokenizer":
        """Loads a folder, a file, a hub name or "bytes"."""
        where = place(subfolder, revision, cache_dir)
        renames = tuple((rename_tokens or {}).items())
        path = os.fsencode(source)
        return cls(_native.tokenizer_load(path, where, renames, rename_preset, as_written))
