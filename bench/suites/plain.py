"""Plain packs beside the baseline, in rows of 4,096 ids"""

from bench.compare import cpu_cell, measure_in_turn
from bench.inside import times
from bench.measure import print_header, print_row, rate, verdict
from bench.setting import Setting

JOBS = [("english", "gpt2"), ("multilingual", "qwen3"), ("english", "gemma3"), ("kernel", "llama3")]


def run(setting: Setting) -> None:
    out = setting.scratch / "out"
    print_header(
        *("corpus", "tokenizer", "build", "CPU seconds (user + system)", "seconds", "MB/s"),
        *("peak MiB", "CPU time over today's", "output"),
    )
    for corpus_name, tokenizer in JOBS:
        corpus = setting.corpus(corpus_name)
        command = setting.comparable_pack_command(corpus, tokenizer, out, "--length", 4096)
        builds = {"baseline": setting.with_baseline(command), "today": command}
        outcomes = measure_in_turn(setting, builds, out)
        today = outcomes["today"]
        for build, outcome in outcomes.items():
            median = outcome.run
            slower = times(median.cpu_seconds, today.run.cpu_seconds, digits=2)
            print_row(
                *(corpus_name, tokenizer, build, cpu_cell(median), f"{median.seconds:.2f}"),
                *(rate(corpus, median), f"{median.peak_mib:.0f}"),
                *(
                    ("", "")
                    if outcome is today
                    else (slower, verdict(outcome.digest == today.digest))
                ),
            )
