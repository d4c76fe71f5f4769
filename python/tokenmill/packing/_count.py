"""Counting the documents and tokens of a corpus."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict, overload

from tokenmill import _native
from tokenmill.packing._job import load_tokenizer, run_job
from tokenmill.packing._options import (
    Command,
    CountOptions,
    SourceInputs,
    TokenizerChoice,
    TokenizerOptions,
)
from tokenmill.packing._progress import ProgressChoice

if TYPE_CHECKING:
    from typing_extensions import Unpack


class LengthBin(TypedDict):
    """The documents that have from `min` to `max` tokens."""

    min: int
    max: int
    documents: int


class _ChatCounts(TypedDict, total=False):
    trained_tokens: int
    untrained_documents: int


class Counts(_ChatCounts):
    documents: int
    tokens: int
    bytes: int
    bytes_per_token: float
    skipped_documents: int
    special_spellings: int
    shortest: int
    longest: int
    histogram: list[LengthBin]


class CountResult(Counts):
    """What `tokenmill count --json` prints: the totals, and the same for each source."""

    sources: dict[str, Counts]


class ComparedCounts(TypedDict):
    documents: int
    tokens: int
    bytes: int
    bytes_per_token: float
    unknown_tokens: int
    distinct_tokens: int
    vocabulary_used: float


class InputCounts(ComparedCounts):
    input: str


class Comparison(ComparedCounts):
    """An item of what `tokenmill count -t A -t B --json` prints."""

    tokenizer: str
    vocab_size: int
    skipped_documents: int
    inputs: list[InputCounts]
    sources: dict[str, ComparedCounts]


_Tokenizers = list[Any] | tuple[TokenizerChoice, ...]


@overload
def count(
    inputs: SourceInputs | None = None,
    tokenizer: TokenizerChoice | None = None,
    *,
    progress: ProgressChoice = None,
    **options: Unpack[CountOptions],
) -> CountResult: ...


@overload
def count(
    inputs: SourceInputs | None = None,
    tokenizer: _Tokenizers = ...,
    *,
    progress: ProgressChoice = None,
    **options: Unpack[CountOptions],
) -> list[Comparison]: ...


def count(
    inputs: SourceInputs | None = None,
    tokenizer: TokenizerChoice | _Tokenizers | None = None,
    *,
    progress: ProgressChoice = None,
    **options: Unpack[CountOptions],
) -> CountResult | list[Comparison]:
    """Counts what `pack` would read from the same arguments, and writes nothing.

    Tokens are those of the texts alone, with no BOS or EOS. Given a list of tokenizers, it reads
    the inputs once and gives a list.
    """
    if isinstance(tokenizer, list | tuple):
        return _compare(inputs, tokenizer, dict(options), progress)
    text = run_job(
        Command.COUNT, inputs, tokenizer, options, progress, lambda job, _: _native.pack_count(job)
    )
    result: CountResult = json.loads(text)
    return result


def _compare(
    inputs: object, given: Sequence[object], options: dict[str, Any], progress: ProgressChoice
) -> list[Comparison]:
    loading = {name: options.pop(name, None) for name in TokenizerOptions.__optional_keys__}
    loaded = [load_tokenizer(each, options.get("cache_dir"), loading) for each in given]
    named = tuple((os.fsencode(t.name_or_path), t._handle) for t in loaded if t is not None)
    if not named or len(named) < len(given):
        raise TypeError("count() needs a list of tokenizers that is not empty and holds no None")

    def run(job: object, _: object) -> str:
        return _native.pack_compare(job, named)

    result: list[Comparison] = json.loads(
        run_job(Command.COUNT, inputs, loaded[0], options, progress, run)
    )
    return result
