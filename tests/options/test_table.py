"""One table of options drives the flags, recipes, Python, the contract and the plan."""

import json
import re
import typing

import pytest
import tokenmill
from cluster.planning import plan, run_plan
from pack.packing import manifest, random_texts
from python.checks import files_of
from support import run_tokenmill
from tokenmill.packing._options import Command, CountOptions, Kind, PackOptions, Trait, table

TABLE = table(Command.PACK)
TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
CHAT = {"inputs": "chats.jsonl", "chat": True, "chat_template": "plain.jinja"}
FITTED = {"length": 32, "packing": "best-fit"}
FIM = {"fim_prefix": "p", "fim_suffix": "s", "fim_middle": "m"}
CSV, TEXT = {"inputs": "in.csv"}, {"inputs": "in.txt"}

# A value for each option, and the other options that it needs in order to matter. The contract gets
# most options from their rows alone. Those that it does not get so must have a sample here.
SAMPLES = {
    "format": ("npy", {}),
    "dtype": ("int64", {}),
    "shard_tokens": (500, {}),
    "attention_mask": (True, {"length": 32}),
    "checksum": ("sha256", {}),
    "trace": (False, {}),
    "overwrite": (True, {}),
    "length": (32, {}),
    "packing": ("framed", {"length": 32}),
    "overlong": ("drop", FITTED),
    "labels": (False, FITTED),
    "document_tokens": ("none", {}),
    "bos": ("a", {"document_tokens": "both"}),
    "eos": ("a", {}),
    "pad": ("a", {**FITTED, "format": "npy"}),
    "validation": (5, {}),
    "validation_fraction": (0.25, {}),
    "shuffle": (True, {}),
    "seed": (7, {"shuffle": True}),
    "chat": (True, {"inputs": "chats.jsonl", "tokenizer": "named"}),
    "train_on": ("all", CHAT),
    "chat_template": ("varied.jinja", CHAT),
    "chat_template_name": ("rag", {"inputs": "chats.jsonl", "chat": True, "tokenizer": "named"}),
    "chat_vars": ({"lead": "x"}, {**CHAT, "chat_template": "varied.jinja"}),
    "chat_date": (
        "2024-02-02",
        {**CHAT, "chat_template": "dated.jinja", "chat_date": "2025-01-01"},
    ),
    "field": ("title", {}),
    "input_format": ("text", {}),
    "text_unit": ("line", TEXT),
    "separator": ("two", TEXT),
    "delimiter": (";", {**CSV, "delimiter": ","}),
    "quoting": ("none", {**CSV, "delimiter": ","}),
    "encoding": ("latin1", TEXT),
    "on_error": ("skip", {}),
    "special_text": ("plain", {"special_text": "token"}),
    "expected_vocabulary": (256, {}),
    "where": ("title > '3'", {}),
    "fim": (0.5, FIM),
    "fim_order": ("spm", {**FIM, "fim": 1}),
    "threads": (3, {}),
    "memory": (1 << 40, {}),
    "decontaminate": ("benchmark.txt", {}),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    records = [{"text": text, "title": text[:5]} for text in random_texts(60)]
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    contents = {
        "in.jsonl": "".join(json.dumps(record) + "\n" for record in records),
        "chats.jsonl": json.dumps({"messages": turns, "text": "Hi"}) + "\n",
        "in.csv": "text,a;text\none,b;two\n",
        "benchmark.txt": "which of these mills turns faster than the others\n",
        "in.txt": "one\ntwo\nthrée\n",
        "plain.jinja": TEMPLATE,
        "varied.jinja": "{{ lead }}>" + TEMPLATE,
        "dated.jinja": "{{ strftime_now('%Y') }}" + TEMPLATE,
    }
    for name, text in contents.items():
        (folder / name).write_text(text)
    named = tokenmill.Tokenizer.from_pretrained("bytes")
    named.chat_template = {"default": TEMPLATE, "rag": "RAG " + TEMPLATE}
    named.save_pretrained(folder / "named")
    return folder


@pytest.fixture(autouse=True)
def among_the_files(files, monkeypatch):
    monkeypatch.chdir(files)


def complete(*settings):
    return {"inputs": "in.jsonl", "tokenizer": "bytes"} | dict(
        item for each in settings for item in each.items()
    )


def as_flags(settings):
    for name, value in settings.items():
        flag = name.replace("_", "-")
        if name == "inputs":
            yield value
        elif name == "chat_vars":
            yield from (f"--chat-var={key}={item}" for key, item in value.items())
        elif isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            yield f"--{flag}={value}"


def data_of(folder):
    return {name: data for name, data in files_of(folder).items() if name != "tokenmill.json"}


def test_each_option_with_its_own_way_into_the_contract_has_a_sample():
    own_way = Trait.OWN_TERM | Trait.SAME_BYTES
    assert {name for name, option in TABLE.items() if option.traits & own_way} <= SAMPLES.keys()


@pytest.mark.parametrize("name", SAMPLES)
def test_an_option_is_in_the_contract_or_changes_no_byte(tmp_path, name):
    value, others = SAMPLES[name]
    before = tokenmill.pack(**complete(others), output=tmp_path / "before")
    after = tokenmill.pack(**complete(others, {name: value}), output=tmp_path / "after")
    if TABLE[name].traits & Trait.SAME_BYTES:
        assert files_of(after) == files_of(before)
        return
    # The trace stands beside the contract, so that a dataset from before it stays up to date.
    part = "trace" if name == "trace" else "contract"
    assert after.manifest[part] != before.manifest[part]
    if data_of(after) != data_of(before):
        with pytest.raises(FileExistsError):
            tokenmill.pack(**complete(others, {name: value}), output=before)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_flag_a_key_a_keyword_and_a_plan_give_the_same_dataset(files, tmp_path, name):
    value, others = SAMPLES[name]
    settings = complete(others, {name: value})
    expected = files_of(tokenmill.pack(**settings, output=tmp_path / "python"))
    run_tokenmill("pack", *as_flags(settings), "-o", tmp_path / "flags")
    assert files_of(tmp_path / "flags") == expected
    plan(tmp_path / "planned", 1, *as_flags(settings))
    run_plan(tmp_path / "planned", cwd=tmp_path)
    assert files_of(tmp_path / "planned") == expected
    if name not in ("overwrite", "threads", "memory"):
        assert files_of(tokenmill.pack(recipe=settings, output=tmp_path / "recipe")) == expected


@pytest.mark.parametrize(
    "recipe, caller, meant",
    [
        ({"shuffle": True, "seed": 5}, {"seed": 0}, {"shuffle": True}),
        ({"shuffle": True, "seed": 5}, {"shuffle": False}, {}),
        ({"validation": 5}, {"validation": 0}, {}),
        ({"validation_fraction": 0.5}, {"validation": 0}, {}),
        ({"validation_inputs": "in.txt"}, {"validation_fraction": 0}, {}),
        ({"length": 8, "attention_mask": True}, {"attention_mask": False}, {"length": 8}),
        ({**FITTED, "no_labels": True}, {"labels": True}, FITTED),
        ({**FITTED, "labels": True}, {"no_labels": True}, {**FITTED, "labels": False}),
        ({**CHAT, "train_on": "all"}, {"chat": False}, {"inputs": "chats.jsonl"}),
    ],
)
def test_zero_and_false_win_over_a_recipe(files, tmp_path, recipe, caller, meant):
    expected = files_of(tokenmill.pack(**complete(meant), output=tmp_path / "meant"))
    (files / "r.yaml").write_text(json.dumps(complete(recipe)))
    run_tokenmill("pack", "--recipe", "r.yaml", *as_flags(caller), "-o", tmp_path / "flags")
    assert files_of(tmp_path / "flags") == expected
    assert (
        files_of(tokenmill.pack(recipe="r.yaml", output=tmp_path / "python", **caller)) == expected
    )


def test_an_option_at_its_default_leaves_the_contract_as_it_is(tmp_path):
    plain = tokenmill.pack(**complete(), output=tmp_path / "out")
    assert not plain.manifest["contract"].keys() & {"where", "fim", "fim_order", "reasoning"}
    assert tokenmill.pack(**complete(), output=plain, fim=0, fim_order="psm").already_complete


def test_a_sources_option_wins_over_the_recipes_and_the_callers_over_both(files, tmp_path):
    own = {"inputs": "in.jsonl", "where": "title > '5'"}
    recipe = {"tokenizer": "bytes", "where": "title < '2'", "sources": {"a": "in.jsonl", "b": own}}
    (files / "r.yaml").write_text(json.dumps(recipe))
    titles = [text[:5] for text in random_texts(60)]
    packed = tokenmill.pack(recipe="r.yaml", output=tmp_path / "out")
    expected = [sum(title < "2" for title in titles), sum(title > "5" for title in titles)]
    assert [split["documents"] for split in packed.splits.values()] == expected
    contract = packed.manifest["contract"]
    assert [source.get("where") for source in contract["sources"]] == [None, own["where"]]
    plan(tmp_path / "planned", 2, "--recipe", "r.yaml")
    run_plan(tmp_path / "planned")
    assert files_of(tmp_path / "planned") == files_of(packed)
    counted = tokenmill.count(recipe="r.yaml")["sources"]
    assert [source["documents"] for source in counted.values()] == expected
    assert tokenmill.count(recipe="r.yaml", where="title is defined")["documents"] == 120


def test_a_recipes_own_validation_split_is_not_kept_in_silence(tmp_path):
    recipe = complete({"splits": {"train": "train[:-5]", "validation": "train[-5:]"}})
    with pytest.raises(ValueError, match='has its own split "validation"'):
        tokenmill.pack(recipe=recipe, output=tmp_path / "out", validation=0)


def test_the_last_form_of_a_switch_wins(tmp_path):
    for flags, seed in ((["--shuffle", "--no-shuffle"], None), (["--no-shuffle", "--shuffle"], 0)):
        out = tmp_path / str(seed)
        run_tokenmill("pack", *as_flags(complete()), *flags, "-o", out)
        assert manifest(out)["contract"]["shuffle_seed"] == seed


@pytest.mark.parametrize("command", ["pack", "plan", "count"])
def test_every_row_is_in_the_help_and_the_completion(command):
    shown = set(re.findall(r"--([a-z-]+)", run_tokenmill(command, "--help").stdout))
    offers = run_tokenmill("completion", "bash", "--", command, "--").stdout
    offered = set(re.findall(r"^--([a-z-]+)", offers, re.MULTILINE))
    for name, option in table(Command.COUNT if command == "count" else Command.PACK).items():
        flag = name.replace("_", "-")
        forms = {flag, f"no-{flag}"} if option.kind == Kind.SWITCH else {flag}
        assert option.traits & Trait.NO_FLAG or forms <= shown & offered


def leaves(annotation):
    """The types and literal values that an annotation is made of."""
    parts = typing.get_args(annotation)
    return {leaf for part in parts for leaf in leaves(part)} if parts else {annotation}


@pytest.mark.parametrize(
    "command, typed", [(Command.PACK, PackOptions), (Command.COUNT, CountOptions)]
)
def test_pythons_types_agree_with_the_table(command, typed):
    hints, options = typing.get_type_hints(typed), table(command)
    loading = tokenmill.packing._options.TokenizerOptions.__optional_keys__
    not_rows = {"recipe", "cache_dir", "validation_input", "no_labels", *loading}
    assert hints.keys() - not_rows == options.keys()
    types = {Kind.SWITCH: bool, Kind.COUNT: int, Kind.NUMBER: float, Kind.FRACTION: float}
    for name, option in options.items():
        found = leaves(hints[name])
        assert type(None) in found, name
        assert {leaf for leaf in found if isinstance(leaf, str)} == set(option.choices), name
        assert option.choices or types.get(option.kind, str) in found, name
