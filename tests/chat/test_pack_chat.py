"""pack --chat: every way in gives the ids and labels of transformers."""

import itertools
import json
import random
import shutil
from pathlib import Path

import datasets
import duckdb
import polars
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import tokenmill
import transformers
from chat.conversations import SIMPLE_TOOLS, TOOL_ROUND, assistant, says, user
from cluster.planning import SMALL_CHUNKS, plan, run_plan
from pack.packing import BOS, EOS, contents, manifest, pack, random_texts, rows
from support import run_sanitized, run_tokenmill, tokenizer_folder

IGNORED = -100
TEMPLATE = "{% for m in messages %}<|bos|>{{ m.role }}\n{{ m.content }}<|eos|>\n{% endfor %}"


def dialogues(count, turns=3):
    chance, texts = random.Random(count), iter(random_texts(count * turns * 2, longest=20))
    return [
        [say(next(texts)) for _ in range(chance.randint(1, turns)) for say in (user, assistant)]
        for _ in range(count)
    ]


def expected(messages):
    """The ids and labels of TEMPLATE with the bytes tokenizer."""
    ids, labels = [], []
    for message in messages:
        head, body = [BOS, *message["role"].encode(), 10], [*message["content"].encode(), EOS]
        ids += [*head, *body, 10]
        trained = body if message["role"] == "assistant" else [IGNORED] * len(body)
        labels += [*[IGNORED] * len(head), *trained, IGNORED]
    return ids, labels


def found(output, split="train"):
    return list(zip(rows(output, split), rows(output, split, "labels"), strict=True))


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_dialogues(folder, conversations):
    return write_records(folder / "in.jsonl", [{"messages": each} for each in conversations])


@pytest.fixture
def chat(tmp_path):
    """The flags for TEMPLATE."""
    (tmp_path / "template.jinja").write_text(TEMPLATE)
    return ["--chat", "--chat-template", tmp_path / "template.jinja"]


SHAPES = {
    "messages": lambda messages: {"id": 7, "messages": messages},
    "ShareGPT": lambda messages: {
        "conversations": [
            {"from": "gpt" if each["role"] == "assistant" else "human", "value": each["content"]}
            for each in messages
        ]
    },
    "completion": lambda pair: {"prompt": pair[0]["content"], "completion": pair[1]["content"]},
    "lists": lambda pair: {"prompt": pair[:1], "completion": pair[1:]},
    "JSON in a string": lambda messages: {"messages": json.dumps(messages)},
}
WRITERS = {
    "plain.jsonl": lambda table, path: write_records(path, table.to_pylist()),
    "array.json": lambda table, path: path.write_text(json.dumps(table.to_pylist(), indent=1)),
    "groups.parquet": lambda table, path: pq.write_table(table, path, row_group_size=70),
    "pages.parquet": lambda table, path: pq.write_table(
        table,
        path,
        data_page_version="2.0",
        data_page_size=64,
        write_batch_size=7,
        use_dictionary=False,
    ),
    "polars.parquet": lambda table, path: polars.from_arrow(table).write_parquet(path),
    "duckdb.parquet": lambda table, path: duckdb.from_arrow(table).write_parquet(str(path)),
    "feather.arrow": lambda table, path: pyarrow.feather.write_feather(table, path, chunksize=70),
    "polars.arrow": lambda table, path: polars.from_arrow(table).write_ipc(path),
    "saved": lambda table, path: datasets.Dataset(table).save_to_disk(path),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_from_each_kind_of_file(tmp_path, chat, shape):
    conversations = dialogues(200, turns=1 if shape in ("completion", "lists") else 3)
    table = pa.Table.from_pylist([SHAPES[shape](each) for each in conversations])
    for name, write in WRITERS.items():
        write(table, tmp_path / name)
        out = tmp_path / f"{name}.out"
        pack(tmp_path / name, out, *chat, env=SMALL_CHUNKS)
        assert found(out) == list(map(expected, conversations)), name


def test_each_kind_of_python_input(tmp_path, chat):
    conversations = dialogues(50)
    records = [{"messages": each} for each in conversations]
    table = pa.Table.from_pylist(records)
    inputs = [
        conversations,
        iter(records),
        table,
        polars.from_arrow(table),
        datasets.Dataset(table),
    ]
    for number, source in enumerate(inputs):
        tokenmill.pack(source, "bytes", tmp_path / str(number), chat=True, chat_template=chat[2])
        assert found(tmp_path / str(number)) == list(map(expected, conversations)), number


@pytest.mark.parametrize("name", ["qwen3", "llama3", "gemma3"])
def test_ids_are_those_of_transformers_and_labels_those_of_encode(tmp_path, name):
    folder, records = tokenizer_folder(name), [{"messages": each} for each in dialogues(30)]
    if name == "qwen3":
        records.append({"messages": [*TOOL_ROUND, assistant("Warm.")], "tools": SIMPLE_TOOLS})
    source, flags = write_records(tmp_path / "in.jsonl", records), ["--chat-date", "2024-07-26"]
    pack(source, tmp_path / "out", "--chat", *flags, tokenizer=folder)
    reference = transformers.AutoTokenizer.from_pretrained(folder)
    assert rows(tmp_path / "out") == [
        reference.apply_chat_template(
            record["messages"], tools=record.get("tools"), date_string="26 Jul 2024"
        )["input_ids"]
        for record in records
    ]
    shown = run_tokenmill(
        "encode", "-t", folder, "--chat", "--train-on", "assistant", *flags, source
    )
    labels = [json.loads(line)["labels"] for line in shown.stdout.splitlines()]
    assert rows(tmp_path / "out", column="labels") == labels


def test_tool_calls_in_a_table_are_those_in_json(tmp_path):
    records = [{"messages": [*TOOL_ROUND, assistant("Warm.")], "tools": SIMPLE_TOOLS}]
    records.append({"messages": [user("a"), assistant("b")]})
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "in.parquet")
    for source in (write_records(tmp_path / "in.jsonl", records), tmp_path / "in.parquet"):
        pack(source, tmp_path / source.suffix[1:], "--chat", tokenizer=tokenizer_folder("qwen3"))
    assert found(tmp_path / "parquet") == found(tmp_path / "jsonl")


