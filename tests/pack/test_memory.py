"""Memory does not grow with the corpus, and --memory bounds it."""

import re
import shutil
import subprocess
import sys

import pytest
from cluster.planning import plan
from pack.packing import contents, pack, random_texts, write_jsonl
from support import BUILD, corpus_file, run_tokenmill, tokenizer_folder

# A child starts with its parent's peak, so the parent must be a small, fresh process.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_mib(*arguments):
    command = [sys.executable, "-S", "-c", MEASURE, BUILD / "tokenmill", *map(str, arguments)]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1024


@pytest.mark.parametrize(
    ("name", "flags"),
    [("in.jsonl", "--length 1024"), ("in.jsonl", "--shuffle --validation 10"), ("in.txt", "")],
)
def test_ten_times_the_input_takes_no_more_memory(tmp_path, name, flags):
    unit = write_jsonl(tmp_path / "unit", random_texts(2000, longest=400)).read_bytes()
    flags = ["-t", "bytes", "-o", tmp_path / "out", "--overwrite", "--threads", 1, *flags.split()]
    peaks = []
    for copies in (4, 40):
        (tmp_path / name).write_bytes(unit * copies)
        # Under this bound there are no write buffers, of which a small output touches only some.
        peaks.append(peak_mib("pack", tmp_path / name, *flags, "--memory", "500MiB"))
    assert peaks[1] < peaks[0] + 6
    shutil.rmtree(tmp_path / "out")
    assert peak_mib("pack", tmp_path / name, *flags) < peaks[0] + 6 + 4 * 4


def test_fewer_threads_work_where_not_all_fit(tmp_path):
    job = [corpus_file("code"), "-t", tokenizer_folder("gpt2"), "--threads", 16]
    free = peak_mib("pack", *job, "-o", tmp_path / "free")
    bounded = peak_mib("pack", *job, "-o", tmp_path / "bounded", "--memory", "120MiB")
    assert bounded < 120 < free
    plan(tmp_path / "planned", 1, *job, "--memory", "120MiB", "--slurm")
    assert "#SBATCH --mem=120M\n" in (tmp_path / "planned.slurm/encode.sbatch").read_text()
    assert peak_mib("work", tmp_path / "planned", "--task", 0, "--threads", 16) < 120
    assert peak_mib("finish", tmp_path / "planned") < 120
    assert contents(tmp_path / "free") == contents(tmp_path / "bounded")
    assert contents(tmp_path / "free") == contents(tmp_path / "planned")


def test_too_little_for_one_thread_is_refused(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", ["one"])
    assert "one thread need" in pack(source, tmp_path / "out", "--memory", "20M", status=1).stderr


def test_a_plan_takes_the_bound_that_a_pack_takes(tmp_path):
    job = [write_jsonl(tmp_path / "in.jsonl", ["one"]), "-t", tokenizer_folder("llama3")]
    refusal = run_tokenmill("pack", *job, "-o", tmp_path / "out", "--memory", "20M", status=1)
    needed = int(re.search(r"need about (\d+) MiB", refusal.stderr)[1])
    plan(tmp_path / "out", 1, *job, "--memory", f"{needed + 8}MiB")
    run_tokenmill("work", tmp_path / "out", "--task", 0)
    run_tokenmill("finish", tmp_path / "out")


def test_a_long_best_fit_row_counts(tmp_path):
    job = [corpus_file("code"), "-t", tokenizer_folder("gpt2"), "-o", tmp_path / "out"]
    job += ["--packing", "best-fit", "--length", 131072, "--threads", 8]
    assert "one thread need" in run_tokenmill("pack", *job, "--memory", "100MiB", status=1).stderr
    assert peak_mib("pack", *job, "--memory", "250MiB") < 250


def test_a_run_that_outgrows_it_stops(tmp_path):
    """Each record is as large as the bound."""
    record = b'{"text": "%s"}\n' % (b"a " * 40_000_000)
    command = [BUILD / "tokenmill", "pack", "-", "--input-format", "jsonl", "-t", "bytes"]
    command += ["-o", tmp_path / "out", "--memory", "80MiB"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as run:
        with pytest.raises(BrokenPipeError):
            for _ in range(50):
                run.stdin.write(record)
        assert b"more than --memory" in run.stderr.read()
    assert run.returncode == 1 and not (tmp_path / "out").exists()
