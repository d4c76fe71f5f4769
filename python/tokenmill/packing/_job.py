"""From the arguments of `pack` or `count` to the library's job."""

import json
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from tokenmill import _native
from tokenmill._sources import StrPath, is_remote, place
from tokenmill.packing._inputs import InputReader
from tokenmill.packing._options import Command, TokenizerOptions, as_texts
from tokenmill.packing._progress import ProgressChoice, reporting
from tokenmill.packing._relay import Relay
from tokenmill.tokenizer._chat import to_json
from tokenmill.tokenizer._tokenizer import Tokenizer, as_tokenizer

T = TypeVar("T")


def run_job(
    command: Command,
    inputs: object,
    tokenizer: object,
    given: Mapping[str, object],
    progress: ProgressChoice,
    run: Callable[[object, Callable[..., object]], T],
) -> T:
    """Makes the job, and calls `run` with it and with the function that shows progress.

    The options that are not taken out here go to the library's table.
    """
    function = str(command.name).lower()
    options: dict[str, Any] = dict(given)
    recipe, cache_dir = options.pop("recipe", None), options.pop("cache_dir", None)
    held_out = options.pop("validation_input", None) if command == Command.PACK else None
    loading: dict[str, Any] = {}
    notes: dict[str, object] = {}
    encodes = command in (Command.PACK, Command.COUNT)
    if encodes:
        loading = {name: options.pop(name, None) for name in TokenizerOptions.__optional_keys__}
        notes = _take_template(options)
    texts = tuple(as_texts(command, options))
    if recipe is None and inputs is None:
        raise TypeError(f"{function}() needs inputs or a recipe")
    if recipe is None and tokenizer is None and encodes:
        raise TypeError(f"{function}() needs a tokenizer, or a name or path of one")

    relay = Relay()
    named = _by_source(inputs, held_out, recipe is not None)
    reads_fields = command == Command.CURATE or recipe is not None or bool(options.get("where"))
    readers = {name: InputReader(relay, reads_fields) for name in named}
    sources = tuple((name, readers[name].read(each)) for name, each in named.items())
    is_relayed = any(reader.needs_relay for reader in readers.values())
    handle = None
    if (loaded := load_tokenizer(tokenizer, cache_dir, loading)) is not None:
        handle = loaded._handle
        notes["tokenizer_name"] = os.fsencode(loaded.name_or_path) or None
        notes["tokenizer_revision"], notes["tokenizer_subfolder"] = loaded._origin
    with reporting(progress) as report:
        show = relay.wrap(report) if is_relayed else report
        where = place(None, None, cache_dir)
        job = _native.pack_new(command, handle, _recipe(recipe), sources, where, texts, notes, show)
        for name, reader in readers.items():
            reader.follow(partial(_native.pack_option, job, name))
        return relay.run(lambda: run(job, report)) if is_relayed else run(job, report)


def _by_source(inputs: object, held_out: object, has_recipe: bool) -> dict[str | None, object]:
    """None names the main source."""
    named = dict(inputs) if has_recipe and isinstance(inputs, Mapping) else {None: inputs}
    if held_out is not None:
        named["validation"] = held_out
    return {name: given for name, given in named.items() if given is not None}


def load_tokenizer(
    given: object, cache_dir: StrPath | None, loading: dict[str, Any]
) -> Tokenizer | None:
    if isinstance(given, str | os.PathLike):
        return Tokenizer.from_pretrained(given, cache_dir=cache_dir, **loading)
    if stray := [name for name, value in loading.items() if value]:
        raise TypeError(f"{min(stray)} applies only to a tokenizer that is given by name or path")
    return None if given is None else as_tokenizer(given)


def _take_template(options: dict[str, Any]) -> dict[str, object]:
    """The library takes a template's text, and the JSON of its variables."""
    if (variables := options.get("chat_vars")) is not None:
        options["chat_vars"] = to_json(variables)
    if (template := options.pop("chat_template", None)) is None:
        return {}
    if options.get("chat_template_name") is not None:
        raise TypeError("give chat_template or chat_template_name, not both")
    if isinstance(template, str) and ("{{" in template or "{%" in template):
        return {"chat_template": template}
    if is_remote(template):
        raise ValueError("chat_template cannot be an address; give a local file, or the text")
    return {
        "chat_template": Path(template).read_bytes().decode("utf-8-sig"),
        "chat_template_name": os.fsencode(template).decode(errors="replace"),
    }


def _recipe(recipe: StrPath | Mapping[str, Any] | None) -> tuple[bytes, str | None] | None:
    """Its name, and its text unless that is in a file."""
    if isinstance(recipe, Mapping):
        return b"recipe", json.dumps(recipe, default=os.fspath, ensure_ascii=False)
    return None if recipe is None else (os.fsencode(recipe), None)
