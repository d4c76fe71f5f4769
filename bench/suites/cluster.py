"""CPU time of a plan's tasks beside one process, on about 1 GB, with GPT-2"""

import json
import os
import shlex
import shutil
from pathlib import Path

from bench.enlarge import enlarged
from bench.measure import print_header, print_row, run_once, verdict
from bench.setting import TOKENMILL, Command, Setting

TASKS = 16
INPUT_BYTES = 1_000_000_000
MOST_COPIES = 20
# As many shards as tasks, or more, so that every task assembles.
SHARD_TOKENS = 20_000_000
JOBS: dict[str, list[str | int]] = {
    "rows of 1,024": ["--length", 1024],
    "documents, Megatron": ["--format", "megatron"],
    "rows of 1,024, shuffled": ["--length", 1024, "--shuffle"],
}


def cpu_seconds(setting: Setting, *commands: Command) -> float:
    """One shell runs them all, since `time` rounds each figure down to a hundredth."""
    script = " && ".join(shlex.join(map(str, command)) for command in commands)
    return run_once(["sh", "-c", script], setting.threads, {}).cpu_seconds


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
    english, out = setting.corpus("english"), setting.scratch / "planned"
    copies = min(round(INPUT_BYTES / english.stat().st_size), MOST_COPIES)
    corpus = enlarged(english, copies, setting.scratch) if copies > 1 else english
    steps = ["plan", "encode", "deal", "sort", "measure", "assemble", "finish"]
    print(f"CPU seconds on {corpus.stat().st_size / 1e6:.0f} MB.\n")
    print_header("job", "one process", *steps, f"{TASKS} tasks", "ratio", "output")
    for title, flags in JOBS.items():
        pack = setting.pack_command(corpus, "gpt2", out, "--shard-tokens", SHARD_TOKENS, *flags)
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
