"""GPT-2, English, rows of 1,024 ids: whole processes, from the file to ids on disk"""

import base64
import json
import shlex
from pathlib import Path

import numpy as np

from bench.measure import measure, print_header, print_row, rate, ratio, verdict
from bench.outputs import dataset_ids, framed, peer_stream
from bench.setting import Command, Setting, peer_command

LENGTH = 1024


def write_ranks(tokenizer_json: Path, ranks: Path) -> None:
    from transformers.convert_slow_tokenizer import bytes_to_unicode

    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    vocabulary = json.loads(tokenizer_json.read_bytes())["model"]["vocab"]
    del vocabulary["<|endoftext|>"]
    with ranks.open("wb") as file:
        for token, rank in vocabulary.items():
            file.write(
                b"%s %d\n" % (base64.b64encode(bytes(map(byte_of.__getitem__, token))), rank)
            )


def copy_command(corpus: Path, output: Path, size: int) -> Command:
    source, target = shlex.quote(str(corpus)), shlex.quote(str(output))
    write = f"dd if=/dev/zero of={target}/zeros bs=1M count={size} iflag=count_bytes conv=fsync"
    return ["sh", "-c", f"mkdir {target} && dd if={source} of=/dev/null bs=1M && {write}"]


def run(setting: Setting) -> None:
    corpus, out = setting.corpus("english"), setting.scratch / "out"
    tokenizer_json, ranks = setting.tokenizer_json("gpt2"), setting.scratch / "gpt2.tiktoken"
    write_ranks(tokenizer_json, ranks)
    command = setting.pack_command(corpus, "gpt2", out, "--length", LENGTH, "--packing", "framed")
    ours = measure(setting, command, out)
    rows = dataset_ids(out)
    eos = int(rows[-1])
    programs = {
        "read, write and sync only": copy_command(corpus, out, 2 * len(rows)),
        "gigatoken": peer_command("with_gigatoken", corpus, tokenizer_json, out),
        "tiktoken": peer_command("with_tiktoken", corpus, ranks, out, setting.threads),
        "tokenizers": peer_command("with_tokenizers", corpus, tokenizer_json, out),
        "datasets script": peer_command(
            "with_datasets", corpus, setting.tokenizer("gpt2"), out, LENGTH
        ),
    }
    print_header("program", "seconds", "MB/s", "peak MiB", "time over ours", "ids")
    print_row(
        "tokenmill", f"{ours.seconds:.3f}", rate(corpus, ours), f"{ours.peak_mib:.0f}", "", ""
    )
    for name, command in programs.items():
        peer = measure(setting, command, out)
        ids = ""
        if (out / "rows").exists():
            ids = verdict(np.array_equal(dataset_ids(out / "rows"), rows))
        elif (out / "ids.npy").exists():
            ids = verdict(np.array_equal(framed(peer_stream(out, eos), LENGTH, eos, eos), rows))
        print_row(
            name,
            f"{peer.seconds:.3f}",
            rate(corpus, peer),
            f"{peer.peak_mib:.0f}",
            ratio(peer, ours),
            ids,
        )
