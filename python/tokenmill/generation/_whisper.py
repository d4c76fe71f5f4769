"""The tokens that Whisper's decoder starts from: language, task, and no timestamps."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutput
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

from tokenmill.generation._torch_model import Model

_TO_DETECT = -1


class Whisper:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._config = model.core.generation_config

    def _setting(self, name: str) -> Any:
        return getattr(self._config, name, None)

    def _language_id(self, language: str) -> int:
        name = language.lower()
        code = TO_LANGUAGE_CODE.get(name, name.removeprefix("<|").removesuffix("|>"))
        id: int | None = self._config.lang_to_id.get(f"<|{code}|>")
        if id is None:
            raise ValueError(f'this model has no language {language!r}; give a code such as "en"')
        return id

    def _header(self, language: str | None, task: str | None) -> list[int]:
        language, task = language or self._setting("language"), task or self._setting("task")
        languages, tasks = self._setting("lang_to_id"), self._setting("task_to_id")
        if language is None and task is None:
            forced = self._setting("forced_decoder_ids") or getattr(
                self._model.core.config, "forced_decoder_ids", None
            )
            ids = [id for _, id in forced or ()]
            if languages and (not ids or ids[0] is None):
                ids[:1] = [_TO_DETECT]
        elif not languages or not tasks or self._setting("is_multilingual") is False:
            raise ValueError("this Whisper model knows only English; give no language or task")
        elif (task := task or "transcribe") not in tasks:
            raise ValueError(f"task must be one of {sorted(tasks)}, not {task!r}")
        else:
            ids = [_TO_DETECT if language is None else self._language_id(language), tasks[task]]
        if self._setting("no_timestamps_token_id") not in ids:
            ids.append(self._setting("no_timestamps_token_id"))
        return [id for id in (self._config.decoder_start_token_id, *ids) if id is not None]

    def headers(self, language: Any, task: str | None, count: int) -> list[list[int]]:
        """`language` is one for all rows or one for each. None is left to be detected."""
        languages = language if isinstance(language, list | tuple) else [language] * count
        if len(languages) != count:
            raise ValueError(f"language has {len(languages)} items for {count} clips")
        return [self._header(language, task) for language in languages]

    def _with_header(self, ids: list[int], header: list[int]) -> list[int]:
        if header[0] in ids:
            return ids
        if ids and ids[0] in (self._setting("lang_to_id") or {}).values():
            return [header[0], *ids]
        is_context = ids and ids[0] == self._setting("prev_sot_token_id")
        return ids + header if is_context else header + ids

    def prompts(
        self,
        given: Sequence[list[int]],
        headers: Sequence[list[int]],
        encoded: Sequence[Any],
        batch_size: int,
    ) -> list[list[int]]:
        """Adds its header to each prompt that has none, with the language heard in `encoded`."""
        prompts = [self._with_header(*pair) for pair in zip(given, headers, strict=True)]
        open_rows = [row for row, ids in enumerate(prompts) if _TO_DETECT in ids]
        size = batch_size or len(prompts) or 1
        for start in range(0, len(open_rows), size):
            rows = open_rows[start : start + size]
            states = self._model.place(torch.stack([encoded[row] for row in rows]))
            with self._model.inferring():
                heard = self._model.core.detect_language(encoder_outputs=BaseModelOutput(states))
            for row, id in zip(rows, heard.tolist(), strict=True):
                prompts[row][prompts[row].index(_TO_DETECT)] = id
        return prompts
