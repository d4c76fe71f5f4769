"""Generating and scoring text."""

from __future__ import annotations

import contextlib
import functools
import secrets
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, cast

from tokenmill.generation._backend import Backend
from tokenmill.generation._loop import Loop, OnStep
from tokenmill.generation._ranks import Ranks, group_of
from tokenmill.generation._request import Request, read_request
from tokenmill.generation._results import Generation, Passages
from tokenmill.generation._stream import Stream
from tokenmill.generation._torch_backend import TorchBackend
from tokenmill.tokenizer._tokenizer import Tokenizer, as_tokenizer

if TYPE_CHECKING:
    from typing_extensions import Unpack

Prompts = str | Sequence[int] | Iterable[str | Sequence[int] | None] | Mapping[str, Any]


class _CommonOptions(TypedDict, total=False):
    add_special_tokens: bool
    audio: Any
    sampling_rate: int | None
    audio_positions: int | Sequence[int | Sequence[int] | None] | None
    language: str | Sequence[str | None] | None
    task: str | None
    top_logprobs: int | None
    distributions: bool
    batch_size: int | None
    group: Any
    source: int


class ScoreOptions(_CommonOptions, total=False):
    targets: Prompts | None


class GenerateOptions(_CommonOptions, total=False):
    decoder_prompts: Prompts | None
    max_new_tokens: int | Sequence[int] | None
    min_new_tokens: int | None
    greedy: bool | None
    temperature: float | None
    top_k: int | None
    top_p: float | None
    min_p: float | None
    repetition_penalty: float | None
    suppress_tokens: Sequence[int] | None
    begin_suppress_tokens: Sequence[int] | None
    seed: int | Sequence[int] | None
    eos_token_id: int | Sequence[int] | None
    end_strings: str | Sequence[str] | None
    keep_end_string: bool
    skip_special_tokens: bool
    logprobs: bool
    prompt_logprobs: bool
    on_step: OnStep | None


_OUR_NAMES = {"do_sample": "greedy", "max_length": "max_new_tokens", "stop_strings": "end_strings"}


