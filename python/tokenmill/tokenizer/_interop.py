"""What transformers and TRL ask of a tokenizer besides encoding, decoding and its vocabulary."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar

from tokenmill._sources import StrPath
from tokenmill.tokenizer import _saving
from tokenmill.tokenizer._added_token import AddedToken
from tokenmill.tokenizer._stages import GENERIC_CLASS, ClassSetting
from tokenmill.tokenizer._vocabulary import ROLES, Vocabulary

_STAGES = ("normalizer", "pre_tokenizer", "post_processor", "decoder")


def _borrowed(name: str) -> Callable[..., Any]:
    """A method of transformers' base class that needs only a tokenizer's public ones."""

    def method(self: Interop, *arguments: Any, **options: Any) -> Any:
        from transformers import PreTrainedTokenizerBase

        return getattr(PreTrainedTokenizerBase, name)(self, *arguments, **options)

    return method


def _delegated(name: str) -> Callable[..., Any]:
    """A method that transformers' own copy of this tokenizer runs."""

    def method(self: Interop, *arguments: Any, **options: Any) -> Any:
        return getattr(self._in_transformers(), name)(*arguments, **options)

    return method


def _is_plain_byte_level(settings: Mapping[str, Any]) -> bool:
    """CLIP's is not: it marks the end of each word."""
    is_byte_level = "ByteLevel" in (settings["pre_tokenizer"] or "")
    return is_byte_level and settings["model"] == "BPE" and settings["splitter"] != "clip"


def _stage_states(backend: Any) -> list[bytes | None]:
    stages = (getattr(backend, name) for name in _STAGES)
    return [None if stage is None else stage.__getstate__() for stage in stages]


