"""Builds the command as it was at another commit, to be measured beside today's."""

import subprocess
from pathlib import Path


def build_commit(repository: Path, commit: str, folder: Path) -> Path:
    """Returns the command. Each commit is built once, under `folder`."""
    git: list[str | Path] = ["git", "-C", repository]
    name = subprocess.check_output(
        [*git, "rev-parse", "--verify", f"{commit}^{{commit}}"], text=True
    )
    source = folder / name.strip()
    build = source / "build"
    if not (build / "tokenmill").exists():
        source.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output([*git, "archive", source.name])
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        subprocess.run(["make", "-C", source], stdout=subprocess.DEVNULL, check=True)
    return build / "tokenmill"
