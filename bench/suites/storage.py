"""A pack from and to MinIO on this machine, beside a local pack and a plain download"""

import contextlib
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.measure import print_header, print_row, run_once, verdict
from bench.setting import ROOT, Command, Setting, UnavailableError

MINIO = ROOT / ".venv-s3/bin/minio"
KEY, SECRET = "benchmark", "benchmark-secret"
JOBS = [("kernel", "llama3"), ("english", "gpt2")]


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the environment of a client that can reach nothing but this server."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = free.getsockname()
    own = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(folder)}
    own |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "PATH": os.environ["PATH"]}
    address = f"127.0.0.1:{place[1]}"
    command: list[str | Path] = [MINIO, "server", "--quiet", "--address", address, folder / "minio"]
    with subprocess.Popen(command, env=own, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(place) == 0:
                        break
                time.sleep(0.1)
            yield {
                "AWS_ACCESS_KEY_ID": KEY,
                "AWS_SECRET_ACCESS_KEY": SECRET,
                "AWS_ENDPOINT_URL": f"http://{address}",
                "AWS_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
                "TOKENMILL_CACHE": str(folder / "cache"),
                "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
            }
        finally:
            server.kill()


def downloads(address: str, endpoint: str) -> dict[str, Command]:
    """s3fs and rclone take part where they are installed."""
    script = ROOT / "bench/peers/download.py"
    commands: dict[str, Command] = {"obstore": [sys.executable, script, "obstore", address]}
    if python := os.environ.get("S3FS_PYTHON"):
        commands["s3fs"] = [python, script, "s3fs", address]
    if shutil.which("rclone"):
        remote = f":s3,provider=Minio,env_auth,endpoint='{endpoint}':{address[len('s3://') :]}"
        commands["rclone"] = ["rclone", "cat", "--discard", "--config", os.devnull, remote]
    return {f"download with {name}": command for name, command in commands.items()}


def shard_digests(manifest: bytes) -> list[str]:
    return [file["digest"] for file in json.loads(manifest)["files"] if "data-" in file["path"]]


def compare(setting: Setting, client: Any, env: dict[str, str], name: str, tokenizer: str) -> None:
    corpus, out = setting.corpus(name), setting.scratch / "packed"
    client.upload_file(str(corpus), "bench", corpus.name)
    address = f"s3://bench/{corpus.name}"
    local = setting.pack_command(corpus, tokenizer, out, "--length", 4096)
    remote = [address if word == corpus else word for word in local]
    commands = {
        "local pack": local,
        **downloads(address, env["AWS_ENDPOINT_URL"]),
        "pack from the store": remote,
        "pack from and to the store": remote,
    }
    seconds: dict[str, list[float]] = {title: [] for title in commands}
    peaks, digests = {}, {}
    # In turn, so that a slow spell of the machine falls on all alike.
    for repeat in range(setting.repeats):
        for title, command in commands.items():
            key = f"{name}-{repeat}" if "and to" in title else None
            words = [f"s3://bench/{key}" if key and word == out else word for word in command]
            shutil.rmtree(out, ignore_errors=True)
            os.sync()
            result = run_once(words, setting.threads, env)
            seconds[title].append(result.seconds)
            peaks[title] = result.peak_mib
            if key:
                reply = client.get_object(Bucket="bench", Key=f"{key}/tokenmill.json")
                digests[title] = shard_digests(reply["Body"].read())
            elif out.exists():
                digests[title] = shard_digests((out / "tokenmill.json").read_bytes())
    medians = {title: statistics.median(times) for title, times in seconds.items()}
    longer = max(medians["local pack"], medians["download with obstore"])
    for title, median in medians.items():
        same = verdict(digests[title] == digests["local pack"]) if title in digests else ""
        ratio = f"{median / longer:.2f}\N{MULTIPLICATION SIGN}"
        print_row(
            f"{name}, {tokenizer}", title, f"{median:.2f}", ratio, f"{peaks[title]:.0f}", same
        )


def run(setting: Setting) -> None:
    if not MINIO.exists():
        raise UnavailableError(f"{MINIO} is absent; `make .venv-s3/done` installs it")
    import boto3

    with serving(setting.scratch) as env:
        client = boto3.client(
            "s3",
            endpoint_url=env["AWS_ENDPOINT_URL"],
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            region_name=env["AWS_REGION"],
        )
        client.create_bucket(Bucket="bench")
        print_header("Job", "Program", "Seconds", "Time ratio", "Peak MiB", "Shards")
        for name, tokenizer in JOBS:
            compare(setting, client, env, name, tokenizer)
