"""The back end for transformers models."""

import functools
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tokenmill.generation._audio import Samples
from tokenmill.generation._backend import Backend, Batch, Logits, Step

if TYPE_CHECKING:
    from tokenmill.generation._torch_audio import AudioEncoder
    from tokenmill.generation._torch_rows import Rows


class TorchBackend(Backend):
    """Runs a causal or encoder-decoder model of transformers, on the device where it is.

    `generate` makes one by itself. Make your own to name the `processor` (or feature extractor)
    that prepares audio, or subclass it to override `after_step` or `encode_audio`.
    """

    def __init__(self, model: Any, processor: Any = None) -> None:
        from tokenmill.generation._torch_model import Model
        from tokenmill.generation._whisper import Whisper

        self.model, self.processor = model, processor
        self._model = Model(model)
        core = self._model.core
        self.is_encoder_decoder = core.config.is_encoder_decoder
        self.vocab_size = self._model.vocab_size
        self.context_length = self._model.context_length
        self.encoder_length = self._model.encoder_length
        self.audio_token_id: int | None = getattr(core.config, "audio_token_id", None)
        self._whisper = Whisper(self._model) if hasattr(core, "detect_language") else None
        config = json.loads(core.generation_config.to_json_string())
        if self._whisper:
            config.pop("forced_decoder_ids", None)
        self.generation_config = {key: value for key, value in config.items() if value is not None}
        self._groups: list[Rows] = []

    @functools.cached_property
    def _audio(self) -> "AudioEncoder | None":
        from tokenmill.generation._torch_audio import audio_encoder

        return audio_encoder(self._model, self.processor)

    @property
    def sampling_rate(self) -> int:
        """0 for a model that takes no audio."""
        return self._audio.sampling_rate if self._audio else 0

    @property
    def max_samples(self) -> int:
        return self._audio.max_samples if self._audio else 0

    def encode_audio(self, clips: Sequence[Samples]) -> Sequence[Any]:
        """A tensor of shape (positions, width) for each clip."""
        if not self._audio:
            raise ValueError("this model takes no audio")
        with self._model.inferring():
            # All clips are encoded before the first batch runs, so they wait off the device.
            return [embeddings.cpu() for embeddings in self._audio.encode(clips)]

    def _in_order(self, logits: list[Any]) -> Logits:
        if len(logits) == 1:
            whole: Logits = logits[0]
            return whole
        rows = {
            place: row
            for group, part in zip(self._groups, logits, strict=True)
            for place, row in zip(group.places, part, strict=True)
        }
        return [rows[place] for place in range(len(rows))]

    def prefill(self, batch: Batch) -> Logits:
        from tokenmill.generation._torch_rows import group_rows

        self._groups = group_rows(self._model, batch)
        with self._model.inferring():
            return self._in_order([group.prefill(batch) for group in self._groups])

    def step(self, ids: list[int]) -> Logits:
        with self._model.inferring():
            return self._in_order([group.step(ids) for group in self._groups])

    def keep(self, rows: list[int]) -> None:
        new_places = {old: new for new, old in enumerate(rows)}
        self._groups = [group for group in self._groups if group.keep(new_places)]

    def after_step(self, step: Step) -> None:
        """Frees the key-value cache once the batch has finished."""
        if all(step.finish_reasons):
            self._groups = []
