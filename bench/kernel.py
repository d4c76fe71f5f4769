"""The kernel corpus: 950 MB of real code, from Debian's package linux-source-6.1."""

import json
import os
import tarfile
from pathlib import Path

ARCHIVE = Path("/usr/src/linux-source-6.1.tar.xz")
SIZE_LIMIT = 300_000


def write_corpus(archive: Path, corpus: Path) -> None:
    """One document for each UTF-8 file under 300 kB, in the archive's order."""
    unfinished = corpus.with_suffix(".part")
    corpus.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "r|xz") as sources, unfinished.open("w", encoding="utf-8") as lines:
        for member in sources:
            source = member.isfile() and member.size < SIZE_LIMIT and sources.extractfile(member)
            if not source:
                continue
            try:
                text = source.read().decode()
            except UnicodeDecodeError:
                continue
            print(json.dumps({"text": text}, ensure_ascii=False), file=lines)
        os.fsync(lines.fileno())
    unfinished.rename(corpus)
