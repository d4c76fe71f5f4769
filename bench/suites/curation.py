"""Curation on the web corpus, per CPU second: whole commands, beside the peers' stages alone"""

import os
from pathlib import Path

from bench.compare import cpu_cell, measure_in_turn
from bench.inside import times
from bench.measure import measure, print_header, print_row, run_once
from bench.setting import ROOT, TOKENMILL, Command, Setting, UnavailableError

PYTHON = Path(os.environ.get("TOKENMILL_CURATION_PEERS", ROOT / ".venv-curation")) / "bin/python"
FILTERS = ["gopher-repetition", "gopher-quality", "c4", "fineweb"]
# datatrove would take minutes for the whole corpus.
DATATROVE_MEGABYTES = 4


def print_stages(setting: Setting, corpus: Path, benchmark: Path) -> None:
    rows: list[tuple[Command, str]] = [(["--filter", name], name) for name in FILTERS]
    rows += [
        (["--decontaminate", benchmark], "decontaminate"),
        (["--dedup", "near"], "minhash"),
        (["--dedup", "near"], "rensa"),
    ]
    out, megabytes = setting.scratch / "out", corpus.stat().st_size / 1e6
    print_header("tokenmill curate", "MB per CPU second", "peer", "MB per CPU second", "ratio")
    for flags, stage in rows:
        command: Command = [TOKENMILL, "curate", corpus, "-o", out, "-j", setting.threads, *flags]
        ours = megabytes / measure(setting, command, out).cpu_seconds
        share = str(megabytes if stage == "rensa" else DATATROVE_MEGABYTES)
        script: Command = [PYTHON, "-m", "bench.peers.curating", stage, corpus, share, benchmark]
        taken, seconds = map(float, run_once(script, 1, {}).stdout.split()[-2:])
        print_row(
            " ".join(Path(str(flag)).name for flag in flags),
            f"{ours:.0f}",
            "rensa, with its shingling" if stage == "rensa" else "datatrove",
            f"{taken / seconds:.2f}",
            times(ours, taken / seconds),
        )


def print_packs(setting: Setting, corpus: Path, benchmark: Path) -> None:
    out = setting.scratch / "out"
    plain = setting.pack_command(corpus, "gpt2", out, "--length", 1024)
    rest: Command = ["--dedup", "near", "--decontaminate", benchmark]
    but_c4 = ",".join(name for name in FILTERS if name != "c4")
    commands: dict[str, Command] = {
        "the baseline's plain pack": setting.with_baseline(plain),
        "every stage": [*plain, "--filter", ",".join(FILTERS), *rest],
        "every stage but c4": [*plain, "--filter", but_c4, *rest],
    }
    runs = {name: each.run for name, each in measure_in_turn(setting, commands, out).items()}
    first = next(iter(runs.values()))
    print_header("pack", "CPU seconds (user + system)", "peak MiB", "CPU time over the first")
    for name, run in runs.items():
        slower = times(run.cpu_seconds, first.cpu_seconds)
        print_row(name, cpu_cell(run), f"{run.peak_mib:.0f}", slower)


def run(setting: Setting) -> None:
    corpus, benchmark = (
        setting.corpus("web"),
        setting.data.resolve() / "benchmarks/gsm8k_test.jsonl",
    )
    for needed in (benchmark, PYTHON):
        if not needed.exists():
            raise UnavailableError(f"there is no {needed}")
    print_stages(setting, corpus, benchmark)
    print()
    print_packs(setting, corpus, benchmark)
