"""The scripts of `plan --slurm`, under a shell and on a real Slurm."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cluster.planning import isolated, packed_alone, plan, progress
from pack.packing import contents, random_texts, write_jsonl

FLAGS = ["-t", "bytes", "--shuffle", "--shard-tokens", "3000", "--threads", "2"]
AWKWARD = 'it\'s $(touch pwned) `touch pwned` "%j" \\ *\n#SBATCH --hold é'


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", random_texts(300))


def plan_for_slurm(source, out, tasks):
    return plan(out.name, tasks, source, *FLAGS, "--slurm", cwd=out.parent).stdout[:-1]


def test_paths_stay_text_in_the_scripts(tmp_path, source):
    out = tmp_path / AWKWARD
    submit = Path(plan_for_slurm(source, out, 2))
    assert submit == tmp_path / f"{AWKWARD}.slurm" / "submit.sh"
    steps = [(phase["name"], phase["tasks"]) for phase in progress(out)["phases"]]
    for name, tasks in [*steps, ("finish", 1)]:
        for task in range(tasks):
            script = submit.with_name(f"{name}.sbatch")
            environment = os.environ | {"SLURM_ARRAY_TASK_ID": str(task)}
            subprocess.run(["sh", script], env=environment, cwd=tmp_path, check=True)
    assert contents(out) == packed_alone(tmp_path, source, *FLAGS)
    assert not list(tmp_path.rglob("pwned"))


def test_an_array_stays_within_the_usual_limit(tmp_path, source):
    out = tmp_path / "out"
    plan(out, 1002, source, "-t", "bytes", "--length", 8, "--slurm")
    script = tmp_path / "out.slurm" / "encode.sbatch"
    assert "#SBATCH --array=0-999\n" in script.read_text()
    subprocess.run(["sh", script], env=os.environ | {"SLURM_ARRAY_TASK_ID": "1"}, check=True)
    assert progress(out)["phases"][0]["missing"] == "0,2-1000"


def run_on_slurm(folder, submit):
    """Returns the name and final state of each job that ran or was cancelled."""
    if not shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip("Slurm is absent; `make test-slow` installs it")
    folder.mkdir()
    node = Path(__file__).with_name("slurm_node.sh")
    subprocess.run(isolated("sh", node, folder, submit), check=True, timeout=180)
    listening = [line.split()[3] for line in (folder / "listening.txt").read_text().splitlines()]
    assert listening
    assert all(address.startswith("127.0.0.1:") for address in listening)
    return re.findall(r" Name=tokenmill-(\w+) JobState=(\w+)", (folder / "jobs.txt").read_text())


def test_on_slurm(tmp_path, source):
    out = tmp_path / AWKWARD
    jobs = run_on_slurm(tmp_path / "slurm", plan_for_slurm(source, out, 3))
    steps = ["encode"] * 3 + ["deal"] * 3 + ["sort"] * 3 + ["measure"] + ["assemble"] * 3
    assert jobs == [(name, "COMPLETED") for name in [*steps, "finish"]]
    assert contents(out) == packed_alone(tmp_path, source, *FLAGS)
    assert len(list((tmp_path / f"{AWKWARD}.slurm" / "logs").iterdir())) == len(jobs)
    assert not list(tmp_path.rglob("pwned"))


@pytest.mark.slow
def test_a_failed_task_stops_the_later_steps_until_it_is_submitted_again(tmp_path, source):
    out, held_out = tmp_path / "out", write_jsonl(tmp_path / "held-out.jsonl", ["one", "two"])
    arguments = [source, "-t", "bytes", "--length", 4, "--validation-input", held_out]
    submit = plan(out, 3, *arguments, "--slurm").stdout[:-1]
    held_out.rename(tmp_path / "away")
    jobs = run_on_slurm(tmp_path / "first", submit)
    assert ("encode", "FAILED") in jobs
    assert {state for name, state in jobs if name != "encode"} == {"CANCELLED"}
    assert progress(out)["phases"][0]["missing"] == "2"
    assert "held-out.jsonl: cannot open" in (tmp_path / "out.slurm/logs/encode-1-2.log").read_text()
    (tmp_path / "away").rename(held_out)
    run_on_slurm(tmp_path / "second", submit)
    assert contents(out) == packed_alone(tmp_path, *arguments)
