"""tokenmill.pack writes what the command writes, from every kind of input."""

import json
import os
import re
import signal
import sqlite3
import threading
from pathlib import Path

import datasets
import duckdb
import polars
import pyarrow as pa
import pytest
import tokenmill
from python.checks import files_of
from support import run_tokenmill
from tokenmill.packing._pack import PackOptions

TEXTS = [f"row {number} of the lédger" * (number % 3) for number in range(3000)]


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.jsonl"
    path.write_text("".join(json.dumps({"text": text, "b": "x"}) + "\n" for text in TEXTS))
    return path


def packed_texts(inputs, output, **options):
    result = tokenmill.pack(inputs, "bytes", output, document_tokens="none", **options)
    dataset = tokenmill.open_dataset(result)
    return [bytes(dataset.view(row).tolist()).decode() for row in range(len(dataset))]


@pytest.mark.parametrize(
    "options",
    [
        {"length": 16, "packing": "framed", "validation": 50, "shuffle": True, "seed": 3},
        {"format": "megatron", "field": "b", "dtype": "int32", "checksum": "sha256", "threads": 1},
        {"input_format": "text", "text_unit": "line", "validation_fraction": 0.1, "eos": "a"},
    ],
)
def test_the_bytes_are_the_commands(corpus, tmp_path, options):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    flags = [flag.removesuffix("=True") for flag in flags]
    run_tokenmill("pack", corpus, "-t", "bytes", "-o", tmp_path / "theirs", *flags)
    result = tokenmill.pack(corpus, tokenizer="bytes", output=tmp_path / "ours", **options)
    assert files_of(result) == files_of(tmp_path / "theirs")
    assert (result.already_complete, result.input_bytes) == (False, corpus.stat().st_size)
    assert tokenmill.pack(corpus, "bytes", tmp_path / "theirs", **options).already_complete


def test_every_flag_is_a_keyword():
    flags = re.findall(r"^ +(?:-\w, )?--([a-z-]+)", run_tokenmill("pack", "--help").stdout, re.M)
    keywords = {flag.replace("-", "_") for flag in flags} - {"tokenizer", "output", "help", "quiet"}
    assert keywords - PackOptions.__optional_keys__ == {"chat_var", "rename_token", "source"}


def from_sqlite():
    """Its cursor refuses to be read by any other thread."""
    database = sqlite3.connect(":memory:")
    database.execute("create table documents (text)")
    database.executemany("insert into documents values (?)", zip(TEXTS))
    return (text for (text,) in database.execute("select text from documents"))


def shuffled_back():
    return datasets.Dataset.from_dict({"text": TEXTS[::-1]}).select(range(len(TEXTS))[::-1])


INPUTS = {
    "list": lambda path: TEXTS,
    "generator": lambda path: from_sqlite(),
    "dicts": lambda path: ({"text": text} for text in TEXTS),
    "list of names": lambda path: [str(path)],
    "glob": lambda path: [str(path.with_name("*.jsonl"))],
    "Path.glob": lambda path: path.parent.glob("*.jsonl"),
    "table": lambda path: pa.table({"text": TEXTS}),
    "array": lambda path: pa.array(TEXTS),
    "polars": lambda path: polars.DataFrame({"text": TEXTS}),
    "duckdb": lambda path: duckdb.from_arrow(pa.table({"text": TEXTS})),
    "datasets": lambda path: shuffled_back(),
    "datasets column": lambda path: shuffled_back()["text"],
    "datasets stream": lambda path: shuffled_back().to_iterable_dataset(),
    "several": lambda path: [pa.table({"text": TEXTS[:9]}), iter(TEXTS[9:])],
}


@pytest.mark.parametrize("kind", INPUTS)
def test_inputs(corpus, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("TOKENMILL_CHUNK_BYTES", "4096")
    assert packed_texts(INPUTS[kind](corpus), tmp_path / "out", threads=3) == TEXTS


def test_a_list_of_words_is_packed_with_a_warning_at_the_callers_line(tmp_path):
    with pytest.warns(tokenmill.TokenmillWarning, match="no file is named 'one'") as caught:
        assert packed_texts(["one", "two"], tmp_path / "out") == ["one", "two"]
    assert caught[0].filename == __file__


def test_a_held_out_iterable_and_a_tokenizer_from_transformers(tiny_bert, tmp_path):
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(tiny_bert)
    theirs.add_tokens("zorp")
    result = tokenmill.pack(["a b"], theirs, tmp_path / "out", validation_input=["red zorp"])
    row = tokenmill.open_dataset(result, "validation")[0]["input_ids"]
    assert row.tolist() == theirs.encode("red zorp")


def test_recipes(corpus, tmp_path):
    recipe = {"tokenizer": "bytes", "inputs": [corpus], "length": 8}
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe, default=str))
    plain = tokenmill.pack(corpus, "bytes", tmp_path / "plain", length=16)
    ways = [(None, recipe), (None, tmp_path / "recipe.yaml"), (iter(TEXTS), recipe)]
    for number, (inputs, given) in enumerate(ways):
        result = tokenmill.pack(inputs, recipe=given, output=tmp_path / str(number), length=16)
        assert result.splits == plain.splits


