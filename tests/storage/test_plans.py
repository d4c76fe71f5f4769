"""A plan in a store, whose tasks share no folder."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cluster.planning import isolated
from pack.packing import contents, random_texts
from storage.runs import SMALL_STEPS, jsonl, run_until
from storage.servers import KEY, MINIO, SECRET
from support import run_sanitized, run_tokenmill

TEXTS = random_texts(1500)
TASKS = 3
_machines = itertools.count()


def on_new_machine(tmp_path):
    return {"TOKENMILL_CACHE": str(tmp_path / f"machine-{next(_machines)}"), **SMALL_STEPS}


@pytest.fixture
def job(bucket, tmp_path):
    pq.write_table(pa.table({"text": TEXTS[:300]}), tmp_path / "b.parquet", row_group_size=50)
    inputs = [bucket.put("a.jsonl", jsonl(TEXTS)), bucket.put("b.parquet", tmp_path / "b.parquet")]
    return [*inputs, "-t", "bytes", "--shard-tokens", 20_000]


def state_of(out):
    return json.loads(run_tokenmill("inspect", out, "--json").stdout)["plan"]["phases"]


def encode_all(out, tmp_path):
    for task in range(TASKS):
        run_tokenmill("work", out, "--task", task, env=on_new_machine(tmp_path))


@pytest.mark.parametrize(
    "flags",
    [
        ["--length", 64, "--format", "npy"],
        [
            "--length",
            256,
            "--packing",
            "best-fit",
            "--shuffle",
            "--validation",
            50,
            "--dedup",
            "near",
        ],
    ],
)
def test_tasks_give_the_bytes_of_one_pack(bucket, job, tmp_path, flags):
    out = bucket / "out"
    run_sanitized("plan", *job, *flags, "-o", out, "--tasks", TASKS, env=on_new_machine(tmp_path))
    for phase in state_of(out):
        for task in reversed(range(phase["tasks"])):
            work = ["work", out, "--phase", phase["name"], "--task", task]
            run_sanitized(*work, env=on_new_machine(tmp_path))
    assert all(phase["done"] == phase["tasks"] for phase in state_of(out))
    stored = b"".join(bucket.contents("out.staging").values())
    assert KEY.encode() not in stored and SECRET.encode() not in stored
    run_sanitized("finish", out, env=on_new_machine(tmp_path))
    run_tokenmill("pack", *job, *flags, "-o", tmp_path / "alone")
    assert bucket.contents("out") == contents(tmp_path / "alone")
    assert bucket.names("out.") == []
    assert "up to date" in run_tokenmill("plan", *job, *flags, "-o", out, "--tasks", 2).stderr


def test_tasks_and_finish_are_killed_and_run_twice(bucket, proxy, job, tmp_path):
    out = bucket / "out"
    run_tokenmill("plan", *job, "-o", out, "--tasks", TASKS)
    assert run_until(proxy, lambda one: one.key.endswith(".done"), "work", out, "--task", 0)
    assert [state_of(out)[0][key] for key in ("done", "started")] == [0, 1]
    assert "3 of 3 encoding tasks are missing" in run_tokenmill("finish", out, status=1).stderr
    assert "has a plan" in run_tokenmill("pack", *job, "-o", out, status=1).stderr

    def let_a_rival_win(request):
        if request.writes and request.key.endswith(".done"):
            proxy.fault = lambda _: None
            run_tokenmill("work", out, "--task", 1, env=on_new_machine(tmp_path))

    proxy.fault = let_a_rival_win
    run_tokenmill("work", out, "--task", 1)
    assert len({key.split("/")[-2] for key in bucket.names() if "/encode-1/" in key}) == 1
    encode_all(out, tmp_path)
    refused = run_tokenmill("plan", *job, "--shuffle", "-o", out, "--tasks", TASKS, status=1)
    assert "holds finished tasks" in refused.stderr
    for is_last in (
        lambda one: one.writes and one.key == "out/tokenmill.json",
        lambda one: one.key.endswith("plan/job") and "out/tokenmill.json" in bucket.names("out/"),
    ):
        assert run_until(proxy, is_last, "finish", out, env=on_new_machine(tmp_path))
    run_tokenmill("finish", out, env=on_new_machine(tmp_path))
    run_tokenmill("pack", *job, "-o", tmp_path / "alone")
    assert bucket.contents("out") == contents(tmp_path / "alone")
    assert bucket.names("out.") == []


def test_lost_files_are_made_again_and_a_changed_input_is_refused(bucket, job, tmp_path):
    out = bucket / "out"
    run_tokenmill("plan", *job, "-o", out, "--tasks", TASKS)
    encode_all(out, tmp_path)
    run_tokenmill("work", out, "--phase", "assemble", "--task", 0)
    bucket.remove(next(key for key in bucket.names() if "/uploads/" in key))
    assert "again" in run_tokenmill("finish", out, status=1).stderr
    bucket.remove(next(key for key in bucket.names() if "/encode-1/" in key and "ids" in key))
    assert "must be done again" in run_tokenmill("finish", out, status=1).stderr
    bucket.put("a.jsonl", jsonl(TEXTS[::-1]))
    assert "since the plan was made" in run_tokenmill("work", out, "--task", 1, status=1).stderr
    bucket.put("a.jsonl", jsonl(TEXTS))
    encode_all(out, tmp_path)
    run_tokenmill("finish", out)
    run_tokenmill("verify", out)


def test_slurm_s_scripts_go_to_the_working_folder(bucket, job, tmp_path):
    out, scripts = bucket / "sets/my set", tmp_path / "my set.slurm"
    plan = ["plan", *job, "-o", out, "--tasks", 1, "--memory", "200MiB", "--slurm"]
    assert run_tokenmill(*plan, cwd=tmp_path).stdout == f"{scripts}/submit.sh\n"
    assert "#SBATCH --mem=712M\n" in (scripts / "encode.sbatch").read_text()
    for step in ("encode", "finish"):
        env = os.environ | {"SLURM_ARRAY_TASK_ID": "0"}
        subprocess.run(["sh", scripts / f"{step}.sbatch"], env=env, check=True)
    assert len(list((scripts / "logs").iterdir())) == 2
    run_tokenmill("verify", out)


def test_slurm_leaves_room_for_the_client_of_remote_inputs(job, tmp_path):
    run_tokenmill(
        "plan", *job, "-o", tmp_path / "out", "--tasks", 1, "--memory", "200MiB", "--slurm"
    )
    assert "#SBATCH --mem=712M\n" in (tmp_path / "out.slurm/encode.sbatch").read_text()


@pytest.mark.skipif(not MINIO.exists(), reason="MinIO is absent; `make test` installs it")
def test_on_ray_with_no_shared_folder(tmp_path):
    # See cluster/test_ray.py for what keeps Ray on this machine.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    with tempfile.TemporaryDirectory() as short:
        environment = os.environ | {
            "HOME": str(tmp_path),
            "RAY_TMPDIR": short,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "PYTHONPATH": os.pathsep.join(
                [os.environ["PYTHONPATH"], str(Path(__file__).parents[1])]
            ),
        }
        command = isolated(sys.executable, Path(__file__).with_name("ray_driver.py"), tmp_path)
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr
