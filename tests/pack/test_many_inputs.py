"""Past 10,000 inputs their list is a file beside the manifest, which no reader loads."""

import json

import pytest
import xxhash
from pack.packing import contents, fault_shim, manifest, pack
from pack.test_memory import peak_mib
from support import run_tokenmill

COUNT = 10_001
LIST = "tokenmill.inputs.jsonl"


def digest(data):
    blocks = [xxhash.xxh3_128_digest(data[i : i + 2**22]) for i in range(0, len(data), 2**22)]
    return xxhash.xxh3_128_hexdigest(b"".join(blocks))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    for number in range(COUNT):
        (folder / f"{number:05}.txt").write_text(f"text {number}")
    return folder


@pytest.fixture
def out(source, tmp_path):
    pack(source, tmp_path / "out")
    return tmp_path / "out"


def test_the_list_is_a_file_of_the_dataset(source, out):
    text = (out / LIST).read_bytes()
    entries = [json.loads(line) for line in text.splitlines()]
    assert [entry["name"] for entry in entries] == sorted(path.name for path in source.iterdir())
    assert (entries[7]["size"], entries[7]["digest"]) == (6, digest(b"text 7"))
    size = sum(entry["size"] for entry in entries)
    summary = {"path": LIST, "count": COUNT, "bytes": size, "digest": digest(text)}
    assert manifest(out)["contract"]["inputs"] == summary
    assert (out / "tokenmill.json").stat().st_size < 5000
    run_tokenmill("verify", out)
    (out / LIST).write_bytes(text.replace(b"00007", b"00008"))
    assert LIST in run_tokenmill("verify", out, status=1).stderr


def test_only_the_same_inputs_are_skipped(source, out):
    assert "up to date" in pack(source, out).stderr
    (source / "09000.txt").write_text("text 9001")
    assert "other inputs" in pack(source, out, status=1).stderr
    (source / "09000.txt").write_text("text 9000")


def test_tasks_write_the_same_list(source, out, tmp_path):
    planned, quick = tmp_path / "planned", fault_shim(tmp_path)
    run_tokenmill("plan", source, "-t", "bytes", "-o", planned, "--tasks", 2, env=quick)
    for task in range(2):
        run_tokenmill("work", planned, "--task", task, env=quick)
    run_tokenmill("finish", planned, env=quick)
    assert contents(planned) == contents(out)


def test_a_manifest_that_holds_a_long_list_itself_is_up_to_date(source, out):
    """The first release wrote every list that way."""
    facts = manifest(out)
    lines = (out / LIST).read_text().splitlines()
    (out / LIST).unlink()
    facts["contract"]["inputs"] = [json.loads(line) for line in lines]
    facts["files"] = [file for file in facts["files"] if file["path"] != LIST]
    contract = json.dumps(facts["contract"], sort_keys=True, separators=(",", ":"))
    facts["contract_digest"] = digest(contract.encode())
    head = json.dumps(facts, indent=2).removesuffix(facts["manifest_digest"] + '"\n}')
    (out / "tokenmill.json").write_text(head + digest(head.encode()) + '"\n}\n')
    assert "up to date" in pack(source, out).stderr


def test_reading_takes_no_more_memory_than_with_one_input(source, out, tmp_path):
    pack(source / "00000.txt", tmp_path / "one")
    assert peak_mib("inspect", out) < peak_mib("inspect", tmp_path / "one") + 4
