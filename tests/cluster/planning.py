"""What the cluster tests share: running a plan's steps, and a network with only loopback."""

import json
import os
import random
import subprocess

import pytest
from pack.packing import contents
from support import run_tokenmill

# Small chunks give a small corpus many batches, seams and rounds of sorting.
SMALL_CHUNKS = {"TOKENMILL_CHUNK_BYTES": "3000"}


def plan(out, tasks, *arguments, **how):
    return run_tokenmill("plan", *arguments, "-o", out, "--tasks", tasks, **how)


def work(out, task, phase="encode", **how):
    return run_tokenmill("work", out, "--task", task, "--phase", phase, **how)


def progress(out):
    return json.loads(run_tokenmill("inspect", out, "--json").stdout)["plan"]


def encode_all(out, **how):
    for task in range(progress(out)["phases"][0]["tasks"]):
        work(out, task, **how)


def run_plan(out, seed=0, **how):
    """Every encoding task and some of the later ones, in a random order, and then `finish`."""
    rng = random.Random(seed)
    for index, phase in enumerate(progress(out)["phases"]):
        tasks = range(phase["tasks"])
        count = rng.randint(0, min(len(tasks), 3)) if index else len(tasks)
        for task in rng.sample(tasks, count):
            work(out, task, phase["name"], **how)
    return run_tokenmill("finish", out, **how)


def packed_alone(folder, *arguments, **how):
    run_tokenmill("pack", *arguments, "-o", folder / "alone", **how)
    return contents(folder / "alone")


def isolated(*command):
    """The command in namespaces of its own: its network is loopback alone, its host is localhost,
    and every process that it starts ends with it."""
    unshare = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    # With no address but 127.0.0.1, getaddrinfo() takes IPv4 to be absent.
    setup = "hostname localhost && ip link set lo up && ip address add 127.0.0.2/8 dev lo"
    prefix = [*unshare, "sh", "-c", f'PATH=$PATH:/usr/sbin; {setup} && "$@"', "sh"]
    probe = subprocess.run([*prefix, "true"], capture_output=True, text=True)
    if probe.returncode != 0:
        pytest.skip(f"a private network cannot be made here: {probe.stderr.strip()}")
    return [*prefix, *map(str, command)]