def test_best_fit_keeps_each_conversation_whole_and_once(tmp_path, chat):
    conversations, out = dialogues(300), tmp_path / "out"
    flags = ["--length", 700, "--shuffle", "--validation", 40]
    summary = pack(write_dialogues(tmp_path, conversations), out, *chat, *flags).stderr
    every = []
    for split, count in (("train", 260), ("validation", 40)):
        pieces = [
            (ids[begin:end], labels[begin:end])
            for (ids, labels), lengths in zip(
                found(out, split), rows(out, split, "seq_lengths"), strict=True
            )
            for begin, end in itertools.pairwise([0, *itertools.accumulate(lengths)])
        ]
        assert len(pieces) == count
        every += pieces
        trained = sum(label != IGNORED for _, labels in pieces for label in labels)
        assert manifest(out)["splits"][split]["trained_tokens"] == trained
        assert f"{trained:,} tokens to train on" in summary
    assert sorted(every) == sorted(map(expected, conversations))
    run_tokenmill("verify", out)


@pytest.mark.parametrize("flags", ["", "--length 700 --shuffle --validation 9 --shard-tokens 9000"])
@pytest.mark.parametrize("name", ["plain.jsonl", "groups.parquet"])
def test_threads_chunks_and_tasks_change_no_byte(tmp_path, chat, name, flags):
    source, flags = tmp_path / name, [*chat, *flags.split()]
    WRITERS[name](pa.Table.from_pylist([{"messages": each} for each in dialogues(300)]), source)
    pack(source, tmp_path / "one", *flags, "--threads", 1)
    pack(source, tmp_path / "many", *flags, "--threads", 7, env=SMALL_CHUNKS)
    plan(tmp_path / "tasks", 3, source, "-t", "bytes", *flags)
    chat[2].unlink()
    run_plan(tmp_path / "tasks")
    assert contents(tmp_path / "one") == contents(tmp_path / "many") == contents(tmp_path / "tasks")


def test_a_recipe_gives_the_bytes_of_its_flags(tmp_path, chat):
    source = write_dialogues(tmp_path, dialogues(20))
    (tmp_path / "recipe.yaml").write_text(
        "tokenizer: bytes\ninputs: in.jsonl\nchat: true\ntrain_on: last\n"
        "chat_template: template.jinja\nchat_vars: {brief: false}\n"
    )
    run_tokenmill("pack", "--recipe", tmp_path / "recipe.yaml", "-o", tmp_path / "recipe")
    pack(source, tmp_path / "flags", *chat, "--train-on", "last", "--chat-var", "brief=false")
    assert contents(tmp_path / "recipe") == contents(tmp_path / "flags")


