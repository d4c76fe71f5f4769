"""The arguments of transformers that rebuild one of a tokenizer's stages."""

import json
from typing import Any

from tokenmill.tokenizer._vocabulary import Vocabulary

GENERIC_CLASS = "TokenizersBackend"


class TemplateSwitch:
    """`add_bos_token` or `add_eos_token`.

    As in transformers 5, both start as False, and setting one replaces the whole template.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"_{name}"

    def __get__(self, tokenizer: Vocabulary, owner: type | None = None) -> Any:
        return self if tokenizer is None else getattr(tokenizer, self._name, False)

    def __set__(self, tokenizer: Vocabulary, wanted: bool) -> None:
        # These two need their class to decode, and it would put its own template back.
        if tokenizer._settings["class"].startswith(("CLIP", "Whisper")):
            raise NotImplementedError("the template of CLIP and Whisper cannot be changed")
        tokenizer._follow_backend()
        has_token = getattr(tokenizer, self._name.removeprefix("_add_")) is not None
        setattr(tokenizer, self._name, wanted and has_token)
        bos, eos = (_switched_on(tokenizer, role) for role in ("bos_token", "eos_token"))
        stages, config = tokenizer._files()
        pipeline = {**json.loads(stages), "post_processor": _template(tokenizer, bos, eos)}
        config["tokenizer_class"] = GENERIC_CLASS
        tokenizer._adopt(tokenizer._rebuilt(json.dumps(pipeline).encode(), config))


def _switched_on(tokenizer: Vocabulary, role: str) -> list[str]:
    token = getattr(tokenizer, role)
    return [token] if token and getattr(tokenizer, f"add_{role}") else []


def _template(tokenizer: Vocabulary, bos: list[str], eos: list[str]) -> dict[str, object]:
    def framed(text: str, type_id: int) -> list[object]:
        pieces = [("SpecialToken", token) for token in bos + eos]
        pieces.insert(len(bos), ("Sequence", text))
        return [{kind: {"id": name, "type_id": type_id}} for kind, name in pieces]

    special = {
        token: {"id": token, "ids": tokenizer.convert_tokens_to_ids([token]), "tokens": [token]}
        for token in bos + eos
    }
    return {
        "type": "TemplateProcessing",
        "single": framed("A", 0),
        "pair": framed("A", 0) + framed("B", 1),
        "special_tokens": special,
    }


class ClassSetting:
    """A setting from which the tokenizer's class builds its stages, and builds them anew."""

    def __init__(self, default: object = None) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, tokenizer: Vocabulary, owner: type | None = None) -> Any:
        return self if tokenizer is None else tokenizer.init_kwargs.get(self._name, self._default)

    def __set__(self, tokenizer: Vocabulary, value: object) -> None:
        # As in transformers, only a language takes effect when it is assigned.
        if self._name.endswith("_lang"):
            tokenizer._reload({self._name: value})
        tokenizer.init_kwargs = {**tokenizer.init_kwargs, self._name: value}
