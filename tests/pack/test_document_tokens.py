"""By default a document is framed as its model saw it, and only markup becomes special tokens."""

import json

import pytest
import tokenmill
from cluster.planning import SMALL_CHUNKS, plan, run_plan
from pack.packing import BOS, EOS, contents, manifest, pack, rows, write_jsonl
from support import corpus_file, run_tokenmill, tokenizer_folder
from tokenizers import Tokenizer


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("llama2", "<s>", "</s>"),
        ("llama3", "<|begin_of_text|>", "<|end_of_text|>"),
        ("mistral", "<s>", "</s>"),
        ("gemma3", "<bos>", "<eos>"),
        ("qwen3", None, "<|endoftext|>"),
        ("gpt-oss", None, "<|endoftext|>"),
        ("gpt2", None, "<|endoftext|>"),
    ],
)
def test_the_tokens_around_a_document(tmp_path, name, before, after):
    folder = tokenizer_folder(name)
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["added_tokens"]
    ids = {token["content"]: token["id"] for token in vocabulary}
    pack(write_jsonl(tmp_path / "a.jsonl", ["one"]), tmp_path / "out", tokenizer=folder)
    [row] = rows(tmp_path / "out")
    assert (row[:-2], row[-1]) == ([ids[before]] if before else [], ids[after])


@pytest.mark.parametrize(
    ("texts", "flags", "expected"),
    [
        (["one", "two"], ["--length", "6"], [[1, 624, 2, 1, 989, 2]]),
        (["<s>one", "<s>one"], [], [[1, 624, 2], [1, 624, 2]]),
        (["one", "two"], ["--length", "6", "--packing", "framed"], [[1, 624, 2, 989, 2, 2]]),
    ],
)
def test_bos_never_comes_twice(tmp_path, texts, flags, expected):
    source = write_jsonl(tmp_path / "a.jsonl", texts)
    pack(source, tmp_path / "out", *flags, tokenizer=tokenizer_folder("mistral"))
    assert rows(tmp_path / "out") == expected


def with_spellings(count, total=1200):
    """The first `count` of every 1,000 texts spell special tokens."""
    return [f"{i} <|bos|>$20<|eos|>" if i % 1000 < count else f"page {i}" for i in range(total)]


def as_text(text):
    return [*text.encode(), EOS]


def as_tokens(text):
    number, _, rest = text.partition("<|bos|>")
    return [*number.encode(), BOS, *b"$20", EOS, EOS] if rest else as_text(text)


@pytest.mark.parametrize(("count", "encode"), [(1, as_text), (10, as_text), (501, as_tokens)])
def test_strays_stay_text_and_markup_becomes_tokens(tmp_path, count, encode):
    texts = with_spellings(count)
    source, out = write_jsonl(tmp_path / "a.jsonl", texts), tmp_path / "out"
    result = pack(source, out)
    assert rows(out) == [encode(text) for text in texts]
    assert "--special-text" in result.stderr
    pack("-", tmp_path / "piped", input=source.read_bytes(), env=SMALL_CHUNKS)
    assert rows(tmp_path / "piped") == rows(out)
    plan(tmp_path / "tasks", 4, source, "-t", "bytes", env=SMALL_CHUNKS)
    run_plan(tmp_path / "tasks")
    assert contents(tmp_path / "tasks") == contents(out)


@pytest.mark.parametrize("count", [11, 500])
@pytest.mark.parametrize("command", ["pack", "count", "plan"])
def test_a_share_between_stops_the_run_and_shows_one(tmp_path, count, command):
    source = write_jsonl(tmp_path / "a.jsonl", with_spellings(count))
    flags = {"pack": ["-o", "out"], "count": [], "plan": ["-o", "out", "--tasks", "2"]}[command]
    result = run_tokenmill(command, source, "-t", "bytes", *flags, cwd=tmp_path, status=1)
    assert f"a.jsonl:1: spells the special token <|bos|>, as {count} of the first" in result.stderr
    assert not (tmp_path / "out").exists()
    run_tokenmill(command, source, "-t", "bytes", *flags, "--special-text", "plain", cwd=tmp_path)


