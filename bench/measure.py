"""Timing a fresh process, and printing tables."""

import os
import platform
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from bench.setting import ROOT, Command, Setting

# A program that has run this long in all is not run again.
PATIENCE_SECONDS = 8


@dataclass(frozen=True)
class Measurement:
    seconds: float
    user_seconds: float
    system_seconds: float
    peak_mib: float
    stdout: str

    @property
    def cpu_seconds(self) -> float:
        return self.user_seconds + self.system_seconds


def run_once(command: Command, threads: int, environment: dict[str, str]) -> Measurement:
    pools = ["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]
    environment = {**os.environ, **dict.fromkeys(pools, str(threads)), **environment}
    with tempfile.NamedTemporaryFile("r") as usage:
        # A direct child would be charged with this process's own peak memory.
        timed = ["time", "-o", usage.name, "-f", "%M", *map(str, command)]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        start = time.perf_counter()
        done = subprocess.run(timed, env=environment, cwd=ROOT, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(timed[5:])} failed:\n{done.stderr}")
        peak_kib = float(usage.read())
    user, system = after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime
    return Measurement(seconds, user, system, peak_kib / 1024, done.stdout)


def measure(
    setting: Setting,
    command: Command,
    output: Path | None = None,
    environment: dict[str, str] | None = None,
) -> Measurement:
    """The run of median time. `output` is a folder that is removed before each run."""
    runs: list[Measurement] = []
    while len(runs) < setting.repeats and sum(run.seconds for run in runs) < PATIENCE_SECONDS:
        if output and output.exists():
            shutil.rmtree(output)
        os.sync()
        runs.append(run_once(command, setting.threads, environment or {}))
    median = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == median)


def describe_machine(threads: int) -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    cpu = facts.get("model name", platform.machine())
    model = f"family {facts.get('cpu family', '?')}, model {facts.get('model', '?')}"
    return f"CPU: {cpu} ({model}); {threads} threads."


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def rate(corpus: Path, run: Measurement) -> str:
    return f"{corpus.stat().st_size / 1e6 / run.seconds:.1f}"


def ratio(peer: Measurement, ours: Measurement) -> str:
    return f"{peer.seconds / ours.seconds:.1f}\N{MULTIPLICATION SIGN}"


def verdict(same: bool) -> str:
    return "same" if same else "**differ**"


def print_beside_script(
    corpus: Path, ours: Measurement, name: str, peer: Measurement, same: bool
) -> None:
    """For a peer that prints the seconds after its imports, which a small corpus would overrate."""
    working = replace(peer, seconds=float(peer.stdout.split()[-1]))
    print_header("program", "seconds", "MB/s", "peak MiB", "time over ours", "output")
    for title, run in (("tokenmill", ours), (name, peer), (f"{name}, after imports", working)):
        compared = ("", "") if run is ours else (ratio(run, ours), verdict(same))
        print_row(title, f"{run.seconds:.3f}", rate(corpus, run), f"{run.peak_mib:.0f}", *compared)
