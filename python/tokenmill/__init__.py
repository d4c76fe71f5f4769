"""Exact, fast tokenization and dataset packing for language models."""

import importlib
import os
import sys
from typing import TYPE_CHECKING

from tokenmill import _native
from tokenmill._native import version as __version__

if TYPE_CHECKING:
    from tokenmill._callbacks import TokenmillWarning as TokenmillWarning
    from tokenmill.data._batches import Batches as Batches
    from tokenmill.data._batches import BatchSampler as BatchSampler
    from tokenmill.data._collator import Collator as Collator
    from tokenmill.data._dataset import Dataset as Dataset
    from tokenmill.data._dataset import open_dataset as open_dataset
    from tokenmill.data._isolation import check_documents_apart as check_documents_apart
    from tokenmill.data._mixture import Mixture as Mixture
    from tokenmill.data._replay import Replay as Replay
    from tokenmill.generation._backend import AudioBackend as AudioBackend
    from tokenmill.generation._backend import Backend as Backend
    from tokenmill.generation._backend import Batch as Batch
    from tokenmill.generation._backend import Embeddings as Embeddings
    from tokenmill.generation._backend import Prompt as Prompt
    from tokenmill.generation._backend import Step as Step
    from tokenmill.generation._generate import GenerateOptions as GenerateOptions
    from tokenmill.generation._generate import ScoreOptions as ScoreOptions
    from tokenmill.generation._generate import generate as generate
    from tokenmill.generation._generate import score as score
    from tokenmill.generation._generate import stream as stream
    from tokenmill.generation._results import Generation as Generation
    from tokenmill.generation._results import Passages as Passages
    from tokenmill.generation._stream import Stream as Stream
    from tokenmill.generation._torch_backend import TorchBackend as TorchBackend
    from tokenmill.models._model import Adapter as Adapter
    from tokenmill.models._model import Model as Model
    from tokenmill.models._model import open_model as open_model
    from tokenmill.models._snapshots import renamed_snapshot as renamed_snapshot
    from tokenmill.models._snapshots import resolve_snapshot as resolve_snapshot
    from tokenmill.packing._count import Comparison as Comparison
    from tokenmill.packing._count import CountResult as CountResult
    from tokenmill.packing._count import count as count
    from tokenmill.packing._curate import CurateResult as CurateResult
    from tokenmill.packing._curate import curate as curate
    from tokenmill.packing._options import CountOptions as CountOptions
    from tokenmill.packing._options import CurateOptions as CurateOptions
    from tokenmill.packing._options import PackOptions as PackOptions
    from tokenmill.packing._options import TrainOptions as TrainOptions
    from tokenmill.packing._pack import PackResult as PackResult
    from tokenmill.packing._pack import pack as pack
    from tokenmill.packing._pack import verify as verify
    from tokenmill.packing._progress import Progress as Progress
    from tokenmill.packing._train import train_tokenizer as train_tokenizer
    from tokenmill.tokenizer._added_token import AddedToken as AddedToken
    from tokenmill.tokenizer._encoding import BatchEncoding as BatchEncoding
    from tokenmill.tokenizer._flat import EncodedBatch as EncodedBatch
    from tokenmill.tokenizer._flat import SpannedBatch as SpannedBatch
    from tokenmill.tokenizer._tokenizer import Tokenizer as Tokenizer

# A module is imported when one of its names is first used, so nobody waits for NumPy in vain.
_HOMES = {
    "Adapter": "models._model",
    "AddedToken": "tokenizer._added_token",
    "AudioBackend": "generation._backend",
    "Backend": "generation._backend",
    "Batch": "generation._backend",
    "BatchEncoding": "tokenizer._encoding",
    "BatchSampler": "data._batches",
    "Batches": "data._batches",
    "Collator": "data._collator",
    "Comparison": "packing._count",
    "CountOptions": "packing._options",
    "CountResult": "packing._count",
    "CurateOptions": "packing._options",
    "CurateResult": "packing._curate",
    "Dataset": "data._dataset",
    "Embeddings": "generation._backend",
    "EncodedBatch": "tokenizer._flat",
    "SpannedBatch": "tokenizer._flat",
    "GenerateOptions": "generation._generate",
    "Generation": "generation._results",
    "Mixture": "data._mixture",
    "Model": "models._model",
    "PackOptions": "packing._options",
    "PackResult": "packing._pack",
    "Passages": "generation._results",
    "Progress": "packing._progress",
    "Prompt": "generation._backend",
    "Replay": "data._replay",
    "ScoreOptions": "generation._generate",
    "Step": "generation._backend",
    "Stream": "generation._stream",
    "Tokenizer": "tokenizer._tokenizer",
    "TokenmillWarning": "_callbacks",
    "TorchBackend": "generation._torch_backend",
    "TrainOptions": "packing._options",
    "check_documents_apart": "data._isolation",
    "count": "packing._count",
    "curate": "packing._curate",
    "generate": "generation._generate",
    "open_dataset": "data._dataset",
    "open_model": "models._model",
    "pack": "packing._pack",
    "renamed_snapshot": "models._snapshots",
    "resolve_snapshot": "models._snapshots",
    "score": "generation._generate",
    "stream": "generation._generate",
    "train_tokenizer": "packing._train",
    "verify": "packing._pack",
}
__all__ = ["__version__"]
__all__ += _HOMES

_native.set_storage_client(
    os.fsencode(sys.executable or "python3"),
    os.fsencode(os.path.join(os.path.dirname(__file__), "storage", "_client.py")),
)

# A pickle names each class's module, and those written by 0.1 name these. The classes are all here.
for _module in (
    *("added_token", "encoding", "flat", "tokenizer", "model", "generation", "pack"),
    *("batches", "collator", "dataset", "replay"),
):
    sys.modules[f"{__name__}._{_module}"] = sys.modules[__name__]

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'tokenmill' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"tokenmill.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
