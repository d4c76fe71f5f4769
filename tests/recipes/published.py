"""The pipelines that the built-in recipes reproduce, in plain Python, and their inputs."""

import itertools
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
from pack.packing import model_rows
from support import corpus_file

DETOKENIZER = [
    ("http : / / ", "http://"),
    ("https : / / ", "https://"),
    (r" '(?=\w)", "'"),
    (r"( \w+) (\. )", r"\1\2"),
    (r"( \w+) (\.)$", r"\1\2"),
    *[(pattern, r"\1") for pattern in (r" (\? )", r" (\?)$", " (! )", " (!)$")],
    *[(f" ({mark} )", r"\1") for mark in ",:;"],
    (" / ", "/"),
    *[(f"({quote}) ([^{quote}]+) {quote}", r"\1\2\1") for quote in "\"'"],
    (r"[(] ([^()]+) [)]", r"(\1)"),
    (r"\[ ([^][]+) ]", r"[\1]"),
    *[(f"([{sign}]) ", r"\1") for sign in "$£"],
]


def detokenize(text):
    for pattern, replacement in DETOKENIZER:
        text = re.sub(pattern, replacement, text)
    return text


def first_texts(corpus, count):
    with corpus_file(corpus).open() as lines:
        return [json.loads(line)["text"] for line in itertools.islice(lines, count)]


def write_parquet(path, texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"text": texts}), path)


def framed_rows(tokenizer, texts, length):
    bos = tokenizer.bos_token_id or tokenizer.cls_token_id
    eos = tokenizer.eos_token_id or tokenizer.sep_token_id
    distinct = list(set(texts))
    encoded = tokenizer(distinct, add_special_tokens=False)["input_ids"]
    ids = dict(zip(distinct, encoded, strict=True))
    return model_rows([ids[text] for text in texts], "framed", length, bos, eos)[0]
