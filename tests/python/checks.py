"""Comparisons and processes that the package's tests share."""

import os
import subprocess
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path


def described(value):
    """Plain data that differs wherever keys, their order, types, shapes or values differ."""
    if isinstance(value, Mapping):
        return [(key, described(item)) for key, item in value.items()]
    if hasattr(value, "dtype"):
        rows = [described(row) for row in value] if value.dtype == object else value.tolist()
        # Among ragged rows, transformers makes an empty one flat, and float64.
        return (str(value.dtype), tuple(value.shape), rows) if rows != [] else "empty"
    if isinstance(value, list):
        return [described(item) for item in value]
    return value


def files_of(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def run_python(code, *arguments, cwd=None, **variables):
    """Runs code in a fresh interpreter, and returns what it printed."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        env={**os.environ, **variables},
        cwd=cwd,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
