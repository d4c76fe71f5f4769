"""What the storage tests share: comparing datasets, and killing a run at a chosen request."""

import json
import os
import random
import subprocess
import threading

from support import BUILD

# Many chunks, checkpoints and shards out of a small input.
SMALL_STEPS = {"TOKENMILL_CHUNK_BYTES": "4096", "TOKENMILL_CHECKPOINT_BYTES": "8192"}


def noise(count, size, seed=0):
    """Distinct texts that hardly compress."""
    rng = random.Random(seed)
    return [rng.randbytes(rng.randint(size // 4, size * 3 // 4)).hex() for _ in range(count)]


def jsonl(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def shards(files):
    """Without the files that name the inputs' digests or versions."""
    assert "tokenmill.json" in files
    return {name: data for name, data in files.items() if not name.endswith(".json")}


def run_until(proxy, is_last, *arguments, env=None):
    """Kills the command at the first request for which `is_last` holds, and drops that request.

    Returns whether that happened before the command's end.
    """
    killed = threading.Event()
    process = None

    def fault(request):
        if killed.is_set() or is_last(request):
            killed.set()
            process.kill()
            return "drop"
        return None

    proxy.fault = fault
    process = subprocess.Popen(
        [BUILD / "tokenmill", *map(str, arguments)],
        env=os.environ | (env or {}),
        stderr=subprocess.PIPE,
    )
    # The client shares this pipe, so its end shows that the client is gone too.
    errors = process.communicate()[1]
    proxy.fault = lambda _: None
    assert killed.is_set() or process.returncode == 0, errors
    return killed.is_set()
