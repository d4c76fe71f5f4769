"""What --where and --fim add to a pack of English with GPT-2"""

import json
from pathlib import Path

import pyarrow.json
import pyarrow.parquet

from bench.compare import cpu_cell, measure_in_turn
from bench.measure import print_header, print_row, verdict
from bench.setting import Setting

# It holds for every record, so that the pack has no less to tokenize.
CONDITION = 'score >= 3 and meta.language == "en"'
FIM = ["--fim", "0.5", "--fim-prefix", "ý", "--fim-suffix", "þ", "--fim-middle", "ÿ"]


def write_with_fields(corpus: Path, path: Path) -> None:
    with corpus.open("rb") as lines, path.open("w", encoding="utf-8") as file:
        for number, line in enumerate(lines):
            record = {**json.loads(line), "score": 3 + number % 3, "meta": {"language": "en"}}
            print(json.dumps(record, ensure_ascii=False), file=file)


def run(setting: Setting) -> None:
    out, lines = setting.scratch / "out", setting.scratch / "fields.jsonl"
    write_with_fields(setting.corpus("english"), lines)
    table = lines.with_suffix(".parquet")
    options = pyarrow.json.ReadOptions(block_size=1 << 26)
    pyarrow.parquet.write_table(pyarrow.json.read_json(lines, options), table)
    print_header("input", "stage", "CPU seconds (user + system)", "over a plain pack", "rows")
    for title, corpus in (("JSONL", lines), ("Parquet", table)):
        plain = setting.pack_command(corpus, "gpt2", out, "--length", 1024)
        commands = {"none": plain, "where": [*plain, "--where", CONDITION], "fim": [*plain, *FIM]}
        outcomes = measure_in_turn(setting, commands, out)
        for stage, outcome in outcomes.items():
            share = outcome.run.cpu_seconds / outcomes["none"].run.cpu_seconds
            same = verdict(outcome.digest == outcomes["none"].digest) if stage == "where" else ""
            print_row(title, stage, cpu_cell(outcome.run), f"{share:.2f}", same)
