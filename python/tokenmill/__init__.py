"""Exact, fast tokenization and dataset packing for language models."""

import importlib
from typing import TYPE_CHECKING

from tokenmill._native import version as __version__

if TYPE_CHECKING:
    from tokenmill._added_token import AddedToken as AddedToken
    from tokenmill._backend import AudioBackend as AudioBackend
    from tokenmill._backend import Backend as Backend
    from tokenmill._backend import Batch as Batch
    from tokenmill._backend import Embeddings as Embeddings
    from tokenmill._backend import Prompt as Prompt
    from tokenmill._backend import Step as Step
    from tokenmill._batches import Batches as Batches
    from tokenmill._batches import BatchSampler as BatchSampler
    from tokenmill._callbacks import TokenmillWarning as TokenmillWarning
    from tokenmill._collator import Collator as Collator
    from tokenmill._dataset import Dataset as Dataset
    from tokenmill._dataset import open_dataset as open_dataset
    from tokenmill._encoding import BatchEncoding as BatchEncoding
    from tokenmill._flat import EncodedBatch as EncodedBatch
    from tokenmill._generate import GenerateOptions as GenerateOptions
    from tokenmill._generate import ScoreOptions as ScoreOptions
    from tokenmill._generate import generate as generate
    from tokenmill._generate import score as score
    from tokenmill._generate import stream as stream
    from tokenmill._generation import Generation as Generation
    from tokenmill._generation import Passages as Passages
    from tokenmill._generation_stream import Stream as Stream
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
    from tokenmill._torch_backend import TorchBackend as TorchBackend

# A module is imported when one of its names is first used, so nobody waits for NumPy in vain.
_HOMES = {
    "Adapter": "_model",
    "AddedToken": "_added_token",
    "AudioBackend": "_backend",
    "Backend": "_backend",
    "Batch": "_backend",
    "BatchEncoding": "_encoding",
    "BatchSampler": "_batches",
    "Batches": "_batches",
    "Collator": "_collator",
    "Dataset": "_dataset",
    "Embeddings": "_backend",
    "EncodedBatch": "_flat",
    "GenerateOptions": "_generate",
    "Generation": "_generation",
    "Model": "_model",
    "PackResult": "_pack",
    "Passages": "_generation",
    "Progress": "_progress",
    "Prompt": "_backend",
    "Replay": "_replay",
    "ScoreOptions": "_generate",
    "Step": "_backend",
    "Stream": "_generation_stream",
    "Tokenizer": "_tokenizer",
    "TokenmillWarning": "_callbacks",
    "TorchBackend": "_torch_backend",
    "generate": "_generate",
    "open_dataset": "_dataset",
    "open_model": "_model",
    "pack": "_pack",
    "renamed_snapshot": "_snapshots",
    "resolve_snapshot": "_snapshots",
    "score": "_generate",
    "stream": "_generate",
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
