"""Offsets: `encode_batch` with spans beside ids alone, in MB for each second of CPU time"""

import json

from bench.inside import PACKAGE, times
from bench.measure import print_header, print_row, run_once, verdict
from bench.setting import Setting, peer_command

ROWS = {
    "english": ["gpt2", "llama3", "qwen3", "llama2", "gemma3", "bert-base-uncased", "t5", "clip"],
    "multilingual": ["llama3", "gemma3", "bert-base-uncased"],
}


def run(setting: Setting) -> None:
    print_header(
        "corpus", "tokenizer", "ids", "spans", "time over ids", "tokenizers, with offsets", "spans"
    )
    for corpus, names in ROWS.items():
        for name in names:
            files = setting.corpus(corpus), setting.tokenizer(name)
            report = json.loads(run_once(peer_command("spans", *files), 1, PACKAGE).stdout)
            ids, spans, peer = (rate / 1e6 for rate in report["rates"])
            cells = f"{ids:.0f}", f"{spans:.0f}", times(ids, spans), f"{peer:.1f}"
            print_row(corpus, name, *cells, verdict(report["same"]))
