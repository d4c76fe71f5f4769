"""Finding the documents of rows that are stored without `seq_lengths`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenmill import _native


def _marks_only_bounds(manifest: dict[str, Any]) -> bool:
    """Whether every document has a BOS or an EOS, and none has one inside it."""
    contract, vocabulary = manifest["contract"], manifest["vocabulary"]
    around = contract.get("document_tokens", "none")
    if around == "none" or "labels" in manifest["columns"]:
        return False
    if around == "both" and vocabulary["bos_token_id"] == vocabulary["eos_token_id"]:
        return False
    spellings = sum(source["special_spellings"] for source in manifest["sources"].values())
    return spellings == 0 or contract.get("special_text") == "plain"


class DocumentBounds:
    """Takes them from the trace, or without one from the tokens around each document."""

    def __init__(self, path: str, manifest: dict[str, Any]) -> None:
        if "input_ids" not in manifest["columns"]:
            raise ValueError(f"{path}: holds preference pairs; leave out documents=True")
        contract, vocabulary = manifest["contract"], manifest["vocabulary"]
        self._has_whole_rows = not manifest["row_length"]
        self._has_trace = bool(manifest.get("trace"))
        if not (self._has_whole_rows or self._has_trace or _marks_only_bounds(manifest)):
            raise ValueError(
                f"{path}: has no trace, and its BOS and EOS do not tell exactly where documents "
                "end; pack it again into a new folder, with a trace"
            )
        self._frame = int(contract.get("packing") == "framed")
        self._mark_ends = contract.get("document_tokens") != "bos"
        self._mark = vocabulary.get("eos_token_id" if self._mark_ends else "bos_token_id")

    def lengths(self, dataset: object, row: int, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """They add up to the row's length: a frame counts with the document beside it."""
        if self._has_whole_rows:
            starts = []
        elif self._has_trace:
            starts = [span["start"] for span in _native.dataset_trace(dataset, row)[1:]]
        else:
            starts = self._marked_starts(ids)
        bounds = np.array([0, *starts, len(ids)], np.int64)
        return bounds[1:] - bounds[:-1]

    def _marked_starts(self, ids: NDArray[np.int64]) -> list[int]:
        is_mark = ids[self._frame : len(ids) - self._frame] == self._mark
        is_start = is_mark[:-1] if self._mark_ends else is_mark[1:]
        starts: list[int] = (np.flatnonzero(is_start) + 1 + self._frame).tolist()
        return starts
