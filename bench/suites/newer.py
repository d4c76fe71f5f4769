"""Tokenizers with newer split patterns beside the fast peers, on English"""

import shutil

from bench.setting import Setting
from bench.suites.peers import compare

# Kimi comes as a rank file, which no peer reads.
NAMES = ["olmo2", "qwen3.6", "smollm2", "falcon", "superbpe"]


def run(setting: Setting) -> None:
    # AutoTokenizer replaces Qwen 3.6's pattern with an older one, so the peers get the file itself.
    # SmolLM2 and Falcon come as that file alone.
    for name in ("qwen3.6", "smollm2", "falcon"):
        own = setting.tokenizer(name) / "tokenizer.json"
        shutil.copyfile(own, setting.scratch / f"{name}.json")
    compare(setting, {"english": NAMES})
