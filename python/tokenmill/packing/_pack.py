"""Packing a corpus into a dataset, and checking one."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tokenmill import _native
from tokenmill._arguments import at_least
from tokenmill._sources import StrPath, is_remote
from tokenmill.packing import _ray
from tokenmill.packing._job import run_job
from tokenmill.packing._options import Command, PackOptions, SourceInputs, TokenizerChoice
from tokenmill.packing._progress import ProgressChoice, reporting

if TYPE_CHECKING:
    from collections.abc import Callable

    from typing_extensions import Unpack


@dataclass(frozen=True)
class PackResult:
    """What `pack` did. It serves as the dataset's path too. An address stays a `str`."""

    path: Path | str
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
    inputs: SourceInputs | None = None,
    tokenizer: TokenizerChoice | None = None,
    output: StrPath | None = None,
    *,
    progress: ProgressChoice = None,
    executor: Literal["local", "ray"] = "local",
    tasks: int | None = None,
    **options: Unpack[PackOptions],
) -> PackResult:
    """Writes a dataset to the folder or address `output`, which appears complete or not at all.

    `inputs` is a path, address or glob, an iterable of strings, Arrow data, a `datasets.Dataset`,
    or a list of those. `tokenizer` is a tokenizer, or a name or path of one. The options are the
    flags of `tokenmill pack`, with `_` for `-`. `progress` is None for a bar on a terminal, True,
    False, or a function that takes a Progress.

    With `executor="ray"` the work is divided into `tasks` of `threads` each, on the cluster that
    `ray.init()` has joined. Its machines must reach the inputs and `output` by the same paths
    or addresses.
    """
    if output is None:
        raise TypeError("pack() needs output, the folder to write")
    if executor not in ("local", "ray"):
        raise ValueError(f'executor must be "local" or "ray", not {executor!r}')
    if tasks is not None and executor == "local":
        raise TypeError('tasks applies only to executor="ray"')
    at_least(1, tasks=tasks)

    def run(job: object, report: Callable[..., object]) -> tuple[str, int, int, bool]:
        if executor == "ray":
            return _ray.run(job, os.fsencode(output), tasks, options.get("threads"), report)
        return _native.pack_run(job, os.fsencode(output))

    manifest, *facts = run_job(Command.PACK, inputs, tokenizer, options, progress, run)
    path = os.fspath(output) if is_remote(output) else Path(output)
    return PackResult(path, json.loads(manifest), *facts)  # type: ignore[arg-type]


def verify(path: StrPath, *, threads: int | None = None, progress: ProgressChoice = None) -> None:
    """Checks every file, digest, count and id of a dataset against its manifest.

    A changed byte, a missing file or an extra one raises an error that names it.
    """
    at_least(1, threads=threads)
    with reporting(progress) as report:
        _native.pack_verify(os.fsencode(path), threads or 0, report)
