"""A recipe says whatever the flags can, and its mistakes are reported with their lines."""

import re
import shutil
import textwrap

import pytest
from pack.packing import contents, manifest, pack, random_texts, texts_of, write_jsonl
from support import run_sanitized, run_tokenmill, tokenizer_folder

TEXTS = random_texts(60)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "project [1]"
    folder.mkdir()
    write_jsonl(folder / "a.jsonl", TEXTS[:40])
    write_jsonl(folder / "b.jsonl", TEXTS[40:])
    return folder


def cook(folder, text, *flags, status=0):
    recipe = folder / "r.yaml"
    recipe.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
    shutil.rmtree(folder / "out", ignore_errors=True)
    return run_sanitized("pack", "--recipe", recipe, "-o", folder / "out", *flags, status=status)


def by_flags(folder, flags):
    pack("a.jsonl", folder / "expected", *flags.split(), cwd=folder)
    return contents(folder / "expected")


@pytest.mark.parametrize(
    ("keys", "flags"),
    [
        ("", ""),
        (
            "length: 0.064k\npacking: Framed\nattention-mask: yes\nvalidation: 9\nshuffle: false",
            "--length 64 --packing framed --attention-mask --validation 9",
        ),
        (
            "format: npy\ndtype: int32\nshard_tokens: 1_000\nchecksum: sha256\nbos: a\neos: b\n"
            "pad: c\ndocument_tokens: both\nspecial_text: plain\non_error: skip",
            "--format npy --dtype int32 --shard-tokens 1k --checksum sha256 --bos a --eos b "
            "--pad c --document-tokens both --special-text plain --on-error skip",
        ),
        (
            "shuffle: true\nseed: 18446744073709551615\nvalidation_fraction: 10%",
            "--shuffle --seed 18446744073709551615 --validation-fraction 0.1",
        ),
        ("validation_inputs: [b.jsonl]\nlength:", "--validation-input b.jsonl"),
        ("splits:\n  train: train[:-7]\n  validation: train[-7:]", "--validation 7"),
        ("input_format: text\ntext_unit: line", "--input-format text --text-unit line"),
    ],
)
def test_a_recipe_gives_the_bytes_that_its_flags_give(folder, keys, flags):
    cook(folder, f"tokenizer: bytes\ninputs: a.jsonl\n{keys}")
    assert contents(folder / "out") == by_flags(folder, flags)


def test_every_flag_that_changes_the_bytes_has_a_key(folder):
    flags = dict(
        re.findall(r"^ +(?:-\w, )?--([\w-]+)(?: (\S+))?", run_tokenmill("pack", "-h").stdout, re.M)
    )
    said = (
        cook(folder, "?: 1", status=1).stderr + cook(folder, "tokenizer: {x: 1}", status=1).stderr
    )
    keys = {key.removesuffix("s").replace("_", "-") for key in re.findall(r"\w+", said)}
    of_the_run = {"output", "overwrite", "threads", "memory", "cache-dir", "recipe", "help"}
    assert len(flags) > 30
    assert {name for name in flags if name.removesuffix("s") not in keys} <= of_the_run
    for name, value in flags.items():
        if "|" in value:
            said = cook(folder, f"{name}: other", status=1).stderr
            assert re.split(", | or ", re.search("takes (.*), not", said)[1]) == value.split("|")


def test_flags_win_over_the_recipe(folder):
    recipe = "tokenizer: absent\ninputs: absent\nlength: 9\nformat: npy\nvalidation_inputs: absent"
    flags = [folder / "a.jsonl", "-t", "bytes", "--length", 30, "--validation", 5]
    cook(folder, recipe, *flags)
    assert contents(folder / "out") == by_flags(folder, "--length 30 --format npy --validation 5")


def test_sources_slices_and_rules(folder):
    for name in ("c.csv", "d.csv"):
        (folder / name).write_text("id;body\n1;left\n2;right\n")
    write_jsonl(folder / "own.json", TEXTS[40:])
    recipe = """
        tokenizer: bytes
        rules:
          - {literal: mill, replacement: ''}
          - regex: '^(\\d+) '
            replacement: '<\\1>'
        sources:
          both: '*.jsonl'
          table: &table {inputs: absent.csv, field: body, expected_documents: 2}
          again: {<<: *table, inputs: d.csv}
        splits:
          train:
            - both[:-3]
            - table
          test: {from: 'both[-3:]', expected_documents: 3}
          own: {inputs: [own.json]}
          last: again[1:]
        """
    cook(folder, recipe, "--source", f"table={folder / 'c.csv'}")
    texts = [re.sub(r"^(\d+) ", r"<\1>", text.replace("mill", "")) for text in TEXTS]
    assert [texts_of(folder / "out", name) for name in ("train", "test", "own", "last")] == [
        [*texts[:-3], "left", "right"],
        texts[-3:],
        texts[40:],
        ["right"],
    ]


