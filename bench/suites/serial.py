"""The share of a pack's CPU time that more threads cannot divide: GPT-2, ten times English"""

import subprocess

from bench.enlarge import enlarged
from bench.measure import measure, print_header, print_row
from bench.setting import ROOT, Setting

JOBS: dict[str, list[str | int]] = {
    "rows of 1,024": ["--length", 1024],
    "documents, Megatron": ["--format", "megatron"],
    "rows of 1,024, shuffled": ["--length", 1024, "--shuffle"],
    "best-fit": ["--length", 2048, "--packing", "best-fit", "--no-labels"],
}


def run(setting: Setting) -> None:
    corpus = enlarged(setting.corpus("english"), 10, setting.scratch)
    clock, out = setting.scratch / "serial_time.so", setting.scratch / "out"
    source = ROOT / "bench" / "serial_time.c"
    subprocess.run(
        ["cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", clock, source], check=True
    )
    print_header("job", "CPU seconds", "one thread awake", "under a lock", "serial", "in writes")
    for title, flags in JOBS.items():
        command = ["env", f"LD_PRELOAD={clock}", *setting.pack_command(corpus, "gpt2", out, *flags)]
        whole, alone, locked, writing = map(float, measure(setting, command, out).stdout.split())
        shares = (f"{part / whole:.2%}" for part in (alone, locked, alone + locked, writing))
        print_row(title, f"{whole:.2f}", *shares)
