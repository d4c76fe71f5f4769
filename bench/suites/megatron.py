"""Megatron's .bin and .idx: English, GPT-2"""

from pathlib import Path

from bench.measure import measure, print_beside_script
from bench.setting import Setting, peer_command


def pair(folder: Path) -> list[bytes]:
    return [next(folder.glob(pattern)).read_bytes() for pattern in ("*.bin", "*.idx")]


def run(setting: Setting) -> None:
    corpus, out = setting.corpus("english"), setting.scratch / "out"
    ours = measure(setting, setting.pack_command(corpus, "gpt2", out, "--format", "megatron"), out)
    files = pair(out)
    script = peer_command("with_datatrove", corpus, setting.tokenizer_json("gpt2"), out)
    peer = measure(setting, script, out)
    print_beside_script(corpus, ours, "datatrove", peer, pair(out) == files)
