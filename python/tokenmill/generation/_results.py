"""The results of generating and scoring."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenmill.generation._backend import FinishReason


@dataclass(frozen=True, eq=False)
class Passages:
    """Prompts, or what was generated. Each list has an item for each prompt.

    Log-probabilities are natural logarithms of the model's own probabilities, before any sampling
    setting. They are None unless asked for, and NaN at a prompt's first position and at audio.
    """

    texts: list[str]
    token_ids: list[list[int]]
    """With the EOS or the end string's tokens. Positions that hold audio have -1."""
    tokens: list[list[str]] = field(repr=False)
    """Each token's part of the text; of a special token, its spelling."""
    offsets: list[list[int]] = field(repr=False)
    """The index in the text at which each token begins."""
    logprobs: list[NDArray[np.float32]] | None = field(repr=False)
    top_ids: list[NDArray[np.int32]] | None = field(repr=False)
    """Of shape (tokens, top_logprobs), the likeliest first."""
    top_logprobs: list[NDArray[np.float32]] | None = field(repr=False)
    distributions: list[NDArray[np.float32]] | None = field(repr=False)
    """Of shape (tokens, vocab_size)."""
    logprob_sums: list[float] = field(repr=False)
    perplexities: list[float] = field(repr=False)
    perplexity: float = field(repr=False)
    """Over the scored tokens of all rows; NaN if there are none."""
    audio_lengths: list[list[int]] = field(repr=False)
    """The positions that each clip of the prompt took."""

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True, eq=False)
class Generation(Passages):
    """The new part of each row."""

    finish_reasons: list[FinishReason]
    seeds: list[int] = field(repr=False)
    """Passed as `seed`, they repeat the run."""
    prompts: Passages = field(repr=False)


def _arrays(column: Sequence[Any], width: int | None = None) -> list[Any] | None:
    if all(array is None for array in column):
        return None
    return [array if width is None else array.reshape(-1, width) for array in column]


def _passage_fields(passages: Sequence[Any], top_count: int, vocab_size: int) -> dict[str, Any]:
    texts, ids, tokens, offsets, logprobs, top_ids, top, full, sums, counts, perplexities = (
        [passage[i] for passage in passages] for i in range(11)
    )
    with np.errstate(over="ignore"):
        perplexity = float(np.exp(-sum(sums) / sum(counts))) if sum(counts) else math.nan
    return {
        "texts": texts,
        "token_ids": ids,
        "tokens": tokens,
        "offsets": offsets,
        "logprobs": _arrays(logprobs),
        "top_ids": _arrays(top_ids, min(top_count, vocab_size)),
        "top_logprobs": _arrays(top, min(top_count, vocab_size)),
        "distributions": _arrays(full, vocab_size),
        "logprob_sums": sums,
        "perplexities": perplexities,
        "perplexity": perplexity,
    }


def read_generation(rows: Sequence[Any], top_count: int, vocab_size: int) -> Generation:
    """From the rows that the extension gives."""
    prompts, outputs, lengths, seeds, reasons = ([row[i] for row in rows] for i in range(5))
    return Generation(
        **_passage_fields(outputs, top_count, vocab_size),
        audio_lengths=lengths,
        finish_reasons=reasons,
        seeds=seeds,
        prompts=Passages(**_passage_fields(prompts, top_count, vocab_size), audio_lengths=lengths),
    )
