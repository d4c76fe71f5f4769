"""Measuring a Python program that times a part of itself, and prints that as JSON."""

import json
from typing import Any

from bench.measure import PATIENCE_SECONDS, run_once
from bench.setting import TOKENMILL, Command, Setting

PACKAGE = {"PYTHONPATH": str(TOKENMILL.parent / "python")}


def measure_inside(setting: Setting, command: Command) -> dict[str, Any]:
    """The report of median `seconds`, with the whole process's `peak_mib`."""
    reports: list[dict[str, Any]] = []
    spent = 0.0
    while len(reports) < setting.repeats and spent < PATIENCE_SECONDS / 2:
        run = run_once(command, setting.threads, PACKAGE)
        reports.append({**json.loads(run.stdout), "peak_mib": run.peak_mib})
        spent += run.seconds
    return sorted(reports, key=lambda report: report["seconds"])[(len(reports) - 1) // 2]


def times(slower: float, faster: float, digits: int = 1) -> str:
    return f"{slower / faster:.{digits}f}\N{MULTIPLICATION SIGN}"