def test_train_on(tmp_path, chat):
    source = write_dialogues(tmp_path, [[user("a"), assistant("b"), user("c"), assistant("d")]])
    trained = {}
    for mode in ("assistant", "last", "all"):
        pack(source, tmp_path / mode, *chat, "--train-on", mode)
        [(ids, labels)] = found(tmp_path / mode)
        trained[mode] = [label for label in labels if label != IGNORED]
    assert trained == {"assistant": [98, EOS, 100, EOS], "last": [100, EOS], "all": ids}


def test_an_overlong_conversation_fails_unless_told_otherwise(tmp_path, chat):
    short, long = [user("a"), assistant("b")], [user("a" * 50), assistant("b")]
    source, flags = write_dialogues(tmp_path, [short, long]), [*chat, "--length", 40]
    refusal = pack(source, tmp_path / "out", *flags, status=1).stderr
    assert "in.jsonl:2: has 72 tokens, and a row holds 40" in refusal
    assert "72 tokens lost" in pack(source, tmp_path / "drop", *flags, "--overlong", "drop").stderr
    assert found(tmp_path / "drop") == [expected(short)]
    summary = pack(source, tmp_path / "cut", *flags, "--overlong", "truncate").stderr
    assert found(tmp_path / "cut") == [expected(short), (expected(long)[0][:40], [IGNORED] * 40)]
    assert "32 tokens lost" in summary and "1 conversation has no token to train on" in summary


def test_a_conversation_with_nothing_to_learn_is_counted(tmp_path, chat):
    source = write_dialogues(tmp_path, [[user("a")], [user("a"), assistant("b")], [user("c")]])
    assert "2 conversations have no token" in pack(source, tmp_path / "out", *chat).stderr
    assert manifest(tmp_path / "out")["splits"]["train"]["untrained_documents"] == 2


def test_special_text_plain_keeps_a_message_text(tmp_path, chat):
    messages = [user("<|eos|>"), assistant("a<|bos|>")]
    source = write_dialogues(tmp_path, [messages])
    pack(source, tmp_path / "plain", *chat, "--special-text", "plain")
    assert found(tmp_path / "plain") == [expected(messages)]
    assert "2 special tokens were spelled out" in pack(source, tmp_path / "token", *chat).stderr
    assert rows(tmp_path / "token")[0].count(EOS) == 3


@pytest.mark.parametrize(
    "record",
    [
        {"text": "a"},
        {"messages": None},
        {"messages": [says("narrator", "a")]},
        {"messages": [3]},
    ],
)
def test_a_bad_record_is_named_or_skipped(tmp_path, chat, record):
    good = [user("a"), assistant("b")]
    source = write_records(tmp_path / "in.jsonl", [{"messages": good}, record])
    assert "in.jsonl:2: " in pack(source, tmp_path / "out", *chat, status=1).stderr
    pack(source, tmp_path / "out", *chat, "--on-error", "skip")
    assert found(tmp_path / "out") == [expected(good)]
    assert manifest(tmp_path / "out")["splits"]["train"]["skipped_documents"] == 1


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_of_records_is_not_taken_for_one_conversation(tmp_path, chat, indent):
    source = tmp_path / "in.jsonl"
    source.write_text(json.dumps([{"messages": each} for each in dialogues(2)], indent=indent))
    assert "--input-format json" in pack(source, tmp_path / "out", *chat, status=1).stderr
    pack(source, tmp_path / "out", *chat, "--input-format", "json")
    assert found(tmp_path / "out") == list(map(expected, dialogues(2)))


