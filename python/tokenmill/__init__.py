"""Exact, fast tokenization and dataset packing for language models."""

import importlib
from typing import TYPE_CHECKING

from tokenmill._native import version as __version__

if TYPE_CHECKING:
    from tokenmill._callbacks import TokenmillWarning as TokenmillWarning
    from tokenmill._tokenizer import Tokenizer as Tokenizer

# A module is imported when one of its names is first used, so nobody waits for NumPy in vain.
_HOMES = {
    "Tokenizer": "_tokenizer",
    "TokenmillWarning": "_callbacks",
}
__all__ = ["__version__"]
__all__ += _HOMES

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'tokenmill' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"tokenmill.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