def test_a_blend_records_its_shares(folder):
    recipe = """
        tokenizer: bytes
        sources: {a: a.jsonl, b: b.jsonl}
        splits:
          train:
            blend:
              a: 75%
              b[:-2]: 0.25
            blend_tokens: 50k
        """
    cook(folder, recipe)
    train = manifest(folder / "out")["splits"]["train"]
    assert [part["share"] for part in train["parts"]] == pytest.approx([0.75, 0.25], abs=0.01)
    assert train["tokens"] == pytest.approx(50_000, abs=600)
    assert set(texts_of(folder / "out")) == set(TEXTS[:-2])


def test_a_tokenizer_beside_the_recipe_with_its_changes(folder):
    (folder / "model").mkdir()
    (folder / "model" / "part").symlink_to(tokenizer_folder("gpt2"))
    write_jsonl(folder / "a.jsonl", ["one<end>"])
    recipe = """
        tokenizer:
          name: model
          subfolder: part
          as_written: true
          rename_tokens: {<|endoftext|>: <end>}
        inputs: a.jsonl
        format: raw
        """
    cook(folder, recipe)
    assert (folder / "out/train.bin").read_bytes() == b"\xf9\x01\x50\xc4\x50\xc4"
    assert manifest(folder / "out")["tokenizer"]["name"] == "model"


CLEAN = "tokenizer: bytes\ninputs:\n  - a.jsonl\nlength: 20\n"


def test_a_recipe_as_editors_save_it(folder):
    expected = by_flags(folder, "--length 20")
    for text in [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"# Title\n\n---\n{CLEAN}\n---\n",
        CLEAN.replace("length: 20\n", "Length: '20'  # ids"),
        '{"tokenizer":"bytes","inputs":["a.jsonl"],"length":20,"seed":null}',
    ]:
        cook(folder, text)
        assert contents(folder / "out") == expected, text


MISTAKES = [
    ("lenght: 5", 3, 'unknown key "lenght"; the keys here are'),
    ("sources:\n  b:\n    inputs: b.jsonl\n    feild: x", 6, 'unknown key "feild"'),
    ("inputs: b.jsonl", 3, "is in line 2 too"),
    ("on_error: skip\non-error: fail", 4, "is in line 3 too"),
    ("length: 1,024", 3, "a whole number"),
    ("length: 0", 3, "at least 1"),
    ("shuffle: maybe", 3, "true or false"),
    ("format: hdf5", 3, "takes hf, megatron"),
    ("eos: [SEP]", 3, "in quotes"),
    ("validation_fraction: 2", 3, "from 0 to 1"),
    ('rules:\n  - {regex: "\\w", replacement: x}', 4, "single quotes"),
    ("rules:\n  - {literal: a, replacement: b}\n  - {regex: (, replacement: x}", 5, "parenthesis"),
    ("rules:\n  - literal: a", 4, "needs a replacement"),
    ("splits:\n\ttrain: train", 4, "indent with spaces"),
    ("splits:\n  train: trian[:5]", 4, 'no source is named "trian"; the recipe has train'),
    ("splits:\n  train: train[5]", 4, "is not a slice"),
    ("splits:\n  train:", 4, "needs one of"),
    ("splits:\n  a b: train", 4, "a b"),
    ("splits:\n  train: {inputs: b.jsonl}", 4, "from: train"),
    ("splits:\n  train:\n    blend: {train: 0}", 5, "above 0"),
    ("validation_inputs: absent.jsonl", 3, "absent.jsonl"),
    ("validation_inputs: *.jsonl", 3, "in quotes"),
    ("field: !ENV X", 3, "tag"),
    ('field: "\\0"', 3, "NUL"),
    ("---\nlength: 5", 4, "second YAML document"),
    ("field: " + "[" * 500_000, 3, "nested"),
    ("0: &0 x\n" + "".join(f"{n + 1}: &{n + 1} [*{n}, *{n}]\n" for n in range(60)), 21, "aliases"),
]


def test_a_mistake_is_reported_with_its_line(folder):
    for keys, line, said in MISTAKES:
        message = cook(folder, f"tokenizer: bytes\ninputs: a.jsonl\n{keys}", status=1).stderr
        assert f"r.yaml:{line}: " in message and said in message, message
        assert not (folder / "out").exists()


@pytest.mark.parametrize(
    ("recipe", "flags", "status", "said"),
    [
        ("", "", 1, "is empty"),
        ("# Größe\n".encode("latin-1"), "", 1, "UTF-8"),
        (b"#" * 2**20 + b"\n", "", 1, "1 MiB"),
        ("inputs: a.jsonl", "", 2, "names no tokenizer"),
        ("tokenizer: bytes", "", 2, "has no inputs"),
        (CLEAN, "--as-written", 2, "apply to -t"),
        (CLEAN, "--source web=x", 2, 'no source is named "web"'),
        (CLEAN + "splits: {all: 'train[1:]'}", "--validation 1", 2, "with a slice"),
        (CLEAN + "sources: {b: b.jsonl}\nsplits: {all: b}", "", 1, "no split uses"),
        (CLEAN + "expected_vocabulary: 300", "", 1, "300 were expected"),
        (CLEAN + "splits: {all: {from: train, expected_documents: 9}}", "", 1, "9 were expected"),
    ],
    ids=range(11),
)
def test_what_stops_a_recipe(folder, recipe, flags, status, said):
    assert said in cook(folder, recipe, *flags.split(), status=status).stderr
    assert not (folder / "out").exists()
