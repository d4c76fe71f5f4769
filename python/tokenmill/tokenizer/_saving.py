"""Saving a tokenizer in the layout of transformers 5."""

import json
import os
from pathlib import Path
from typing import Any

from tokenmill import _native
from tokenmill._sources import StrPath
from tokenmill.tokenizer._settings import Configurable

_TEMPLATE_FOLDER = "additional_chat_templates"


def _template_files(templates: str | dict[str, str] | None) -> dict[str, str]:
    files = {}
    named = {"default": templates} if isinstance(templates, str) else templates or {}
    for name, source in named.items():
        if "/" in name:
            raise ValueError(f"the chat template {name!r} cannot be saved under its name")
        file = "chat_template" if name == "default" else f"{_TEMPLATE_FOLDER}/{name}"
        files[f"{file}.jinja"] = source
    return files


def _replace(path: Path, text: str) -> None:
    """Through a rename, so that a link into the hub cache is replaced and not written through."""
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(text.encode())
    partial.replace(path)


def save(
    tokenizer: Configurable, folder: StrPath, settings: dict[str, Any], jinja_files: bool
) -> tuple[str, ...]:
    """`settings` join those that the library writes."""
    templates = _template_files(tokenizer.chat_template) if jinja_files else {}
    # Reading such a file turns CRLF into LF, so these templates stay in the configuration.
    if any("\r" in source for source in templates.values()):
        templates = {}
    _native.tokenizer_save(tokenizer._handle, os.fsencode(folder))
    for name, source in templates.items():
        _replace(Path(folder, name), source)
    path = Path(folder, "tokenizer_config.json")
    config = json.loads(path.read_bytes()) | settings
    for key in ["chat_template"] * bool(templates) + [k for k in settings if settings[k] is None]:
        del config[key]
    _replace(path, json.dumps(config, indent=2, ensure_ascii=False) + "\n")
    return tuple(os.path.join(folder, name) for name in (path.name, *templates, "tokenizer.json"))
