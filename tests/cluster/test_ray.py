"""tokenmill.pack(executor="ray") on a real Ray, which has only loopback to listen on."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import tokenmill
from cluster.planning import isolated, packed_alone
from pack.packing import contents, random_texts, write_jsonl

HAS_RAY = importlib.util.find_spec("ray") is not None


def test_misuse_is_refused_before_anything_is_written(tmp_path):
    source, out = write_jsonl(tmp_path / "in.jsonl", ["one"]), tmp_path / "out"
    with pytest.raises(ValueError, match="executor"):
        tokenmill.pack(source, "bytes", out, executor="dask")
    with pytest.raises(TypeError, match="tasks"):
        tokenmill.pack(source, "bytes", out, tasks=2)
    with pytest.raises(RuntimeError if HAS_RAY else ImportError, match=r"ray\.init|pip install"):
        tokenmill.pack(source, "bytes", out, executor="ray")
    assert os.listdir(tmp_path) == ["in.jsonl"]


@pytest.mark.skipif(not HAS_RAY, reason="Ray is absent; `make test` installs it")
def test_on_ray_with_a_worker_killed(tmp_path, quick_sync):
    source, out = write_jsonl(tmp_path / "in.jsonl", random_texts(600) * 2), tmp_path / "out"
    # Without this file, Ray asks the clouds' metadata services where it runs, statistics or not.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    driver = Path(__file__).with_name("ray_driver.py")
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory() as short:
        environment = os.environ | {
            "HOME": str(tmp_path),
            "RAY_TMPDIR": short,
            "RAY_USAGE_STATS_ENABLED": "0",
            # Ray then uses loopback, and does not seek its address by a route to a public one.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        command = isolated(sys.executable, driver, source, out, quick_sync["LD_PRELOAD"])
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout.splitlines()[-1])
    assert report["node"] == "127.0.0.1"
    assert report["unroutable"] == 0
    assert "/draft-0/" in report["killed"][0]
    assert report["stages"][:5] == ["signing", "deduplicating", "encoding", "ordering", "writing"]
    assert report["documents"] == 600
    assert report["skipped"] == [False, True]
    assert "in.jsonl:" in report["failure"]
    flags = ["-t", "bytes", "--shuffle", "--shard-tokens", 3000, "--dedup", "exact"]
    assert contents(out) == packed_alone(tmp_path, source, *flags)
