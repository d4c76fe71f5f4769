"""The seeds of the fuzz targets for folders, records, stages and whole jobs."""

import datetime
import decimal
import gzip
import io
import json
import re
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from chat.conversations import DIALOGUE, DOCUMENTS, SIMPLE_TOOLS, assistant, user
from chat.test_record_forms import TOOL_ROUNDS
from encoder.small_tokenizers import families
from hardening.bundles import as_bytes, bundle, jsonl
from store.helpers import read_files
from support import run_tokenmill

QUESTION = "Which wheel of the old mill turns first when the river rises after a week of rain?"
PAGE = (
    "The miller's wife said: \"It isn't 3.5km to the U.S. mill, e.g. by road...\"\r\n"
    "\u2022 See https://mill.example/a?b=1, or write to a@mill.example (today)! :-)\n\n"
    "# And that is what we have to do with the grain [1] [citation needed].\u2028"
    "Éclairs cost $5; İstanbul's well-known 中文 かな ไทย \u2026\n"
)
PAGES = [
    {"id": number, "meta": {"text": "é"}, "text": text}
    for number, text in enumerate([PAGE, QUESTION, "", "one", QUESTION, f"{QUESTION} Say."])
]
CHATS = [{"messages": DIALOGUE}, {"prompt": "a", "completion": "b"}]
PAIRS = [{"prompt": "a", "chosen": "b", "rejected": "c"}] * 2
TEMPLATE = (
    "{% for m in messages %}<{{ m.role }}>{{ m.content }}{{ eos_token }}{% endfor %}"
    "{{ '<assistant>' if add_generation_prompt }}"
)
WET = (
    "WARC/1.0\r\nWARC-Type: warcinfo\r\nContent-Length: 1\r\n\r\na\r\n\r\n"
    + "WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Target-URI: a/b\r\nContent-Length: 3\r\n\r\n"
    "one\r\n\r\n" * 3
)


def parquet_of(table, **options):
    out = io.BytesIO()
    plain = {"compression": "none", "store_schema": False, "write_statistics": False}
    pq.write_table(table, out, **plain | options)
    return out.getvalue()


def arrow_of(table, codec=None, opener=pa.ipc.new_stream):
    out, options = io.BytesIO(), pa.ipc.IpcWriteOptions(compression=codec)
    with opener(out, table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=2)
    return out.getvalue()


def written(records, flags):
    """The files that a command makes of records."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "a.jsonl").write_bytes(jsonl(records))
        Path(scratch, "template").write_text(TEMPLATE)
        run_tokenmill(*flags.split(), "a.jsonl", "-o", "out", cwd=scratch)
        return dict(sorted(read_files(Path(scratch, "out")).items()))


def traced_datasets():
    short = [{"text": "a" * (number % 3)} for number in range(140)]
    chat = "--chat --chat-template template"
    jobs = {
        "hf-traced": (PAGES[2:], ""),
        "megatron-traced": (PAGES[2:], "--format megatron --shard-tokens 100"),
        "npy-two-blocks": (short, "--format npy --shuffle"),
        "llmc-cut": (PAGES[2:], "--format llmc --shard-tokens 150"),
        "llmc-untraced": (PAGES[2:], "--format llmc --shard-tokens 150 --no-trace"),
        "framed-traced": (PAGES[2:], "--format raw --packing framed --length 16"),
        "chats": (CHATS, f"{chat} --length 128"),
        "pairs": (PAIRS, f"{chat} --preference"),
    }
    files = {name: written(data, f"pack -t bytes {flags}") for name, (data, flags) in jobs.items()}
    files["curated"] = written(PAGES[1:5], "curate --dedup exact")
    return {name: bundle(content) for name, content in files.items()}


def records():
    moment = datetime.datetime(2024, 2, 29, 1, 2, 3, 4000)
    messages = [[user("a"), assistant("b")], None, []]
    columns = {
        "numbers": {
            "id": pa.array([1, None, -3], pa.int8()),
            "meta": [{"f": 0.5, "ok": True, "u": 2**40}] * 3,
            "url": pa.array([decimal.Decimal("-1.50")] * 3),
            "half": pa.array(np.array([0.1, 0, 1e-6], np.float16)),
            "a.b": pa.array([1.5, None, float("nan")], pa.float32()),
        },
        "times": {
            "id": [moment.date()] * 3,
            "meta": pa.array([moment] * 3, pa.timestamp("ns", "UTC")),
            "url": pa.array(["a", "b", "a"]).dictionary_encode(),
            "a.b": pa.array([7, None, 7]).dictionary_encode(),
        },
        "lists": {
            "id": [[1, 2], None, []],
            "meta": pa.array([[("k", ["v"])], [], None], pa.map_(pa.string(), pa.list_(pa.utf8()))),
            "view": pa.array([QUESTION[:20], None, ""], pa.string_view()),
            "url": pa.array([[1, 2]] * 3, pa.list_(pa.uint16(), 2)),
        },
    }
    tables = {
        f"{view}-{kind}": pa.table({"text": ["a", None, "é"], **more})
        for view, (kind, more) in zip(["all", "where", "benchmark"], columns.items(), strict=True)
    }
    tables["chat"] = pa.table({"messages": messages, "tools": ["[]", None, "{}"]})
    tables["where-json"] = pa.table({"text": pa.array(['"a"', "1", '"\\n"'], pa.json_())})
    csv = 'Title\n\nid;text;a.b;prompt;completion\n1;"a ""b""";;c;d\n' + "2;e;f;g;h\n" * 5
    wrapped = {"v": 1, "meta": [{"id": 1, "text": [user("a")], "tools": []}] * 3}
    files = {
        **{f"{name}.parquet": parquet_of(table) for name, table in tables.items()},
        **{f"{name}.arrow": arrow_of(table) for name, table in tables.items()},
        "where-lz4.arrow": arrow_of(tables["benchmark-lists"], "lz4"),
        "where-file.arrow": arrow_of(tables["where-times"], opener=pa.ipc.new_file),
        "where-v2.parquet": parquet_of(
            tables["all-numbers"],
            use_dictionary=False,
            data_page_version="2.0",
            column_encoding={"id": "DELTA_BINARY_PACKED", "a.b": "BYTE_STREAM_SPLIT"},
        ),
        "all.parquet.gz": gzip.compress(parquet_of(tables["where-times"]), 0, mtime=0),
        **{f"{view}.csv": csv for view in ["where", "chat", "benchmark"]},
        **{f"{view}.wet": WET for view in ["where", "all"]},
        "where-nested.jsonl": jsonl([*PAGES[2:4], {"meta": None}]),
        "all-nested.json": {"meta": PAGES[2:4]},
        "chat-nested.json": wrapped,
        "benchmark.json": [["a"], {"b": 1}, "c"],
    }
    return {name: bundle({name: content}) for name, content in files.items()}


