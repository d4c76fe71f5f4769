"""Generation from Python, texts in and texts out, beside transformers' generate on the CPU"""

import json

from bench.measure import print_header, print_row, run_once, verdict
from bench.setting import TOKENMILL, Setting, peer_command

MODELS = ("distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small")


def run(setting: Setting) -> None:
    package = {"PYTHONPATH": str(TOKENMILL.parent / "python")}
    print_header("model", "case", "tokenmill tokens/s", "transformers tokens/s", "ratio", "texts")
    for name in MODELS:
        command = peer_command("with_generate", name, setting.corpus("english"), setting.repeats)
        for line in run_once(command, setting.threads, package).stdout.splitlines():
            row = json.loads(line)
            print_row(
                name.split("/")[1],
                row["case"],
                f"{row['ours']:.1f}",
                f"{row['theirs']:.1f}",
                f"{row['ours'] / row['theirs']:.2f}\N{MULTIPLICATION SIGN}",
                "random" if row["same"] is None else verdict(row["same"]),
            )
