"""--where, beside Jinja itself, on every kind of input; and the list of what was removed."""

import csv
import gzip
import json
import random

import datasets
import jinja2
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import tokenmill
from cluster.planning import SMALL_CHUNKS, plan, run_plan
from pack.packing import contents, manifest, pack, random_texts, texts_of
from support import run_tokenmill

_rng = random.Random(0)
RECORDS = [
    {
        "score": _rng.randrange(6),
        "text": text,
        "meta": {"language": _rng.choice(["en", "de", "zh"]), "weight": _rng.random()},
        "tags": _rng.sample(["a", "b", "c"], _rng.randrange(3)),
        "is_good": _rng.random() < 0.5,
    }
    for text in random_texts(400)
]
EXPRESSION = 'score >= 3 and meta.language == "en"'


def jinja_keeps(expression, records=RECORDS):
    holds = jinja2.Environment().compile_expression(expression)
    return [bool(holds(**record)) for record in records]


def kept_texts(expression, records=RECORDS):
    keeps = jinja_keeps(expression, records)
    return [record["text"] for record, keep in zip(records, keeps, strict=True) if keep]


def write_records(path, records=RECORDS):
    lines = "".join(json.dumps(record) + "\n" for record in records)
    if path.suffix == ".json":
        path.write_text("[\n" + ",\n".join(map(json.dumps, records)) + "\n]")
    elif path.suffix == ".gz":
        path.write_bytes(gzip.compress(lines.encode()))
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(records), path, row_group_size=70)
    elif path.suffix == ".arrow":
        pyarrow.feather.write_feather(pa.Table.from_pylist(records), path, chunksize=70)
    else:
        path.write_text(lines)
    return path


def removed(out, source="train"):
    lines = (out / f"removed/{source}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize(
    "expression",
    [
        "is_good",
        "not is_good or score in [1, 5]",
        "meta['language'] != 'zh' and 0.25 < meta.weight <= 0.75",
        "'a' in tags and tags|length > 1",
        "text|length > 20 and not text.startswith('1')",
        "score is odd and meta.language|upper in ('EN', 'DE')",
        "absent|default(score) > 2 and meta.absent is not defined",
        "(score * 2 if is_good else score) > 4",
    ],
)
def test_expressions_mean_what_they_do_in_jinja(tmp_path, expression):
    pack(write_records(tmp_path / "a.jsonl"), tmp_path / "out", "--where", expression)
    assert texts_of(tmp_path / "out") == kept_texts(expression)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.json", "a.parquet", "a.arrow"])
def test_each_format_gives_its_fields_and_record_numbers(tmp_path, name):
    source, out = write_records(tmp_path / name), tmp_path / "out"
    result = pack(source, out, "--where", EXPRESSION, env=SMALL_CHUNKS)
    assert texts_of(out) == kept_texts(EXPRESSION)
    first = 2 if name == "a.json" else 1
    numbers = [i + first for i, keeps in enumerate(jinja_keeps(EXPRESSION)) if not keeps]
    assert removed(out) == [{"file": name, "record": i, "reason": "where"} for i in numbers]
    lost = sum(len(RECORDS[i - first]["text"].encode()) for i in numbers)
    assert manifest(out)["sources"]["train"]["stages"] == {
        "where": {"removed": {"where": {"documents": len(numbers), "bytes": lost}}}
    }
    assert f"removed {len(numbers)} documents" in result.stderr
    run_tokenmill("verify", out)
    assert datasets.load_from_disk(out)["train"].num_rows == len(RECORDS) - len(numbers)

    plan(tmp_path / "tasks", 7, source, "-t", "bytes", "--where", EXPRESSION, env=SMALL_CHUNKS)
    run_plan(tmp_path / "tasks")
    assert contents(tmp_path / "tasks") == contents(out)


