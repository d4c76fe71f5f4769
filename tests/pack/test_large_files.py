"""Files of many digest blocks, which are written past the page cache where the disk allows."""

import resource
import signal
import subprocess

import pytest
from pack.packing import contents, fault_shim, pack, random_texts, write_jsonl
from support import BUILD, run_tokenmill

# Eight bytes for each byte of text: 3 MB become six blocks.
WIDE = ["--dtype", "int64", "--threads", 3]
OFTEN = {"TOKENMILL_CHUNK_BYTES": "40000", "TOKENMILL_CHECKPOINT_BYTES": "150000"}


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    return fault_shim(tmp_path_factory.mktemp("shim"))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = write_jsonl(tmp_path_factory.mktemp("in") / "in.jsonl", random_texts(3000, longest=200))
    path.write_bytes(path.read_bytes() * 5)
    return path


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--length 1000 --attention-mask --shard-tokens 1500000",
        "--packing best-fit --length 2048 --no-labels",
        "--format npy",
    ],
)
def test_the_bytes_are_those_of_ordinary_writes(tmp_path, shim, source, flags):
    flags = [*flags.split(), *WIDE]
    pack(source, tmp_path / "plain", *flags, "--memory", "500MiB", env=shim)
    expected = contents(tmp_path / "plain")
    assert max(map(len, expected.values())) > 3 * 2**22
    run_tokenmill("verify", tmp_path / "plain")
    pack(source, tmp_path / "direct", *flags, env=shim)
    assert contents(tmp_path / "direct") == expected
    out = tmp_path / "resumed"
    for kind, status in (("kill", -signal.SIGKILL), ("full", 1)):
        fault = {"FAULT_KIND": kind, "FAULT_AFTER_BYTES": "11000000"}
        pack(source, out, *flags, env=shim | OFTEN | fault, status=status)
    assert "resumed" in pack(source, out, *flags, env=shim | {"FAULT_SHORT": "1"}).stderr
    assert contents(out) == expected


def test_a_size_limit_inside_a_block_is_named(tmp_path, source):
    result = subprocess.run(
        [BUILD / "tokenmill", "pack", source, "-t", "bytes", "-o", tmp_path / "out", *WIDE[:2]],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9_000_001, 9_000_001)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "File too large" in result.stderr
    assert not (tmp_path / "out").exists()
