"""Filtering, deduplicating and decontaminating a corpus, with no tokenizer."""

from __future__ import annotations

import json
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokenmill import _native
from tokenmill._sources import StrPath, is_remote
from tokenmill.packing._job import run_job
from tokenmill.packing._options import Command, CurateOptions, SourceInputs
from tokenmill.packing._progress import ProgressChoice

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class CurateResult:
    """What `curate` did. It serves as the output's path too."""

    path: Path | str
    manifest: dict[str, Any] = field(repr=False)
    input_bytes: int
    resumed_bytes: int
    already_complete: bool

    @property
    def kept(self) -> list[Path]:
        """The files of the records that stayed, one for each source."""
        names = (file["path"] for file in self.manifest["files"])
        return [self.path / name for name in names if name.startswith("kept/")]

    @property
    def documents(self) -> int:
        """How many stayed."""
        return sum(source["documents"] for source in self.manifest["sources"].values())

    @property
    def removed(self) -> dict[str, int]:
        """How many went, by reason."""
        total: Counter[str] = Counter()
        for source in self.manifest["sources"].values():
            for stage in source.get("stages", {}).values():
                for reason, counts in stage.get("removed", {}).items():
                    total[reason] += counts["documents"]
        return dict(total)

    def __fspath__(self) -> str:
        return str(self.path)


def curate(
    inputs: SourceInputs | None = None,
    output: StrPath | None = None,
    *,
    progress: ProgressChoice = None,
    **options: Unpack[CurateOptions],
) -> CurateResult:
    """Writes the records that the stages keep to `output`/kept, and lists the others in removed/.

    `inputs` and `progress` are as for `pack`. The options are the flags of `tokenmill curate`.

    >>> curate("crawl/", "clean", filter=["gopher-quality"], dedup="near")  # doctest: +SKIP
    """
    if output is None:
        raise TypeError("curate() needs output, the folder to write")

    def run(job: object, _: object) -> tuple[str, int, int, bool]:
        return _native.pack_run(job, os.fsencode(output))

    manifest, *facts = run_job(Command.CURATE, inputs, None, options, progress, run)
    path = os.fspath(output) if is_remote(output) else Path(output)
    return CurateResult(path, json.loads(manifest), *facts)  # type: ignore[arg-type]
