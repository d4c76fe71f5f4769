"""A number in a table is compared, and kept, with the digits that its user sees."""

import json
import random
import uuid
from decimal import Decimal

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import tokenmill

PARQUET_FORMS = {
    "dictionary": {},
    "plain": {"use_dictionary": False},
    "integers": {"store_decimal_as_integer": True},
    "split": {"use_dictionary": False, "column_encoding": {"score": "BYTE_STREAM_SPLIT"}},
    "prefixes": {"use_dictionary": False, "column_encoding": {"score": "DELTA_BYTE_ARRAY"}},
}


def table_of(scores):
    return pa.table({"text": ["a"] * len(scores), "score": scores})


def stored(table, form, folder):
    if form == "memory":
        return table
    if form == "arrow":
        pyarrow.feather.write_feather(table, folder / "a.arrow")
        return folder / "a.arrow"
    pyarrow.parquet.write_table(table, folder / "a.parquet", **PARQUET_FORMS[form])
    return folder / "a.parquet"


def kept_scores(source, folder, parse, **options):
    path = tokenmill.curate(source, folder / "out", **options).kept[0]
    return [json.loads(line, parse_float=parse)["score"] for line in path.read_text().splitlines()]


@pytest.mark.parametrize("form", ["dictionary", "split", "arrow", "memory"])
@pytest.mark.parametrize("kind", ["float16", "float32", "float64"])
def test_floats_are_kept_as_numpy_prints_them(tmp_path, kind, form):
    limits = np.finfo(kind)
    drawn = np.frombuffer(random.Random(0).randbytes(16_000), kind)
    powers = np.ldexp(1.0, np.arange(limits.minexp - limits.nmant, limits.maxexp))
    usual = [3.1, 0.0, -0.0, 1000, limits.max]
    scores = np.concatenate([drawn[np.isfinite(drawn)], np.array([*powers, *usual], kind)])
    kept = kept_scores(stored(table_of(scores), form, tmp_path), tmp_path, str)
    assert kept == [repr(float(str(score))) for score in scores]


@pytest.mark.parametrize("form", [*PARQUET_FORMS, "arrow", "memory"])
@pytest.mark.parametrize(
    "kind", [pa.decimal32(2, 1), pa.decimal64(18, 0), pa.decimal128(38, 38), pa.decimal256(76, 9)]
)
def test_decimals_keep_every_digit(tmp_path, kind, form):
    rng, most = random.Random(0), 10**kind.precision - 1
    drawn = (rng.randrange(-most, most) // 10 ** rng.randrange(kind.precision) for _ in range(99))
    scores = [None, *(Decimal(f"{n}e-{kind.scale}") for n in (0, -1, most, -most, *drawn))]
    source = stored(table_of(pa.array(scores, kind)), form, tmp_path)
    assert kept_scores(source, tmp_path, Decimal) == scores


@pytest.mark.parametrize("form", ["arrow", "memory"])
def test_a_decimal_with_a_negative_scale(tmp_path, form):
    source = stored(table_of(pa.array([Decimal("-12e3")], pa.decimal128(5, -3))), form, tmp_path)
    assert kept_scores(source, tmp_path, float) == [-12000]


SCORES = ["3.0", "3.1", "3.2"]
BOUNDS = "score >= 3.1 and score <= 3.1"


@pytest.mark.parametrize("form", ["dictionary", "arrow", "memory"])
@pytest.mark.parametrize("kind", [pa.float16(), pa.float32(), pa.decimal128(30, 20)])
def test_a_bound_takes_the_value_that_is_printed_as_it(tmp_path, kind, form):
    source = stored(table_of(pa.array(SCORES).cast(kind)), form, tmp_path)
    assert kept_scores(source, tmp_path, float, where=BOUNDS) == [3.1]


@pytest.mark.parametrize("number", [np.float16, np.float32, Decimal])
def test_so_it_does_in_dicts(tmp_path, number):
    records = [{"text": "a", "score": number(score)} for score in SCORES]
    assert kept_scores(records, tmp_path, float, where=BOUNDS) == [3.1]


@pytest.mark.parametrize("value", [b"\x00a", bytearray(b"a"), object(), {1, 2}])
def test_python_s_notation_is_never_taken_for_text(tmp_path, value):
    record = {"text": "a", "blob": value, "id": uuid.UUID(int=0)}
    with pytest.warns(tokenmill.TokenmillWarning, match=type(value).__name__):
        (kept,) = tokenmill.curate([record], tmp_path / "kept").kept
    assert json.loads(kept.read_text()) == record | {"blob": None, "id": str(record["id"])}
    with pytest.warns(tokenmill.TokenmillWarning), pytest.raises(ValueError, match="null"):
        tokenmill.pack([{"text": value, "n": 1}], "bytes", tmp_path / "out", where="n == 1")


@pytest.mark.parametrize(
    "make",
    [
        datasets.Dataset,
        lambda table: datasets.Dataset(table).to_iterable_dataset(),
        lambda table: table.to_pandas(),
        lambda table: table.to_pandas().assign(messages=[[{"role": "user"}]] * 3),
    ],
)
def test_and_in_datasets_and_data_frames(tmp_path, make):
    source = make(table_of(np.array(SCORES, "float32")))
    assert kept_scores(source, tmp_path, float, where=BOUNDS) == [3.1]
