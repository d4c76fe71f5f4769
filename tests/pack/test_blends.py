"""A blend samples its parts, documents are held out by hash, and splits do not overlap."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
import xxhash
from cluster.planning import plan, run_plan
from pack.packing import contents, manifest, pack, random_texts, texts_of, write_jsonl
from pack.test_splits import shuffled
from support import run_tokenmill

LANGUAGES = ["de", "en", "fr", "zh"]
EARLIER = Path(__file__).with_name("earlier")


def write_recipe(folder, **keys):
    (folder / "r.yaml").write_text(json.dumps({"tokenizer": "bytes", **keys}))
    return folder / "r.yaml"


def cook(folder, *flags, out="out", status=0, **keys):
    recipe = write_recipe(folder, **keys)
    return run_tokenmill("pack", "--recipe", recipe, "-o", folder / out, *flags, status=status)


def language_shares(texts):
    counts = Counter(text[:2] for text in texts)
    return [counts[language] / len(texts) for language in LANGUAGES]


def text_hash(text):
    return int.from_bytes(xxhash.xxh3_128_digest(text.encode())[:8], "little")


@pytest.fixture
def web(tmp_path):
    """Four files of one language each, and a quarter as much code."""
    (tmp_path / "web").mkdir()
    texts = {name: [f"{name} {n:04}" for n in range(1000)] for name in [*LANGUAGES, "py"]}
    for name in LANGUAGES:
        write_jsonl(tmp_path / "web" / f"{name}.jsonl", texts[name])
    write_jsonl(tmp_path / "code.jsonl", texts["py"])
    return [text for name in LANGUAGES for text in texts[name]]


SOURCES = {"web": "web", "code": "code.jsonl"}
HALVES = {"sources": SOURCES, "splits": {"train": {"blend": {"web": 1, "code": 1}}}}


def from_web(folder, split="train"):
    return [text for text in texts_of(folder, split) if not text.startswith("py")]


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_part_is_sampled_from_end_to_end_as_the_seed_says(tmp_path, web, shuffle):
    samples = []
    for seed in (0, 1):
        cook(tmp_path, out=f"out{seed}", shuffle=shuffle, seed=seed, **HALVES)
        taken = from_web(tmp_path / f"out{seed}")
        assert len(taken) == len(set(taken)) == 1000
        assert language_shares(taken) == pytest.approx([0.25] * 4, abs=0.05)
        assert (taken == sorted(taken)) != shuffle
        samples.append(set(taken))
    assert 180 < len(samples[0] & samples[1]) < 320


def test_the_last_repeat_is_a_sample_too_and_epochs_are_reported(tmp_path, web):
    split = {"blend": {"web": 1, "code": 1}, "blend_tokens": 2 * 9000 * 8}
    said = cook(tmp_path, sources=SOURCES, splits={"train": split}).stderr
    counts = Counter(from_web(tmp_path / "out"))
    assert Counter(counts.values()) == {2: 3000, 3: 1000}
    thrice = [text for text, count in counts.items() if count == 3]
    assert language_shares(thrice) == pytest.approx([0.25] * 4, abs=0.05)
    parts = manifest(tmp_path / "out")["splits"]["train"]["parts"]
    assert [part["epochs"] for part in parts] == [2.25, 9]
    assert "50.0% from web, 2.25 epochs" in said and "50.0% from code, 9 epochs" in said


def test_a_blend_of_one_part_reports_its_epochs(tmp_path, web):
    split = {"blend": {"code": 1}, "blend_tokens": 42 * 8000}
    said = cook(tmp_path, sources={"code": "code.jsonl"}, splits={"train": split}).stderr
    assert "100.0% from code, 42 epochs" in said


def test_documents_too_large_for_the_weights_are_pointed_out(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("a line\n" * 100)
    keys = {"sources": {"a": "a.txt", "b": "b.txt"}, "splits": {"x": {"blend": {"a": 9, "b": 1}}}}
    assert 'has 50% of its tokens from "b", and not 10%' in cook(tmp_path, **keys).stderr
    assert "so large" not in cook(tmp_path, out="lines", text_unit="line", **keys).stderr


def test_a_fraction_is_held_out_by_hash_and_stays_as_data_is_added(tmp_path, web):
    flags = ["--shuffle", "--validation-fraction", 0.05]
    pack(tmp_path / "web", tmp_path / "monday", *flags)
    held = [text for text in web if text_hash(text) <= 0.05 * 2**64]
    assert texts_of(tmp_path / "monday", "validation") == shuffled(held, 0)
    assert texts_of(tmp_path / "monday") == shuffled(sorted(set(web) - set(held)), 0)
    assert language_shares(held) == pytest.approx([0.25] * 4, abs=0.08)

    write_jsonl(tmp_path / "web" / "aa.jsonl", random_texts(500) + web[::3])
    pack(tmp_path / "web", tmp_path / "tuesday", *flags, "--seed", 9)
    validation = set(texts_of(tmp_path / "tuesday", "validation"))
    assert validation > set(held) and validation.isdisjoint(texts_of(tmp_path / "tuesday"))


@pytest.mark.parametrize("count", [1, 50, 3999])
def test_a_count_holds_out_the_lowest_hashes_with_their_copies(tmp_path, web, count):
    last = sorted(web, key=text_hash)[count - 1]
    write_jsonl(tmp_path / "web" / "copy.jsonl", [last])
    pack(tmp_path / "web", tmp_path / "out", "--shuffle", "--validation", count)
    held = sorted(texts_of(tmp_path / "out", "validation"), key=text_hash)
    assert held == [*sorted(web, key=text_hash)[:count], last]
    assert len(texts_of(tmp_path / "out")) == len(web) - count


@pytest.mark.parametrize("flags", ["--validation 100", "--validation-fraction 0.1"])
def test_both_flags_work_with_a_blend(tmp_path, web, flags):
    split = {"blend": {"web": 1, "code": 1}, "blend_tokens": 80_000}
    cook(tmp_path, *flags.split(), sources=SOURCES, splits={"train": split})
    texts = web + [f"py {n:04}" for n in range(1000)]
    highest = 0.1 * 2**64 if "fraction" in flags else sorted(map(text_hash, texts))[99]
    held = [text for text in texts if text_hash(text) <= highest]
    assert texts_of(tmp_path / "out", "validation") == held
    assert set(texts_of(tmp_path / "out")) == set(texts) - set(held)
    assert len(from_web(tmp_path / "out")) == 5000


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--validation-fraction 1e-9", "chose none of the 4000"),
        ("--validation 4000", "hold out fewer"),
    ],
)
def test_a_side_that_gets_nothing_is_an_error(tmp_path, web, flags, said):
    result = pack(tmp_path / "web", tmp_path / "out", "--shuffle", *flags.split(), status=1)
    assert said in result.stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("train", "validation", "is_certain"),
    [
        ("code", "code[-100:]", True),
        ("code", "code", True),
        ("code[:-100]", "code[-101:]", True),
        ("code[:90%]", "code[80%:]", True),
        ({"blend": {"code": 1}, "blend_tokens": 80}, "code[:5]", True),
        ("code[:901]", "code[-100:]", False),
        ("code[:50%]", "code[3999 tokens:]", False),
        (["code[:10]", "code[-20:-10]"], ["code[10:20]", "code[989:995]"], False),
    ],
)
def test_slices_that_overlap_are_refused(tmp_path, web, train, validation, is_certain):
    keys = {"sources": {"code": "code.jsonl"}, "splits": {"train": train, "validation": validation}}
    said = 'splits "train" and "validation" overlap'
    assert said in cook(tmp_path, status=1, **keys).stderr
    planned = plan(tmp_path / "out", 2, "--recipe", tmp_path / "r.yaml", status=int(is_certain))
    if not is_certain:
        for task in (0, 1):
            run_tokenmill("work", tmp_path / "out", "--task", task)
        planned = run_tokenmill("finish", tmp_path / "out", status=1)
    assert said in planned.stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "slices",
    [("[:900]", "[-100:]"), ("[:50%]", "[4000 tokens:]"), ("[:43 tokens]", "[43 tokens:]")],
)
def test_slices_that_touch_are_not(tmp_path, web, slices):
    splits = {"train": "code" + slices[0], "validation": "code" + slices[1]}
    cook(tmp_path, sources={"code": "code.jsonl"}, splits=splits)
    assert sum(split["tokens"] for split in manifest(tmp_path / "out")["splits"].values()) == 8000


def test_sources_of_different_splits_cannot_share_a_file(tmp_path, web):
    (tmp_path / "link.jsonl").symlink_to("web/fr.jsonl")
    sources = {"web": "web", "french": "link.jsonl"}
    for splits in ({"a": "web", "b": "french"}, {"train": ["web[:-5]", "french"], "b": "web[-5:]"}):
        said = cook(tmp_path, sources=sources, splits=splits, status=1).stderr
        assert 'link.jsonl: is in the sources "web" and "french"' in said
    cook(tmp_path, sources=sources, splits={"train": ["web", "french"]})


def test_two_fields_of_one_file_may_be_two_splits(tmp_path):
    (tmp_path / "pairs.jsonl").write_text('{"en": "fig", "de": "Feige"}\n')
    cook(
        tmp_path, sources={name: {"inputs": "pairs.jsonl", "field": name} for name in ("en", "de")}
    )
    assert [texts_of(tmp_path / "out", name) for name in ("en", "de")] == [["fig"], ["Feige"]]


def test_tasks_hold_out_and_sample_as_one_process_does(tmp_path, web, quick_sync):
    cook(tmp_path, out="alone", shuffle=True, validation=77, **HALVES)
    plan(tmp_path / "out", 5, "--recipe", tmp_path / "r.yaml", env=quick_sync)
    run_plan(tmp_path / "out", env=quick_sync)
    assert contents(tmp_path / "out") == contents(tmp_path / "alone")


@pytest.mark.parametrize(
    ("name", "has_same_rows"),
    [
        ("tail", True),
        ("shuffled", True),
        ("whole-blend", True),
        ("cut-blend", False),
        ("shuffled-tail", False),
        ("overlap", False),
    ],
)
def test_the_first_releases_datasets_are_up_to_date_if_their_rows_are(
    tmp_path, name, has_same_rows
):
    """That release wrote each folder of `earlier` from the recipe of its name."""
    out, command = tmp_path / "out", ["pack", "--recipe", EARLIER / f"{name}.yaml", "-o"]
    shutil.copytree(EARLIER / name, out)
    said = run_tokenmill(*command, out, status=int(not has_same_rows)).stderr
    assert ("is up to date" if has_same_rows else "--overwrite") in said
    assert "has no trace" in run_tokenmill("trace", out, "--row", 0, status=1).stderr
    run_tokenmill(*command, tmp_path / "new", status=int(name == "overlap"))
    new = contents(tmp_path / "new") or {}
    assert (new.get("train.bin") == (out / "train.bin").read_bytes()) == has_same_rows
