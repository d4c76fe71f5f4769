"""Which files a folder, a glob or a hub address gives, and which folders are refused."""

import gzip

import pytest
from corpus.documents import documents, jsonl, manifest, refusal
from support import run_tokenmill


def make(folder, *names):
    """Files whose one document is their own name."""
    for name in names:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = jsonl([name]) if ".json" in name.lower() else name.encode()
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder


def test_a_folder_gives_its_data_files_in_byte_order(tmp_path):
    data = ["10.jsonl", "2.jsonl.gz", "B.JSONL", "a.jsonl", "a/z.jsonl", "a0.jsonl"]
    other = ["README.md", "LICENSE", ".hidden.jsonl", ".git/a.jsonl", "dataset_info.json"]
    make(tmp_path, *data, *other, "NOTES.md", "load.py")
    assert documents(tmp_path) == data
    warning = run_tokenmill("count", tmp_path, "-t", "bytes").stderr
    assert "left out 2 files" in warning


def test_the_manifest_does_not_depend_on_where_the_folder_is(tmp_path):
    one, other = (make(tmp_path / name, "a.jsonl", "sub/b.jsonl") for name in ("one", "other"))
    assert manifest(one) == manifest(f"{other}/") == manifest("**/*.jsonl", cwd=other)


def test_an_output_inside_the_folder_is_not_input(tmp_path):
    make(tmp_path, "a.jsonl")
    run_tokenmill("pack", tmp_path, "-t", "bytes", "-o", tmp_path / "packed")
    run_tokenmill("plan", tmp_path, "-t", "bytes", "-o", tmp_path / "p", "--tasks", 1, "--slurm")
    assert documents(tmp_path) == ["a.jsonl"]


def test_thousands_of_tiny_files(tmp_path):
    names = [f"{i:04}.txt" for i in range(2000)]
    assert documents(make(tmp_path, *names), "--threads", 3) == names


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.txt", ["a.txt", "b[1].txt"]),
        ("**/*.txt", ["a.txt", "b[1].txt", "x/c.txt", "x/y/d.txt"]),
        ("**/y/**/*.txt", ["x/y/d.txt"]),
        ("?/*.txt", ["x/c.txt"]),
        ("x/**", ["x/c.txt", "x/y/d.txt"]),
        ("[ax]*", ["a.txt", "x/c.txt", "x/y/d.txt"]),
        ("b[1].txt", ["b[1].txt"]),
        (".h*", [".h.txt"]),
    ],
)
def test_globs(tmp_path, pattern, expected):
    make(tmp_path, "a.txt", "b[1].txt", ".h.txt", "x/c.txt", "x/y/d.txt", "README.txt")
    assert documents(pattern, cwd=tmp_path) == documents(tmp_path / pattern) == expected


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["a.jsonl", "b.txt"], "mixes formats"),
        (["a.jsonl", "a.jsonl.gz"], "twice"),
        (["test.jsonl", "train.jsonl"], "mixes splits"),
        (["train/0.jsonl", "validation/0.jsonl"], "mixes splits"),
        (["wiki.jsonl", "wiki_test.jsonl"], "mixes splits"),
        (["holdout.jsonl", "train.jsonl"], "mixes splits"),
        (["training_data/test.jsonl", "training_data/train.jsonl"], "mixes splits"),
        (["data/a-00000-of-00001.jsonl", "data/b-00000-of-00001.jsonl"], "mixes splits"),
        (["data/a-00000-of-00001.jsonl", "raw/a.jsonl"], "mixes splits"),
        (["split=test/0.jsonl", "split=train/0.jsonl"], "mixes splits"),
        (["a/wiki.txt", "b/wiki_test.txt"], "mixes splits"),
        (["ptb_train.txt", "wiki_test.txt"], "mixes splits"),
        (["de/train.jsonl", "en/train.jsonl"], "mixes configs"),
        (["a-00000-of-00003.jsonl", "a-00002-of-00003.jsonl"], "shard 1 is missing"),
        (["a-00000-of-00003.jsonl", "a-00001-of-00003.jsonl"], "shard 2 is missing"),
        (["a-2-of-3.jsonl", "a-3-of-3.jsonl"], "shard 1 is missing"),
        (["a-0-of-1.jsonl", "a-0-of-2.jsonl", "a-1-of-2.jsonl"], "two sets of shards"),
    ],
)
def test_doubtful_folders_are_refused_and_a_glob_insists(tmp_path, names, words):
    message = refusal(make(tmp_path, *names))
    assert words in message and names[0] in message
    assert documents(tmp_path / "**") == names


