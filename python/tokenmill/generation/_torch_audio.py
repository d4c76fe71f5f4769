"""Clips into embeddings, by a transformers model's own feature extractor and audio encoder."""

import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import torch
import transformers

from tokenmill.generation._audio import Samples
from tokenmill.generation._torch_model import Model

# The configuration of these fixes their features, so they need no processor's files.
_WHISPER_FEATURES = ("whisper", "qwen2_audio")

_processors: "weakref.WeakKeyDictionary[Any, Any]" = weakref.WeakKeyDictionary()


def _find_processor(core: Any) -> Any:
    config = core.config
    if config.model_type in _WHISPER_FEATURES:
        encoder = getattr(config, "audio_config", config)
        extractor = transformers.WhisperFeatureExtractor(encoder.num_mel_bins)
        # A position of the encoder is two frames.
        extractor.n_samples = encoder.max_source_positions * 2 * extractor.hop_length
        return extractor
    try:
        return transformers.AutoProcessor.from_pretrained(core.name_or_path, local_files_only=True)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"no processor for {type(core).__name__} is on this machine; load it with AutoProcessor"
            " and pass it in place of the tokenizer"
        ) from error


class AudioEncoder:
    """Of an encoder-decoder model, whose encoder's output is what the decoder attends to."""

    def __init__(self, model: Model, processor: Any) -> None:
        self._model, self._processor = model, processor
        self._extractor = getattr(processor, "feature_extractor", None) or getattr(
            processor, "audio_processor", processor
        )
        if not hasattr(self._extractor, "sampling_rate"):
            raise NotImplementedError(
                f"{type(model.core).__name__} reads neither text nor audio, or"
                f" {type(processor).__name__} is not its processor"
            )
        self.sampling_rate: int = self._extractor.sampling_rate
        # A processor that states seconds cuts a clip into several of the extractor's windows.
        seconds = getattr(processor, "max_audio_len", None) or 0
        window = getattr(self._extractor, "n_samples", 0)
        self.max_samples = int(seconds * self.sampling_rate) or window

    def _features(self, clips: Sequence[Samples], **options: Any) -> dict[str, Any]:
        rate = self.sampling_rate
        return dict(
            self._extractor(list(clips), sampling_rate=rate, return_tensors="pt", **options)
        )

    def encode(self, clips: Sequence[Samples]) -> list[Any]:
        core = self._model.core
        # Whisper pads every clip alike. For the others, padding would change the result.
        batches = [clips] if core.config.model_type == "whisper" else [[clip] for clip in clips]
        encoded: list[Any] = []
        for batch in batches:
            features = self._model.place(self._features(batch)[core.main_input_name])
            encoded += self._model.encode(features)
        return encoded


class _Reached(Exception):
    """Carries the language model's arguments out of a forward pass."""


def _stop(module: Any, arguments: Any, keywords: dict[str, Any]) -> None:
    raise _Reached(keywords)


class SpeechEmbedder(AudioEncoder):
    """Of a speech LLM.

    Each architecture masks, pools and projects in its own way, and not all have a method for it.
    So the model is run on a prompt that is one clip, up to the door of its language model.
    """

    def _inputs(self, clip: Samples) -> Mapping[str, Any]:
        config = self._model.core.config
        if config.model_type == "qwen2_audio":
            features = self._features([clip], return_attention_mask=True)
            mask = features.pop("attention_mask")
            # A convolution of stride 2, then pooling in pairs.
            count = (int(mask.sum()) + 1) // 2 // 2
            ids = torch.full((1, count), config.audio_token_id)
            return {**features, "feature_attention_mask": mask, "input_ids": ids}
        if not hasattr(self._processor, "audio_token"):
            raise ValueError(f"{type(self._model.core).__name__} needs its whole processor")
        inputs: Mapping[str, Any] = self._processor(
            text=[self._processor.audio_token],
            audio=[clip],
            add_special_tokens=False,
            return_tensors="pt",
        )
        return inputs

    def _embed(self, clip: Samples) -> Any:
        model = self._model
        inputs = {name: model.place(value) for name, value in self._inputs(clip).items()}
        count = inputs["input_ids"].shape[1]
        if not count:
            return torch.empty(0)
        # A prompt of one position would pass for a step, in which audio is not looked at.
        inputs["input_ids"] = torch.cat([inputs["input_ids"], model.tensor([[model.pad_id]])], 1)
        inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        keywords = {}
        with model.core.get_decoder().register_forward_pre_hook(_stop, with_kwargs=True):
            try:
                model.core(**inputs)
            except _Reached as reached:
                keywords = reached.args[0]
        if keywords.get("inputs_embeds") is None or keywords.get("per_layer_inputs") is not None:
            raise NotImplementedError(
                f"{type(model.core).__name__} does not take audio as input embeddings alone; write"
                " a tokenmill.AudioBackend for it"
            )
        return keywords["inputs_embeds"][0, :count]

    def encode(self, clips: Sequence[Samples]) -> list[Any]:
        return [self._embed(clip) for clip in clips]


def audio_encoder(model: Model, processor: Any) -> AudioEncoder | None:
    """None for a model that takes no audio."""
    core = model.core
    splices = (
        not model.is_encoder_decoder and getattr(core.config, "audio_token_id", None) is not None
    )
    if not splices and not model.encodes_audio:
        return None
    if processor is None:
        if core not in _processors:
            _processors[core] = _find_processor(core)
        processor = _processors[core]
    return (SpeechEmbedder if splices else AudioEncoder)(model, processor)
