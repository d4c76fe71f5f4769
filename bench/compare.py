"""Packs measured in turn, so that a slow minute of the machine is charged to all of them."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Measurement, run_once
from bench.setting import Command, Setting

DATA_SUFFIXES = {".arrow", ".bin", ".idx", ".npy"}


@dataclass(frozen=True)
class Outcome:
    run: Measurement
    digest: str


def data_digest(folder: Path) -> str:
    """Of the names and bytes of the data files. A manifest also names the version that wrote it."""
    files = sorted(path for path in folder.rglob("*") if path.suffix in DATA_SUFFIXES)
    if not files:
        raise RuntimeError(f"{folder} holds no data file")
    digest = hashlib.sha256()
    for path in files:
        digest.update(os.fsencode(path.relative_to(folder)))
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def measure_in_turn(
    setting: Setting, commands: Mapping[str, Command], output: Path
) -> dict[str, Outcome]:
    """For each command, the run of median CPU time and the digest of what it wrote to `output`."""
    runs: dict[str, list[Measurement]] = {name: [] for name in commands}
    digests: dict[str, str] = {}
    for _ in range(setting.repeats):
        for name, command in commands.items():
            shutil.rmtree(output, ignore_errors=True)
            os.sync()
            runs[name].append(run_once(command, setting.threads, {}))
            if name not in digests:
                digests[name] = data_digest(output)
    middle = (setting.repeats - 1) // 2
    return {
        name: Outcome(sorted(runs[name], key=lambda run: run.cpu_seconds)[middle], digests[name])
        for name in commands
    }


def cpu_cell(run: Measurement) -> str:
    return f"{run.cpu_seconds:.2f} ({run.user_seconds:.2f} + {run.system_seconds:.2f})"