@pytest.mark.parametrize(
    "names",
    [
        ["2023/a.jsonl", "2024/a.jsonl"],
        ["contest.jsonl", "restraint.jsonl"],
        ["train-0.jsonl", "train-1.jsonl"],
        ["domain=dev.to/0.jsonl", "domain=test.com/0.jsonl"],
        ["a/ships.txt", "a/train-travel.txt", "b/blood-test.txt"],
        ["train/blood-test.jsonl", "train/ships.jsonl"],
        ["_8fJq.json", "_year=2024/a.json", "a.json"],
        ["_posts/a.md", "b.md"],
        ["license.jsonl", "readme.jsonl"],
        sorted(f"a-{i}-of-11.jsonl" for i in range(1, 12)),
        ["a-0-of-2.jsonl", "a-1-of-2.jsonl", "b-0-of-1.jsonl"],
    ],
)
def test_ordinary_folders_are_read(tmp_path, names):
    assert documents(make(tmp_path, *names)) == names


def test_configs_that_only_the_dataset_card_names(tmp_path):
    make(tmp_path, "data/0.jsonl", "sample/0.jsonl")
    (tmp_path / "README.md").write_text("---\nconfigs:\n- config_name: a\n- config_name: b\n---\n")
    assert "mixes configs" in refusal(tmp_path)


def test_links_and_names_that_lead_nowhere(tmp_path):
    make(tmp_path, "a.jsonl", "b", "c.jsonl.7z")
    assert "same file" in refusal("a.jsonl", "./a.jsonl", cwd=tmp_path)
    assert "same file" in refusal("-", "-")
    assert "has lost a slash" in refusal("s3:/bucket/a.jsonl")
    assert "absent.jsonl" in refusal("absent.jsonl", cwd=tmp_path)
    assert "no data file" in refusal(tmp_path / "*.csv")
    assert "unpack it" in refusal(tmp_path / "c.jsonl.7z")
    assert "--input-format" in refusal(tmp_path / "b", status=2)
    assert documents(tmp_path / "b", "--input-format", "text") == ["b"]
    (tmp_path / "d.jsonl").symlink_to("absent")
    assert "d.jsonl" in refusal(tmp_path / "*.jsonl")
    (tmp_path / "loop").symlink_to(".")
    assert "circle" in refusal(tmp_path)


def test_folders_of_datasets(tmp_path):
    import datasets

    texts = [f"row {i}" for i in range(50)]
    make(tmp_path).joinpath("a.jsonl").write_bytes(jsonl(texts))
    cached = datasets.Dataset.from_json(str(tmp_path / "a.jsonl"), cache_dir=tmp_path / "cache")
    cached.map(lambda row: {"text": "changed"})
    assert documents(tmp_path / "cache") == texts
    splits = datasets.DatasetDict(first=cached, second=cached)
    splits.save_to_disk(tmp_path / "saved", num_shards={"first": 3, "second": 1})
    assert documents(tmp_path / "saved" / "first") == texts
    assert "mixes splits" in refusal(tmp_path / "saved")


def test_the_hub_cache(tmp_path):
    repository = tmp_path / "datasets--owner--name"
    make(repository / "blobs", "old.json", "new.json")
    for reference, commit, blob in [("main", "a", "new.json"), ("refs/pr/1", "b", "old.json")]:
        make(repository / "refs", reference).joinpath(reference).write_text(commit * 40)
        folder = repository / "snapshots" / (commit * 40) / "data"
        folder.mkdir(parents=True)
        for name in ("0.jsonl", "1.jsonl"):
            (folder / name).symlink_to(repository / "blobs" / blob)

    def read(address):
        return documents(f"hf://datasets/owner/{address}", "--cache-dir", tmp_path)

    assert read("name/data/*.jsonl") == read("name") == read("name/data") == ["new.json"] * 2
    assert read("name@refs/pr/1/data/0.jsonl") == read(f"name@{'b' * 40}/**/0.*") == ["old.json"]
    assert "owner/other" in refusal("hf://datasets/owner/other/*", "--cache-dir", tmp_path)
    assert "OWNER/NAME" in refusal("hf://owner", "--cache-dir", tmp_path, status=2)