def test_the_template_its_variables_and_the_date_are_in_the_contract(tmp_path, chat):
    source, out = write_dialogues(tmp_path, dialogues(3)), tmp_path / "out"
    chat[2].write_text("{{ strftime_now('%Y') }}{{ mood }}" + TEMPLATE)
    assert "--chat-date" in pack(source, out, *chat, status=2).stderr
    date, mood = ["--chat-date", "2031-01-02"], ["--chat-var", "mood=calm"]
    pack(source, out, *chat, *date, *mood)
    assert bytes(rows(out)[0][:8]) == b"2031calm"
    assert "chat_vars" in pack(source, out, *chat, *date, status=1).stderr
    assert "chat_date" in pack(source, out, *chat, *mood, date[0], "2032-01-02", status=1).stderr
    chat[2].write_text("{{ strftime_now('%m') }}{{ mood }}" + TEMPLATE)
    assert "chat_template" in pack(source, out, *chat, *date, *mood, status=1).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--format megatron", "labels"),
        ("--format npy", "labels"),
        ("--packing framed --length 9", "framed"),
        ("--document-tokens eos", "--document-tokens"),
    ],
)
def test_refusals(tmp_path, chat, flags, message):
    source = write_dialogues(tmp_path, dialogues(3))
    assert message in pack(source, tmp_path / "out", *chat, *flags.split(), status=2).stderr


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_damaged_tables_never_crash(tmp_path, chat, suffix):
    records = [{"messages": each} for each in (TOOL_ROUND, *dialogues(9))]
    table, source = pa.Table.from_pylist(records), tmp_path / f"in.{suffix}"
    write = pq.write_table if suffix == "parquet" else pyarrow.feather.write_feather
    write(table, source, compression="none" if suffix == "parquet" else "uncompressed")
    whole, chance, refusals = source.read_bytes(), random.Random(0), 0
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[chance.randrange(len(whole))] = chance.choice([0, 1, 127, 255])
        source.write_bytes(damaged)
        flags = [*chat, "-t", "bytes", "-o", tmp_path / "out", "--overwrite"]
        refusals += run_sanitized("pack", source, *flags, status=None).returncode != 0
    assert refusals > 0


def test_a_dataset_with_nothing_to_learn_is_an_error(tmp_path, chat):
    source = write_dialogues(tmp_path, [[user("a")], [user("a"), assistant("b", weight=0)]])
    assert "no conversation has a token" in pack(source, tmp_path / "out", *chat, status=1).stderr
    assert not (tmp_path / "out").exists()


def test_a_row_is_shown_whole_with_its_trained_tokens(tmp_path, chat):
    conversations = [[user("é" * 90), assistant("b\x1b")], [user("c"), assistant("d")]]
    source, out = write_dialogues(tmp_path, conversations), tmp_path / "out"
    pack(source, out, *chat, "--length", 400)
    first, second = (
        f"<|bos|>user\n{asked}<|eos|>\n<|bos|>assistant\n⟦{said}<|eos|>⟧\n\n"
        for asked, said in [("é" * 90, "b␛"), ("c", "d")]
    )
    printed = run_tokenmill("inspect", out, "--row", 0).stdout
    assert printed == f"--- sequence 1 of 2\n{first}--- sequence 2 of 2\n{second}"
    stretches = json.loads(run_tokenmill("inspect", out, "--row", 0, "--json").stdout)[0]
    assert [each["text"] for each in stretches if each["trained"]] == ["b\x1b<|eos|>"]
    assert "has 1 rows" in run_tokenmill("inspect", out, "--row", 1, status=2).stderr
    source.write_text(json.dumps([{"messages": each} for each in conversations], indent=1))
    assert run_tokenmill("encode", "-t", "bytes", *chat, "--show", source).stdout == first + second


def test_count_gives_the_lengths_and_the_trained_share(tmp_path, chat):
    conversations = [*dialogues(40), [user("a")]]
    source, pairs = write_dialogues(tmp_path, conversations), list(map(expected, conversations))
    counts = tokenmill.count(source, "bytes", chat=True, chat_template=chat[2])
    trained = sum(label != IGNORED for _, labels in pairs for label in labels)
    assert (counts["trained_tokens"], counts["untrained_documents"]) == (trained, 1)
    assert counts["longest"] == max(len(ids) for ids, _ in pairs)
    printed = run_tokenmill("count", source, "-t", "bytes", *chat).stdout
    assert f"({trained / counts['tokens']:.1%})" in printed and "100.0% fit" in printed


@pytest.mark.parametrize(("name", "is_same"), [("plain", True), ("parts", False)])
def test_a_dataset_of_the_first_release_is_up_to_date_only_with_the_same_rows(
    tmp_path, chat, name, is_same
):
    written = Path(__file__).with_name("first_release")
    out = shutil.copytree(written / name, tmp_path / "out")
    command = [written / f"{name}.jsonl", out, *chat, "--length", 64]
    message = pack(*command, status=0 if is_same else 1).stderr
    assert ("is up to date" if is_same else "may lack parts of its conversations") in message
