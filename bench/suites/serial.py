"""The share of a pack's CPU time that more threads cannot divide: GPT-2, ten times English"""

import subprocess
from pathlib import Path

import pyarrow as pa

from bench.enlarge import enlarged
from bench.measure import measure, print_header, print_row
from bench.setting import ROOT, Setting

JOBS: dict[str, list[str | int]] = {
    "rows of 1,024": ["--length", 1024],
    "documents, Megatron": ["--format", "megatron"],
    "rows of 1,024, shuffled": ["--length", 1024, "--shuffle"],
    "best-fit": ["--length", 2048, "--packing", "best-fit", "--no-labels"],
}
PARTS = 16
CODECS = [("zstd", "jsonl.zst", 3), ("gzip", "json.gz", 1)]


def compressed_parts(corpus: Path, codec: str, suffix: str, level: int) -> Path:
    """A folder with the corpus as 16 files."""
    folder = corpus.with_name(f"parts-{codec}")
    folder.mkdir(exist_ok=True)
    share = corpus.stat().st_size // PARTS + 1
    with corpus.open("rb") as file:
        for number in range(PARTS):
            text = file.read(share) + file.readline()
            stored = pa.Codec(codec, level).compress(text, asbytes=True)
            (folder / f"{number:02}.{suffix}").write_bytes(stored)
    return folder


def run(setting: Setting) -> None:
    corpus = enlarged(setting.corpus("english"), 10, setting.scratch)
    clock, out = setting.scratch / "serial_time.so", setting.scratch / "out"
    source = ROOT / "bench" / "serial_time.c"
    subprocess.run(
        ["cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", clock, source], check=True
    )
    print_header("job", "CPU seconds", "one thread awake", "under a lock", "serial", "in writes")
    rows: list[str | int] = ["--length", 1024]
    commands = {
        title: setting.pack_command(corpus, "gpt2", out, *flags) for title, flags in JOBS.items()
    }
    for codec, suffix, level in CODECS:
        parts = compressed_parts(corpus, codec, suffix, level)
        today = commands[f"{PARTS} {suffix} files"] = setting.comparable_pack_command(
            parts, "gpt2", out, *rows
        )
        commands[f"{PARTS} {suffix} files, baseline"] = setting.with_baseline(today)
    for title, pack in commands.items():
        command = ["env", f"LD_PRELOAD={clock}", *pack]
        whole, alone, locked, writing = map(float, measure(setting, command, out).stdout.split())
        shares = (f"{part / whole:.2%}" for part in (alone, locked, alone + locked, writing))
        print_row(title, f"{whole:.2f}", *shares)
