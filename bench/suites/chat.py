"""pack --chat beside apply_chat_template under datasets.map, on dialogues cut from English"""

import json
import textwrap
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from bench.measure import measure, print_beside_script
from bench.outputs import dataset_ids
from bench.setting import Setting, peer_command

MOST_BYTES = 40_000_000
TURNS = (("user", 200), ("assistant", 800)) * 2
DATE = "2024-07-26"


def write_dialogues(corpus: Path, path: Path) -> None:
    with corpus.open("rb") as lines, path.open("w", encoding="utf-8") as file:
        texts = (json.loads(line)["text"] for line in lines)
        pieces = (piece for text in texts for piece in textwrap.wrap(text, 100))
        messages = (
            {"role": role, "content": " ".join(islice(pieces, size // 100))}
            for role, size in cycle(TURNS)
        )
        while file.tell() < MOST_BYTES:
            dialogue = list(islice(messages, len(TURNS)))
            if not dialogue[-1]["content"]:
                break
            print(json.dumps({"messages": dialogue}, ensure_ascii=False), file=file)


def run(setting: Setting) -> None:
    corpus, out = setting.scratch / "dialogues.jsonl", setting.scratch / "out"
    write_dialogues(setting.corpus("english"), corpus)
    for name in ("llama3", "qwen3"):
        command = setting.pack_command(corpus, name, out, "--chat", "--chat-date", DATE)
        ours = measure(setting, command, out)
        ids = dataset_ids(out)
        script = peer_command("chat_script", corpus, setting.tokenizer(name), out, setting.threads)
        peer = measure(setting, script, out)
        same = np.array_equal(dataset_ids(out / "rows"), ids)
        print_beside_script(corpus, ours, f"the script, {name}", peer, same)
        print()
