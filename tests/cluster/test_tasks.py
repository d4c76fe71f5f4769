"""Tasks that are missing, killed, repeated or late, and plans that meet other work."""

import itertools
import os
import shutil
import signal
import subprocess

import pytest
from cluster.planning import encode_all, packed_alone, plan, progress, run_plan, work
from pack.packing import contents, pack, random_texts, write_jsonl
from support import BUILD, run_sanitized, run_tokenmill, tokenizer_folder

FLAGS = ["-t", "bytes", "--shuffle", "--shard-tokens", "3000", "--threads", "1"]


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", random_texts(150))


@pytest.fixture
def out(tmp_path, source):
    plan(tmp_path / "out", 3, source, *FLAGS)
    return tmp_path / "out"


@pytest.fixture
def expected(tmp_path, source):
    return packed_alone(tmp_path, source, *FLAGS)


def task_folder(out, name):
    return next(out.with_suffix(".staging").glob(f"plan/*/{name}"))


def test_missing_tasks_are_named_and_shown(tmp_path, source):
    out = tmp_path / "out"
    plan(out, 9, source, "-t", "bytes", "--length", 16)
    for task in (1, 4, 8):
        work(out, task)
    for step in (["finish", out], ["work", out, "--phase", "assemble", "--task", 0]):
        message = run_tokenmill(*step, status=1).stderr
        assert "6 of 9 encoding tasks are missing: 0,2,3,5-7;" in message
    assert not out.exists()
    shown = progress(out)
    assert shown["phases"] == [
        {"name": "encode", "tasks": 9, "done": 3, "started": 0, "missing": "0,2,3,5-7"},
        {"name": "assemble", "tasks": 9, "done": 0, "started": 0, "missing": "0-8"},
    ]
    assert shown["encoded_bytes"] == sum(shown["task_bytes"][task] for task in (1, 4, 8))
    for path in (out, f"{out}.staging/"):
        assert "3 of 9 done; missing: 0,2,3,5-7" in run_tokenmill("inspect", path).stdout
    encode_all(out)
    assert progress(out)["documents"] == 150


def test_finish_writes_no_ids_once_the_tasks_have(tmp_path, out, source, expected, quick_sync):
    for phase in progress(out)["phases"]:
        for task in range(phase["tasks"]):
            work(out, task, phase["name"])
        source.unlink(missing_ok=True)
    shards = [len(list(task_folder(out, f"assemble-{i}").rglob("*.arrow"))) for i in range(3)]
    assert max(shards) - min(shards) <= 1 <= min(shards)
    run_tokenmill("finish", out, env=quick_sync | {"FAULT_LOG": str(tmp_path / "log")})
    changes = (tmp_path / "log").read_text().splitlines()
    written = {line for line in changes if line.startswith("write") and line.endswith(".arrow")}
    assert len(written) == 1, "only the last shard is closed"
    assert contents(out) == expected


@pytest.mark.parametrize(
    ("kind", "stride"),
    [
        ("kill", 5),
        ("full", 7),
        *(pytest.param(k, 1, marks=pytest.mark.slow) for k in ("kill", "full")),
    ],
)
def test_a_fault_at_any_step(tmp_path, source, expected, quick_sync, kind, stride):
    """Each command meets the fault at one of its changes to the disk, and is then run again."""
    out = tmp_path / "out"
    commands = [
        ["plan", source, *FLAGS, "-o", out, "--tasks", 2],
        *(["work", out, "--task", task] for task in (0, 1)),
        *(["work", out, "--task", 0, "--phase", phase] for phase in ("deal", "sort", "assemble")),
        ["finish", out],
    ]
    for step in itertools.count(1, stride):
        fault = quick_sync | {"FAULT_KIND": kind, "FAULT_STEP": str(step)}
        struck = False
        for command in commands:
            if run_tokenmill(*command, env=fault, status=None).returncode != 0:
                struck = True
                assert contents(out) in (None, expected)
                run_tokenmill(*command, env=quick_sync)
        assert contents(out) == expected, step
        if not struck:
            break
        shutil.rmtree(out)
        shutil.rmtree(out.with_suffix(".staging"), ignore_errors=True)
    assert step > 40


def start_and_stop(environment, *arguments):
    """A process that has written a part of its files, and waits for SIGCONT."""
    environment = os.environ | environment | {"FAULT_KIND": "stop", "FAULT_AFTER_BYTES": "100"}
    process = subprocess.Popen([BUILD / "tokenmill", *map(str, arguments)], env=environment)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    return process


@pytest.mark.parametrize("outlives_the_run", [False, True])
@pytest.mark.parametrize("phase", ["encode", "deal", "sort", "assemble"])
def test_a_task_that_runs_twice_at_once(out, expected, quick_sync, phase, outlives_the_run):
    phases = {step["name"]: step["tasks"] for step in progress(out)["phases"]}
    for earlier in itertools.takewhile(phase.__ne__, phases):
        for task in range(phases[earlier]):
            work(out, task, earlier, env=quick_sync)
    slow = start_and_stop(quick_sync, "work", out, "--phase", phase, "--task", 1)
    try:
        assert [step["name"] for step in progress(out)["phases"] if step["started"]] == [phase]
        work(out, 1, phase, env=quick_sync)
        if outlives_the_run:
            run_plan(out, env=quick_sync)
    finally:
        slow.send_signal(signal.SIGCONT)
    assert slow.wait() == 0
    if not outlives_the_run:
        run_plan(out, env=quick_sync)
    assert contents(out) == expected
    assert not out.with_suffix(".staging").exists()


