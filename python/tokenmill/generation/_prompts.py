"""A request's rows as prompts: audio encoded and put in its places, decoders started."""

from collections.abc import Sequence
from typing import Any, cast

from tokenmill.generation._backend import AudioBackend, Backend, Embeddings, Prompt, Span, setting
from tokenmill.generation._request import Request, Row, is_transcriber


def _encode(backend: Backend, rows: Sequence[Row], batch_size: int) -> list[list[Embeddings]]:
    clips = [clip for row in rows for clip in row.clips]
    size = batch_size or len(clips) or 1
    encoded: list[Any] = []
    for start in range(0, len(clips), size):
        encoded += cast(AudioBackend, backend).encode_audio(clips[start : start + size])
    if len(encoded) != len(clips):
        raise ValueError(f"encode_audio gave {len(encoded)} results for {len(clips)} clips")
    values = iter(encoded)
    embeddings = [[Embeddings(next(values)) for _ in row.clips] for row in rows]
    for number, row in enumerate(embeddings, 1):
        for index, clip in enumerate(row, 1):
            if not len(clip):
                raise ValueError(f"clip {index} of prompt {number} is too short for the model")
    return embeddings


def _given_places(row: Row, number: int) -> list[range]:
    positions = row.positions or []
    if len(positions) != len(row.clips):
        raise ValueError(
            f"prompt {number} has {len(row.clips)} clips and {len(positions)} audio_positions"
        )
    if positions != sorted(positions) or not all(0 <= at <= len(row.ids) for at in positions):
        raise ValueError(
            f"prompt {number}: audio_positions must not fall, and lie from 0 to its {len(row.ids)}"
            f" tokens; found {positions}"
        )
    return [range(at, at) for at in positions]


def _placeholder_places(
    placeholders: list[int], clips: Sequence[Embeddings], number: int
) -> list[range]:
    if len(placeholders) == len(clips):
        return [range(at, at + 1) for at in placeholders]
    # A transformers processor repeats each placeholder for every position of its clip.
    places, used = [], 0
    for clip in clips if len(placeholders) == sum(map(len, clips)) else ():
        places.append(range(placeholders[used], placeholders[used] + len(clip)))
        used += len(clip)
    if [at for place in places for at in place] != placeholders or len(places) != len(clips):
        raise ValueError(
            f"prompt {number} has {len(placeholders)} audio placeholders and {len(clips)} clips;"
            " write one for each clip, or give audio_positions"
        )
    return places


def _splice(row: Row, clips: list[Embeddings], placeholder: int | None, number: int) -> list[Span]:
    placeholders = [at for at, id in enumerate(row.ids) if id == placeholder]
    if row.positions is None and placeholder is not None:
        places = _placeholder_places(placeholders, clips, number)
    elif placeholders:
        raise ValueError(f"prompt {number} has audio placeholders and audio_positions; give one")
    elif row.positions is None:
        places = [range(0)] * len(clips)
    else:
        places = _given_places(row, number)
    spans: list[Span] = []
    done = 0
    for place, clip in zip(places, clips, strict=True):
        spans += [row.ids[done : place.start], clip]
        done = place.stop
    return [span for span in [*spans, row.ids[done:]] if len(span)]


def _started(ids: list[int], backend: Backend) -> list[int]:
    config = setting(backend, "generation_config")
    start = config.get("decoder_start_token_id", config.get("bos_token_id"))
    if not isinstance(start, int):
        raise ValueError("the model's generation_config needs a decoder_start_token_id")
    return ids if ids[:1] == [start] else [start, *ids]


def build_prompts(backend: Backend, request: Request, batch_size: int) -> list[Prompt]:
    rows, transcribes = request.rows, is_transcriber(backend)
    whisper = getattr(backend, "_whisper", None)
    language, task = request.options.get("language"), request.options.get("task")
    if whisper is None and (language is not None or task is not None):
        raise ValueError("language and task are for Whisper; other models read them in the prompt")
    for number, row in enumerate(rows if transcribes else (), 1):
        if len(row.clips) != 1 or row.positions is not None:
            raise ValueError(
                f"prompt {number} has {len(row.clips)} clips; this model takes exactly one for each"
                " prompt, as audio= and without audio_positions"
            )
    headers = whisper.headers(language, task, len(rows)) if whisper else []
    clips = _encode(backend, rows, batch_size)

    if transcribes:
        if whisper:
            encoded = [clip.values for (clip,) in clips]
            starts = whisper.prompts([row.ids for row in rows], headers, encoded, batch_size)
        else:
            starts = [_started(row.ids, backend) for row in rows]
        return [Prompt([ids], clip) for ids, clip in zip(starts, clips, strict=True)]

    placeholder = setting(backend, "audio_token_id")
    spliced = [_splice(row, clips[i], placeholder, i + 1) for i, row in enumerate(rows)]
    if not setting(backend, "is_encoder_decoder"):
        bos = setting(backend, "generation_config").get("bos_token_id")
        return [Prompt(spans or ([] if bos is None else [[bos]])) for spans in spliced]
    if [] in spliced:
        raise ValueError(f"prompt {spliced.index([]) + 1} is empty, and the encoder needs a token")
    return [
        Prompt([_started(row.decoder_ids, backend)], spans)
        for row, spans in zip(rows, spliced, strict=True)
    ]