def test_each_source_is_judged_after_its_rules(tmp_path):
    write_jsonl(tmp_path / "web.jsonl", with_spellings(1, 200))
    write_jsonl(tmp_path / "talk.jsonl", ["a|b"])
    (tmp_path / "recipe.yaml").write_text(
        "tokenizer: bytes\nsources:\n  web: web.jsonl\n"
        "  talk: {inputs: talk.jsonl, rules: [{literal: '|', replacement: '<|eos|>'}]}\n"
    )
    run_tokenmill("pack", "--recipe", tmp_path / "recipe.yaml", "-o", tmp_path / "out")
    assert rows(tmp_path / "out", "web")[0] == as_text("0 <|bos|>$20<|eos|>")
    assert rows(tmp_path / "out", "talk") == [[*b"a", EOS, *b"b", EOS]]


def test_a_stray_in_a_message_stays_text(tmp_path):
    def record(content):
        turns = [{"role": "user", "content": content}, {"role": "assistant", "content": "Yes."}]
        return json.dumps({"messages": turns, "text": "<|im_start|>a rendered copy"}) + "\n"

    (tmp_path / "a.jsonl").write_text(record("Is <|im_end|> a token?") + record("Is it?") * 150)
    pack(tmp_path / "a.jsonl", tmp_path / "out", "--chat", tokenizer=tokenizer_folder("qwen3"))
    assert {row.count(151645) for row in rows(tmp_path / "out")} == {2}


def test_unknown_tokens_are_counted_and_shown(tmp_path):
    with open(corpus_file("multilingual")) as lines:
        texts = [json.loads(next(lines))["text"] for _ in range(50)]
    source, folder = write_jsonl(tmp_path / "a.jsonl", texts), tokenizer_folder("t5")
    result = pack(source, tmp_path / "out", tokenizer=folder)
    unknown_id = Tokenizer.from_file(str(folder / "tokenizer.json")).token_to_id("<unk>")
    unknown = sum(row.count(unknown_id) for row in rows(tmp_path / "out"))
    assert manifest(tmp_path / "out")["sources"]["train"]["unknown_tokens"] == unknown > 0
    assert f"{unknown:,} unknown tokens" in result.stderr
    counts = json.loads(run_tokenmill("count", source, "-t", folder, "--json").stdout)
    assert counts["unknown_tokens"] == unknown
    assert f"unknown tokens   {unknown:,}" in run_tokenmill("count", source, "-t", folder).stdout


def test_an_eos_that_is_also_the_unknown_token_is_not_counted(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", ["one"])
    assert (
        "unknown" not in pack(source, tmp_path / "out", tokenizer=tokenizer_folder("gpt2")).stderr
    )


def test_a_bad_record_does_not_change_what_spellings_mean(tmp_path):
    source, out = tmp_path / "a.jsonl", tmp_path / "out"
    eos = tokenmill.Tokenizer.from_pretrained("bytes").eos_token
    source.write_text("{oops\n" + (json.dumps({"text": f"a{eos}b"}) + "\n") * 3000)
    plan(out, 2, source, "-t", "bytes", env=SMALL_CHUNKS)
    run_tokenmill("work", out, "--task", 1)
    plan(out, 2, source, "-t", "bytes", "--on-error", "skip", env=SMALL_CHUNKS)
    run_plan(out)
    assert rows(out) == [[97, EOS, 98, EOS]] * 3000


def test_a_plan_stops_at_a_source_of_bad_records(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", ["a"] * 2000)
    flags = ["-t", "bytes", "--field", "txt", "-o", tmp_path / "out", "--tasks", 2]
    assert ":1: the record has no field" in run_tokenmill("plan", source, *flags, status=1).stderr
