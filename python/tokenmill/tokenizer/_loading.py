"""The arguments of `from_pretrained`, sorted by who follows them."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from tokenmill.tokenizer._added_token import spelling_of
from tokenmill.tokenizer._vocabulary import ROLES

_EXTRA_TOKENS = ("extra_special_tokens", "additional_special_tokens")
_ATTRIBUTES = {
    *("add_bos_token", "add_eos_token", "chat_template", "clean_up_tokenization_spaces"),
    *("model_input_names", "model_max_length", "padding_side", "split_special_tokens"),
    *("response_template", "truncation_side"),
}
# They stand in tokenizer_config.json too, and a class that has no use for one ignores it.
_CLASS_SETTINGS = {
    *("add_prefix_space", "clean_text", "do_basic_tokenize", "do_lower_case", "errors"),
    *("extra_ids", "fix_mistral_regex", "keep_accents", "language", "legacy", "legacy_behaviour"),
    *("never_split", "predict_timestamps", "remove_space", "split_by_punct", "src_lang"),
    *("strip_accents", "task", "tgt_lang", "tokenize_chinese_chars", "trim_offsets"),
    "use_default_system_prompt",
    "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output",
}
# These change nothing about the tokenizer that transformers 5 loads.
_IGNORED = {"from_slow", "resume_download", "trust_remote_code", "use_fast", "verbose"}
_IGNORED |= {"config", "_commit_hash", "_from_auto", "_from_pipeline"}
_USUAL_VALUES = {"backend": "tokenizers", "proxies": None, "tokenizer_type": None}

_TOKENIZER_FILES = ["*token*", "vocab.*", "merges.txt", "*.model", "config.json", "*.jinja"]


class Arguments(NamedTuple):
    for_loader: str | None
    """JSON whose members replace those of tokenizer_config.json."""
    special_tokens: dict[str, Any]
    own_roles: dict[str, Any]
    """A model's own, such as `image_token`."""
    attributes: dict[str, Any]


def sort_arguments(given: Mapping[str, Any]) -> Arguments:
    for_loader, special, own_roles, attributes = (dict[str, Any]() for _ in range(4))
    for key, value in given.items():
        if key in _EXTRA_TOKENS and isinstance(value, Mapping):
            own_roles |= value
        elif key in _ATTRIBUTES or (key in (*ROLES, *_EXTRA_TOKENS) and not value):
            attributes[key] = value
        elif key in (*ROLES, *_EXTRA_TOKENS):
            special[key] = value
        elif key in _CLASS_SETTINGS:
            for_loader |= {} if value is None else {key: value}
        elif key.endswith("_token") and value:
            own_roles[key] = value
        elif key not in _IGNORED and _USUAL_VALUES.get(key, ...) != value:
            raise TypeError(f"from_pretrained() does not support the argument {key!r}")
    # The loader must know the roles, or it makes special tokens of those that they replace.
    for_loader |= {role: spelling_of(special[role]) for role in ROLES if role in special}
    return Arguments(json.dumps(for_loader) if for_loader else None, special, own_roles, attributes)


def download_anew(name: str, subfolder: str, **where: Any) -> None:
    from huggingface_hub import snapshot_download

    patterns = [os.path.join(subfolder, pattern) for pattern in _TOKENIZER_FILES]
    weights = ["*.safetensors", "*.bin", "*.pt"]
    snapshot_download(
        name, allow_patterns=patterns, ignore_patterns=weights, force_download=True, **where
    )


def find_gguf(source: str, file: str, subfolder: str, **where: Any) -> str:
    if os.path.isdir(source):
        return os.path.join(source, subfolder, file)
    from huggingface_hub import hf_hub_download

    path: str = hf_hub_download(source, file, subfolder=subfolder, **where)
    return path
