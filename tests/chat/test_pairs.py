"""pack --preference."""

import json

import datasets
import pytest
import tokenmill
from chat.conversations import assistant, says, user
from chat.showing import loaded, source_of
from cluster.planning import SMALL_CHUNKS, plan, run_plan
from pack.packing import contents, fault_shim, pack, random_texts, rows
from support import run_tokenmill

COLUMNS = ["prompt_ids", "chosen_ids", "rejected_ids"]
TEMPLATE = (
    "{% for m in messages %}{{ m.role[0] }}:{{ m.content }};{% endfor %}"
    "{{ 'a:' if add_generation_prompt }}"
)


@pytest.fixture
def flags(tmp_path):
    (tmp_path / "t.jinja").write_text(TEMPLATE)
    return ["--chat", "--preference", "--chat-template", tmp_path / "t.jinja"]


def write(folder, records):
    (folder / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder / "in.jsonl"


def pairs_of(output, split="train", name="bytes"):
    columns = (map(loaded(name).decode, rows(output, split, column)) for column in COLUMNS)
    return list(zip(*columns, strict=True))


def test_each_form_of_a_pair(tmp_path, flags):
    asked, good, bad = [says("system", "S"), user("Q")], assistant("good"), assistant("bad")
    sides = {
        "chosen": {"from": "gpt", "value": "good"},
        "rejected": {"from": "gpt", "value": "bad"},
    }
    records = [
        {"prompt": asked, "chosen": [good], "rejected": [bad]},
        {"chosen": [*asked, good], "rejected": [*asked, bad]},
        {"prompt": "Q", "chosen": [*asked, good], "rejected": [*asked, bad], "messages": asked},
        {"system": "S", "prompt": "Q", "chosen": "good", "rejected": "bad"},
        {"system": "S", "instruction": "Q", "input": "", "chosen": "good", "rejected": "bad"},
        {"system": "S", "conversations": [{"from": "human", "value": "Q"}], **sides},
        {"messages": [*asked, good], "rejected_response": "bad"},
    ]
    pack(write(tmp_path, records), tmp_path / "out", *flags)
    assert pairs_of(tmp_path / "out") == [("s:S;u:Q;a:", "good;", "bad;")] * len(records)
    assert datasets.load_from_disk(tmp_path / "out")["train"].column_names == COLUMNS
    assert list(tokenmill.open_dataset(tmp_path / "out")[0]) == COLUMNS
    printed = run_tokenmill("inspect", tmp_path / "out", "--row", 1).stdout
    assert printed == "--- prompt\ns:S;u:Q;a:\n--- chosen\n⟦good;⟧\n--- rejected\n⟦bad;⟧\n"


def test_texts_on_a_base_model(tmp_path):
    source = write(tmp_path, [{"prompt": "The sky is", "chosen": " blue.", "rejected": " red."}])
    pack(source, tmp_path / "out", "--chat", "--preference", tokenizer=source_of("gpt2"))
    assert pairs_of(tmp_path / "out", name="gpt2") == [
        ("The sky is", " blue.<|endoftext|>", " red.<|endoftext|>")
    ]


def test_both_replies_are_rendered_in_one_mode(tmp_path):
    source = write(tmp_path, [{"prompt": "Q", "chosen": "<think>Hm</think>a", "rejected": "b"}])
    flags = ["--chat", "--preference", "--chat-template-name", "deepseek-v4"]
    pack(source, tmp_path / "out", *flags)
    [(prompt, chosen, rejected)] = pairs_of(tmp_path / "out")
    assert prompt.endswith("<｜Assistant｜><think>")
    assert chosen.startswith("Hm</think>a") and rejected.startswith("</think>b")


def test_threads_tasks_shards_and_shuffles_keep_each_pair(tmp_path, flags):
    texts = random_texts(27_000, longest=6)
    triples = list(zip(texts[::3], texts[1::3], texts[2::3], strict=True))
    keys = ("prompt", "chosen", "rejected")
    source = write(tmp_path, [dict(zip(keys, each, strict=True)) for each in triples])
    flags += ["--shuffle", "--validation", 100, "--shard-tokens", 330_000]
    pack(source, tmp_path / "one", *flags, "--threads", 1)
    pack(source, tmp_path / "many", *flags, "--threads", 5, env=SMALL_CHUNKS)
    plan(tmp_path / "tasks", 3, source, "-t", "bytes", *flags)
    run_plan(tmp_path / "tasks")
    assert contents(tmp_path / "one") == contents(tmp_path / "many") == contents(tmp_path / "tasks")
    run_tokenmill("verify", tmp_path / "one")
    found = pairs_of(tmp_path / "one") + pairs_of(tmp_path / "one", "validation")
    assert sorted(found) == sorted((f"u:{a};a:", f"{b};", f"{c};") for a, b, c in triples)
    dataset = tokenmill.open_dataset(tmp_path / "one")
    [span] = dataset.trace(-1)
    assert (
        bytes(dataset[-1]["chosen_ids"].tolist()).decode() == triples[span["record"] - 1][1] + ";"
    )


def test_a_killed_run_resumes_to_the_same_bytes(tmp_path, flags):
    records = [{"prompt": text, "chosen": "a", "rejected": text} for text in random_texts(900)]
    source, flags = write(tmp_path, records), [*flags, "--threads", 1, "--shard-tokens", 50_000]
    often = {"TOKENMILL_CHUNK_BYTES": "5000", "TOKENMILL_CHECKPOINT_BYTES": "10000"}
    kill = fault_shim(tmp_path) | {"FAULT_KIND": "kill", "FAULT_AFTER_BYTES": "400000"}
    assert pack(source, tmp_path / "out", *flags, env=often | kill, status=None).returncode < 0
    assert "resumed after" in pack(source, tmp_path / "out", *flags).stderr
    pack(source, tmp_path / "whole", *flags)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_the_length_is_that_of_the_prompt_and_the_longer_reply(tmp_path, flags):
    records = [{"prompt": "Q", "chosen": "a" * 9, "rejected": "b" * size} for size in (9, 10)]
    source, flags = write(tmp_path, records), [*flags, "--length", 16]
    assert "in.jsonl:2: has 17 tokens" in pack(source, tmp_path / "out", *flags, status=1).stderr
    assert "overlong-pair" in pack(source, tmp_path / "out", *flags, "--overlong", "drop").stderr
    assert len(pairs_of(tmp_path / "out")) == 1
    counts = run_tokenmill("count", source, "-t", "bytes", *flags[:4], "--json").stdout
    assert json.loads(counts)["longest"] == 17


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"messages": [user("a"), assistant("b")]}, 'no "chosen" with "rejected"'),
        ({"chosen": "a", "rejected": "b"}, 'the pair has no "prompt"'),
        ({"chosen": [user("a"), assistant("b")], "rejected": [user("c"), assistant("d")]}, "share"),
    ],
)
def test_a_record_that_is_no_pair_is_named(tmp_path, flags, record, cause):
    assert cause in pack(write(tmp_path, [record]), tmp_path / "out", *flags, status=1).stderr


@pytest.mark.parametrize(
    "more",
    ["--format npy", "--packing best-fit -l 9", "-l 9 --overlong truncate", "--train-on all"],
)
def test_options_that_pairs_cannot_have(tmp_path, flags, more):
    pack(write(tmp_path, []), tmp_path / "out", *flags, *more.split(), status=2)
