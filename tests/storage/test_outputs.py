"""An output in a store is the old dataset, the new one or none, whatever happens to its run."""

import itertools
import json
import shutil
import subprocess
import sys
import threading

import pytest
import tokenmill
from pack.packing import contents, pack, random_texts, write_jsonl
from storage.runs import SMALL_STEPS, noise, run_until
from support import run_sanitized, run_tokenmill

TEXTS = random_texts(1500)
SHARDED = ["--length", 64, "--shard-tokens", 20_000, "--threads", 2]


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", TEXTS)


def packed(source, folder, *flags):
    pack(source, folder, *flags)
    return contents(folder)


def local_work(tmp_path):
    return [path.name for path in (tmp_path / "cache/staging").iterdir()]


def machine(tmp_path, name):
    return {"TOKENMILL_CACHE": str(tmp_path / name), **SMALL_STEPS}


@pytest.mark.parametrize(
    "flags",
    [
        SHARDED,
        ["--format", "megatron", "--shuffle", "--validation", 100, "--checksum", "sha256"],
        ["--format", "npy", "--packing", "best-fit", "--dedup", "exact", *SHARDED],
        ["--format", "llmc", "--shard-tokens", 9000, "--validation", 700],
    ],
)
def test_the_store_gets_the_bytes_of_a_local_pack(bucket, source, tmp_path, flags):
    out = bucket / "my sets/100% a"
    run_sanitized("pack", source, "-t", "bytes", "-o", out + "/", *flags, env=SMALL_STEPS)
    assert bucket.contents("my sets/100% a") == packed(source, tmp_path / "local", *flags)
    assert bucket.names("my sets/100% a.") == local_work(tmp_path) == []
    run_sanitized("verify", out)


def test_a_pipe_and_curated_records(bucket, source, tmp_path):
    pack("-", bucket / "piped", *SHARDED, input=source.read_bytes(), env=SMALL_STEPS)
    pack("-", tmp_path / "piped", *SHARDED, input=source.read_bytes())
    assert bucket.contents("piped") == contents(tmp_path / "piped")
    result = tokenmill.curate(source, bucket / "clean", where="text|length > 20")
    tokenmill.curate(source, tmp_path / "clean", where="text|length > 20")
    assert bucket.contents("clean") == contents(tmp_path / "clean")
    assert result.path == bucket / "clean"
    assert tokenmill.count(result, "bytes")["documents"] == result.documents


def test_shards_leave_the_disk_as_they_are_finished(bucket, proxy, source, tmp_path):
    on_disk = []

    def look(request):
        if request.writes:
            on_disk.append(len(list((tmp_path / "cache").glob("staging/*/dataset/train/*"))))

    proxy.fault = look
    pack(
        source,
        bucket / "out",
        "--length",
        64,
        "--shard-tokens",
        4000,
        "--threads",
        1,
        env=SMALL_STEPS,
    )
    assert max(on_disk) <= 8 < len(bucket.names("out/train/")) / 3
    written = [one.key for one in proxy.requests if one.method == "PUT"]
    assert written[-1] == "out/tokenmill.json"


def is_change(request):
    return request.writes or request.method == "DELETE"


