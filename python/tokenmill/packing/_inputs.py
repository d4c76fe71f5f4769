"""What `pack` takes as inputs, in the three kinds that the library reads."""

import glob
import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from tokenmill._callbacks import warn
from tokenmill._numbers import to_list
from tokenmill.packing._relay import Relay
from tokenmill.tokenizer._chat import to_json

# A path and None; or a label, and an Arrow stream or a function that gives the next documents.
# A third item, True, says that those are records in JSON.
Input = tuple[bytes | None, object] | tuple[None, object, bool]

_CHUNK_BYTES = 256 * 1024
_CHUNK_DOCUMENTS = 8192
_DATASET_BATCH_ROWS = 1024
_JUDGED_ROWS = 100
_LONGEST_PATH = 4096
_ADDRESS = re.compile(r"(hf|s3a?|gs|az|abfss?)://\S.*")
_DATA_NAME = re.compile(r"[^\n]*\.(jsonl?|ndjson|[ct]sv|txt|parquet|arrow)(\.\w+)?", re.IGNORECASE)


class InputReader:
    """Reads the inputs of one source. No document is looked into before `follow`."""

    def __init__(self, relay: Relay, reads_fields: bool = False) -> None:
        self._relay = relay
        self._reads_fields = reads_fields
        self._chat = False
        self._field = "text"
        self._unspelled_types: set[type] = set()
        # Set once an input needs Python code to run during the job.
        self.needs_relay = False

    def follow(self, option: Callable[[str], str | None]) -> None:
        """Takes the source's options from the job, since a recipe may have set them."""
        self._chat = option("chat") == "true"
        self._field = option("field") or "text"

    def read(self, given: Any) -> tuple[Input, ...]:
        if isinstance(given, str | bytes | os.PathLike):
            return ((os.fsencode(given), None),)
        if _is_dataset(given):
            return (self._dataset(given),)
        if _holds_nested_messages(given):
            rows = _records_of(given)
            return (self._records(rows) if self._reads_fields else self._documents(rows),)
        if hasattr(given, "__arrow_c_stream__"):
            return ((None, given.__arrow_c_stream__()),)
        if hasattr(given, "__arrow_c_array__"):
            import pyarrow

            return self.read(pyarrow.chunked_array([pyarrow.array(given)]))
        if isinstance(given, Mapping):
            raise TypeError(f"inputs cannot be a dict; choose one of its keys {list(given)[:5]}")
        if isinstance(given, set | frozenset):
            raise TypeError("inputs cannot be a set, which has no order; sort it")
        if not isinstance(given, Iterable):
            raise TypeError(f"inputs must be paths, documents or Arrow data, not {given!r:.80}")
        items = iter(given)
        if self._reads_fields and _is_streamed_dataset(given):
            features = getattr(given, "features", None)
            items = (_narrowed(row, features) for row in items)
        head = list(islice(items, 1))
        if (head and _is_input(head[0])) or _holds_paths(given):
            return tuple(each for item in chain(head, items) for each in self.read(item))
        if self._reads_fields and head and isinstance(head[0], Mapping):
            return (self._records(chain(head, items)),)
        return (self._documents(chain(head, items)),)

    def _dataset(self, dataset: Any) -> Input:
        if dataset.format["type"] == "custom":
            return self._documents(iter(dataset))
        import pyarrow

        # Unlike its table, the batches follow shuffle(), select() and filter().
        tables = dataset.with_format("arrow").iter(_DATASET_BATCH_ROWS)
        batches = (batch for table in tables for batch in table.to_batches())
        self.needs_relay = True
        relayed = iter(self._relay.wrap(lambda: next(batches, None)), None)
        reader = pyarrow.RecordBatchReader.from_batches(dataset.data.schema, relayed)
        return None, reader.__arrow_c_stream__()

    def _documents(self, items: Iterator[Any]) -> Input:
        self.needs_relay = True
        return None, self._relay.wrap(lambda: self._next_chunk(items, self._text_of))

    def _records(self, items: Iterator[Any]) -> Input:
        self.needs_relay = True
        return None, self._relay.wrap(lambda: self._next_chunk(items, self._record_of)), True

    def _record_of(self, item: Any) -> bytes | None:
        if self._chat or item is None:
            return self._text_of(item)
        record = item if isinstance(item, Mapping) else {self._field: item}
        text = json.dumps(record, ensure_ascii=False, skipkeys=True, default=self._json_value_of)
        return text.encode("utf-8", "surrogatepass")

    def _json_value_of(self, value: Any) -> object:
        """For what `json` does not know: other mappings, arrays, and such things as dates."""
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, Decimal):
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        if hasattr(value, "isoformat"):
            return value.isoformat()
        if hasattr(value, "tolist"):
            return to_list(value)
        # A UUID or a path has a text. For bytes or an image, str() gives only Python's notation.
        kind: Any = type(value)
        if kind.__str__ is not object.__str__ and not isinstance(value, bytes | bytearray):
            return str(value)
        if kind not in self._unspelled_types:
            self._unspelled_types.add(kind)
            warn(f"JSON cannot hold a value of type {kind.__name__}, so each is read as null")
        return None

    def _next_chunk(
        self, items: Iterator[Any], convert: Callable[[Any], bytes | None]
    ) -> tuple[bytes | None, ...]:
        chunk, size = [], 0
        for item in islice(items, _CHUNK_DOCUMENTS):
            text = convert(item)
            chunk.append(text)
            size += len(text or b"")
            if size >= _CHUNK_BYTES:
                break
        return tuple(chunk)

    def _text_of(self, item: Any) -> bytes | None:
        """None and invalid text are for the library to refuse or skip, with their row."""
        if self._chat and isinstance(item, Mapping | list | tuple):
            item = to_json(item)
        if not isinstance(item, str) and isinstance(item, Mapping):
            for key in [self._field] if self._field in item else self._field.split("."):
                item = item.get(key) if isinstance(item, Mapping) else None
        if isinstance(item, str):
            return item.encode("utf-8", "surrogatepass")
        if item is None:
            return None
        raise TypeError(f"a document must be a str, or a dict that holds one, not {item!r:.80}")


