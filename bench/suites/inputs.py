"""Input formats: the same English, packed with GPT-2 into rows of 1,024 ids"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from bench.measure import measure, print_header, print_row, rate, verdict
from bench.outputs import dataset_ids
from bench.setting import Setting


def write_forms(corpus: Path, folder: Path) -> dict[str, Path]:
    """Each as its usual writer makes it by default."""
    folder.mkdir()
    table = pyarrow.json.read_json(corpus, pyarrow.json.ReadOptions(block_size=1 << 26))
    forms = {"JSONL": corpus}
    for codec, suffix, level in (("zstd", "zst", 3), ("gzip", "gz", 6)):
        path = forms[f"JSONL, {codec}"] = folder / f"corpus.jsonl.{suffix}"
        path.write_bytes(pa.Codec(codec, level).compress(corpus.read_bytes(), asbytes=True))
    for codec in ("snappy", "zstd"):
        path = forms[f"Parquet, {codec}"] = folder / f"{codec}.parquet"
        pyarrow.parquet.write_table(table, path, compression=codec)
    path = forms["Arrow"] = folder / "corpus.arrow"
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=1000)
    return forms


def run(setting: Setting) -> None:
    corpus, out = setting.corpus("english"), setting.scratch / "out"
    print_header("input", "MB", "seconds", "MB/s of JSONL", "of JSONL's rate", "peak MiB", "ids")
    for title, path in write_forms(corpus, setting.scratch / "forms").items():
        run = measure(setting, setting.pack_command(path, "gpt2", out, "--length", 1024), out)
        if path == corpus:
            plain, ids = run, dataset_ids(out)
        print_row(
            title,
            f"{path.stat().st_size / 1e6:.0f}",
            f"{run.seconds:.3f}",
            rate(corpus, run),
            f"{plain.seconds / run.seconds:.0%}",
            f"{run.peak_mib:.0f}",
            verdict(np.array_equal(dataset_ids(out), ids)),
        )
