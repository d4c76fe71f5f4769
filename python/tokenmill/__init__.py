"""Exact, fast tokenization and dataset packing for language models."""

import importlib
from typing import TYPE_CHECKING

from tokenmill._native import version as __version__

if TYPE_CHECKING:
    from tokenmill._added_token import AddedToken as AddedToken
    from tokenmill._batches import Batches as Batches
    from tokenmill._batches import BatchSampler as BatchSampler
    from tokenmill._callbacks import TokenmillWarning as TokenmillWarning
    from tokenmill._dataset import Dataset as Dataset
    from tokenmill._dataset import open_dataset as open_dataset
    from tokenmill._encoding import BatchEncoding as BatchEncoding
    from tokenmill._flat import EncodedBatch as EncodedBatch
    from tokenmill._model import Adapter as Adapter
    from tokenmill._model import Model as Model
    from tokenmill._model import open_model as open_model
    from tokenmill._pack import PackResult as PackResult
    from tokenmill._pack import pack as pack
    from tokenmill._progress import Progress as Progress
    from tokenmill._replay import Replay as Replay
    from tokenmill._snapshots import renamed_snapshot as renamed_snapshot
    from tokenmill._snapshots import resolve_snapshot as resolve_snapshot
    from tokenmill._tokenizer import Tokenizer as Tokenizer

# A module is imported when one of its names is first used, so nobody waits for NumPy in vain.
_HOMES = {
    "Adapter": "_model",
    "AddedToken": "_added_token",
    "BatchEncoding": "_encoding",
    "BatchSampler": "_batches",
    "Batches": "_batches",
    "Dataset": "_dataset",
    "EncodedBatch": "_flat",
    "Model": "_model",
    "PackResult": "_pack",
    "Progress": "_progress",
    "Replay": "_replay",
    "Tokenizer": "_tokenizer",
    "TokenmillWarning": "_callbacks",
    "open_dataset": "_dataset",
    "open_model": "_model",
    "pack": "_pack",
    "renamed_snapshot": "_snapshots",
    "resolve_snapshot": "_snapshots",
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
