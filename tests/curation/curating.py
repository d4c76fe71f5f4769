"""What the tests of curation share."""

import json
import random

from support import corpus_file, run_tokenmill

_rng = random.Random(0)
WORDS = ["".join(_rng.choices("abcdefghilmnoprstu", k=_rng.randint(3, 8))) for _ in range(5000)]


def words(rng, count):
    return rng.choices(WORDS, k=count)


def prose(rng, lines=6):
    """A page that passes every filter."""
    return "\n".join(f"The mill and {' '.join(words(rng, 11))} with it." for _ in range(lines))


def edited(rng, text, count):
    """With so many of its words replaced."""
    parts = text.split(" ")
    for place in rng.sample(range(len(parts) - 1), count):
        parts[place] = rng.choice(WORDS)
    return " ".join(parts)


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def web_texts():
    return [record["text"] for record in lines_of(corpus_file("web"))]


def curate(source, out, *flags, **how):
    return run_tokenmill("curate", source, "-o", out, *flags, **how)


def kept(out, source="train"):
    return lines_of(out / f"kept/{source}.jsonl")


def removed(out, source="train"):
    return lines_of(out / f"removed/{source}.jsonl")


def reasons(out):
    """By record number."""
    return {line["record"]: line["reason"] for line in removed(out)}
