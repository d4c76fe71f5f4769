"""Packs on a Ray of its own, kills a worker inside a task, and prints what happened as JSON."""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

import ray
import tokenmill


def kill_the_stopped_worker(out, killed):
    """The fault shim stops each worker once it has written a little. All but one may go on."""
    while True:
        for process in Path("/proc").glob("[0-9]*"):
            try:
                state = (process / "stat").read_text().rpartition(")")[2].split()[0]
                files = [os.readlink(link) for link in (process / "fd").iterdir()]
            except OSError:
                continue
            drafts = [name for name in files if name.startswith(f"{out}.staging/")]
            if state == "T" and drafts:
                os.kill(int(process.name), signal.SIGCONT if killed else signal.SIGKILL)
                killed += drafts[:1] * (not killed)
        time.sleep(0.05)


def main(source, out, shim):
    stopping = {"LD_PRELOAD": shim, "FAULT_KIND": "stop", "FAULT_AFTER_BYTES": "2000"}
    ray.init(
        address="local",
        num_cpus=2,
        num_gpus=0,
        resources={"TPU": 0},
        include_dashboard=False,
        object_store_memory=80 * 2**20,
        runtime_env={"env_vars": stopping},
        log_to_driver=False,
    )
    killed, stages = [], []
    threading.Thread(target=kill_the_stopped_worker, args=(out, killed), daemon=True).start()
    options = {"executor": "ray", "shuffle": True, "shard_tokens": 3000, "threads": 1}
    options["dedup"] = "exact"
    result = tokenmill.pack(source, "bytes", out, tasks=3, progress=stages.append, **options)
    again = tokenmill.pack(source, "bytes", out, **options)
    try:
        tokenmill.pack(source, "bytes", f"{out}-bad", executor="ray", field="absent")
        failure = None
    except ValueError as error:
        failure = str(error)
    report = {
        "node": ray.nodes()[0]["NodeManagerAddress"],
        "killed": killed,
        "stages": list(dict.fromkeys(progress.stage for progress in stages)),
        "documents": result.splits["train"]["documents"],
        "skipped": [result.already_complete, again.already_complete],
        "failure": failure,
    }
    ray.shutdown()
    report["unroutable"] = unroutable_packets()
    print(json.dumps(report))


def unroutable_packets():
    """The kernel counts each attempt to reach an address that this network has no route to."""
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(counts[names.index("OutNoRoutes")])


if __name__ == "__main__":
    main(*sys.argv[1:])
