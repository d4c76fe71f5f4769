"""`curate` and `train-tokenizer` with --chat take the records that `pack` takes."""

import json

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
import tokenmill
from curation.curating import curate, kept, reasons, write_records
from support import run_tokenmill

# OpenOrca's layout: only the answer's field has a usual name.
QUESTIONS = [
    {"id": number, "question": question, "response": "Yes"}
    for number, question in enumerate(["Is rye a grain?", "Is flour dry?", "Is rye a grain?"])
]
GOOD = {"messages": [{"role": "user", "content": "Hi"}]}


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "csv"])
def test_named_fields_are_compared(tmp_path, suffix):
    source = tmp_path / f"a.{suffix}"
    if suffix == "jsonl":
        write_records(source, QUESTIONS)
    else:
        write = pyarrow.csv.write_csv if suffix == "csv" else pyarrow.parquet.write_table
        write(pa.Table.from_pylist(QUESTIONS), source)
    flags = ["--chat", "--dedup", "exact"]
    assert "--chat-column" in curate(source, tmp_path / "out", *flags, status=1).stderr
    curate(source, tmp_path / "out", *flags, "--chat-column", "prompt=question")
    questions = [record["question"] for record in kept(tmp_path / "out")]
    assert questions == ["Is rye a grain?", "Is flour dry?"]


def test_a_recipe_names_fields(tmp_path):
    source = write_records(tmp_path / "a.jsonl", QUESTIONS)
    recipe = {"inputs": str(source), "chat": True, "chat_column": {"prompt": "question"}}
    tokenmill.curate(output=tmp_path / "out", recipe=recipe, dedup="exact")
    assert reasons(tmp_path / "out") == {3: "exact_duplicate"}


@pytest.mark.parametrize(
    "line",
    [
        '{"messages": [oops',
        json.dumps(GOOD) + " more",
        '"a text"',
        '{"text": "a text"}',
        '{"messages": null}',
        '{"prompt": "Why?", "answer": "So."}',
        '{"question": "Why?", "context": "A mill.", "response": "So."}',
    ],
)
def test_what_is_no_conversation_is_a_bad_record(tmp_path, line):
    source = tmp_path / "a.jsonl"
    source.write_text(f"{json.dumps(GOOD)}\n{line}\n")
    flags = ["--chat", "--dedup", "exact"]
    assert "a.jsonl:2" in curate(source, tmp_path / "out", *flags, status=1).stderr
    curate(source, tmp_path / "out", *flags, "--on-error", "skip")
    assert kept(tmp_path / "out") == [GOOD]


def test_every_form_is_kept(tmp_path):
    records = [
        GOOD,
        [{"role": "user", "content": ""}],
        {"Instruction": "Add.", "input": "1, 2", "output": "3"},
        {"input": "1, 3", "output": "4"},
        {"prompt": "Hi", "chosen": "Hello", "rejected": "No"},
    ]
    curate(write_records(tmp_path / "a.jsonl", records), tmp_path / "out", "--chat")
    assert kept(tmp_path / "out") == records


def test_a_misspelt_part_or_field_is_refused(tmp_path):
    source = write_records(tmp_path / "a.jsonl", [{"prompt": "Hi", "completion": "Hello"}])
    for flags, cause in [
        (["--chat-column", "promt=prompt"], 'there is no "promt"'),
        (["--chat-column", "completion=anwser"], "no prompt with a completion"),
        (["--field", "tlak"], 'nothing in the field "tlak"'),
    ]:
        result = curate(source, tmp_path / "out", "--chat", *flags, status=None)
        assert result.returncode != 0 and cause in result.stderr


def test_a_tokenizer_learns_named_fields_and_no_syntax(tmp_path):
    records = [{"question": "abab abab", "answer": "cdcd cdcd"}] * 5
    source = write_records(tmp_path / "a.jsonl", records)
    flags = ["--chat", "--vocab-size", 259, "-o", tmp_path / "out"]
    assert "--chat-column" in run_tokenmill("train-tokenizer", source, *flags, status=1).stderr
    columns = {"prompt": "question", "completion": "answer"}
    trained = tokenmill.train_tokenizer(source, chat=True, chat_column=columns, vocab_size=259)
    assert {token for token, number in trained.get_vocab().items() if number > 256} == {"ab", "cd"}
