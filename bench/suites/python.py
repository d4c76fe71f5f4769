"""The Python package with GPT-2: calls on English text, and starting up"""

import json
import os
import sys
import textwrap
from itertools import islice

from bench.inside import PACKAGE, measure_inside, times
from bench.measure import measure, print_header, print_row, ratio, verdict
from bench.setting import Setting, peer_command
from bench.suites.pack import write_ranks

MOST_CHARACTERS = 16_000_000
SHORT_STRINGS, SHORT_CHARACTERS = 100_000, 60

SHORT_WAYS = ["tokenmill encode", "tiktoken encode", "tiktoken encode_ordinary"]
SHORT_WAYS += ["gigatoken encode", "tokenizers encode"]
DECODE_WAYS = ["tokenmill decode_batch (arrays)", "tokenmill batch_decode (lists)"]
DECODE_WAYS += ["gigatoken decode (arrays)", "tiktoken decode (lists)"]
DECODE_WAYS += ["tokenizers decode_batch (lists)"]


def documents(setting: Setting) -> list[str]:
    texts, size = [], 0
    with setting.corpus("english").open("rb") as lines:
        while size < MOST_CHARACTERS and (line := lines.readline()):
            texts.append(json.loads(line)["text"])
            size += len(texts[-1])
    return [text for text in texts if "<|endoftext|>" not in text]


def compare(setting: Setting, task: str, ways: list[str], inputs: list[object], size: int) -> None:
    """The first way is ours. `size` is that of the text, in bytes."""
    path = setting.scratch / "inputs.json"
    path.write_text(json.dumps(inputs))
    files = [setting.tokenizer("gpt2"), setting.tokenizer_json("gpt2"), setting.scratch / "ranks"]
    reports = []
    for way in ways:
        reports.append(
            measure_inside(setting, peer_command("python_calls", task, way, path, *files))
        )
        ours, seconds = reports[0], reports[-1]["seconds"]
        print_row(
            way,
            f"{size / 1e6 / seconds:.1f}",
            f"{seconds / len(inputs) * 1e6:.2f}",
            times(seconds, ours["seconds"]),
            verdict(reports[-1]["digest"] == ours["digest"]),
        )
    print()


def starting(setting: Setting) -> None:
    script = "import sys, {0}; print({0}.{1}.from_pretrained(sys.argv[1]).encode('red fox'))"
    print_header("import, load and encode once", "seconds", "peak MiB", "time over ours", "ids")
    runs = []
    for names in (("tokenmill", "Tokenizer"), ("transformers", "AutoTokenizer")):
        command = [sys.executable, "-c", script.format(*names), str(setting.tokenizer("gpt2"))]
        runs.append(run := measure(setting, [*command], environment=PACKAGE))
        same = verdict(run.stdout == runs[0].stdout)
        print_row(names[0], f"{run.seconds:.3f}", f"{run.peak_mib:.0f}", ratio(run, runs[0]), same)


def run(setting: Setting) -> None:
    import tokenizers

    write_ranks(setting.tokenizer_json("gpt2"), setting.scratch / "ranks")
    texts = documents(setting)
    pieces = (piece for text in texts for piece in textwrap.wrap(text, SHORT_CHARACTERS))
    short = list(dict.fromkeys(islice(pieces, SHORT_STRINGS)))
    reference = tokenizers.Tokenizer.from_file(str(setting.tokenizer_json("gpt2")))
    ids = [encoding.ids for encoding in reference.encode_batch_fast(texts)]
    tables = [
        ("tok(texts), 1,000 at a time", "batch", ["tokenmill", "AutoTokenizer"], texts, texts),
        (f"one string of up to {SHORT_CHARACTERS} characters", "short", SHORT_WAYS, short, short),
        ("decoding documents", "decode", DECODE_WAYS, ids, texts),
    ]
    # The package takes every CPU that it may use, so the peers' thread count is imposed this way.
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[: setting.threads])
    try:
        for title, task, ways, inputs, text in tables:
            print_header(title, "MB/s", "µs each", "time over ours", "results")
            compare(setting, task, ways, list(inputs), len("".join(text).encode()))
        starting(setting)
    finally:
        os.sched_setaffinity(0, allowed)
