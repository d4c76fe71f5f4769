"""CPU time of 16 tasks beside one process: the kernel corpus, Llama 3, rows of 4,096 ids"""

import json
import os
import shutil
from pathlib import Path

from bench.measure import print_header, print_row, run_once, verdict
from bench.setting import TOKENMILL, Command, Setting

TASKS = 16
# As many shards as tasks, or more, so that every task assembles.
SHARD_TOKENS = 15_000_000
JOBS: dict[str, list[str | int]] = {"plain": [], "shuffled": ["--shuffle"]}


def cpu_seconds(setting: Setting, *commands: Command) -> float:
    return sum(run_once(command, setting.threads, {}).cpu_seconds for command in commands)


def run_plan(setting: Setting, pack: Command, out: Path) -> dict[str, float]:
    seconds = {"plan": cpu_seconds(setting, [TOKENMILL, "plan", *pack[2:], "--tasks", TASKS])}
    described = run_once([TOKENMILL, "inspect", out, "--json"], setting.threads, {})
    for phase in json.loads(described.stdout)["plan"]["phases"]:
        work: Command = [TOKENMILL, "work", out, "--phase", phase["name"], "--task"]
        seconds[phase["name"]] = cpu_seconds(setting, *([*work, i] for i in range(phase["tasks"])))
    seconds["finish"] = cpu_seconds(setting, [TOKENMILL, "finish", out])
    return seconds


def take_manifest(out: Path) -> bytes:
    """It holds the digest of every file, and `verify` checks those."""
    run_once([TOKENMILL, "verify", out], 1, {})
    manifest = (out / "tokenmill.json").read_bytes()
    shutil.rmtree(out)
    os.sync()
    return manifest


def run(setting: Setting) -> None:
    corpus, out = setting.corpus("kernel"), setting.scratch / "planned"
    rows: Command = ["--length", 4096, "--shard-tokens", SHARD_TOKENS]
    steps = ["plan", "encode", "deal", "sort", "measure", "assemble", "finish"]
    print(f"CPU seconds on {corpus.stat().st_size / 1e6:.0f} MB.\n")
    print_header("job", "one process", *steps, f"{TASKS} tasks", "ratio", "output")
    for title, flags in JOBS.items():
        pack = setting.pack_command(corpus, "llama3", out, *rows, *flags)
        alone = cpu_seconds(setting, pack)
        expected = take_manifest(out)
        seconds = run_plan(setting, pack, out)
        total = sum(seconds.values())
        print_row(
            title,
            f"{alone:.2f}",
            *(f"{seconds[step]:.2f}" if step in seconds else "" for step in steps),
            f"{total:.2f}",
            f"{total / alone:.2f}\N{MULTIPLICATION SIGN}",
            verdict(take_manifest(out) == expected),
        )
