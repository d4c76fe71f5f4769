"""Each family beside Hugging Face tokenizers: whole processes, one row for each document"""

import numpy as np

from bench.measure import measure, print_header, print_row, rate, ratio, verdict
from bench.outputs import dataset_ids, peer_stream
from bench.setting import Setting, peer_command

ENGLISH = ["llama2", "gemma3", "bert-base-uncased", "t5", "clip"]
ROWS = {"english": ENGLISH, "multilingual": ["gpt2", "llama3", "qwen3", "gpt-oss", *ENGLISH]}


def run(setting: Setting) -> None:
    out = setting.scratch / "out"
    print_header("corpus", "tokenizer", "tokenmill MB/s", "tokenizers MB/s", "ratio", "ids")
    for corpus_name, tokenizers in ROWS.items():
        corpus = setting.corpus(corpus_name)
        for name in tokenizers:
            ours = measure(setting, setting.comparable_pack_command(corpus, name, out), out)
            ids = dataset_ids(out)
            command = peer_command("with_tokenizers", corpus, setting.tokenizer_json(name), out)
            peer = measure(setting, command, out)
            same = np.array_equal(peer_stream(out, int(ids[-1])), ids)
            print_row(
                corpus_name,
                name,
                rate(corpus, ours),
                rate(corpus, peer),
                ratio(peer, ours),
                verdict(same),
            )
