"""Prints the tokens a second of tokenmill and of transformers, as JSON lines: MODEL CORPUS REPEATS.

The model takes nearly all of the time, so the two take turns on one copy of it.
"""

import itertools
import json
import statistics
import sys
import time
from collections.abc import Iterator
from typing import Any

import tokenmill
import transformers

NEW_TOKENS = 24
LENGTH: dict[str, Any] = {"max_new_tokens": NEW_TOKENS, "min_new_tokens": NEW_TOKENS}
CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "greedy, 1 row": (1, {}),
    "greedy, 8 ragged rows": (8, {}),
    "top-p 0.9, 8 ragged rows": (8, {"top_p": 0.9, "top_k": 0}),
}
# A case that has run this long in all is not repeated.
PATIENCE_SECONDS = 8


def prompts_of(corpus: str) -> Iterator[str]:
    with open(corpus, encoding="utf-8") as lines:
        for line, count in zip(lines, itertools.cycle((12, 4, 20, 8, 16))):
            if words := json.loads(line)["text"].split():
                yield " ".join(words[:count])


class Rivals:
    def __init__(self, name: str) -> None:
        self.has_encoder = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
        kind = "AutoModelForSeq2SeqLM" if self.has_encoder else "AutoModelForCausalLM"
        self.model = getattr(transformers, kind).from_pretrained(name, dtype="float32")
        side = "right" if self.has_encoder else "left"
        self.their_tok = transformers.AutoTokenizer.from_pretrained(name, padding_side=side)
        self.their_tok.pad_token = self.their_tok.pad_token or self.their_tok.eos_token
        self.our_tok = tokenmill.Tokenizer.from_pretrained(name)

    def ours(self, prompts: list[str], drawing: dict[str, Any]) -> list[str]:
        return tokenmill.generate(self.model, self.our_tok, prompts, **(LENGTH | drawing)).texts

    def theirs(self, prompts: list[str], drawing: dict[str, Any]) -> list[str]:
        inputs = self.their_tok(prompts, padding=True, return_tensors="pt")
        ids = self.model.generate(**inputs, **LENGTH, **drawing, do_sample=bool(drawing))
        return list(self.their_tok.batch_decode(ids[:, -NEW_TOKENS:], skip_special_tokens=True))


def main(name: str, corpus: str, repeats: str) -> None:
    rivals, prompts = Rivals(name), prompts_of(corpus)
    sides = ["ours", "theirs"]
    for side in sides:
        getattr(rivals, side)(["Warm up."], {})
    for case, (rows, drawing) in CASES.items():
        seconds: dict[str, list[float]] = {side: [] for side in sides}
        same = True
        for _ in range(int(repeats)):
            batch, texts = list(itertools.islice(prompts, rows)), []
            sides.reverse()
            for side in sides:
                start = time.perf_counter()
                texts.append(getattr(rivals, side)(batch, drawing))
                seconds[side].append(time.perf_counter() - start)
            same &= texts[0] == texts[1]
            if sum(map(sum, seconds.values())) > PATIENCE_SECONDS:
                break
        rates = {side: rows * NEW_TOKENS / statistics.median(seconds[side]) for side in sides}
        print(json.dumps({"case": case, **rates, "same": None if drawing else same}))


if __name__ == "__main__":
    main(*sys.argv[1:])
