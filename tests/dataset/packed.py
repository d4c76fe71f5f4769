"""A small corpus whose ids are plain to see: with the `bytes` tokenizer, they are its bytes."""

import json
import random

from support import run_tokenmill

EOS = 257
_generator = random.Random(0)
TEXTS = [
    "",
    *("".join(_generator.choices("abc é\n", k=_generator.randrange(90))) for _ in range(199)),
]


def documents(texts=TEXTS):
    return [[*text.encode(), EOS] for text in texts]


def stream(texts=TEXTS):
    return [token for document in documents(texts) for token in document]


def rows_of(length, texts=TEXTS):
    ids = stream(texts)
    return [ids[at : at + length] for at in range(0, len(ids) - length + 1, length)]


def pack(folder, *options, texts=TEXTS, tokenizer="bytes"):
    """Packs into `folder`/out, and returns that."""
    source = folder / "corpus.jsonl"
    source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    run_tokenmill("pack", source, "-t", tokenizer, "-o", folder / "out", *options)
    return folder / "out"


def manifest(out):
    return json.loads((out / "tokenmill.json").read_text())