def _narrowed(value: Any, feature: Any) -> Any:
    """Gives a row of a streamed dataset the float32 and float16 values that `datasets` widened."""
    if isinstance(value, float) and getattr(feature, "dtype", None) in ("float16", "float32"):
        import numpy as np

        return np.dtype(feature.dtype).type(value)
    if isinstance(value, dict) and isinstance(feature, Mapping):
        return {key: _narrowed(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, list) and hasattr(feature, "feature"):
        return [_narrowed(item, feature.feature) for item in value]
    return value


def _is_dataset(value: object) -> bool:
    datasets = sys.modules.get("datasets")
    return isinstance(value, getattr(datasets, "Dataset", ()))


def _is_streamed_dataset(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("datasets"), "IterableDataset", ()))


def _holds_nested_messages(value: object) -> bool:
    """Whether it is a pandas DataFrame with messages or tools in its cells. Arrow would give all
    their objects one type, which turns 1 into 1.0 beside a 1.5, and reorders their keys.
    """
    frame: Any = value
    if not isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        return False
    cells = (
        cell
        for _, column in frame.items()
        if column.dtype == object
        for cell in column.dropna().head(_JUDGED_ROWS)
    )
    return any(map(_is_message_or_tool_list, cells))


def _is_message_or_tool_list(cell: Any) -> bool:
    is_list = isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1
    first = cell[0] if is_list and len(cell) > 0 else cell
    keys = ("role", "from", "function", "parameters")
    return isinstance(first, Mapping) and any(key in first for key in keys)


def _records_of(frame: Any) -> Iterator[dict[str, Any]]:
    """A DataFrame's rows. pandas marks an empty cell with NaN, where JSON leaves the field out."""
    names = list(map(str, frame.columns))
    missing = frame.isna().itertuples(index=False, name=None)
    # Unlike a row, a column's array gives each number in its own type.
    rows = zip(*(column.array for _, column in frame.items()), strict=True)
    for row, gaps in zip(rows, missing, strict=True):
        yield {
            name: cell.isoformat() if hasattr(cell, "isoformat") else cell
            for name, cell, is_gap in zip(names, row, gaps, strict=True)
            if not is_gap
        }


def _is_input(item: object) -> bool:
    """Whether an item is an input of its own, and no document."""
    if isinstance(item, os.PathLike | Iterator) or _is_dataset(item):
        return True
    return hasattr(item, "__arrow_c_stream__") or hasattr(item, "__arrow_c_array__")


def _holds_paths(items: object) -> bool:
    """A list of str holds paths if one of them leads to a file, or if all look like paths."""
    if not isinstance(items, Collection) or not isinstance(next(iter(items), None), str):
        return False
    texts = [item for item in items if isinstance(item, str)]
    found = next(filter(_leads_to_files, texts), None)
    if found is not None:
        missing = next((text for text in texts if not _may_be_input(text)), None)
        if missing is None:
            return True
        raise FileNotFoundError(
            f"no file is named {missing!r:.200}; the list is taken as paths, since {found!r:.200} "
            "is one. For documents, pass iter(documents)"
        )
    are_words = all(text.split() == [text] for text in texts)
    if (any if are_words else all)(map(_looks_like_path, texts)):
        return True
    if are_words:
        warn(
            f"no file is named {texts[0]!r:.80}, so the list is packed as documents; "
            "say which is meant with iter(documents) or pathlib.Path"
        )
    return False


def _leads_to_files(text: str) -> bool:
    # "." and "/" always exist, and are common as lines of text.
    if len(text) >= _LONGEST_PATH or "\n" in text or not text.strip("./"):
        return False
    if os.path.exists(text) or _ADDRESS.fullmatch(text):
        return True
    is_glob = "*" in text and bool(_DATA_NAME.fullmatch(text))
    return is_glob and "\0" not in text and any(glob.iglob(text))


def _may_be_input(text: str) -> bool:
    return text == "-" or os.path.exists(text) or bool(re.search(r"[*?[]|://", text))


def _looks_like_path(text: str) -> bool:
    if len(text) >= _LONGEST_PATH:
        return False
    return bool(_DATA_NAME.fullmatch(text) or re.fullmatch(r"\S*[/*]\S*", text))
