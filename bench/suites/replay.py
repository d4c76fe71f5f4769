"""Replaying a 2 GB recording from the page cache: seconds after the imports, and memory"""

import os
import subprocess
import sys
from pathlib import Path

from bench.inside import measure_inside, times
from bench.measure import print_header, print_row, verdict
from bench.setting import ROOT, Setting, peer_command

SIZE = int(os.environ.get("RECORDING_BYTES", 2_000_000_000))
ROWS, LENGTH, PATCH_VALUES = 8, 4096, 1176
WAYS = {"torch": "Replay", "numpy": "Replay, NumPy", "torch.load": "torch.load and splitting"}


def record(path: Path, kind: str) -> None:
    import torch

    torch.manual_seed(0)
    batches, size = [], 0
    while size < SIZE:
        ids = torch.randint(50_000, (ROWS, LENGTH))
        batch = {"input_ids": ids, "labels": ids.clone(), "attention_mask": torch.ones_like(ids)}
        if kind == "vision":
            batch["image_grid_thw"] = torch.tensor([[1, 32, 32]] * ROWS)
            batch["pixel_values"] = torch.rand(ROWS * 32 * 32, PATCH_VALUES)
        batches.append(batch)
        size += sum(tensor.nbytes for tensor in batch.values())
    torch.save(batches, path)


def run(setting: Setting) -> None:
    path = setting.scratch / "recording.pt"
    titles = ["seconds", "time over ours", "peak MiB", "of which imports", "samples"]
    print_header("recording", "reads", "program", *titles)
    for kind in ("text", "vision"):
        # A process of its own gives the memory back.
        subprocess.run([sys.executable, "-m", __name__, path, kind], cwd=ROOT, check=True)
        os.sync()
        for extent in ("first", "all"):
            reports = []
            for way, name in WAYS.items():
                report = measure_inside(setting, peer_command("replaying", way, path, extent))
                reports.append(report)
                print_row(
                    kind,
                    {"first": "the first sample", "all": "every sample"}[extent],
                    name,
                    f"{report['seconds']:.4f}",
                    times(report["seconds"], reports[0]["seconds"]),
                    f"{report['peak_mib']:.0f}",
                    f"{report['imports']:.0f}",
                    verdict(report["digest"] == reports[0]["digest"]),
                )
        path.unlink()


if __name__ == "__main__":
    record(Path(sys.argv[1]), sys.argv[2])
