"""The arguments of transformers that rebuild one of a tokenizer's stages."""

import json
from typing import Any

from tokenmill.tokenizer._vocabulary import Vocabulary

_GENERIC_CLASS = "TokenizersBackend"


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
        setattr(tokenizer, self._name, wanted)
        bos, eos = (_switched_on(tokenizer, role) for role in ("bos_token", "eos_token"))
        stages, config = tokenizer._files()
        pipeline = {**json.loads(stages), "post_processor": _template(tokenizer, bos, eos)}
        config["tokenizer_class"] = _GENERIC_CLASS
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


def set_prefix_space(tokenizer: Vocabulary, wanted: bool) -> None:
    stages, config = tokenizer._files()
    if config["tokenizer_class"] == _GENERIC_CLASS:
        raise NotImplementedError(
            "add_prefix_space needs a tokenizer with a class of its own; edit its tokenizer.json"
        )
    tokenizer._adopt(tokenizer._rebuilt(stages, {**config, "add_prefix_space": wanted}))
