"""Each instruction set of this CPU, in MB/s: whole processes, one row for each document"""

import platform

from bench.measure import measure, print_header, print_row, rate, verdict
from bench.setting import Setting

SETS = ["avx512", "avx2", "scalar"] if platform.machine() == "x86_64" else ["neon", "scalar"]
ROWS = [("english", "gpt2"), ("english", "llama3"), ("english", "t5"), ("multilingual", "llama3")]


def run(setting: Setting) -> None:
    out = setting.scratch / "out"
    print_header("corpus", "tokenizer", *SETS, "outputs")
    for corpus_name, tokenizer in ROWS:
        corpus, cells, manifests = setting.corpus(corpus_name), [], set()
        command = setting.pack_command(corpus, tokenizer, out)
        for name in SETS:
            try:
                cells.append(rate(corpus, measure(setting, command, out, {"TOKENMILL_ISA": name})))
            except RuntimeError:
                cells.append("absent")
                continue
            manifests.add((out / "tokenmill.json").read_bytes())
        print_row(corpus_name, tokenizer, *cells, verdict(len(manifests) == 1))
