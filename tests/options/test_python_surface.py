"""`count` and `verify` in Python, `count` with a recipe, and what mypy makes of the keywords."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tokenmill
from pack.packing import random_texts, write_jsonl
from support import run_tokenmill


def test_each_source_of_a_recipe_is_counted_after_its_rules(tmp_path):
    texts = random_texts(200)
    write_jsonl(tmp_path / "web.jsonl", texts)
    (tmp_path / "code.csv").write_text("content\nmill mill\nx\n")
    recipe = {
        "tokenizer": "bytes",
        "length": 64,
        "shuffle": True,
        "rules": [{"literal": "mill", "replacement": "m"}],
        "sources": {"web": "web.jsonl", "code": {"inputs": "code.csv", "field": "content"}},
        "splits": {"train": {"blend": {"web[:-5]": 0.8, "code": 0.2}}, "validation": "web[-5:]"},
    }
    path = tmp_path / "blend.yaml"
    path.write_text(json.dumps(recipe))
    counts = tokenmill.count(recipe=path)
    web = sum(len(text.replace("mill", "m").encode()) for text in texts)
    found = {name: (each["documents"], each["tokens"]) for name, each in counts["sources"].items()}
    assert found == {"web": (200, web), "code": (2, 4)}
    assert (counts["documents"], counts["tokens"], counts["shortest"]) == (202, web + 4, 1)
    assert sum(each["documents"] for each in counts["histogram"]) == 202
    assert json.loads(run_tokenmill("count", "--recipe", path, "--json").stdout) == counts
    assert re.search(r"\ncode +2 +4 ", run_tokenmill("count", "--recipe", path).stdout)
    assert tokenmill.count({"code": iter(["abc"])}, recipe=path)["sources"]["code"]["tokens"] == 3


def test_conversations_are_counted_as_they_are_packed(tmp_path):
    chats = [[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]] * 3
    template = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
    options = {"chat": True, "chat_template": template}
    packed = tokenmill.pack(chats, "bytes", tmp_path / "out", **options)
    assert tokenmill.count(chats, "bytes", **options)["tokens"] == packed.splits["train"]["tokens"]


def test_a_recipe_says_how_pythons_records_are_read(tmp_path):
    records = [{"text": "wrong", "body": "ab", "title": "abc"}]
    recipe = {"tokenizer": "bytes", "field": "body", "sources": {"a": [], "b": {"field": "title"}}}
    sources = tokenmill.count({"a": records, "b": records}, recipe=recipe)["sources"]
    assert (sources["a"]["tokens"], sources["b"]["tokens"]) == (2, 3)


def test_a_recipes_seed_still_serves_fim_when_the_shuffle_is_turned_off(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", random_texts(40))
    keys = {"fim": 0.5, "fim_prefix": "p", "fim_suffix": "s", "fim_middle": "m", "seed": 5}
    meant = tokenmill.pack(source, "bytes", tmp_path / "out", **keys)
    recipe = {**keys, "shuffle": True}
    assert tokenmill.pack(source, "bytes", meant, recipe=recipe, shuffle=False).already_complete
    plain = tokenmill.pack(source, "bytes", tmp_path / "plain", recipe=keys, fim=0)
    assert "fim" not in plain.manifest["contract"]


def test_a_recipes_subfolder_holds_in_python(tmp_path):
    tokenizer = tokenmill.Tokenizer.from_pretrained("bytes")
    tokenizer.save_pretrained(tmp_path)
    tokenizer.add_tokens(["some text"])
    tokenizer.save_pretrained(tmp_path / "second")
    recipe = {"tokenizer": {"name": tmp_path, "subfolder": "second"}}
    assert tokenmill.count(["some text"], recipe=recipe)["tokens"] == 1


@pytest.mark.parametrize(
    "options, error, message",
    [
        ({"length": 8}, TypeError, r"count\(\) got an unexpected keyword argument 'length'"),
        ({"no_field": True}, TypeError, "unexpected keyword argument 'no_field'"),
        ({"chat": "false"}, TypeError, "chat must be True or False"),
        ({"threads": 1.5}, TypeError, "threads must be an integer"),
        ({"threads": -1}, ValueError, "threads= takes a whole number"),
        ({"on_error": "ignore"}, ValueError, 'on_error= takes fail or skip, not "ignore"'),
        ({"field": "a\0b"}, ValueError, "null"),
    ],
)
def test_a_wrong_keyword_or_value_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        tokenmill.count(["some text"], "bytes", **options)


def test_verify_finds_a_changed_byte(tmp_path):
    options = {"format": "raw", "shuffle": np.True_, "seed": np.int64(1), "memory": "64GiB"}
    packed = tokenmill.pack(random_texts(50), "bytes", tmp_path / "out", **options)
    tokenmill.verify(packed)
    shard = packed.path / "train.bin"
    shard.write_bytes(b"\1" + shard.read_bytes()[1:])
    with pytest.raises(ValueError, match=r"train\.bin"):
        tokenmill.verify(packed, threads=1)


PROGRAM = """\
from pathlib import Path
import tokenmill
tok = tokenmill.Tokenizer.from_pretrained("bytes")
result = tokenmill.pack(["a.jsonl", Path("b")], tok, "out", length=8, format="npy", shuffle=False)
tokenmill.pack({"web": [{"text": "a"}]}, recipe="r.yaml", output="out", memory="2GiB")
tokens: int = tokenmill.count((f"{i}" for i in range(3)), "gpt2")["sources"]["train"]["tokens"]
tokenmill.verify(result)
tokenmill.pack("a", tok, "out", lenght=8)  # wrong
tokenmill.pack("a", tok, "out", length="8")  # wrong
tokenmill.pack("a", tok, "out", format="parquet")  # wrong
tokenmill.pack(3, tok, "out")  # wrong
tokenmill.pack("a", 3, "out")  # wrong
tokenmill.count("a", tok, length=8)  # wrong
tokenmill.count("a", tok)["token"]  # wrong
"""


def test_mypy_catches_wrong_keywords_and_values(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    # Reading the types of torch and transformers would take a minute.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = silent\nno_site_packages = True\nignore_missing_imports = True\n"
    )
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--cache-dir", os.devnull, "program.py"],
        cwd=tmp_path,
        env={**os.environ, "MYPYPATH": str(Path(tokenmill.__file__).parent.parent)},
        capture_output=True,
        text=True,
    )
    found = set(map(int, re.findall(r"^program.py:(\d+): error", result.stdout, re.MULTILINE)))
    wrong = {number for number, line in enumerate(PROGRAM.split("\n"), 1) if "# wrong" in line}
    assert found == wrong, result.stdout + result.stderr
