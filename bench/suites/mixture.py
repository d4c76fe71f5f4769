"""Mixing three sources while training: one core, from the page cache, after the imports"""

import os
from dataclasses import replace

from bench.inside import PACKAGE, measure_inside, times
from bench.measure import print_header, print_row, run_once
from bench.setting import Setting, peer_command

MANY_ROWS = int(os.environ.get("MIXTURE_ROWS", 100_000_000))
READ_ROWS = int(os.environ.get("MIXTURE_READ_ROWS", 4000))
# Megatron's index grows with the tokens, so the short rows favour it.
SHORT, LONG = 1024, 4096
CORPORA = ["english", "code", "multilingual"]
WAYS = {
    "tokenmill": "Mixture",
    "megatron": "GPTDataset and BlendedDataset",
    "litdata": "litdata's CombinedStreamingDataset",
    "datasets": "interleave_datasets",
}


def prepare(setting: Setting) -> None:
    """Gives each program the same ids in its own format. None of this is timed."""
    for name in CORPORA:
        corpus, folder = setting.corpus(name), setting.scratch / "mixture" / name
        folder.mkdir(parents=True)
        whole = setting.pack_command(corpus, "gpt2", folder / "documents", "--format", "megatron")
        cut = setting.pack_command(corpus, "gpt2", folder / "rows", "--length", LONG)
        for command in (whole, cut):
            run_once(command, setting.threads, {})
    convert = peer_command("mixing", "convert", setting.scratch / "mixture", LONG, 0, 0)
    run_once(convert, 1, PACKAGE)


def run(setting: Setting) -> None:
    prepare(setting)
    folder, one_core = setting.scratch / "mixture", replace(setting, threads=1)

    print_header("program", "rows", "seconds to the first batch", "time over ours", "peak MiB")
    reports = []
    for way, rows in [("tokenmill", MANY_ROWS), ("tokenmill", 10**11), ("megatron", MANY_ROWS)]:
        report = measure_inside(one_core, peer_command("mixing", way, folder, SHORT, rows, 0))
        reports.append(report)
        over = times(report["seconds"], reports[0]["seconds"])
        cells = f"{rows:,}", f"{report['seconds']:.4f}", over, f"{report['peak_mib']:.0f}"
        print_row(WAYS[way], *cells)

    print()
    print_header("program", "seconds to the first batch", "million tokens/s", "time over ours")
    reports = []
    for way, name in WAYS.items():
        command = peer_command("mixing", way, folder, LONG, READ_ROWS + 8, READ_ROWS)
        report = measure_inside(one_core, command)
        reports.append(report)
        rate = report["tokens"] / report["seconds"] / 1e6
        over = times(report["seconds"], reports[0]["seconds"])
        print_row(name, f"{report['first']:.4f}", f"{rate:.0f}", over)