class Interop(Vocabulary):
    """The part of a Tokenizer that exists for other libraries."""

    is_fast = True
    backend = "tokenizers"
    can_save_slow_tokenizer = False
    init_inputs = ()
    pad_token_type_id = _pad_token_type_id = 0
    response_template: Any = None
    verbose = False
    vocab_files_names: ClassVar[dict[str, str]] = {"tokenizer_file": "tokenizer.json"}
    _auto_class = None
    _processor_class: str | None = None

    add_prefix_space = ClassSetting(False)
    do_lower_case = ClassSetting()
    language, task, predict_timestamps = ClassSetting(), ClassSetting(), ClassSetting(False)
    src_lang, tgt_lang = ClassSetting(), ClassSetting()

    def save_pretrained(
        self,
        save_directory: StrPath,
        legacy_format: bool | None = None,
        filename_prefix: None = None,
        push_to_hub: bool = False,
        *,
        save_jinja_files: bool = True,
        **hub_options: Any,
    ) -> tuple[str, ...]:
        """Writes the files that this package and `AutoTokenizer` load, and returns their paths."""
        if push_to_hub or filename_prefix:
            paths: tuple[str, ...] = self._in_transformers().save_pretrained(
                save_directory, legacy_format, filename_prefix, push_to_hub, **hub_options
            )
            return paths
        self._follow_backend()
        settings = {"response_template": self.response_template}
        if self._processor_class:
            settings["processor_class"] = self._processor_class
        return _saving.save(self, save_directory, settings, save_jinja_files)

    def _in_transformers(self) -> Any:
        import tempfile

        from transformers import AutoTokenizer

        self._follow_backend()
        if "transformers" not in self._derived:
            with tempfile.TemporaryDirectory() as folder:
                self.save_pretrained(folder)
                self._derived["transformers"] = AutoTokenizer.from_pretrained(folder)
        copy = self._derived["transformers"]
        copy.response_template = self.response_template
        return copy

    @property
    def backend_tokenizer(self) -> Any:
        """A copy in the library `tokenizers`. A change to its stages changes this tokenizer too."""
        import tokenizers

        self._follow_backend()
        if "backend" not in self._derived:
            copy = tokenizers.Tokenizer.from_str(self._files()[0].decode())
            self._derived["backend"] = copy, _stage_states(copy)
        return self._derived["backend"][0]

    _tokenizer = backend_tokenizer

    @property
    def decoder(self) -> Any:
        return self.backend_tokenizer.decoder

    def _follow_backend(self) -> None:
        """Programs set `tok.backend_tokenizer.post_processor`, and expect the ids to change."""
        copy, known = self._derived.get("backend", (None, None))
        if copy is None or (states := _stage_states(copy)) == known:
            return
        text, config = self._files()
        changes = {name: s and json.loads(s) for name, s in zip(_STAGES, states, strict=True)}
        config["tokenizer_class"] = GENERIC_CLASS
        self._adopt(self._rebuilt(json.dumps(json.loads(text) | changes).encode(), config))
        self._derived["backend"] = copy, states

    def _log_excess(self, length: int) -> None:
        """Once, and through transformers' logger, so that its verbosity applies."""
        key = "sequence-length-is-longer-than-the-specified-maximum"
        if length <= self.model_max_length or self.deprecation_warnings.get(key):
            return
        self.deprecation_warnings[key] = True
        if transformers := sys.modules.get("transformers"):
            # Programs filter this message by its first words, which are therefore transformers'.
            transformers.logging.get_logger("transformers.tokenization_utils_base").warning(
                "Token indices sequence length is longer than the specified maximum sequence length"
                f" for this model ({length} > {self.model_max_length}); pass truncation=True"
            )

    clean_up_tokenization = _borrowed("clean_up_tokenization")
    encode_message_with_chat_template = _borrowed("encode_message_with_chat_template")
    get_response_parser = _borrowed("get_response_parser")
    parse_response = _borrowed("parse_response")
    push_to_hub = _delegated("push_to_hub")

    def train_new_from_iterator(
        self,
        text_iterator: Iterable[str | Iterable[str]],
        vocab_size: int,
        length: int | None = None,
        new_special_tokens: Iterable[str | AddedToken] | None = None,
        special_tokens_map: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Any:
        """A tokenizer like this one with a new vocabulary, from texts or batches of them.

        Byte-level BPE is trained by `train_tokenizer`. Other models, a `special_tokens_map` and
        the options of BpeTrainer go to transformers and `tokenizers`.
        """
        import tempfile

        from tokenmill.packing._train import train_tokenizer

        added = list(new_special_tokens or ())
        spellings = [token for token in added if isinstance(token, str)]
        is_ours = not special_tokens_map and options.keys() <= {"show_progress"}
        if is_ours and spellings == added and _is_plain_byte_level(self._settings):
            batches = ([item] if isinstance(item, str) else item for item in text_iterator)
            tokenizer = train_tokenizer(
                chain.from_iterable(batches),
                like=self,
                vocab_size=vocab_size,
                special_token=spellings,
                progress=options.get("show_progress"),
            )
        else:
            trained = self._in_transformers().train_new_from_iterator(
                text_iterator, vocab_size, length, added or None, special_tokens_map, **options
            )
            with tempfile.TemporaryDirectory() as folder:
                trained.save_pretrained(folder)
                tokenizer = type(self).from_pretrained(folder)  # type: ignore[attr-defined]
        tokenizer.name_or_path = self.name_or_path
        return tokenizer

    # Whisper's, for its processor and for the pipeline of speech recognition.
    get_prompt_ids = _delegated("get_prompt_ids")
    _decode_asr = _delegated("_decode_asr")

    def set_prefix_tokens(
        self,
        language: str | None = None,
        task: str | None = None,
        predict_timestamps: bool | None = None,
    ) -> None:
        """Changes the tokens that Whisper's template puts before a text."""
        given = {"language": language, "task": task, "predict_timestamps": predict_timestamps}
        self._reload({key: value for key, value in given.items() if value is not None})

    @property
    def prefix_tokens(self) -> list[int]:
        return list(self._settings["prefix_ids"])

    def get_decoder_prompt_ids(
        self, task: str | None = None, language: str | None = None, no_timestamps: bool = True
    ) -> list[tuple[int, int]]:
        self.set_prefix_tokens(language, task, not no_timestamps)
        return list(enumerate(self.prefix_tokens))[1:]

    # Private in transformers, which uses them from its other modules all the same.

    @property
    def SPECIAL_TOKENS_ATTRIBUTES(self) -> list[str]:
        return list(dict.fromkeys([*ROLES, *self.special_tokens_map]))

    @property
    def _special_tokens_map(self) -> dict[str, str | AddedToken | None]:
        added = {token.content: token for token in self.added_tokens_decoder.values()}
        roles = {role: added.get(name, name) for role, name in self.special_tokens_map.items()}
        return dict.fromkeys(ROLES) | roles

    def _convert_id_to_token(self, index: int) -> str | None:
        return self.convert_ids_to_tokens(int(index))

    def _convert_token_to_id_with_added_voc(self, token: str) -> int:
        return self.convert_tokens_to_ids(token)

    def _set_processor_class(self, processor_class: str) -> None:
        self._processor_class = processor_class

    def _set_model_specific_special_tokens(self, special_tokens: dict[str, Any]) -> None:
        tokens: Sequence[Any] = list(special_tokens.values())
        self.add_tokens(tokens, special_tokens=True)
        self._configure(special_tokens=dict(zip(special_tokens, map(str, tokens), strict=True)))
