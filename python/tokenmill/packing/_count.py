"""Counting the documents and tokens of a corpus."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, TypedDict

from tokenmill import _native
from tokenmill.packing._job import run_job
from tokenmill.packing._options import Command, CountOptions, SourceInputs, TokenizerChoice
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


def count(
    inputs: SourceInputs | None = None,
    tokenizer: TokenizerChoice | None = None,
    *,
    progress: ProgressChoice = None,
    **options: Unpack[CountOptions],
) -> CountResult:
    """Counts what `pack` would read from the same arguments, and writes nothing.

    Tokens are those of the texts alone, with no BOS or EOS.
    """
    text = run_job(
        Command.COUNT, inputs, tokenizer, options, progress, lambda job, _: _native.pack_count(job)
    )
    result: CountResult = json.loads(text)
    return result