@pytest.mark.parametrize(
    ("expression", "kept"),
    [
        ("score is defined and score >= 9.5", ["ten"]),
        ("score is none", ["blank"]),
        ("code == '007' or code in ['1984']", ["ten", "nine"]),
        ("field('Is Good')", ["nine"]),
        ("code|length == 4", ["nine"]),
    ],
)
def test_cells_of_csv_are_numbers_or_text_as_the_expression_needs(tmp_path, expression, kept):
    rows = [["Score", "text", "code", "Is Good"], ["10", "ten", "007", "False"]]
    rows += [["9", "nine", "1984", "TRUE"], ["", "blank", "x", "0"]]
    with open(tmp_path / "a.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    pack(tmp_path / "a.csv", tmp_path / "out", "--where", expression)
    assert texts_of(tmp_path / "out") == kept


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_is_defined_allows_for_absent_fields(tmp_path, name):
    records = [{"text": "a", "meta": {"n": 2}}, {"text": "b"}, {"text": "c", "meta": {}}]
    source = write_records(tmp_path / name, records)
    pack(source, tmp_path / "out", "--where", "meta.n is defined and meta.n > 1")
    assert texts_of(tmp_path / "out") == ["a"]


@pytest.mark.parametrize("expression", ["scor", "not scor", "scor != 3", "meta.scor == 'en'"])
@pytest.mark.parametrize(("name", "place"), [("a.jsonl", ":1: "), ("a.parquet", ": row 1: ")])
def test_a_misspelt_field_is_a_bad_record(tmp_path, expression, name, place):
    result = pack(write_records(tmp_path / name), tmp_path / "out", "--where", expression, status=1)
    assert f'{name}{place}the record has no field "scor"' in result.stderr
    assert not (tmp_path / "out").exists()


def test_skipped_records_are_not_counted_as_removed(tmp_path):
    records = [{"text": "a", "n": 1}, {"text": "b"}, {"text": "c", "n": "x"}, {"text": "d", "n": 0}]
    source, out = write_records(tmp_path / "a.jsonl", records), tmp_path / "out"
    pack(source, out, "--where", "n > 0", "--on-error", "skip")
    assert texts_of(out) == ["a"]
    assert manifest(out)["sources"]["train"]["skipped_documents"] == 2
    assert [line["record"] for line in removed(out)] == [4]


def test_keeping_nothing_is_an_error(tmp_path):
    source = write_records(tmp_path / "a.jsonl")
    result = pack(source, tmp_path / "out", "--where", "score > 9", status=1)
    assert "where removed 400" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "expression", ["score >", "score = 3", "score > 1, is_good", "'score > 1'", "a }}{{ b", "f(a)"]
)
def test_a_wrong_expression_is_refused_at_once(tmp_path, expression):
    source = write_records(tmp_path / "a.jsonl")
    assert "--where" in pack(source, tmp_path / "out", "--where", expression, status=2).stderr


def test_a_line_of_plain_text_has_the_field_text(tmp_path):
    (tmp_path / "a.txt").write_text("long enough\n\nno\n")
    pack(tmp_path / "a.txt", tmp_path / "out", "--text-unit", "line", "--where", "text|length > 2")
    assert texts_of(tmp_path / "out") == ["long enough"]
    assert removed(tmp_path / "out") == [{"file": "a.txt", "record": 3, "reason": "where"}]


@pytest.mark.parametrize("make", [list, iter, pa.Table.from_pylist, datasets.Dataset.from_list])
def test_python_records(tmp_path, make):
    tokenmill.pack(make(RECORDS), tokenizer="bytes", output=tmp_path / "out", where=EXPRESSION)
    assert texts_of(tmp_path / "out") == kept_texts(EXPRESSION)


def test_count_applies_it(tmp_path):
    source = write_records(tmp_path / "a.jsonl")
    result = run_tokenmill("count", source, "-t", "bytes", "--where", EXPRESSION, "--json")
    counts, kept = json.loads(result.stdout), kept_texts(EXPRESSION)
    assert counts["documents"] == len(kept)
    assert counts["bytes"] == counts["tokens"] == len("".join(kept).encode())
    assert counts["stages"]["where"]["removed"]["where"]["documents"] == len(RECORDS) - len(kept)


