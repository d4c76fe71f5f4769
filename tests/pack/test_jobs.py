"""Slices, blends, permutations, expectations and text rules."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pack.library import LibraryError, run_job
from pack.packing import EOS, contents, manifest, random_texts, texts_of, write_jsonl

TEXTS = random_texts(205)


def sliced(text):
    return {"parts": [{"source": "all", "slice": text}]}


@pytest.fixture
def sources(tmp_path):
    return {"all": {"path": write_jsonl(tmp_path / "in.jsonl", TEXTS)}}


def test_slices_mean_what_they_do_in_python(tmp_path, sources):
    expected = {
        ":-100": TEXTS[:-100],
        "-100:": TEXTS[-100:],
        " 3 : 1_000 ": TEXTS[3:],
        "-999:2": TEXTS[:2],
        "-0:": TEXTS,
        "10%:50%": TEXTS[20:102],
        "-1.5%:": TEXTS[-3:],
        ":0.01": TEXTS[:3],
    }
    parts = [{"source": "all", "slice": text} for text in [*expected, "5:5"]]
    run_job(tmp_path / "out", sources, {"train": {"parts": parts}}, chunk_bytes=90)
    assert texts_of(tmp_path / "out") == [text for texts in expected.values() for text in texts]


@pytest.mark.parametrize("text", ["", "5", "a:", "1:2:3", "101%:", "1.5:", "0.5 tokens:", "--1:"])
def test_other_slices_are_refused(tmp_path, sources, text):
    with pytest.raises(LibraryError, match="is not a slice"):
        run_job(tmp_path / "out", sources, {"train": sliced(text)})


@pytest.mark.parametrize("size", [1000, len(TEXTS[0].encode()) + 1 + len(TEXTS[1].encode()) + 1])
def test_shards_as_llm_c_cuts_and_names_them(tmp_path, sources, size):
    splits = {
        "val": sliced(f":{size} tokens") | {"shard_prefix": "web_val_"},
        "train": sliced(f"{size} tokens:") | {"shard_prefix": "web_train_", "first_shard": 1},
    }
    run_job(
        tmp_path / "out",
        sources,
        splits,
        format="llmc",
        shard_tokens=size,
        document_tokens="bos",
        bos="<|eos|>",
        chunk_bytes=300,
    )
    stream = np.array([token for text in TEXTS for token in (EOS, *text.encode())], "<u2")
    expected = {}
    for number, start in enumerate(range(0, len(stream), size)):
        ids, header = stream[start : start + size], np.zeros(256, "<i4")
        header[:3] = 20240520, 1, len(ids)
        expected[f"web_{'train' if number else 'val'}_{number:06}.bin"] = (
            header.tobytes() + ids.tobytes()
        )
    assert {
        name: data for name, data in contents(tmp_path / "out").items() if name.endswith(".bin")
    } == expected


def test_files_as_nanogpt_splits_them(tmp_path, sources):
    import datasets

    sources["all"] |= {"permute": 1, "permutation_seed": 2357}
    run_job(
        tmp_path / "out",
        sources,
        {"train": sliced("0.03:"), "val": sliced(":0.03")},
        format="raw",
        chunk_bytes=200,
    )
    halves = datasets.Dataset.from_dict({"text": TEXTS}).train_test_split(
        0.03, seed=2357, shuffle=True
    )
    for ours, theirs in [("train", "train"), ("val", "test")]:
        ids = [token for text in halves[theirs]["text"] for token in (*text.encode(), EOS)]
        assert np.fromfile(tmp_path / "out" / f"{ours}.bin", "<u2").tolist() == ids


@pytest.mark.parametrize("seed", [0, 2**32, 2**64 - 1])
def test_the_permutation_is_numpys(tmp_path, sources, seed):
    sources["all"] |= {"permute": 1, "permutation_seed": seed}
    run_job(tmp_path / "out", sources, {"train": sliced(None)})
    assert texts_of(tmp_path / "out") == [
        TEXTS[i] for i in np.random.default_rng(seed).permutation(len(TEXTS))
    ]


def blend(tmp_path, name, size=0, **options):
    texts = {
        "a": [f"a{n}" + "." * (n % 9) for n in range(900)],
        "b": [f"b{n}" + "." * 20 for n in range(400)],
    }
    sources = {
        key: {"path": write_jsonl(tmp_path / f"{key}.jsonl", value)} for key, value in texts.items()
    }
    parts = [{"source": "a", "weight": 3}, {"source": "b", "weight": 1}]
    run_job(tmp_path / name, sources, {"train": {"parts": parts, "blend_tokens": size}}, **options)
    return texts, texts_of(tmp_path / name)


@pytest.mark.parametrize("size", [0, 30_000])
def test_a_blend_keeps_its_shares_all_the_way(tmp_path, size):
    texts, found = blend(tmp_path, "out", size)
    lengths = np.array([len(text) + 1 for text in found])
    from_a = np.cumsum(lengths * [text[0] == "a" for text in found])
    assert np.abs(from_a - 0.75 * np.cumsum(lengths)).max() < 2 * lengths.max()
    for part in manifest(tmp_path / "out")["splits"]["train"]["parts"]:
        taken = [text for text in found if text[0] == part["source"]]
        whole = texts[part["source"]] * int(part["epochs"])
        rest = set(taken[len(whole) :])
        assert taken == whole + [text for text in texts[part["source"]] if text in rest]
        assert len(taken) == part["documents"]
        assert part["share"] == pytest.approx(sum(len(text) + 1 for text in taken) / lengths.sum())
    if size:
        assert 0 <= lengths.sum() - size < 2 * lengths.max()
    else:
        assert [text for text in found if text[0] == "a"] == texts["a"]

    assert blend(tmp_path, "buckets", size, chunk_bytes=50, threads=3)[1] == found
    shuffled = blend(tmp_path, "shuffled", size, shuffle=1)[1]
    assert shuffled != found and sorted(shuffled) == sorted(found)


@pytest.mark.parametrize("is_there", [False, True])
@pytest.mark.parametrize("wrong", ["vocabulary", "source", "split"])
def test_an_unmet_expectation_stops_the_run(tmp_path, sources, wrong, is_there):
    def run(off):
        sources["all"]["expected_documents"] = 205 + (off == "source")
        splits = {"train": sliced(":-5") | {"expected_documents": 200 + (off == "split")}}
        run_job(tmp_path / "out", sources, splits, expected_vocabulary=256 + (off == "vocabulary"))

    if is_there:
        run(None)
    before = contents(tmp_path)
    with pytest.raises(LibraryError, match=rf"{wrong}.* were expected"):
        run(wrong)
    assert contents(tmp_path) == before


def rewritten(folder, texts, rules, **options):
    sources = {"all": {"path": write_jsonl(folder / "in.jsonl", texts)}}
    run_job(folder / "out", sources, {"train": sliced(None)}, rules, **options)
    return texts_of(folder / "out")


def by_python(text, rules):
    for rule in rules:
        if "regex" in rule:
            text = re.sub(rule["regex"], rule["replacement"], text)
        else:
            text = text.replace(rule["literal"], rule["replacement"])
    return text


REGEXES = [
    (r" '(\w+)", r"'\1"),
    (r" (\w+) \.$", r" \1."),
    (r"\( ([^()]+) \)", r"(\1)"),
    (r"$", "<"),
    (r"\Z", ">"),
    (r"(?m)^", "#"),
    (r"a*", "-"),
    (r"|a", "-"),
    (r"\b", "|"),
    (r"a\B", "|"),
    (r"\s+", r"\n"),
    (r"[^\S\n]", "_"),
    (r"[^\W\d]", r"\g<0>\g<0>"),
    (r"\W", ""),
    (r"(a)|(b)", r"[\2\1]"),
    (r"(?P<x>.)(?P=x)", r"\g<x>\\\&"),
    (r"a{,2}b", "!"),
    (r"[]:(]", "?"),
    (r"[:a:]", "?"),
    (r"(?i)É", "e"),
    (r"\u00e9|\x1c|\v", "u"),
    (r"(?s).\.", ""),
    (r"ab?\.", "!"),
    (r"a\.*b", "!"),
    (r"aa{0}b{1,}", "!"),
    (r"aa \.|b", "!"),
    (r"(aab)?[(|]_", "!"),
    (r"(?i)A \.", "!"),
    (r"ab(?#)*é?:", "!"),
    (r"(?<=a) (?!ab)", "!"),
]
RULES = [{"regex": regex, "replacement": replacement} for regex, replacement in REGEXES] + [
    {"literal": literal, "replacement": replacement}
    for literal, replacement in [("aa", "a"), (" . ", r"\1"), ("é", ""), ("a (", "((")]
]
SCRAPS = [*"ab é_1²٣.:'()]\n\r\v\x1c\x85\u180e\u0301水", " . ", " '", "( ", " )", "aa", " a ."]


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    rules=st.lists(st.sampled_from(RULES), min_size=1, max_size=4),
    seed=st.randoms(use_true_random=True),
)
def test_rules_mean_what_they_do_in_python(tmp_path_factory, rules, seed):
    texts = ["".join(seed.choices(SCRAPS, k=length % 40)) for length in range(120)]
    found = rewritten(tmp_path_factory.mktemp("rules"), texts, rules, chunk_bytes=8, threads=2)
    assert found == [by_python(text, rules) for text in texts]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"regex": "(", "replacement": ""}, "parenthesis"),
        ({"regex": r"\h", "replacement": ""}, r"\h"),
        ({"regex": "(?x)a", "replacement": ""}, "flags"),
        ({"regex": "a", "replacement": r"\1"}, r"no group or escape \1"),
        ({"regex": "a", "replacement": "\\"}, "no group or escape"),
        ({"literal": "", "replacement": "x"}, "empty"),
        ({"literal": "a", "regex": "a", "replacement": "x"}, "either"),
    ],
)
def test_bad_rules_are_refused(tmp_path, rule, said):
    with pytest.raises(LibraryError, match=re.escape(said)):
        rewritten(tmp_path, ["a"], [rule])


def test_rules_are_part_of_the_contract(tmp_path):
    rewritten(tmp_path, ["a"], [{"literal": "a", "replacement": "b"}])
    with pytest.raises(LibraryError, match="differs in its rules"):
        rewritten(tmp_path, ["a"], [{"literal": "a", "replacement": "c"}])
