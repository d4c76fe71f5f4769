"""Larger inputs made from a corpus, without repeating its text."""

import json
import string
from collections.abc import Iterator
from pathlib import Path


def shifted_texts(corpus: Path, copies: int) -> Iterator[str]:
    """Each copy shifts the vowels and the consonants on by another step, so its words are new."""
    vowels = "aeiou"
    consonants = "".join(letter for letter in string.ascii_lowercase if letter not in vowels)
    for step in range(copies):
        shifted = "".join(
            row[step % len(row) :] + row[: step % len(row)] for row in (vowels, consonants)
        )
        table = bytes.maketrans((vowels + consonants).encode(), shifted.encode())
        with corpus.open("rb") as lines:
            for line in lines:
                yield json.loads(line)["text"].encode().translate(table).decode()


def enlarged(corpus: Path, copies: int, scratch: Path) -> Path:
    path = scratch / f"{corpus.stem}-{copies}-times.jsonl"
    if not path.exists():
        with path.open("w", encoding="utf-8") as file:
            for text in shifted_texts(corpus, copies):
                print(json.dumps({"text": text}, ensure_ascii=False), file=file)
    return path
