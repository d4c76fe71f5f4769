"""tar, ZIP and bzip2, and Common Crawl's WET files."""

import bz2
import gzip
import io
import json
import random
import tarfile
import zipfile

import pytest
from corpus.documents import documents, jsonl, manifest, refusal
from support import run_sanitized, run_tokenmill, shared_file

TEXTS = [f"text {i} {random.Random(i).random()}" for i in range(300)]
FILES = {
    "b/é.jsonl": jsonl(TEXTS[:100]),
    "README.md": b"About.",
    "a.jsonl.gz": gzip.compress(jsonl(TEXTS[100:200])),
    "._a.jsonl": b"\0",
    "c.jsonl.bz2": bz2.compress(jsonl(TEXTS[200:])),
}
KINDS = ["a.zip", "a.tar", "a.tar.gz", "a.tgz", "a.tar.bz2", "a.tar.xz"]


def archive(path, files):
    files = files.items() if isinstance(files, dict) else files
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as out:
            for name, data in files:
                out.writestr(name, data)
        return path
    with tarfile.open(
        path, f"w:{'gz' if path.suffix == '.tgz' else path.suffixes[-1][1:]}".removesuffix(":tar")
    ) as out:
        for name, data in files:
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(data)
            out.addfile(member, io.BytesIO(data))
    return path


@pytest.mark.parametrize("name", KINDS)
def test_an_archive_is_read_as_a_folder_in_its_own_order(tmp_path, name):
    path = archive(tmp_path / name, FILES)
    assert documents(path, "--threads", 3, chunk=500) == documents(tmp_path) == TEXTS
    assert documents(path / "b") == documents(path / "**/é.*") == TEXTS[:100]
    found = manifest(path)
    assert [file["name"] for file in found["contract"]["inputs"]] == [
        f"{name}/{member}" for member in ("b/é.jsonl", "a.jsonl.gz", "c.jsonl.bz2")
    ]
    assert found["sources"]["train"]["left_out"] == [{"name": "README.md", "reason": "metadata"}]


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_tasks_and_a_second_run_agree_with_one_process(tmp_path, name):
    job = [archive(tmp_path / name, FILES), "-t", "bytes", "-o"]
    run_tokenmill("pack", *job, tmp_path / "alone")
    assert "up to date" in run_tokenmill("pack", *job, tmp_path / "alone").stderr
    run_tokenmill("plan", *job, tmp_path / "tasks", "--tasks", 3)
    run_tokenmill("work", tmp_path / "tasks", "--task", 2)
    run_tokenmill("work", tmp_path / "tasks", "--task", 0)
    run_tokenmill("work", tmp_path / "tasks", "--task", 1)
    run_tokenmill("finish", tmp_path / "tasks")
    one, other = (tmp_path / folder / "tokenmill.json" for folder in ("alone", "tasks"))
    assert one.read_text() == other.read_text()


def test_refusals_name_the_member(tmp_path):
    bad = archive(tmp_path / "bad.zip", {"x/a.jsonl": jsonl(["one"]) + b"{}\n"})
    assert "bad.zip/x/a.jsonl:2: " in refusal(bad)
    assert "table.tar/a.parquet: " in refusal(archive(tmp_path / "table.tar", {"a.parquet": b"x"}))
    (tmp_path / "a.jsonl").write_bytes(jsonl(["one"]))
    assert "mixes formats" in refusal(tmp_path) and "mixes formats" in refusal(tmp_path / "*")


def test_splits_in_an_archive_are_kept_apart(tmp_path):
    path = archive(tmp_path / "a.zip", {"train.jsonl": jsonl("ab"), "val.jsonl": jsonl("c")})
    assert "mixes splits" in refusal(path)
    splits = manifest(path, "--validation-input", path / "val.jsonl")["splits"]
    assert [splits[name]["documents"] for name in ("train", "validation")] == [2, 1]


def test_the_last_version_of_an_appended_member_counts(tmp_path):
    files = [("a.txt", b"old"), ("b.txt", b"other"), ("a.txt", b"new")]
    assert documents(archive(tmp_path / "a.tar", files)) == ["other", "new"]


def test_a_tar_that_stops_between_members_is_truncated(tmp_path):
    path = archive(tmp_path / "a.tar", {"a.txt": b"one", "b.txt": b"two"})
    path.write_bytes(path.read_bytes()[:1024])
    assert "truncated" in refusal(path)


def test_bzip2_streams(tmp_path):
    first, second = bz2.compress(jsonl(TEXTS[:100])), bz2.compress(jsonl(TEXTS[100:]))
    path = tmp_path / "a.jsonl.bz2"
    path.write_bytes(first + bz2.compress(b"") + second)
    assert documents(path) == documents("-", input=path.read_bytes()) == TEXTS
    for damaged in (first + second[:3], first + second[:-1], first + b"x" + second, jsonl(TEXTS)):
        path.write_bytes(damaged)
        assert "a.jsonl.bz2" in refusal(path)


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.tar.bz2"])
def test_damage_never_gives_other_text(tmp_path, name):
    path = archive(tmp_path / name, {"a.jsonl": jsonl(TEXTS[:150]), "b.jsonl": jsonl(TEXTS[150:])})
    whole, generator = path.read_bytes(), random.Random(1)
    count = ["count", path, "-t", "bytes", "--json"]
    expected = run_tokenmill(*count).stdout
    for _ in range(12):
        at = generator.randrange(len(whole))
        flipped = whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]
        for damaged in (whole[:at], flipped):
            path.write_bytes(damaged)
            result = run_sanitized(*count, status=None)
            assert result.stdout == expected if result.returncode == 0 else name in result.stderr


def wet(*pages, kind="conversion"):
    return b"".join(
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://a/{i}\r\n"
        f"content-length: {len(page.encode())}\r\n\r\n{page}\r\n\r\n".encode()
        for i, page in enumerate(pages)
    )


@pytest.mark.parametrize("chunk", [None, 40, 300])
def test_wet_pages_are_kept_byte_for_byte(tmp_path, chunk):
    pages = ["one\n", "", "é\r\n\r\nWARC/1.0\r\nContent-Length: 1\r\n\r\n", *TEXTS[:20]]
    path = tmp_path / "a.warc.wet"
    path.write_bytes(wet("robots: classic", kind="warcinfo") + wet(*pages))
    assert documents(path, chunk=chunk) == pages
    assert documents(path, "--field", "url", chunk=chunk)[:2] == ["http://a/0", "http://a/1"]
    path.write_bytes(wet(*pages)[:-9])
    assert "truncated" in refusal(path)
    path.write_bytes(wet(*pages).replace(b"length: 4", b"length: 2"))
    assert "a.warc.wet:1: no WET record" in refusal(path)
    path.write_bytes(wet("<html>", kind="response"))
    assert "use the crawl's WET files" in refusal(path)


def test_a_real_wet_file():
    path = shared_file("data/sample.warc.wet.gz")
    records = gzip.decompress(path.read_bytes()).split(b"WARC/1.0\r\n")[2:]
    pages = [
        record.split(b"\r\n\r\n", 1)[1].removesuffix(b"\r\n\r\n").decode() for record in records
    ]
    assert len(pages) == 25 and documents(path, chunk=5000) == pages
    assert json.dumps(documents(path, "--field", "record_id")).count("urn:uuid:") == 25