def folder():
    def of(*names, **more):
        return dict.fromkeys(names, "a") | more

    def card(yaml):
        return {"README.md": f"\ufeff---\n{yaml}\n---\n# Title"}

    configs = (
        "configs:\n- config_name: a\n  default: true\n  data_dir: ./d\n  data_files:\n"
        "  - split: train\n    path: [a.csv, '**/b[0-9]*.csv']\n"
        "- &b {config_name: b, data_files: {test: d/a.csv}}\n- {<<: *b, data_files: e/*}"
    )
    state = {"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}
    saved = ["train/data-00000-of-00001.arrow", "train/data-00001-of-00002.arrow", "old/a.arrow"]
    folders = {
        "card": card(configs) | of("d/a.csv", "d/e/b1.csv", "c.csv"),
        "old-card": card("dataset_info:\n- config_name: a\n- config_name: b") | of("a/b.txt"),
        "yaml": {".huggingface.yaml": "configs: [{config_name: a}]"} | of("a.json", "b.json"),
        "saved": {"dataset_dict.json": {"splits": ["train"]}, "train/state.json": state}
        | of(*saved),
        "pushed": of(*(f"data/train-0000{i}-of-00002-ab.parquet" for i in range(2)), "a.py"),
        "titles": of("a/blood-test.txt", "b/train to dev.md", "b/_c.txt", ".d", "e.png"),
        "partitions": of("k=dev.to/part-0.jsonl.gz", "k=b/part-1.jsonl.zst", "_SUCCESS"),
        "curated": of("kept/0.jsonl", "removed/0.jsonl", "tokenmill.json"),
        "glob": {".glob": "**/[!b]?*.txt"} | of("d/e/a1.txt", "b2.txt"),
    }
    return {name: bundle(files) for name, files in folders.items()}


def where():
    record = {"text": "a b", "n": "+007.50", "ok": "TRUE", "none": None, "A B": 1.5e3}
    record |= {"meta": json.dumps({"items": {"k": "en"}}), "a.b": [1, {"c": ""}]}
    expressions = [
        'text|length > 2 and not text.endswith(".pdf") or n|abs > 3',
        'meta.items.k in ["en", "de"] and ok and none == null',
        'x.y is defined and x["y"] > 3 or z|default(5) ** 2 // 3 > 3',
        'field("A B") >= 3 if a.b[1]["c"] ~ text[1:] else n|int is odd',
        'text.split()|select("ne", "a")|map("upper")|join(",") != "%s"|format({"k": (n, 1)})',
    ]
    return {f"where{i}": jsonl([text, record]) for i, text in enumerate(expressions)}


def words():
    lines = "one two three four five six seven eight nine ten eleven.\n\n" * 4
    policy = "Lorem ipsum {a}. JavaScript is on. Read our privacy policy.\n" + "x" * 1001
    return {"page": as_bytes(PAGE), "repeats": as_bytes(lines), "policy": as_bytes(policy)}


def benchmark():
    unspaced = "河水上涨之后老磨坊的哪一个轮子最先转动 かなかな ไทย"
    rows = [{"q": QUESTION, "choices": {"text": [unspaced, "1 2 a"]}}]
    files = {
        "a.jsonl": jsonl(rows),
        "a.json": {"version": 1, "data": rows},
        "a.csv": f'"{QUESTION}",A\n{unspaced},B\n',
        "a.txt": f"{QUESTION}\n\n{unspaced}\n",
        "a.parquet": parquet_of(pa.Table.from_pylist(rows)),
    }
    return {name: bundle({name: data, "page": QUESTION.upper()}) for name, data in files.items()}


def conversation():
    weighted = [user("a"), assistant("b", weight=0, name="c"), user("d"), assistant("<|eos|>")]
    forms = {
        **TOOL_ROUNDS,
        "Alpaca": {"system": "S", "history": '[["a", "b"]]', "instruction": "c", "output": 42},
        "reasoning": {"prompt": "a", "input": "b", "thinking": "Let me see.", "completion": "c"},
        "strings": {"messages": [json.dumps(message) for message in DIALOGUE], "label": True},
        "weights": {"messages": weighted, "chat_template_kwargs": {"thinking": False}},
        "field": {"turns": {"conversation": DIALOGUE}, "documents": DOCUMENTS[:0]},
        "columns": {"q": {"text": "b"}, "a": "c", "tools": SIMPLE_TOOLS, "images": []},
        "pair": PAIRS[0],
        "whole pair": {"chosen": DIALOGUE, "rejected": [*DIALOGUE[:3], assistant("5")]},
    }
    return {name.lower().replace(" ", "-"): as_bytes(form) for name, form in forms.items()}


def job():
    def of(command, options, name="a.jsonl", data=PAGES, **more):
        content = jsonl(data) if name == "a.jsonl" else data
        return {command: "\n".join(options), name: content, **more}

    chat = ["chat=true", f"chat_template={TEMPLATE}"]
    fim = ["fim=50%", "fim_order=mixed", "fim_prefix=<|bos|>", "fim_suffix=<|eos|>", "fim_middle=z"]
    filters = ["filter=c4,fineweb", "filter_thresholds=c4.min_num_sentences=0"]
    earlier = written(PAGES[2:4], "pack -t bytes --format raw")
    # Without this term, a dataset is taken for the first release's, and its rows are compared.
    early_chats = written(CHATS, "pack -t bytes --chat --chat-template template --no-trace")
    early_chats["tokenmill.json"] = re.sub(
        rb'"chat_rules": \d+,', b"", early_chats["tokenmill.json"]
    )
    jobs = {
        "rows": of("pack", ["length=1k", "packing=best-fit", "format=npy", "dtype=int32"]),
        "order": of("pack", ["shuffle=yes", "seed=7", "validation_fraction=0.4", "no_trace=1"]),
        "fim": of("pack", [*fim, "format=llmc", "shard_tokens=300", "special_text=plain"]),
        "dedup": of("pack", ["dedup=near", "dedup_threshold=.7", "length=4", "validation=1"]),
        "chat": of("pack", [*chat, "length=64", "overlong=drop", 'chat_vars={"a": 1}'], data=CHATS),
        "pairs": of("pack", [*chat, "preference=on", "chat_column=system="], data=PAIRS),
        "lines": of("pack", ["separator=--", "encoding=latin1"], "a.txt", PAGE + "--" + QUESTION),
        "again": of("pack", ["format=raw"], data=PAGES[2:4])
        | {f"out/{name}": content for name, content in earlier.items()},
        "early-chats": of("pack", [*chat, "trace=false"], data=CHATS)
        | {f"out/{name}": content for name, content in early_chats.items()},
        "filters": of("curate", [*filters, "compress=gzip", "where=id != 2", "on_error=skip"]),
        "benchmark": of("curate", ["decontaminate=b.txt", "dedup=exact"], **{"b.txt": QUESTION}),
        "spoken": of("curate", ["chat=1", "dedup=near"], data=CHATS * 2),
        "csv": of("curate", ["delimiter=;", "field=b"], "a.csv", 'a;b\n1;"c\nd"\n2;e\n'),
        "wet": of("count", ["input_format=wet", "where=url"], "a", WET),
    }
    return {name: bundle(files) for name, files in jobs.items()}


def train():
    def of(name, size, *options, data=PAGES[:2], family=None):
        files = {name: "\n".join([f"vocab_size={size}", *options]), "a.jsonl": jsonl(data)}
        return bundle(files | ({"tokenizer.json": families()[family]} if family else {}))

    def size_of(family):
        return len(json.loads(families()[family])["model"]["vocab"])

    return {
        "plain": of("plain", 280, "special_token=<s>", "end_of_text=the"),
        "pattern": of(r"\p{L}+|\s+|[^\s\p{L}]", 270),
        "chat": of("chat", 260, "chat=true", data=CHATS),
        "like": of("like", 280, family="byte_level_nfc"),
        **{
            f"extend-{family}": of("extend", size_of(family) + 20, family=family)
            for family in ["byte_level", "prepend"]
        },
    }


MAKERS = {
    f.__name__: f for f in [records, folder, where, words, benchmark, conversation, job, train]
}