def test_many_processes_at_once(out, expected):
    for phase in ("encode", "assemble"):
        command = [BUILD / "tokenmill", "work", out, "--phase", phase, "--task"]
        processes = [subprocess.Popen([*command, task]) for task in "012210"]
        assert [process.wait() for process in processes] == [0] * 6
    run_tokenmill("finish", out)
    assert contents(out) == expected


def test_steps_after_the_end_do_nothing(out, source, expected):
    run_plan(out)
    assert "is complete" in work(out, 2).stderr
    assert "is complete" in run_tokenmill("finish", out).stderr
    assert "up to date" in plan(out, 5, source, *FLAGS).stderr
    assert "up to date" in run_tokenmill("pack", source, *FLAGS, "-o", out).stderr
    assert contents(out) == expected
    assert not out.with_suffix(".staging").exists()


@pytest.mark.parametrize("name", ["0.ids", "0.index", "receipt", "digests"])
def test_a_damaged_task_is_named_and_done_again(out, expected, name):
    encode_all(out)
    os.truncate(task_folder(out, "encode-1") / "done" / name, 20)
    message = run_sanitized("finish", out, status=1).stderr
    assert "missing: 1;" in message or "run encoding task 1 again" in message
    work(out, 1)
    run_sanitized("finish", out)
    assert contents(out) == expected


def test_a_lost_shard_is_assembled_again(out, expected):
    encode_all(out)
    work(out, 0, "assemble")
    next(task_folder(out, "assemble-0").rglob("*.arrow")).unlink()
    assert "again" in run_tokenmill("finish", out, status=1).stderr
    run_tokenmill("finish", out)
    assert contents(out) == expected


def test_an_input_that_changed_is_refused(tmp_path, out, source):
    work(out, 0)
    source.write_text(source.read_text().replace("mill", "pond"))
    os.utime(source, (1, 1))
    assert "in.jsonl: has changed since the plan was made" in work(out, 1, status=1).stderr
    assert "--overwrite" in plan(out, 3, source, *FLAGS, status=1).stderr
    plan(out, 3, source, *FLAGS, "--overwrite")
    run_plan(out)
    assert contents(out) == packed_alone(tmp_path, source, *FLAGS)


def test_tasks_use_the_pinned_tokenizer(tmp_path, source):
    folder, out = shutil.copytree(tokenizer_folder("gpt2"), tmp_path / "gpt2"), tmp_path / "out"
    expected = packed_alone(tmp_path, source, "-t", folder)
    plan(out, 2, source, "-t", folder)
    shutil.rmtree(folder)
    pinned = task_folder(out, "tokenizer.json")
    original = pinned.read_bytes()
    pinned.write_bytes(original.replace(b'"mill"', b'"miII"'))
    assert "no longer holds the tokenizer that was planned" in work(out, 0, status=1).stderr
    pinned.write_bytes(original)
    run_plan(out)
    assert contents(out) == expected


def test_finished_tasks_are_not_lost_to_another_command(out, source, expected):
    work(out, 0)
    assert "has a plan for many machines" in pack(source, out, status=1).stderr
    assert "finished tasks" in plan(out, 4, source, *FLAGS, status=1).stderr
    plan(out, 3, source, *FLAGS)
    assert "nothing is left" in work(out, 0).stderr
    run_plan(out)
    assert contents(out) == expected


def test_an_old_dataset_stays_until_finish(tmp_path, source, expected):
    out = tmp_path / "out"
    pack(source, out, "--format", "raw")
    old = contents(out)
    assert "--overwrite" in plan(out, 2, source, *FLAGS, status=1).stderr
    assert not out.with_suffix(".staging").exists()
    plan(out, 2, source, *FLAGS, "--overwrite")
    for task in (0, 1):
        work(out, task)
    work(out, 1, "assemble")
    assert contents(out) == old
    assert "out.staging" in run_tokenmill("inspect", out).stderr
    run_tokenmill("finish", out)
    assert contents(out) == expected


@pytest.mark.parametrize("name", ["in.jsonl", "in.csv"])
def test_a_bad_record_is_reported_with_its_line_in_the_whole_file(tmp_path, name):
    is_csv = name.endswith("csv")
    lines = [b"text"] * is_csv + [b"a line" if is_csv else b'{"text": "a line"}'] * 3000
    lines[2899] = b"\xff"
    (tmp_path / name).write_bytes(b"\n".join(lines))
    out = tmp_path / "out"
    plan(out, 2, tmp_path / name, "-t", "bytes")
    work(out, 0)
    assert f"{name}:2900: " in work(out, 1, status=1).stderr
    plan(out, 2, tmp_path / name, "-t", "bytes", "--on-error", "skip", "--overwrite")
    assert f"skipped 1 bad record, such as {tmp_path / name}:2900: " in run_plan(out).stderr


def test_refusals(tmp_path, out, source):
    assert "they are 0 to 2" in work(out, 3, status=2).stderr
    assert "has no plan" in work(tmp_path / "other", 0, status=1).stderr
    assert "standard input" in plan(tmp_path / "other", 2, "-", "-t", "bytes", status=2).stderr
    assert "--tasks" in plan(tmp_path / "other", 10_001, source, "-t", "bytes", status=2).stderr
    os.truncate(out.with_suffix(".staging") / "plan" / "job", 100)
    assert "is damaged" in run_sanitized("work", out, "--task", 0, status=1).stderr
    assert sorted(os.listdir(tmp_path)) == ["in.jsonl", "out.staging"]


def test_a_split_too_short_for_a_row(tmp_path, source):
    plan(tmp_path / "out", 2, source, "-t", "bytes", "--length", "1M")
    encode_all(tmp_path / "out")
    message = run_sanitized("finish", tmp_path / "out", status=1).stderr
    assert message == pack(source, tmp_path / "alone", "--length", "1M", status=1).stderr
