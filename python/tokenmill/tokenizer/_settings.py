"""A tokenizer's handle and settings: reading, changing, copying and pickling them."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from tokenmill import _native
from tokenmill.tokenizer import _added_token

T = TypeVar("T")

# What transformers gives as `model_max_length` where there is none.
NO_MAX_LENGTH = int(1e30)


class Setting(Generic[T]):
    """An attribute that the library keeps."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, tokenizer: "Configurable", owner: type | None = None) -> T:
        value: T = self if tokenizer is None else tokenizer._settings[self._name]
        return value

    def __set__(self, tokenizer: "Configurable", value: T) -> None:
        tokenizer._configure(**{self._name: value})


class Configurable:
    """The part of a Tokenizer that owns the library's object."""

    padding_side = Setting[str]()
    truncation_side = Setting[str]()
    split_special_tokens = Setting[bool]()
    clean_up_tokenization_spaces = Setting[bool]()
    model_input_names = Setting[list[str]]()

    def __init__(self, handle: object, name_or_path: str = "") -> None:
        self.name_or_path = name_or_path
        self._adopt(handle)
        self.init_kwargs: dict[str, Any] = json.loads(_native.tokenizer_loaded_settings(handle))
        self.deprecation_warnings: dict[str, bool] = {}

    def _adopt(self, handle: object) -> None:
        self._settings: dict[str, Any] = json.loads(_native.tokenizer_describe(handle))
        self._handle = handle
        # Copies and variants of this tokenizer, which any change makes stale.
        self._derived: dict[str, Any] = {}

    def _follow_backend(self) -> None:
        """Takes over what was changed through `backend_tokenizer`."""

    def _change(self, change: Callable[..., T], *arguments: object) -> T:
        self._follow_backend()
        handle = self._handle
        try:
            result = change(handle, *arguments)
        except BlockingIOError:
            # Another thread or a job is using it. That one keeps it, and a copy is changed.
            handle = self._rebuilt(*self._files())
            result = change(handle, *arguments)
        self._adopt(handle)
        return result

    def _configure(self, **settings: object) -> None:
        self._change(_native.tokenizer_configure, json.dumps(settings))

    @property
    def model_max_length(self) -> int:
        """The length that truncation and padding default to; 10**30 or so if there is none."""
        return self._settings["model_max_length"] or NO_MAX_LENGTH

    @model_max_length.setter
    def model_max_length(self, length: int | None) -> None:
        unlimited = length is None or length >= 2**63
        self._configure(model_max_length=None if unlimited else int(length or 0))

    @property
    def chat_template(self) -> str | dict[str, str] | None:
        """The chat template's source, or a dict of them where they have names."""
        names = self._settings["chat_templates"]
        sources = {name: _native.chat_template_source(self._handle, name) for name in names}
        return sources["default"] if names == ["default"] else sources or None

    @chat_template.setter
    def chat_template(self, source: str | Mapping[str, str] | None) -> None:
        named = {"default": source} if isinstance(source, str) else dict(source or {})
        self._configure(chat_templates=named)

    def _files(self) -> tuple[bytes, dict[str, Any]]:
        """tokenizer.json and tokenizer_config.json, for _rebuilt().

        Loading makes a special token of whatever has a role, while setting a role does not. So the
        roles that were merely set are left out here, and set again there.
        """
        stages, text = _native.tokenizer_to_files(self._handle)
        config = json.loads(text)
        added = _native.added_tokens(self._handle)
        special = {
            name for _, name, flags in added if _added_token.from_native(name, flags).special
        }
        for role, spelling in self._settings["special_tokens"].items():
            if spelling not in special:
                config[role] = None
                config.get("model_specific_special_tokens", {}).pop(role, None)
        extra = self._settings["extra_special_tokens"]
        config["additional_special_tokens"] = [token for token in extra if token in special]
        return stages, config

    def _rebuilt(self, stages: bytes, config: dict[str, Any]) -> object:
        label = os.fsencode(self.name_or_path)
        handle = _native.tokenizer_from_files(label, stages, json.dumps(config).encode())
        roles = {key: self._settings[key] for key in ("special_tokens", "extra_special_tokens")}
        _native.tokenizer_configure(handle, json.dumps(roles))
        return handle

    def _variant(self, settings: Mapping[str, Any]) -> object:
        """The handle that loading with these settings as well would have given."""
        self._follow_backend()
        stages, config = self._files()
        return self._rebuilt(stages, {**config, **settings})

    def _reload(self, settings: Mapping[str, Any]) -> None:
        if any(self.init_kwargs.get(key) != value for key, value in settings.items()):
            self._adopt(self._variant(settings))
            self.init_kwargs = {**self.init_kwargs, **settings}

    def __getstate__(self) -> dict[str, Any]:
        self._follow_backend()
        state = {**self.__dict__, "_handle": self._files(), "deprecation_warnings": {}}
        del state["_derived"]
        # The splitter's name can depend on the processor, and a fingerprint should not.
        state["_settings"] = {**self._settings, "splitter": None}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        Configurable.__init__(self, self._rebuilt(*state["_handle"]), self.name_or_path)
        self.init_kwargs = dict(state.get("init_kwargs", self.init_kwargs))
