"""Training a BPE tokenizer, or extending one."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from tokenmill import _native
from tokenmill._callbacks import warn
from tokenmill._sources import StrPath
from tokenmill.packing._job import run_job
from tokenmill.packing._options import Command, SourceInputs, TokenizerChoice, TrainOptions
from tokenmill.packing._progress import ProgressChoice
from tokenmill.tokenizer._tokenizer import Tokenizer

if TYPE_CHECKING:
    from typing_extensions import Unpack


def train_tokenizer(
    inputs: SourceInputs | None = None,
    output: StrPath | None = None,
    *,
    like: TokenizerChoice | None = None,
    extend: TokenizerChoice | None = None,
    split_pattern: str | None = None,
    progress: ProgressChoice = None,
    **options: Unpack[TrainOptions],
) -> Tokenizer:
    """Learns byte-level BPE from what `pack` would read, and saves it if `output` names a folder.

    `like` lends its stages, special tokens and chat template. `extend` keeps all its tokens with
    their ids. The options are the flags of `tokenmill train-tokenizer`.

    >>> train_tokenizer(["low lower lowest"], vocab_size=260).tokenize("lowest")
    ['low', 'e', 's', 't']
    """
    if like is not None and extend is not None:
        raise TypeError("give like or extend, not both")
    start = like if extend is None else extend
    if isinstance(start, str | os.PathLike):
        cache_dir = options.get("cache_dir")
        start = Tokenizer.from_pretrained(start, cache_dir=cache_dir, split_pattern=split_pattern)
        split_pattern = None
    folder = None if output is None else os.fsencode(output)

    def run(job: object, _: object) -> tuple[object, str]:
        return _native.pack_train(job, extend is not None, split_pattern, folder)

    handle, summary = run_job(Command.TRAIN_TOKENIZER, inputs, start, options, progress, run)
    if left_out := json.loads(summary)["words_left_out"]:
        warn(f"{left_out:,} rarer words were left out, for lack of memory")
    return Tokenizer(handle, "" if output is None else os.fspath(output))
