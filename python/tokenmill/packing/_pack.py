"""Packing a corpus into a dataset."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from tokenmill import _native
from tokenmill._arguments import at_least
from tokenmill._sources import StrPath, place
from tokenmill.packing import _ray
from tokenmill.packing._inputs import Input, InputReader
from tokenmill.packing._progress import ProgressChoice, reporting
from tokenmill.tokenizer._chat import to_json
from tokenmill.tokenizer._tokenizer import Tokenizer, as_tokenizer

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TokenizerOptions(TypedDict, total=False):
    """How a tokenizer that is given by name or path is loaded."""

    subfolder: StrPath | None
    revision: str | None
    rename_tokens: Mapping[str, str] | None
    rename_preset: str | None
    as_written: bool


class PackOptions(TokenizerOptions, total=False):
    """The flags of `tokenmill pack`. None means the default."""

    format: Literal["hf", "megatron", "npy", "raw", "llmc"] | None
    dtype: Literal["uint16", "uint32", "int32", "int64"] | None
    shard_tokens: int | None
    attention_mask: bool
    checksum: Literal["xxh3", "sha256"] | None
    overwrite: bool
    length: int | None
    packing: Literal["documents", "concat", "framed", "best-fit"] | None
    overlong: Literal["split", "truncate", "drop", "fail"] | None
    no_labels: bool
    chat: bool
    train_on: Literal["assistant", "last", "all"] | None
    chat_template: StrPath | None
    chat_template_name: str | None
    chat_vars: Mapping[str, Any] | None
    chat_date: str | None
    document_tokens: Literal["eos", "bos", "both", "none"] | None
    bos: str | None
    eos: str | None
    pad: str | None
    validation: int | None
    validation_fraction: float | None
    validation_input: object
    shuffle: bool
    seed: int | None
    field: str | None
    input_format: Literal["jsonl", "json", "csv", "tsv", "text", "parquet", "arrow"] | None
    text_unit: Literal["file", "line", "paragraph"] | None
    separator: str | None
    delimiter: str | None
    quoting: Literal["double", "none"] | None
    encoding: str | None
    special_text: Literal["token", "plain"] | None
    on_error: Literal["fail", "skip"] | None
    threads: int | None
    memory: int | None
    cache_dir: StrPath | None
    recipe: StrPath | Mapping[str, Any] | None


@dataclass(frozen=True)
class PackResult:
    """What `pack` did. It serves as the dataset's path too."""

    path: Path
    manifest: dict[str, Any] = field(repr=False)
    input_bytes: int
    resumed_bytes: int
    already_complete: bool

    @property
    def splits(self) -> dict[str, dict[str, Any]]:
        """Each split's `documents`, `tokens`, `rows`, `dropped_tokens` and `skipped_documents`."""
        return dict(self.manifest["splits"])

    def __fspath__(self) -> str:
        return str(self.path)


def pack(
    inputs: object = None,
    tokenizer: object = None,
    output: StrPath | None = None,
    *,
    progress: ProgressChoice = None,
    executor: Literal["local", "ray"] = "local",
    tasks: int | None = None,
    **options: Unpack[PackOptions],
) -> PackResult:
    """Writes a dataset to the folder `output`, which appears complete or not at all.

    `inputs` is a path or glob, an iterable of strings, Arrow data, a `datasets.Dataset`, or a list
    of those. `tokenizer` is a tokenizer, or a name or path of one. The options are the flags of
    `tokenmill pack`, with `_` for `-`. `progress` is None for a bar on a terminal, True, False, or
    a function that takes a Progress.

    With `executor="ray"` the work is divided into `tasks` of `threads` each, on the cluster that
    `ray.init()` has joined. Its machines must reach the inputs and `output` by the same paths.
    """
    if output is None:
        raise TypeError("pack() needs output, the folder to write")
    if executor not in ("local", "ray"):
        raise ValueError(f'executor must be "local" or "ray", not {executor!r}')
    if tasks is not None and executor == "local":
        raise TypeError('tasks applies only to executor="ray"')
    at_least(1, tasks=tasks)
    reader = InputReader(options.get("field"), options.get("chat", False))
    sources = _sources(reader, inputs, options)
    with reporting(progress) as report:
        relay = reader.relay
        job = new_job(tokenizer, sources, options, relay.wrap(report) if relay else report)

        def run() -> tuple[str, int, int, bool]:
            if executor == "ray":
                return _ray.run(job, os.fsencode(output), tasks, options.get("threads"), report)
            return _native.pack_run(job, os.fsencode(output))

        manifest, *facts = relay.run(run) if relay else run()
    return PackResult(Path(output), json.loads(manifest), *facts)  # type: ignore[arg-type]


