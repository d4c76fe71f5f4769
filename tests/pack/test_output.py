"""What happens to whatever is at the output already."""

import os

import pytest
from pack.packing import contents, pack, random_texts, texts_of, write_jsonl
from support import tokenizer_folder


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", random_texts(30))


@pytest.fixture
def out(tmp_path, source):
    pack(source, tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize("flags", ["", "--overwrite", "--threads 3 --dtype uint16 --format hf"])
def test_the_same_job_is_skipped(source, out, flags):
    (out / "train" / "cache-0123456789abcdef.arrow").write_bytes(b"left by datasets")
    os.utime(source, (0, 0))
    os.utime(out.parent, (0, 0))
    before = contents(out)
    assert "up to date" in pack(source, out, *flags.split()).stderr
    assert contents(out) == before
    assert out.parent.stat().st_mtime == 0


@pytest.mark.parametrize(
    "flags",
    [
        "--length 9",
        "--format npy",
        "--dtype int32",
        "--document-tokens both",
        "--eos a",
        "--pad a",
        "--special-text plain",
        "--on-error skip",
        "--checksum sha256",
        "--shard-tokens 100",
        "--attention-mask",
        "--shuffle",
        "--validation 1",
        "--input-format text",
    ],
)
def test_other_options_are_refused_or_replace_it(tmp_path, source, out, flags):
    before = contents(out)
    assert "--overwrite" in pack(source, out, *flags.split(), status=1).stderr
    assert contents(out) == before
    pack(source, out, *flags.split(), "--overwrite")
    pack(source, tmp_path / "fresh", *flags.split())
    assert contents(out) == contents(tmp_path / "fresh") != before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fresh", "in.jsonl", "out"]


def test_input_changed_behind_its_size_and_date_is_not_skipped(source, out):
    before = source.stat()
    source.write_bytes(source.read_bytes().replace(b"mill", b"pill"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "other inputs" in pack(source, out, status=1).stderr


def test_a_changed_tokenizer_is_not_skipped(tmp_path, source):
    gpt2 = tokenizer_folder("gpt2")
    pack(source, tmp_path / "out", tokenizer=gpt2)
    result = pack(
        source, tmp_path / "out", "--rename-token", "<|endoftext|>=<end>", tokenizer=gpt2, status=1
    )
    assert "differs in its tokenizer" in result.stderr


def test_a_pipe_is_never_taken_for_the_same_input(tmp_path):
    flags = ["--input-format", "text"]
    pack("-", tmp_path / "out", *flags, input="one")
    pack("-", tmp_path / "out", *flags, input="two", status=1)
    pack("-", tmp_path / "out", *flags, "--overwrite", input="two")
    assert texts_of(tmp_path / "out") == ["two"]


@pytest.mark.parametrize(
    "damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[::-1])]
)
def test_a_damaged_dataset_is_not_skipped(source, out, damage):
    before = contents(out)
    shard = next(out.glob("train/*.arrow"))
    damage(shard)
    assert shard.name in pack(source, out, status=1).stderr
    pack(source, out, "--overwrite")
    assert contents(out) == before


def test_a_failed_replacement_keeps_the_old_dataset(source, out):
    before = contents(out)
    source.write_text("{")
    pack(source, out, "--overwrite", status=1)
    assert contents(out) == before


@pytest.mark.parametrize(
    "mine",
    ["new", "new/notes.txt", "new/tokenmill.json", "new.staging/notes.txt", "out/train/notes.txt"],
)
def test_files_that_no_manifest_vouches_for_are_never_removed(tmp_path, source, out, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("{}")
    before = contents(tmp_path)
    pack(source, tmp_path / mine[:3], "--overwrite", "--length", 4, status=1)
    assert contents(tmp_path) == before


def test_an_empty_folder_a_link_and_missing_parents_are_fine(tmp_path, source, out):
    (tmp_path / "empty").mkdir()
    (tmp_path / "target").mkdir()
    (tmp_path / "link").symlink_to("target")
    for name in ("empty", "link", "a/b/c"):
        pack(source, tmp_path / name)
        assert contents(tmp_path / name) == contents(out)
    assert (tmp_path / "link").is_symlink()
