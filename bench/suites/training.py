"""Training 32,768 tokens of byte-level BPE: whole processes, from the JSONL file on"""

import json
import sys
from dataclasses import replace

from bench.compare import cpu_cell
from bench.inside import times
from bench.measure import Measurement, measure, print_header, print_row, run_once, verdict
from bench.setting import TOKENMILL, Command, Setting, UnavailableError
from bench.suites.peers import PYTHON

VOCAB_SIZE = 32768
# The other two take several minutes each for the kernel.
PEERS = {"english": ["gigatoken", "rustbpe", "tokenizers"], "kernel": ["gigatoken"]}


def print_run(corpus: str, name: str, run: Measurement, ours: Measurement, merges: str) -> None:
    print_row(
        *[corpus, name, f"{run.seconds:.2f}", cpu_cell(run), f"{run.peak_mib:.0f}"],
        *[times(run.seconds, ours.seconds), times(run.cpu_seconds, ours.cpu_seconds), merges],
    )


def print_corpus(setting: Setting, name: str) -> None:
    corpus, out, theirs = setting.corpus(name), setting.scratch / "out", setting.scratch / "peer"
    command: Command = [TOKENMILL, "train-tokenizer", corpus, "--vocab-size", VOCAB_SIZE]
    ours = measure(setting, [*command, "-o", out, "-j", setting.threads], out)
    print_run(name, "tokenmill", ours, ours, "")
    trained = json.loads((out / "tokenizer.json").read_bytes())
    pattern = trained["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    for peer in PEERS[name]:
        # The reference is the `tokenizers` of our own environment.
        python = sys.executable if peer == "tokenizers" else PYTHON
        command = [python, "-m", "bench.peers.training", peer, corpus, VOCAB_SIZE, pattern, theirs]
        run, merges = run_once(command, setting.threads, {}), ""
        if int(run.stdout.split()[-1]) != VOCAB_SIZE:
            merges = f"{run.stdout.split()[-1]} tokens"
        elif peer == "tokenizers":
            reference = json.loads(theirs.read_bytes())["model"]["merges"]
            merges = verdict(reference == trained["model"]["merges"])
        print_run(name, peer, run, ours, merges)


def run(setting: Setting) -> None:
    if not PYTHON.exists():
        raise UnavailableError(f"there is no {PYTHON}; `make bench` creates it")
    print_header(
        *["corpus", "trainer", "seconds", "CPU seconds (user + system)", "peak MiB"],
        *["time over ours", "CPU time over ours", "merges"],
    )
    print_corpus(setting, "english")
    print_corpus(replace(setting, repeats=1), "kernel")