@pytest.mark.filterwarnings("ignore::tokenmill.TokenmillWarning")
def test_bad_documents_stop_it_or_are_counted(tmp_path):
    for bad in (None, "cut \ud83c here", {"body": "x"}):
        with pytest.raises(ValueError, match=r"\b2\b"):
            packed_texts(iter(["a", bad, "b"]), tmp_path / "out")
        texts = packed_texts(
            iter(["a", bad, "b"]), tmp_path / "kept", on_error="skip", overwrite=True
        )
        assert texts == ["a", "b"]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("inputs", "options", "kind", "words"),
    [
        (["absent.jsonl"], {}, FileNotFoundError, "absent.jsonl"),
        ([Path("absent")], {}, FileNotFoundError, "absent"),
        ({"train": TEXTS}, {}, TypeError, "choose one of its keys"),
        (set(TEXTS), {}, TypeError, "no order"),
        ([1, 2], {}, TypeError, "a document must be a str"),
        (None, {}, TypeError, "needs inputs"),
        (TEXTS, {"lenght": 8}, TypeError, "lenght"),
        (TEXTS, {"length": 0}, ValueError, "length= must be at least 1"),
        (TEXTS, {"length": "8"}, TypeError, "length must be an integer"),
        (TEXTS, {"seed": -1, "shuffle": True}, ValueError, "seed"),
        (TEXTS, {"format": "zip"}, ValueError, "zip"),
        (TEXTS, {"tokenizer": None}, TypeError, "needs a tokenizer"),
        (pa.table({"body": ["a"]}), {}, Exception, "text.*body"),
    ],
)
def test_what_is_refused(tmp_path, inputs, options, kind, words):
    with pytest.raises(kind, match=words):
        tokenmill.pack(inputs, **{"tokenizer": "bytes", "output": tmp_path / "out", **options})
    assert not (tmp_path / "out").exists()


def test_another_dataset_is_not_replaced(corpus, tmp_path):
    before = files_of(tokenmill.pack(corpus, "bytes", tmp_path / "out"))
    with pytest.raises(FileExistsError):
        tokenmill.pack(corpus, "bytes", tmp_path / "out", length=8)
    assert files_of(tmp_path / "out") == before


def test_a_generators_exception_is_the_callers(tmp_path):
    def documents():
        yield from TEXTS * 20
        raise LookupError("the source broke")

    with pytest.raises(LookupError, match="the source broke"):
        tokenmill.pack(documents(), "bytes", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("through", ["pipe", "generator"])
def test_ctrl_c_stops_an_endless_input(tmp_path, through):
    def endless():
        yield from TEXTS * 20
        os.kill(os.getpid(), signal.SIGINT)
        while True:
            yield "more"

    def feed(path):
        with pytest.raises(BrokenPipeError), open(path, "w") as pipe:
            pipe.writelines(json.dumps({"text": text}) + "\n" for text in endless())

    inputs = endless()
    if through == "pipe":
        inputs = tmp_path / "pipe.jsonl"
        os.mkfifo(inputs)
        threading.Thread(target=feed, args=[inputs], daemon=True).start()
    # A shell starts background jobs with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            tokenmill.pack(inputs, "bytes", tmp_path / "out", progress=False)
    finally:
        signal.signal(signal.SIGINT, before)
    assert not (tmp_path / "out").exists()


def test_progress(corpus, tmp_path, capsys):
    seen = []
    tokenmill.pack(corpus, "bytes", tmp_path / "a", progress=seen.append)
    assert {(each.stage, each.total) for each in seen} >= {("encoding", corpus.stat().st_size)}
    tokenmill.pack(corpus, "bytes", tmp_path / "b")
    assert capsys.readouterr().err == ""
    tokenmill.pack(corpus, "bytes", tmp_path / "c", progress=True)
    assert "encoding" in capsys.readouterr().err
    with pytest.raises(ZeroDivisionError):
        tokenmill.pack(corpus, "bytes", tmp_path / "d", progress=lambda _: 1 / 0)