def _checked(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    for name in options:
        if name not in kind.__annotations__:
            hint = f"; use {_OUR_NAMES[name]}" if name in _OUR_NAMES else ""
            raise TypeError(f"unexpected keyword argument {name!r}{hint}")
    return dict(options)


def _as_backend(model: Any, processor: Any) -> Backend:
    if all(hasattr(model, name) for name in ("prefill", "step", "keep", "vocab_size")):
        return cast(Backend, model)
    return TorchBackend(model, processor)


def _check_sizes(backend: Backend, tokenizer: Tokenizer) -> None:
    """Models pad their vocabulary, and tokenizers gain tokens, but neither by a fifth."""
    sizes = tokenizer._settings["max_id"] + 1, backend.vocab_size
    # An encoder may have a vocabulary of its own, and a back end of the user's has its reasons.
    if not isinstance(backend, TorchBackend) or (
        backend.is_encoder_decoder and sizes[0] > sizes[1]
    ):
        return
    if min(sizes) + 4096 < max(sizes) and min(sizes) < 0.8 * max(sizes):
        raise ValueError(
            f"the tokenizer has {sizes[0]} tokens and the model has {sizes[1]}; use the model's own"
            " tokenizer"
        )


_copies: weakref.WeakKeyDictionary[Any, tuple[str, Tokenizer]] = weakref.WeakKeyDictionary()


def _as_tokenizer(tok: Any) -> Tokenizer:
    """Copying one of transformers' takes longer than a short generation, so the copy is kept."""
    stages = None if isinstance(tok, Tokenizer) else getattr(tok, "backend_tokenizer", None)
    if stages is None:
        return as_tokenizer(tok)
    changeable = (
        stages.get_added_tokens_decoder(),
        (stages.normalizer, stages.pre_tokenizer, stages.post_processor, stages.decoder),
        (tok.special_tokens_map, tok.split_special_tokens, tok.clean_up_tokenization_spaces),
    )
    state = repr(changeable)
    if tok not in _copies or _copies[tok][0] != state:
        _copies[tok] = state, as_tokenizer(tok)
    return _copies[tok][1]


def _shared(ranks: Ranks, read: Callable[[], Request]) -> Request:
    if not ranks.is_source:
        received: Request = ranks.from_source(None)
        return received
    request = read()
    # A rank that drew another token than the chosen one would lack its log-probability.
    seeds = [secrets.randbits(64) for _ in request.rows]
    return ranks.from_source(Request(request.rows, {"seed": seeds, **request.options}))


@contextlib.contextmanager
def _running(model: Any, tok: Any, prompts: Any, options: dict[str, Any]) -> Iterator[Loop]:
    group, source = options.pop("group", None), options.pop("source", 0)
    on_step = options.pop("on_step", None)
    if group is None:
        group = group_of(model)
    ranks = None if group is None else Ranks(group, source)
    with ranks.telling_failure() if ranks else contextlib.nullcontext():
        is_processor = hasattr(tok, "tokenizer") and not hasattr(tok, "encode")
        tokenizer = _as_tokenizer(tok.tokenizer if is_processor else tok)
        backend = _as_backend(model, tok if is_processor else None)
        _check_sizes(backend, tokenizer)
        read = functools.partial(read_request, backend, tokenizer, prompts, options)
        loop = Loop(backend, tokenizer, _shared(ranks, read) if ranks else read(), ranks, on_step)
        if ranks:
            # A rank that could not get this far must not leave the others inside the model.
            ranks.exchange(None)
        yield loop


def _run(model: Any, tok: Any, prompts: Any, options: dict[str, Any]) -> Generation:
    with _running(model, tok, prompts, options) as loop:
        return loop.finish(loop.run(loop))


def generate(
    model: Any, tok: Any, prompts: Prompts | None = None, **options: Unpack[GenerateOptions]
) -> Generation:
    """Continues each prompt, and gives the new part as `.texts` and `.token_ids`.

    >>> generate(model, tok, ["The mill", "A river"], max_new_tokens=20, greedy=True).texts
    >>> generate(whisper, tok, audio=["a.wav", samples], sampling_rate=16000).texts

    Args:
        model: A transformers model on any device, or a `Backend`.
        tok: A `Tokenizer`, or a tokenizer or processor of transformers.
        prompts: Strings or lists of ids, or just one, or what a tokenizer returned.
        audio: For each prompt None, a clip or a list of clips. A clip is a file or an array.
        sampling_rate: Of the arrays. One that is not the model's is refused.
        audio_positions: The token before which each clip goes, in place of placeholders.
        max_new_tokens: One budget, or one for each prompt.
        greedy, temperature, top_k, top_p, min_p, repetition_penalty: As in transformers, with
            defaults from the model's generation config. Setting how to draw turns drawing on.
        seed: Gives a row the same draws whatever else is in the batch.
        end_strings: Each ends a row, and is cut from its text unless `keep_end_string`.
        logprobs, prompt_logprobs, top_logprobs, distributions: Outputs to add.
        on_step: Is given each `Step`, and cancels by returning False.
        group: A torch.distributed group over which the model is spread. All its ranks call this
            function, the request of rank `source` counts, and all get the result.

    `GenerateOptions` lists the rest.
    """
    return _run(model, tok, prompts, _checked(options, GenerateOptions))


def stream(
    model: Any, tok: Any, prompts: Prompts | None = None, **options: Unpack[GenerateOptions]
) -> Stream:
    """`generate`, one step at a time.

    >>> for step in stream(model, tok, "The mill"):
    ...     print(step.texts[0], end="")
    """
    return Stream(_running(model, tok, prompts, _checked(options, GenerateOptions)))


def score(
    model: Any, tok: Any, prompts: Prompts | None = None, **options: Unpack[ScoreOptions]
) -> Passages:
    """The log-probabilities and perplexity of each prompt, given as for `generate`.

    An encoder-decoder model of text reads the prompts and scores `targets`.

    >>> score(model, tok, ["The mill turns.", "Turns mill the."]).perplexities
    """
    fixed = {"scoring": True, "max_new_tokens": 0, "prompt_logprobs": True}
    return _run(model, tok, prompts, _checked(options, ScoreOptions) | fixed).prompts
