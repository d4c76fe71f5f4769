"""One run of the library's loop: its settings, and the calls that it makes to a back end."""

import json
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tokenmill import _native
from tokenmill.generation._backend import (
    Backend,
    Batch,
    Embeddings,
    Logits,
    Prompt,
    Span,
    Step,
    setting,
)
from tokenmill.generation._prompts import build_prompts
from tokenmill.generation._ranks import Ranks
from tokenmill.generation._request import Request
from tokenmill.generation._results import Generation, read_generation
from tokenmill.tokenizer._tokenizer import Tokenizer

OnStep = Callable[[Step], object]

_BATCH_SIZE = 32
# Scoring holds the logits of every position of a batch at once.
_SCORING_BATCH_SIZE = 8
_DRAWING = ("temperature", "top_k", "top_p", "min_p")


def _floats(logits: Any) -> Any:
    if hasattr(logits, "detach"):
        logits = logits.detach().float().cpu().numpy()
    return np.asarray(logits, np.float32)


def _unsigned(values: Any, name: str) -> tuple[int, ...] | None:
    """One integer or several."""
    if values is None:
        return None
    plain = values.tolist() if hasattr(values, "tolist") else values
    try:
        numbers = tuple(map(operator.index, plain if isinstance(plain, Iterable) else [plain]))
    except TypeError:
        raise TypeError(f"{name} must be one integer or several, not {values!r:.80}") from None
    if not all(0 <= number < 2**64 for number in numbers):
        raise ValueError(f"{name} must be from 0 to 2**64 - 1, not {values!r:.80}")
    return numbers


def _sampling(options: Mapping[str, Any]) -> tuple[object, ...]:
    numbers = {name: options.get(name) for name in (*_DRAWING, "repetition_penalty")}
    # Nobody sets a temperature to have it ignored because the model's default is greedy.
    implied = False if any(name in options for name in _DRAWING) else None
    greedy = options.get("greedy", implied)
    numbers["greedy"] = None if greedy is None else bool(greedy)
    return numbers, _unsigned(options.get("suppress_tokens"), "suppress_tokens")


def _loop_options(options: Mapping[str, Any], batch_size: int) -> tuple[object, ...]:
    numbers = {name: options.get(name) for name in ("min_new_tokens", "top_logprobs")}
    numbers["batch_size"] = batch_size
    budgets = options.get("max_new_tokens")
    if not isinstance(budgets, Iterable):
        numbers["max_new_tokens"], budgets = budgets, None
    asking = ("logprobs", "prompt_logprobs", "top_logprobs", "distributions")
    flags = (
        any(options.get(name) for name in asking),
        options.get("prompt_logprobs"),
        options.get("distributions"),
        options.get("keep_end_string"),
        not options.get("skip_special_tokens", True),
    )
    ends = options.get("end_strings")
    return (
        numbers,
        flags,
        _unsigned(budgets, "max_new_tokens"),
        _unsigned(options.get("seed"), "seed") or (),
        _unsigned(options.get("eos_token_id"), "eos_token_id"),
        _unsigned(options.get("begin_suppress_tokens"), "begin_suppress_tokens"),
        ends if ends is None else (ends,) if isinstance(ends, str) else tuple(ends),
    )


def _native_spans(spans: Sequence[Span]) -> tuple[object, ...]:
    return tuple(len(span) if isinstance(span, Embeddings) else span for span in spans)


class Loop:
    """The extension calls `prefill`, `step`, `keep`, `agree` and `report`."""

    def __init__(
        self,
        backend: Backend,
        tokenizer: Tokenizer,
        request: Request,
        ranks: Ranks | None,
        on_step: OnStep | None,
    ) -> None:
        self._backend, self._tokenizer = backend, tokenizer
        self._ranks, self._on_step = ranks, on_step
        options = request.options
        default = _SCORING_BATCH_SIZE if options.get("prompt_logprobs") else _BATCH_SIZE
        (batch_size,) = _unsigned([options.get("batch_size", default)], "batch_size") or (0,)
        self._settings = _sampling(options), _loop_options(options, batch_size)
        defaults = {} if options.get("scoring") else setting(backend, "generation_config")
        self._defaults = json.dumps(dict(defaults))
        self._top_count = options.get("top_logprobs", 0)
        self._prompts: list[Prompt] = build_prompts(backend, request, batch_size)
        self._has_logits = False
        self.last_step: Step | None = None

    def run(self, callbacks: object) -> list[Any]:
        """`callbacks` is this object, or one that passes calls on to it."""
        backend = self._backend
        sizes = {name: setting(backend, name) for name in ("context_length", "encoder_length")}
        return _native.generate(
            callbacks,
            self._tokenizer._handle,
            {"vocab_size": backend.vocab_size, **sizes},
            self._ranks is not None,
            tuple((_native_spans(p.spans), _native_spans(p.encoder_spans)) for p in self._prompts),
            self._defaults,
            *self._settings,
        )

    def finish(self, rows: list[Any]) -> Generation:
        if self._ranks:
            rows = self._ranks.from_decider(rows)
        return read_generation(rows, self._top_count, self._backend.vocab_size)

    def _addresses(self, logits: Logits | None, count: int) -> list[tuple[object, int, int]]:
        self._has_logits = logits is not None
        if logits is None:
            return []
        # A whole tensor leaves its device in one copy.
        is_whole = hasattr(logits, "shape") or not isinstance(logits, Iterable)
        parts = np.atleast_1d(_floats(logits)) if is_whole else logits
        rows = [np.ascontiguousarray(_floats(row)) for row in parts]
        width = self._backend.vocab_size
        if len(rows) != count or any(row.ndim > 2 or row.shape[-1] != width for row in rows):
            shapes = sorted({row.shape for row in rows})
            raise ValueError(
                f"the back end gave {len(rows)} rows of logits, shaped {shapes}; expected {count},"
                f" with its vocab_size of {width} for each position"
            )
        return [(row, row.ctypes.data, row.size // width) for row in rows]

    def prefill(self, first: int, budgets: list[int], every: int) -> list[tuple[object, int, int]]:
        rows = range(first, first + len(budgets))
        batch = Batch(self._prompts[first : rows.stop], rows, budgets, bool(every))
        return self._addresses(self._backend.prefill(batch), len(rows))

    def step(self, ids: list[int]) -> list[tuple[object, int, int]]:
        return self._addresses(self._backend.step(ids), len(ids))

    def keep(self, rows: list[int]) -> None:
        self._backend.keep(rows)

    def agree(self, ids: list[int], cancelled: int) -> tuple[list[int], bool]:
        assert self._ranks
        return self._ranks.agree(ids, bool(cancelled), self._has_logits)

    def report(self, fields: tuple[Any, ...]) -> bool:
        """Returns whether to go on."""
        step = self.last_step = Step(*fields)
        if after_step := getattr(self._backend, "after_step", None):
            after_step(step)
        answer = self._on_step(step) if self._on_step else None
        return not isinstance(answer, bool | np.bool_) or bool(answer)