def test_a_kill_at_any_change_leaves_old_new_or_none_and_resumes(bucket, proxy, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", TEXTS[:500])
    flags = ["--format", "raw", "--shard-tokens", 16_000, "--threads", 1, "--no-trace"]
    old = packed(source, tmp_path / "old", *flags, "--length", 32)
    new = packed(source, tmp_path / "new", *flags, "--length", 64)
    seen = []
    for last in itertools.count():
        out, changes = f"out{last}", itertools.count()
        bucket.put_folder(out, tmp_path / "old")
        command = ["pack", source, "-t", "bytes", "-o", bucket / out, *flags, "--length", 64]
        if not run_until(
            proxy,
            lambda one: is_change(one) and next(changes) == last,  # noqa: B023
            *command,
            "--overwrite",
            env=SMALL_STEPS,
        ):
            break
        found = bucket.contents(out)
        seen.append("old" if found == old else "new" if found == new else "none")
        if seen[-1] == "none":
            assert "tokenmill.json" not in found
            assert found.items() <= old.items() or found.items() <= new.items()
        run_tokenmill(*command, *["--overwrite"] * (seen[-1] == "old"), env=SMALL_STEPS)
        assert bucket.contents(out) == new
        assert bucket.names(f"{out}.") == local_work(tmp_path) == []
    assert [state for state, _ in itertools.groupby(seen)] == ["old", "none", "new"]


def test_a_kill_inside_an_upload_in_parts_sends_no_finished_shard_again(bucket, proxy, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", noise(160, 100_000))
    flags = ["--length", 1024, "--shard-tokens", 5_000_000, "--threads", 2]
    command = ["pack", source, "-t", "bytes", "-o", bucket / "out", *flags]
    begun = []

    def is_in_third_shard(request):
        if "uploads" in request.query:
            begun.append(request.key)
        return len(begun) >= 3 and "partNumber" in request.query and request.key == begun[2]

    assert run_until(
        proxy, is_in_third_shard, *command, env={"TOKENMILL_CHECKPOINT_BYTES": "1000000"}
    )
    assert "not finished yet" in run_tokenmill("verify", bucket / "out", status=1).stderr
    proxy.requests.clear()
    assert "esumed" in run_tokenmill(*command).stderr
    assert begun[0] not in {one.key for one in proxy.requests if "partNumber" in one.query}
    assert bucket.contents("out") == packed(source, tmp_path / "local", *flags)


def test_a_run_whose_uploads_were_removed_starts_over(bucket, proxy, source, tmp_path):
    command = ["pack", source, "-t", "bytes", "-o", bucket / "out", *SHARDED]
    assert run_until(
        proxy, lambda one: one.writes and one.key.endswith(".lock"), *command, env=SMALL_STEPS
    )
    for key in bucket.names("out.staging/"):
        bucket.remove(key)
    assert "starting over" in run_tokenmill(*command).stderr
    assert bucket.contents("out") == packed(source, tmp_path / "local", *SHARDED)


@pytest.mark.parametrize("fault", [503, "drop", "lose the reply"])
def test_passing_faults_are_outlasted(bucket, proxy, source, tmp_path, fault):
    failed = set()

    def fail_each_once(request):
        if not is_change(request) or (request.method, request.key) in failed:
            return None
        failed.add((request.method, request.key))
        return fault

    proxy.fault = fail_each_once
    flags = ["--length", 64, "--shard-tokens", 70_000, "--no-trace", "--format", "raw"]
    pack(source, bucket / "out", *flags, env=SMALL_STEPS)
    assert bucket.contents("out") == packed(source, tmp_path / "local", *flags)
    assert bucket.names("out.") == []


def test_keys_that_may_not_write_fail_before_the_work(bucket, proxy, source):
    address = bucket.put("in.jsonl", source)
    proxy.fault = lambda one: 403 if is_change(one) else None
    assert "cannot write: the server replied 403" in pack(address, bucket / "out", status=1).stderr
    assert proxy.bytes_read() == 0


def run_beside(proxy, is_moment, other):
    """Runs `other` to its end while the first request for which `is_moment` holds waits."""
    results, once = [], threading.Lock()

    def pause(request):
        if is_moment(request) and once.acquire(blocking=False):
            results.append(other())

    proxy.fault = pause
    return results


def test_two_machines_cannot_mix_their_files(bucket, proxy, source, tmp_path):
    def run(name, seed, **how):
        flags = [*SHARDED, "--shuffle", "--seed", seed, "--overwrite"]
        return pack(source, bucket / "out", *flags, env=machine(tmp_path, name), **how)

    beside = run_beside(
        proxy, lambda one: one.writes and one.key.startswith("out/"), lambda: run("b", 2, status=1)
    )
    run("a", 1)
    assert "another run is publishing it" in beside[0].stderr
    for seed in (1, 2):
        local = packed(source, tmp_path / f"local{seed}", *SHARDED, "--shuffle", "--seed", seed)
        assert bucket.contents("out") == local
        run("b", 2)
    assert bucket.names("out.") == []


@pytest.mark.parametrize(("length", "status"), [(64, 0), (32, 1)])
def test_a_dataset_that_appears_meanwhile_is_kept(bucket, proxy, source, tmp_path, length, status):
    def run(name, length, **how):
        return pack(source, bucket / "out", "--length", length, env=machine(tmp_path, name), **how)

    run_beside(proxy, lambda one: one.writes and one.key.endswith(".lock"), lambda: run("b", 64))
    result = run("a", length, status=status)
    assert ("appeared during the run" in result.stderr) == bool(status)
    assert bucket.contents("out") == packed(source, tmp_path / "local", "--length", 64)
    assert bucket.names("out.staging/tokenmill.lock") == []


def test_two_runs_on_one_machine_exclude_each_other(bucket, proxy, source):
    beside = run_beside(proxy, is_change, lambda: pack(source, bucket / "out", status=1))
    pack(source, bucket / "out")
    assert "another run is writing it" in beside[0].stderr


def test_another_machine_completes_only_the_same_dataset(bucket, proxy, source, tmp_path):
    command = ["pack", source, "-t", "bytes", "-o", bucket / "out", *SHARDED]
    assert run_until(proxy, lambda one: one.writes and one.key == "out/tokenmill.json", *command)
    other = run_tokenmill(*command, "--shuffle", env=machine(tmp_path, "b"), status=1)
    assert "out.staging/tokenmill.lock" in other.stderr
    run_tokenmill(*command, env=machine(tmp_path, "c"))
    assert bucket.contents("out") == packed(source, tmp_path / "local", *SHARDED)


def test_a_run_that_still_removes_files_is_not_taken_over(bucket, proxy, source, tmp_path):
    def run(name, **how):
        flags = [*SHARDED, "--overwrite"]
        return pack(source, bucket / "out", *flags, env=machine(tmp_path, name), **how)

    pack(source, bucket / "out", "--length", 32)
    beside = run_beside(
        proxy,
        lambda one: "delete" in one.query or (one.method, one.key[:4]) == ("DELETE", "out/"),
        lambda: run("b", status=1),
    )
    run("a")
    assert "another run is publishing it" in beside[0].stderr
    assert bucket.contents("out") == packed(source, tmp_path / "local", *SHARDED)


@pytest.mark.parametrize("twin", ["scheme", "image"])
def test_a_shared_cache_does_not_make_two_runs_one(bucket, proxy, source, tmp_path, twin):
    pack(source, bucket / "trial")
    shutil.copytree(tmp_path / "cache", tmp_path / "copy", symlinks=True)
    out = bucket / "out"
    other, env = (
        (out.replace("s3", "s3a"), {}) if twin == "scheme" else (out, machine(tmp_path, "copy"))
    )
    beside = run_beside(
        proxy,
        lambda one: one.writes and one.key.startswith("out/"),
        lambda: pack(source, other, *SHARDED, "--shuffle", env=env, status=1),
    )
    pack(source, out, *SHARDED)
    assert "another run is publishing it" in beside[0].stderr
    assert bucket.contents("out") == packed(source, tmp_path / "local", *SHARDED)


def test_a_pipe_s_run_that_failed_while_publishing_leaves_no_block(bucket, proxy, source):
    proxy.fault = lambda one: 403 if one.writes and one.key == "out/tokenmill.json" else None
    pack("-", bucket / "out", *SHARDED, input=source.read_bytes(), status=1)
    proxy.fault = lambda _: None
    pack("-", bucket / "out", "--length", 32, input=source.read_bytes())
    run_tokenmill("verify", bucket / "out")
    assert bucket.names("out.") == []


def test_an_output_that_holds_its_input_is_refused(bucket, source):
    run_tokenmill("curate", source, "-o", bucket / "clean")
    before = bucket.contents("clean")
    again = ["curate", bucket / "clean", "-o", bucket / "clean", "--dedup", "exact", "--overwrite"]
    assert "holds the input" in run_tokenmill(*again, status=1).stderr
    assert bucket.contents("clean") == before


def test_a_half_published_output_is_no_input(bucket, proxy, source):
    command = ["curate", source, "-o", bucket / "clean"]
    assert run_until(proxy, lambda one: one.writes and one.key == "clean/tokenmill.json", *command)
    spellings = ("clean", "clean/", "clean/kept", "clean/kept/*.jsonl", "clean/*/*.jsonl")
    for key in spellings:
        result = run_tokenmill("count", bucket / key, "-t", "bytes", status=1)
        assert f"{bucket / 'clean'}: is not finished yet" in result.stderr
    run_tokenmill(*command)
    for key in spellings[:4]:
        assert tokenmill.count(bucket / key, "bytes")["documents"] == len(TEXTS)


def test_what_the_user_put_beside_or_inside_an_output_stays(bucket, proxy, source):
    kept = {"out.staging/plan/notes.txt": b"a", "out.staging/plan/mine/b": b"b", "out/.keep": b""}
    for key, content in kept.items():
        bucket.put(key, content)
    pack(source, bucket / "out")
    assert {key: bucket.get(key) for key in kept} == kept
    bucket.put("out/mine/deep/cache-1.arrow", b"mine")
    result = pack(source, bucket / "out", "--length", 8, "--overwrite", status=1)
    assert "cache-1.arrow: is not in the manifest" in result.stderr


def test_the_markers_of_empty_folders_are_no_files(bucket, source):
    bucket.put("in/a.jsonl", source)
    for key in ("in/old.parquet/", "out/", "out/validation/"):
        bucket.put(key, b"")
    pack(bucket / "in", bucket / "out", "--length", 32)
    pack(bucket / "in", bucket / "out", "--length", 64, "--overwrite")
    run_tokenmill("verify", bucket / "out")


def test_other_people_s_objects_are_never_replaced(bucket, proxy, source):
    def refusal(key):
        return pack(source, bucket / key, "--overwrite", "--length", 8, status=None).stderr

    bucket.put("notes/a.txt", b"mine")
    assert "has no tokenmill.json" in refusal("notes")
    assert "is a file" in refusal("notes/a.txt")
    assert "whole bucket" in refusal("")
    pack(source, bucket / "out")
    bucket.put("out/train/notes.txt", b"mine")
    assert "notes.txt: is not in the manifest" in refusal("out")
    command = ["pack", source, "-t", "bytes", "-o", bucket / "half"]
    assert run_until(proxy, lambda one: one.writes and one.key == "half/tokenmill.json", *command)
    bucket.put("half/notes.txt", b"mine")
    assert "has no tokenmill.json" in refusal("half")
    kept = ("notes/a.txt", "out/train/notes.txt", "half/notes.txt")
    assert {bucket.get(key) for key in kept} == {b"mine"}


def test_a_rerun_downloads_no_shard_unless_one_was_touched(bucket, proxy, source, tmp_path):
    pack(source, bucket / "out", *SHARDED)
    whole = bucket.contents("out")
    proxy.requests.clear()
    proxy.fault = lambda one: 403 if is_change(one) else None
    assert "up to date" in pack(source, bucket / "out", *SHARDED).stderr
    assert proxy.bytes_read("out/train") == 0
    proxy.fault = lambda _: None
    name = json.loads(whole["tokenmill.json"])["splits"]["train"]["shards"][1]["path"]
    bucket.put(f"out/{name}", whole[name][:-100] + b"\1" + whole[name][-99:])
    assert "content has changed" in pack(source, bucket / "out", *SHARDED, status=1).stderr
    assert "content has changed" in run_tokenmill("verify", bucket / "out", status=1).stderr
    pack(source, bucket / "out", *SHARDED, "--overwrite")
    assert bucket.contents("out") == whole


def test_an_output_inside_its_input_is_not_read(bucket, proxy, source, tmp_path):
    bucket.put("data/in.jsonl", source)
    command = ["curate", bucket / "data", "-o", bucket / "data/clean"]
    assert run_until(proxy, lambda one: one.writes and one.key.endswith("tokenmill.json"), *command)
    run_tokenmill(*command)
    assert "up to date" in run_tokenmill(*command).stderr
    assert bucket.get("data/clean/kept/train.jsonl").count(b"\n") == len(TEXTS)


def test_a_copy_past_the_store_s_limit_goes_in_parts(bucket, proxy):
    content = "".join(noise(100, 100_000)).encode()
    source = bucket.put("from", content)
    # In a process of its own, since obstore's threads would not survive this one's forks.
    code = (
        "import sys; from tokenmill.storage import _client; _client.MOST_COPIED_BYTES = 1000; "
        "_client.Place(sys.argv[1]).copy(*sys.argv[2:])"
    )
    subprocess.run(
        [sys.executable, "-c", code, bucket / "to", source, str(len(content))], check=True
    )
    assert bucket.get("to") == content
    assert sum("partNumber" in one.query for one in proxy.requests) == 2
