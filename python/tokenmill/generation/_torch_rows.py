"""Rows that go through a transformers model as one tensor, with their key-value cache."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers import Cache

from tokenmill.generation._backend import Batch, Embeddings, Span
from tokenmill.generation._torch_model import Model

_CACHE_NAMES = ("past_key_values", "cache_params")


def _can_pad_left(model: Model, batch: Batch) -> bool:
    if not model.ignores_left_padding:
        return False
    # Some models size their causal mask by the context, which the padding counts against.
    longest = max(map(len, batch.prompts)) + max(batch.budgets)
    return not model.context_length or longest <= model.context_length


def group_rows(model: Model, batch: Batch) -> list["Rows"]:
    """One group, unless padding would change a row's result: then one for each length."""
    is_scoring = batch.every_position and not any(batch.budgets)
    pads = is_scoring or _can_pad_left(model, batch)
    groups: dict[tuple[int, int], list[int]] = {}
    for place, prompt in enumerate(batch.prompts):
        heard = sum(map(len, prompt.encoder_spans)) if model.encodes_audio else 0
        groups.setdefault((0 if pads else len(prompt), heard), []).append(place)
    return [Rows(model, places, is_scoring) for places in groups.values()]


def _padded(model: Model, rows: Sequence[Sequence[Span]], on_left: bool) -> tuple[Any, Any]:
    """Ids, or embeddings if there is audio; and the mask of what is not padding."""
    lengths = [sum(map(len, spans)) for spans in rows]
    width = max(lengths)
    ids = torch.full((len(rows), width), model.pad_id)
    mask = torch.zeros_like(ids)
    clips = []
    for row, (spans, length) in enumerate(zip(rows, lengths, strict=True)):
        at = width - length if on_left else 0
        mask[row, at : at + length] = 1
        for span in spans:
            if isinstance(span, Embeddings):
                clips.append((row, at, span.values))
            else:
                ids[row, at : at + len(span)] = torch.tensor(span)
            at += len(span)
    inputs = model.place(ids)
    if clips:
        inputs = model.core.get_input_embeddings()(inputs)
        for row, at, values in clips:
            inputs[row, at : at + len(values)] = values.to(inputs)
    return inputs, model.place(mask)


class Rows:
    def __init__(self, model: Model, places: list[int], is_scoring: bool) -> None:
        self.places = places
        """Where these rows are in the batch."""
        self._model = model
        # Padding on the right needs no mask, since no position sees a later one.
        self._is_scoring = is_scoring
        self._cache: dict[str, Any] = {}
        # Each has the rows as its first dimension: "inputs" while there is no cache, "positions",
        # "mask" if there is padding, and "encoded" and "encoder_mask" with an encoder.
        self._tensors: dict[str, Any] = {}

    def _encode(self, rows: Sequence[Sequence[Span]]) -> None:
        if self._model.encodes_audio:
            clips = [span.values for (span,) in rows if isinstance(span, Embeddings)]
            self._tensors["encoded"] = self._model.place(torch.stack(clips))
            return
        ids, mask = _padded(self._model, rows, on_left=False)
        encoded = self._model.encode(ids, attention_mask=mask)
        self._tensors.update(encoded=encoded, encoder_mask=mask)

    def _forward(self, inputs: Any, every_position: bool) -> Any:
        model, tensors = self._model, self._tensors
        arguments = {**self._cache, "use_cache": not self._is_scoring}
        if model.is_encoder_decoder:
            arguments["decoder_input_ids"] = inputs
            arguments["encoder_outputs"] = model.encoder_output(
                last_hidden_state=tensors["encoded"]
            )
            arguments["attention_mask"] = tensors.get("encoder_mask")
            if model.needs_causal_mask and not self._cache:
                rows, width = inputs.shape
                earlier = torch.ones(width, width, dtype=torch.bool, device=inputs.device).tril()
                arguments["decoder_attention_mask"] = earlier.expand(rows, 1, width, width)
        else:
            arguments["inputs_embeds" if inputs.is_floating_point() else "input_ids"] = inputs
            arguments["attention_mask"] = tensors.get("mask")
            if "position_ids" in model.parameters:
                arguments["position_ids"] = tensors["positions"]
        if not every_position and "logits_to_keep" in model.parameters:
            arguments["logits_to_keep"] = 1
        output = model(**arguments)
        self._cache = {
            name: output[name] for name in _CACHE_NAMES if isinstance(output.get(name), Cache)
        }
        if not self._cache:
            tensors["inputs"] = inputs
        return output.logits if every_position else output.logits[:, -1]

    def prefill(self, batch: Batch) -> Any:
        prompts = [batch.prompts[place] for place in self.places]
        if self._model.is_encoder_decoder:
            self._encode([prompt.encoder_spans for prompt in prompts])
        on_left = not self._is_scoring
        inputs, mask = _padded(self._model, [prompt.spans for prompt in prompts], on_left)
        counted = mask if on_left else torch.ones_like(mask)
        self._tensors["positions"] = (counted.cumsum(1) - 1).clamp(min=0)
        if on_left and len(set(map(len, prompts))) > 1:
            self._tensors["mask"] = mask
        logits = self._forward(inputs, batch.every_position)
        if not batch.every_position:
            return logits
        return [
            row[-len(prompt) :] if on_left else row[: len(prompt)]
            for row, prompt in zip(logits, prompts, strict=True)
        ]

    def step(self, ids: Sequence[int]) -> Any:
        tensors = self._tensors
        inputs = self._model.tensor([[ids[place]] for place in self.places])
        positions = tensors["positions"][:, -1:] + 1
        if "mask" in tensors:
            tensors["mask"] = torch.cat([tensors["mask"], torch.ones_like(inputs)], 1)
        if not self._cache:
            # A model that keeps no cache reads everything again.
            if tensors["inputs"].is_floating_point():
                inputs = self._model.core.get_input_embeddings()(inputs)
            inputs = torch.cat([tensors["inputs"], inputs], 1)
            positions = torch.cat([tensors["positions"], positions], 1)
        tensors["positions"] = positions
        return self._forward(inputs, every_position=False)

    def keep(self, new_places: Mapping[int, int]) -> bool:
        """Drops the rows that have no new place, and returns whether any is left."""
        kept = [row for row, place in enumerate(self.places) if place in new_places]
        if 0 < len(kept) < len(self.places):
            index = self._model.tensor(kept)
            self._tensors = {name: t[index.to(t.device)] for name, t in self._tensors.items()}
            for cache in self._cache.values():
                # Unlike batch_select_indices(), every kind of layer has this.
                cache.reorder_cache(index)
        self.places = [new_places[self.places[row]] for row in kept]
        return bool(kept)
