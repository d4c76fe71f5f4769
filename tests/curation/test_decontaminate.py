"""--decontaminate: what counts as a quotation, and the forms that a benchmark may have."""

import csv
import gzip
import json
import random
import re
import unicodedata

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
from cluster.planning import SMALL_CHUNKS, plan, run_plan
from curation.curating import curate, lines_of, prose, reasons, removed, words, write_records
from pack.packing import contents, manifest, pack, write_jsonl
from support import corpus_file, shared_file

LONG = (
    "Janet's ducks lay 1,600 eggs per day, and she eats three of them for breakfast every morning"
)
SHORT = "Which planet has the longest day of all?"
PLAIN = "one river runs past seven mills before it meets the cold sea near our town"
CHINESE = "下列关于光合作用的叙述中哪一项是正确的"
THAI = "ข้อใดต่อไปนี้เป็นเมืองหลวงของประเทศไทยในสมัยกรุงศรีอยุธยาตอนปลาย"
COUNTING = " ".join(map(str, range(1, 21)))
LETTERS = " ".join("abcdefghijklmnopqrstuvwxyz")
GREEK = "Ποιος δρόμος οδηγεί στη μεγάλη Straße της παλιάς πόλης"
PASSAGES = [LONG, SHORT, PLAIN, CHINESE, THAI, GREEK, COUNTING, LETTERS, "ha " * 20]
PASSAGES += ["What is the capital city of France?"]
CASES = [
    (LONG.upper().replace(" ", " \n\u00a0"), True),
    (re.sub(r"[^\w ]", "", LONG), True),
    (re.sub(r"[^\w ]", " ", LONG), True),
    (LONG.replace("'", "’").replace(" ", " — "), True),
    (" ".join(PLAIN.split()[1:14]), True),
    (" ".join(PLAIN.split()[1:13]), False),
    (" ".join(PLAIN.split()[:13]) + "by", False),
    ("any" + " ".join(PLAIN.split()[:13]), False),
    (SHORT.lower(), True),
    (SHORT.removeprefix("Which "), False),
    (PASSAGES[-1], False),
    (GREEK.upper(), True),
    (f"请问{CHINESE[2:16]}呢", True),
    (f"请问{CHINESE[2:12]}呢", False),
    (THAI, True),
    (THAI[:25], False),
    *((text, False) for text in (COUNTING, LETTERS, "ha " * 20)),
]


def test_what_is_a_quotation(tmp_path):
    benchmark = write_records(tmp_path / "b.jsonl", [{"q": passage} for passage in PASSAGES])
    texts = [
        f"{lead}{text}{end}" for text, _ in CASES for lead, end in [("", ""), ("So: ", ". No")]
    ]
    curate(write_jsonl(tmp_path / "a.jsonl", texts), tmp_path / "out", "--decontaminate", benchmark)
    found = reasons(tmp_path / "out")
    for index, (text, goes) in enumerate(CASES):
        assert (2 * index + 1 in found, 2 * index + 2 in found) == (goes, goes), text


def save(path, records):
    rows = [[record["id"], record["q"], *record["more"]["choices"]] for record in records]
    if path.suffix in (".csv", ".tsv"):
        header = [["id", "question", "a", "b"]] * (path.stem != "headless")
        delimiter = {"excel": ";", "tabs": "\t"}.get(path.stem, ",")
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, delimiter=delimiter).writerows(header + rows)
    elif path.suffix == ".parquet":
        pictured = [{**record, "image": {"bytes": b"\xff", "path": "x"}} for record in records]
        pyarrow.parquet.write_table(pa.Table.from_pylist(pictured), path)
    elif path.suffix == ".arrow":
        pyarrow.feather.write_feather(pa.Table.from_pylist(records), path)
    elif path.suffix == ".json":
        path.write_text(
            json.dumps({"data": records} if path.stem == "wrapped" else records, indent=1)
        )
    elif path.suffix == ".txt":
        path.write_text("".join(f"{cell}\r\n" for row in rows for cell in row))
    else:
        lines = "".join(json.dumps(record) + "\r\n\r\n" for record in records)
        path.write_bytes(gzip.compress(lines.encode("utf-8-sig")))
    return path


@pytest.mark.parametrize(
    "name",
    [
        *["b.jsonl.gz", "b.json", "wrapped.json", "b.parquet", "b.arrow", "b.txt"],
        *["b.csv", "headless.csv", "excel.csv", "tabs.tsv"],
    ],
)
def test_every_string_in_every_format(tmp_path, name):
    records = [
        {"id": 1, "q": LONG, "more": {"choices": ["a", "b"]}},
        {"id": 2, "q": "Why?", "more": {"choices": ["c", SHORT]}},
    ]
    source = write_jsonl(tmp_path / "a.jsonl", [LONG, PLAIN, SHORT])
    curate(source, tmp_path / "out", "--decontaminate", save(tmp_path / name, records))
    assert reasons(tmp_path / "out") == {1: "quotes_benchmark", 3: "quotes_benchmark"}


