"""Memory does not grow with the corpus."""

import subprocess
import sys

import pytest
from pack.packing import random_texts, write_jsonl
from support import BUILD

# A child starts with its parent's peak, so the parent must be a small, fresh process.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.parametrize(
    ("name", "flags"),
    [("in.jsonl", "--length 1024"), ("in.jsonl", "--shuffle --validation 10"), ("in.txt", "")],
)
def test_ten_times_the_input_takes_no_more_memory(tmp_path, name, flags):
    unit = write_jsonl(tmp_path / "unit", random_texts(2000, longest=400)).read_bytes()
    peaks = []
    for copies in (4, 40):
        (tmp_path / name).write_bytes(unit * copies)
        command = [
            BUILD / "tokenmill",
            "pack",
            tmp_path / name,
            "-t",
            "bytes",
            "-o",
            tmp_path / "out",
            "--overwrite",
            "--threads",
            "1",
            *flags.split(),
        ]
        result = subprocess.run(
            [sys.executable, "-S", "-c", MEASURE, *command], capture_output=True, check=True
        )
        peaks.append(int(result.stdout))
    assert peaks[1] < peaks[0] + 6 * 1024
