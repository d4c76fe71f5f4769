"""The keywords of a job: their types, and their values as the library's table takes them."""

import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum, IntFlag
from functools import cache
from itertools import count
from typing import Any, Literal, NamedTuple, Protocol, TypedDict

from tokenmill import _native
from tokenmill._sources import StrPath
from tokenmill.tokenizer._tokenizer import Tokenizer


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> object: ...


class _SavesItself(Protocol):
    """One of transformers' tokenizers."""

    def save_pretrained(self, folder: str, /) -> object: ...


_OneInput = StrPath | _ArrowStream | _ArrowArray
# A document is a string, a record or a conversation. None is a bad record.
_Document = str | Mapping[str, Any] | Iterable[Mapping[str, Any]] | None
Inputs = _OneInput | Iterable[_OneInput | _Document | Iterable[_Document]]
SourceInputs = Inputs | Mapping[str, Inputs]
_Filter = Literal["gopher-repetition", "gopher-quality", "c4", "fineweb"]
TokenizerChoice = StrPath | Tokenizer | _SavesItself


class TokenizerOptions(TypedDict, total=False):
    """How a tokenizer that is given by name or path is loaded."""

    subfolder: StrPath | None
    revision: str | None
    rename_tokens: Mapping[str, str] | None
    rename_preset: str | None
    split_pattern: str | None
    as_written: bool


class ReadingOptions(TypedDict, total=False):
    """What every job takes: how documents are read, and which are kept."""

    recipe: StrPath | Mapping[str, Any] | None
    cache_dir: StrPath | None
    field: str | None
    input_format: Literal["jsonl", "json", "csv", "tsv", "text", "parquet", "arrow", "wet"] | None
    text_unit: Literal["file", "line", "paragraph"] | None
    separator: str | None
    delimiter: str | None
    quoting: Literal["double", "none"] | None
    encoding: str | None
    on_error: Literal["fail", "skip"] | None
    where: str | None
    filter: _Filter | str | Iterable[_Filter] | None
    filter_thresholds: Mapping[str, Any] | None
    decontaminate: StrPath | Iterable[StrPath] | None
    dedup: Literal["exact", "near"] | None
    dedup_threshold: float | None
    chat: bool | None
    chat_column: Mapping[str, str] | None
    threads: int | None


class CurateOptions(ReadingOptions, total=False):
    """The flags of `tokenmill curate`. None means the recipe's value, or else the default."""

    compress: Literal["gzip", "zstd"] | None
    overwrite: bool | None
    memory: int | str | None


class TrainOptions(ReadingOptions, total=False):
    """The flags of `tokenmill train-tokenizer`. None means the recipe's value, else the default."""

    vocab_size: int | None
    special_token: str | Iterable[str] | None
    end_of_text: str | None
    algorithm: Literal["bpe"] | None
    overwrite: bool | None
    memory: int | str | None


class CountOptions(ReadingOptions, TokenizerOptions, total=False):
    """The flags of `tokenmill count`. None means the recipe's value, or else the default."""

    train_on: Literal["assistant", "last", "all"] | None
    preference: bool | None
    reasoning: Literal["keep", "inline", "drop"] | None
    chat_template: StrPath | None
    chat_template_name: str | None
    chat_vars: Mapping[str, Any] | None
    chat_date: str | None
    special_text: Literal["auto", "token", "plain"] | None
    expected_vocabulary: int | None


class PackOptions(CountOptions, total=False):
    """The flags of `tokenmill pack`. None means the recipe's value, or else the default."""

    format: Literal["hf", "megatron", "npy", "raw", "llmc"] | None
    dtype: Literal["uint16", "uint32", "int32", "int64"] | None
    shard_tokens: int | None
    attention_mask: bool | None
    checksum: Literal["xxh3", "sha256"] | None
    overwrite: bool | None
    length: int | None
    packing: Literal["documents", "concat", "framed", "best-fit"] | None
    overlong: Literal["split", "truncate", "drop", "fail"] | None
    labels: bool | None
    no_labels: bool | None
    document_tokens: Literal["eos", "bos", "both", "none"] | None
    bos: str | None
    eos: str | None
    pad: str | None
    validation: int | None
    validation_fraction: float | None
    validation_input: Inputs | None
    shuffle: bool | None
    seed: int | None
    trace: bool | None
    fim: float | None
    fim_order: Literal["psm", "spm", "mixed"] | None
    fim_prefix: str | None
    fim_suffix: str | None
    fim_middle: str | None
    memory: int | str | None


# These three repeat the constants of tokenmill/option.h.
Command = IntFlag("Command", "PACK COUNT CURATE TRAIN_TOKENIZER")
Kind = IntEnum("Kind", "SWITCH COUNT NUMBER FRACTION TEXT PATH PAIR", start=0)
Trait = IntFlag("Trait", "LIST IN_SOURCE SAME_BYTES OWN_TERM NO_FLAG NO_KEY ESCAPES")


class Option(NamedTuple):
    """A row of the library's table."""

    name: str
    kind: int
    commands: int
    traits: int
    value_name: str | None
    choices: list[str]


@cache
def table(command: Command) -> dict[str, Option]:
    rows = map(_native.option_row, count())
    options = (Option(*row) for row in iter(rows.__next__, None) if row)
    return {option.name: option for option in options if option.commands & command}


def as_texts(command: Command, given: Mapping[str, Any]) -> Iterator[tuple[str, bytes | None]]:
    """The arguments of each call to tkm_option_set()."""
    for name, value in given.items():
        option = table(command).get(name.removeprefix("no_"))
        if option is None or (name != option.name and option.kind != Kind.SWITCH):
            function = str(command.name).lower()
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
        if value is None:
            continue
        if not option.traits & Trait.LIST:
            yield name, _as_text(name, option, value)
            continue
        yield name, None
        yield from ((name, _as_text(name, option, item)) for item in _items(option, value))


def _items(option: Option, value: Any) -> Iterable[object]:
    if option.kind == Kind.PAIR and isinstance(value, Mapping):
        return _pairs(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def _pairs(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in mapping.items():
        if isinstance(value, Mapping):
            yield from _pairs(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}={str(value).lower() if isinstance(value, bool) else value}"


def _as_text(name: str, option: Option, value: Any) -> bytes:
    is_whole = hasattr(value, "__index__") and not isinstance(value, bool)
    if option.kind == Kind.SWITCH:
        if not isinstance(value, str) and value in (False, True):
            return b"true" if value else b"false"
        wanted = "True or False"
    elif option.kind == Kind.COUNT:
        if is_whole:
            return b"%d" % operator.index(value)
        if isinstance(value, str) and option.value_name == "BYTES":
            return value.encode()
        wanted = "an integer"
    elif option.kind in (Kind.NUMBER, Kind.FRACTION):
        if hasattr(value, "__float__") and not isinstance(value, bool):
            return repr(float(value)).encode()
        wanted = "a number"
    elif option.kind == Kind.PATH:
        if isinstance(value, str | bytes | os.PathLike):
            return os.fsencode(value)
        wanted = "a path"
    elif isinstance(value, str):
        return value.encode("utf-8", "surrogatepass")
    else:
        wanted = "a str"
    raise TypeError(f"{name} must be {wanted}, not {value!r:.80}")