Sources = tuple[tuple[str | None, tuple[Input, ...]], ...]


def _sources(reader: InputReader, inputs: object, options: PackOptions) -> Sources:
    """The inputs of each source. None names the main one."""
    has_recipe = options.get("recipe") is not None
    if inputs is None and not has_recipe:
        raise TypeError("pack() needs inputs or a recipe")
    named = dict(inputs) if has_recipe and isinstance(inputs, Mapping) else {None: inputs}
    if options.get("validation_input") is not None:
        named["validation"] = options["validation_input"]
    return tuple((name, reader.read(given)) for name, given in named.items() if given is not None)


def new_job(tokenizer: object, sources: Sources, given: PackOptions, report: Any) -> object:
    """The library's job. Options that are not taken out here go to the table in pack.c."""
    options: dict[str, Any] = dict(given)
    if unknown := options.keys() - PackOptions.__optional_keys__:
        raise TypeError(f"pack() got an unexpected keyword argument {min(unknown)!r}")
    at_least(
        1, **{name: options.get(name) for name in ("length", "shard_tokens", "threads", "memory")}
    )
    options.pop("validation_input", None)
    _spell_chat_options(options)
    recipe, cache_dir = options.pop("recipe", None), options.pop("cache_dir", None)
    loading = {name: options.pop(name, None) for name in TokenizerOptions.__optional_keys__}
    where = place(None, None, cache_dir)
    if isinstance(tokenizer, str | os.PathLike):
        tokenizer = Tokenizer.from_pretrained(tokenizer, cache_dir=cache_dir, **loading)
    elif tokenizer is None and recipe is None:
        raise TypeError("pack() needs a tokenizer, or a name or path of one")
    elif stray := [name for name, value in loading.items() if value]:
        raise TypeError(f"{min(stray)} applies only to a tokenizer that is given by name or path")
    handle = None
    if tokenizer is not None:
        loaded = as_tokenizer(tokenizer)
        handle = loaded._handle
        options["tokenizer_name"] = os.fsencode(loaded.name_or_path) or None
        options["tokenizer_revision"], options["tokenizer_subfolder"] = loaded._origin
    return _native.pack_new(handle, _recipe(recipe), sources, where, options, report)


def _spell_chat_options(options: dict[str, Any]) -> None:
    """The library takes a template's text and the JSON of its variables."""
    if (variables := options.get("chat_vars")) is not None:
        options["chat_vars"] = to_json(variables)
    if (template := options.get("chat_template")) is None:
        return
    if options.get("chat_template_name") is not None:
        raise TypeError("give chat_template or chat_template_name, not both")
    if not isinstance(template, str) or not ("{{" in template or "{%" in template):
        options["chat_template"] = Path(template).read_bytes().decode("utf-8-sig")
        options["chat_template_name"] = os.fsencode(template).decode(errors="replace")


def _recipe(recipe: StrPath | Mapping[str, Any] | None) -> tuple[bytes, str | None] | None:
    """Its name, and its text unless that is in a file."""
    if isinstance(recipe, Mapping):
        return b"recipe", json.dumps(recipe, default=os.fspath, ensure_ascii=False)
    return None if recipe is None else (os.fsencode(recipe), None)