def test_sources_have_their_own_conditions_and_rules(tmp_path):
    write_records(tmp_path / "a.jsonl")
    recipe = {
        "tokenizer": "bytes",
        "where": "score > 1",
        "rules": [{"literal": "mill", "replacement": "wheel"}],
        "sources": {
            "train": "a.jsonl",
            "validation": {
                "inputs": "a.jsonl",
                "where": "score <= 1",
                "rules": [{"literal": "wheel", "replacement": "Rad"}],
            },
        },
    }
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    out = tmp_path / "out"
    run_tokenmill("pack", "--recipe", tmp_path / "recipe.yaml", "-o", out)
    assert texts_of(out) == [text.replace("mill", "wheel") for text in kept_texts("score > 1")]
    assert texts_of(out, "validation") == [
        text.replace("mill", "Rad") for text in kept_texts("score <= 1")
    ]
    plan(tmp_path / "tasks", 3, "--recipe", tmp_path / "recipe.yaml")
    run_plan(tmp_path / "tasks")
    assert contents(tmp_path / "tasks") == contents(out)


@pytest.mark.parametrize(
    ("table", "expression"),
    [
        ("text,meta.language\na,de\nb,en\n", 'meta.language == "en"'),
        ("text,meta.n\na,\nb,10\n", "meta.n is defined and meta.n > 9"),
        ('text,meta\na,"{""n"": 1}"\nb,"{""n"": 2}"\n', "meta.n == 2 and meta['n'] == 2"),
        ('text,meta\na,\nb,"{""n"": 2}"\n', "meta.n is defined"),
        ("text,n\na,\nb,0\n", "n != null"),
        ("text,w,x,y,z\na,0,0,0,0\nb,-.5,+3,007,5.\n", "[w, x, y, z] == [-0.5, 3, 7, 5]"),
    ],
)
def test_nested_fields_and_loose_numbers_of_csv(tmp_path, table, expression):
    (tmp_path / "a.csv").write_text(table)
    pack(tmp_path / "a.csv", tmp_path / "out", "--where", expression)
    assert texts_of(tmp_path / "out") == ["b"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_dots_reach_flattened_columns_and_strings_of_json(tmp_path, name):
    records = [{"text": "ab"[n], "a.b": n, "meta": json.dumps({"n": n})} for n in range(2)]
    pack(write_records(tmp_path / name, records), tmp_path / "out", "--where", "a.b and meta.n")
    assert texts_of(tmp_path / "out") == ["b"]


@pytest.mark.parametrize(("cell", "cause"), [("N/A", '"n" is "N/A"'), ("", '"n" has no value')])
def test_a_failed_comparison_shows_the_value(tmp_path, cell, cause):
    (tmp_path / "a.csv").write_text(f"text,n\na,{cell}\n")
    assert cause in pack(tmp_path / "a.csv", tmp_path / "out", "--where", "n > 1", status=1).stderr


def test_a_second_where_never_replaces_the_first(tmp_path):
    flags = ["--where", "is_good", "--where", "score"]
    result = pack(write_records(tmp_path / "a.jsonl"), tmp_path / "out", *flags, status=2)
    assert "given twice" in result.stderr


def test_categorical_columns_in_python():
    table = pa.table({"text": ["a", "bb"], "lang": pa.array(["de", "en"]).dictionary_encode()})
    for data in (table, table.to_pandas()):
        assert tokenmill.count(data, tokenizer="bytes", where="lang == 'en'")["tokens"] == 2


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.arrow"])
def test_a_record_without_text_is_bad_only_if_it_is_kept(tmp_path, name):
    records = [{"text": "a", "n": 1}, {"text": None, "n": 2}, {"n": 3}, {"text": "b", "n": 1}]
    source, out = write_records(tmp_path / name, records), tmp_path / "out"
    pack(source, out, "--where", "n == 1", "--dedup", "exact")
    assert texts_of(out) == ["a", "b"] and len(removed(out)) == 2
    for n in (2, 3):
        flags = ["--where", f"n in [1, {n}]", "--overwrite"]
        assert 'field "text"' in pack(source, out, *flags, status=1).stderr
        assert "skipped 1 bad record" in pack(source, out, *flags, "--on-error", "skip").stderr
        assert texts_of(out) == ["a", "b"]
    assert tokenmill.count(records, tokenizer="bytes", where="text is defined")["documents"] == 2
