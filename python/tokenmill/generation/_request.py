"""The arguments of `generate` as plain data, which one process can send to others."""

import numbers
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from tokenmill.generation._audio import ClipReader, Samples, is_clip
from tokenmill.generation._backend import AudioBackend, Backend, setting
from tokenmill.tokenizer._tokenizer import Tokenizer


@dataclass(frozen=True)
class Row:
    ids: list[int]
    decoder_ids: list[int]
    """What follows the start token of a text encoder-decoder model."""
    clips: list[Samples]
    positions: list[int] | None


@dataclass(frozen=True)
class Request:
    rows: list[Row]
    options: Mapping[str, Any]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _unpadded(encoding: Mapping[str, Any]) -> list[Any]:
    rows = _listed(encoding["input_ids"])
    if "attention_mask" not in encoding:
        return rows
    masks = _listed(encoding["attention_mask"])
    return [
        [id for id, real in zip(row, mask, strict=True) if real]
        for row, mask in zip(rows, masks, strict=True)
    ]


def _listed(prompts: Any) -> list[Any]:
    if isinstance(prompts, Mapping):
        if extra := set(prompts) - {"input_ids", "attention_mask", "token_type_ids"}:
            raise TypeError(
                f"prompts holds {', '.join(sorted(extra))}, which would be ignored; give texts or"
                " ids, and clips as audio="
            )
        return _unpadded(prompts)
    if isinstance(prompts, str | bytes):
        return [prompts]
    items = [_plain(item) for item in _plain(prompts)]
    return [items] if items and isinstance(items[0], numbers.Integral) else items


def _ids_of(prompt: Any, row: int, tokenizer: Tokenizer, special: bool) -> list[int]:
    if isinstance(prompt, str):
        return list(tokenizer.encode(prompt, add_special_tokens=special))
    if prompt is None:
        return []
    if isinstance(prompt, list | tuple | range) and all(hasattr(id, "__index__") for id in prompt):
        return [operator.index(id) for id in prompt]
    raise TypeError(
        f"prompt {row + 1} must be a str or a list of ids, not {prompt!r:.80}; for a chat, pass"
        " what apply_chat_template gives"
    )


def _one_each(values: list[Any], count: int, name: str) -> list[Any]:
    if len(values) != count:
        raise ValueError(f"{name} has {len(values)} items for {count} prompts; give one for each")
    return values


def _deal_clips(audio: Any, placeholders: list[int]) -> list[list[Any]]:
    """The clips of each prompt, given how many placeholders each has."""
    items = [audio] if is_clip(audio) else list(audio)
    if all(map(is_clip, items)):
        if len(placeholders) == 1:
            return [items]
        if sum(placeholders) == len(items):
            clips = iter(items)
            return [[next(clips) for _ in range(count)] for count in placeholders]
    _one_each(items, len(placeholders), "audio")
    return [[item] if is_clip(item) else list(item or ()) for item in items]


def _read_clips(
    backend: Backend, audio: Any, ids: Sequence[list[int]], rate: int | None
) -> list[list[Samples]]:
    placeholder = setting(backend, "audio_token_id")
    counts = [row.count(placeholder) for row in ids]
    dealt = _deal_clips([None] * len(ids) if audio is None else audio, counts)
    if not any(dealt):
        return dealt
    if not getattr(backend, "sampling_rate", 0):
        raise ValueError("audio was given, and this model takes none")
    model_rate = cast(AudioBackend, backend).sampling_rate
    reader = ClipReader(model_rate, setting(backend, "max_samples"), rate)
    return [
        [reader.read(clip, f"clip {index} of prompt {row}") for index, clip in enumerate(clips, 1)]
        for row, clips in enumerate(dealt, 1)
    ]


def _read_positions(positions: Any, count: int) -> list[list[int] | None]:
    if positions is None:
        return [None] * count
    items = _plain(positions)
    if isinstance(items, numbers.Integral):
        items = [items] * count
    elif count == 1 and all(isinstance(item, numbers.Integral) for item in items):
        items = [items]
    lists = [[item] if isinstance(item, numbers.Integral) else item for item in items]
    return [
        None if places is None else [operator.index(place) for place in places]
        for places in _one_each(lists, count, "audio_positions")
    ]


def is_transcriber(backend: Backend) -> bool:
    """Whether the encoder reads audio, and the prompts are therefore the decoder's."""
    return bool(setting(backend, "is_encoder_decoder") and getattr(backend, "sampling_rate", 0))


def read_request(
    backend: Backend, tokenizer: Tokenizer, prompts: Any, given: Mapping[str, Any]
) -> Request:
    """Tokenizes the prompts, and reads and checks every clip."""
    options = {name: value for name, value in given.items() if value is not None}
    audio, transcribes = options.pop("audio", None), is_transcriber(backend)
    if prompts is None and audio is None:
        raise ValueError("give prompts or audio; to receive them from another rank, give group=")
    texts = [None] if prompts is None else _listed(prompts)
    if len(texts) == 1 and (transcribes or prompts is None) and isinstance(audio, list | tuple):
        texts *= 1 if is_clip(audio) else len(audio)
    # Whisper's template is a header that `language` and `task` replace.
    special = options.pop("add_special_tokens", True) and not transcribes
    ids = [_ids_of(text, row, tokenizer, special) for row, text in enumerate(texts)]

    reads_text = setting(backend, "is_encoder_decoder") and not transcribes
    if reads_text and options.get("scoring") and "targets" not in options:
        raise ValueError("an encoder-decoder model scores its output; give targets")
    decoder_ids: list[list[int]] = [[] for _ in ids]
    for name in {"decoder_prompts", "targets"} & set(options):
        if not reads_text:
            raise ValueError(f"{name} is for encoder-decoder models of text; put it in the prompts")
        listed = _one_each(_listed(options.pop(name)), len(ids), name)
        ends = special and name == "targets"
        decoder_ids = [_ids_of(text, row, tokenizer, ends) for row, text in enumerate(listed)]

    clips = _read_clips(backend, audio, ids, options.pop("sampling_rate", None))
    positions = _read_positions(options.pop("audio_positions", None), len(ids))
    rows = [Row(*fields) for fields in zip(ids, decoder_ids, clips, positions, strict=True)]
    return Request(rows, options)
