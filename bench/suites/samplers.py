"""Choosing one token, on one thread, from distilgpt2's logits on English text"""

import json
from pathlib import Path

import numpy as np
import numpy.typing as npt

from bench.inside import times
from bench.measure import print_header, print_row, run_once
from bench.setting import TOKENMILL, Command, Setting, peer_command

MODEL = "distilbert/distilgpt2"
ROWS, LARGE_VOCABULARY = 200, 151_936
# Temperature, top-k and top-p.
CASES = {
    "greedy": ("0", "0", "1"),
    "top-k 50": ("1", "50", "1"),
    "top-p 0.9": ("1", "0", "0.9"),
    "temperature 0.8": ("0.8", "0", "1"),
}
Logits = npt.NDArray[np.float32]


def real_logits(corpus: Path) -> Logits:
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL)
    with corpus.open("rb") as lines:
        text = next(text for line in lines if len(text := json.loads(line)["text"]) > 8 * ROWS)
    inputs = tokenizer(text, truncation=True, max_length=ROWS, return_tensors="pt")
    return np.asarray(model(**inputs).logits[0].detach())


def widened(logits: Logits) -> Logits:
    """The tokens that a larger vocabulary adds are rare ones: drawn from each row's lower half."""
    lower = np.sort(logits)[:, : logits.shape[1] // 2]
    drawn = np.random.default_rng(0).choice(lower, LARGE_VOCABULARY - logits.shape[1], axis=1)
    return np.hstack([logits, drawn])


def timed(command: Command) -> tuple[float, list[int]]:
    seconds, *results = run_once(command, 1, {}).stdout.split()
    return float(seconds), list(map(int, results))


def run(setting: Setting) -> None:
    small, path = real_logits(setting.corpus("english")), setting.scratch / "logits"
    peers: dict[str, Command] = {"transformers": peer_command("samplers", "transformers")}
    if (llama := TOKENMILL.with_name("llama-samplers")).exists():
        peers["llama.cpp"] = [llama]
    print("A row agrees if the same token is chosen, or as many are kept (top-p: within 1%).\n")
    print_header(
        "vocabulary", "case", "tokenmill µs", *(f"{name}; rows agreeing" for name in peers)
    )
    for logits in (small, widened(small)):
        logits.tofile(path)
        for case, settings in CASES.items():
            arguments: Command = [path, logits.shape[1], *settings]
            ours, kept = timed(peer_command("samplers", "tokenmill", *arguments))
            cells = []
            for command in peers.values():
                seconds, theirs = timed([*command, *arguments])
                # A running sum in float32 moves top-p's edge a little.
                agreeing = np.isclose(theirs, kept, rtol=0.01 * case.startswith("top-p"))
                cells.append(f"{times(seconds, ours)}; {agreeing.mean():.0%}")
            print_row(f"{logits.shape[1]:,}", case, f"{ours * 1e6:.1f}", *cells)