def test_like_names_the_benchmarks_record_also_through_tasks(tmp_path):
    rng = random.Random(0)
    questions = [" ".join(words(rng, 15)) for _ in range(9000)]
    (tmp_path / "set").mkdir()
    write_records(tmp_path / "set/a_test.jsonl", [{"q": SHORT}])
    write_records(tmp_path / "set/b.jsonl", [{"q": question} for question in questions])
    other = write_records(tmp_path / "other.jsonl", [{"q": PLAIN}])
    texts = [prose(rng) for _ in range(40)] + [questions[8765], PLAIN, SHORT]
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    flags = ["--decontaminate", tmp_path / "set", "--decontaminate", other]
    pack(source, tmp_path / "out", *flags)
    assert [(line["record"], *line["like"].values()) for line in removed(tmp_path / "out")] == [
        (41, "b.jsonl", 8766),
        (42, "other.jsonl", 1),
        (43, "a_test.jsonl", 1),
    ]
    plan(tmp_path / "tasks", 3, source, "-t", "bytes", *flags, env=SMALL_CHUNKS)
    run_plan(tmp_path / "tasks", env=SMALL_CHUNKS)
    assert contents(tmp_path / "tasks") == contents(tmp_path / "out")


def test_a_changed_benchmark_is_another_dataset(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [LONG, PLAIN, SHORT])
    benchmark = write_records(tmp_path / "b.jsonl", [{"q": PLAIN}])
    flags = ["--decontaminate", benchmark]
    pack(source, tmp_path / "out", *flags)
    assert "up to date" in pack(source, tmp_path / "out", *flags).stderr
    assert [set(file) for file in manifest(tmp_path / "out")["contract"]["decontaminate"]] == [
        {"name", "digest"}
    ]
    plan(tmp_path / "tasks", 1, source, "-t", "bytes", *flags)
    write_records(benchmark, [{"q": SHORT}])
    assert "decontaminate" in pack(source, tmp_path / "out", *flags, status=1).stderr
    with pytest.raises(AssertionError, match="has changed"):
        run_plan(tmp_path / "tasks")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "b.jsonl: has no usable passage"),
        (json.dumps({"q": "Too short to tell", "a": COUNTING}), "b.jsonl: has no usable passage"),
        (json.dumps({"q": PLAIN}) + '\n{"q": oops}', "b.jsonl:2:"),
        (None, "b.jsonl"),
    ],
)
def test_a_useless_benchmark_is_an_error(tmp_path, content, message):
    if content is not None:
        (tmp_path / "b.jsonl").write_text(content)
    source = write_jsonl(tmp_path / "in.jsonl", [PLAIN])
    flags = ["--decontaminate", source, "--decontaminate", tmp_path / "b.jsonl"]
    assert message in curate(source, tmp_path / "out", *flags, status=1).stderr
    assert not list(tmp_path.glob("out*"))


def test_real_benchmarks_and_real_pages(tmp_path):
    fields = {"gsm8k_test": "question", "humaneval": "prompt", "mmlu_test_slice": "question"}
    files = {name: shared_file(f"data/benchmarks/{name}.jsonl") for name in fields}
    flags = [word for file in files.values() for word in ("--decontaminate", file)]
    curate(corpus_file("web"), tmp_path / "web", *flags)
    assert len(removed(tmp_path / "web")) <= 5
    rng = random.Random(0)
    for name, field in fields.items():
        questions = [record[field] for record in lines_of(files[name])]
        long_enough = [question for question in questions if len(re.findall(r"\w+", question)) >= 8]
        pages = [f"{prose(rng, 1)} {question.upper()} {prose(rng, 1)}" for question in long_enough]
        curate(write_jsonl(tmp_path / "planted.jsonl", pages), tmp_path / name, *flags)
        assert len(removed(tmp_path / name)) >= 0.99 * len(pages)


@pytest.mark.parametrize(
    "question",
    [
        "Élodie a acheté des pêches à l'épicerie près de l'église",
        "Người đàn ông mua bảy quả táo ở chợ hôm qua",
        "İki çocuk öğle yemeğinde üç büyük elma yedi bugün",
        "철수는 어제 시장에서 사과 일곱 개를 사서 동생에게 주었다",
        "ぼくはがっこうでともだちとゲームをしてあそびました",
    ],
)
def test_accents_match_whether_they_are_composed_or_not(tmp_path, question):
    forms = [unicodedata.normalize(form, question) for form in ("NFC", "NFD")]
    source = write_jsonl(tmp_path / "a.jsonl", [*forms, "something else"])
    for number, form in enumerate(forms):
        benchmark = write_jsonl(tmp_path / f"{number}.jsonl", [form])
        curate(source, tmp_path / f"out{number}", "--decontaminate", benchmark)
        assert [line["record"] for line in removed(tmp_path / f"out{number}")] == [1, 2]
