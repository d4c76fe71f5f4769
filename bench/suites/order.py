"""Shuffles, best-fit, a held-out tail and the trace, beside a plain pack and beside the baseline"""

from bench.compare import Outcome, cpu_cell, measure_in_turn
from bench.enlarge import enlarged
from bench.measure import print_header, print_row, verdict
from bench.setting import Command, Setting

JOBS: dict[str, list[str | int]] = {
    "plain": [],
    "shuffled": ["--shuffle"],
    "best-fit": ["--packing", "best-fit"],
    "best-fit, no labels": ["--packing", "best-fit", "--no-labels"],
    "1% held out": ["--validation-fraction", "0.01"],
}

# The shell is charged with what its child wrote, and prints that beside the size of the output.
COUNT_WRITES = '"$@" && grep wchar /proc/$$/io | cut -d" " -f2 && du -sb "$0" | cut -f1'


def over(outcome: Outcome, other: Outcome) -> str:
    return f"{outcome.run.cpu_seconds / other.run.cpu_seconds:.2f}"


def compare_jobs(setting: Setting) -> None:
    out, corpus = setting.scratch / "out", setting.corpus("kernel")
    commands: dict[str, Command] = {}
    for job, flags in JOBS.items():
        today = setting.comparable_pack_command(corpus, "llama3", out, "--length", 4096, *flags)
        for build, command in (("baseline", setting.with_baseline(today)), ("today", today)):
            commands[f"{build} {job}"] = ["sh", "-c", COUNT_WRITES, out, *command]
    outcomes = measure_in_turn(setting, commands, out)
    print_header(
        *("kernel corpus, Llama 3", "build", "CPU seconds (user + system)", "seconds"),
        *("CPU time over a plain pack's", "writes over the output", "peak MiB", "output"),
    )
    for job in JOBS:
        for build in ("baseline", "today"):
            outcome = outcomes[f"{build} {job}"]
            written, size = map(int, outcome.run.stdout.split())
            is_same = outcome.digest == outcomes[f"baseline {job}"].digest
            print_row(
                *(job, build, cpu_cell(outcome.run), f"{outcome.run.seconds:.2f}"),
                *(over(outcome, outcomes[f"{build} plain"]), f"{written / size:.2f}"),
                *(f"{outcome.run.peak_mib:.0f}", verdict(is_same) if build == "today" else ""),
            )


def measure_trace(setting: Setting) -> None:
    out = setting.scratch / "out"
    corpus = enlarged(setting.corpus("english"), 10, setting.scratch)
    print_header(
        *("ten times English, GPT-2", "CPU seconds (user + system)", "seconds"),
        *("CPU time over --no-trace", "the trace's share of the size"),
    )
    for job in ("plain", "shuffled"):
        traced = setting.pack_command(corpus, "gpt2", out, "--length", 1024, *JOBS[job])
        commands = {"without": [*traced, "--no-trace"], "with": traced}
        outcomes = measure_in_turn(setting, commands, out)
        sizes = {path: path.stat().st_size for path in out.rglob("*") if path.is_file()}
        trace = sum(size for path, size in sizes.items() if path.parent.name == "tokenmill.trace")
        run = outcomes["with"].run
        print_row(
            *(job, cpu_cell(run), f"{run.seconds:.2f}"),
            *(over(outcomes["with"], outcomes["without"]), f"{trace / sum(sizes.values()):.2%}"),
        )


def run(setting: Setting) -> None:
    compare_jobs(setting)
    print()
    measure_trace(setting)
