"""Running a plan's tasks on Ray."""

import json
import os
import time
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from tokenmill import _native
from tokenmill._sources import is_remote

# Every task loads the tokenizer and warms its own caches, so a few threads share one.
USUAL_THREADS = 4
# More tasks than places to run them, so that a slow machine holds up little.
TASKS_PER_PLACE = 2
MOST_USUAL_TASKS = 1000
_STAGES = {
    "sign": "signing",
    "match": "deduplicating",
    "verify": "deduplicating",
    "encode": "encoding",
    "assemble": "writing",
}
RETRIES = 5
SECONDS_BETWEEN_REPORTS = 2.0


def connected() -> ModuleType:
    """Ray is never started here: its defaults listen on every address and report usage."""
    try:
        import ray
    except ImportError as error:
        raise ImportError('executor="ray" needs Ray: pip install "tokenmill[ray]"') from error
    if not ray.is_initialized():
        raise RuntimeError('executor="ray" needs a cluster; call ray.init() first')
    module: ModuleType = ray
    return module


def _size(ray: ModuleType, tasks: int | None, threads: int | None) -> tuple[int, int]:
    """The tasks of a phase, and the threads of each."""
    cpus = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    threads = threads or min([USUAL_THREADS, *filter(None, cpus)])
    places = max(sum(count // threads for count in cpus), 1)
    return tasks or min(TASKS_PER_PLACE * places, MOST_USUAL_TASKS), threads


def _work(output: bytes, phase: str, task: int, threads: int) -> None:
    _native.plan_work(output, phase, task, threads)


def _describe(output: bytes) -> Any:
    return json.loads(_native.plan_describe(output))


def _report(output: bytes, index: int, report: Callable[..., object]) -> None:
    plan = _describe(output)
    phase, total = plan["phases"][index], plan["input_bytes"]
    stage, encodes = _STAGES.get(phase["name"], "ordering"), phase["name"] == "encode"
    done = plan["encoded_bytes"] if encodes else total * phase["done"] // phase["tasks"]
    report(stage, "" if encodes else phase["name"], done, total, plan["documents"], plan["tokens"])


def _await(ray: ModuleType, pending: list[Any], show: Callable[[], None]) -> None:
    try:
        while pending:
            show()
            deadline = time.monotonic() + SECONDS_BETWEEN_REPORTS
            while pending and (left := deadline - time.monotonic()) > 0:
                ended, pending = ray.wait(pending, timeout=left)
                ray.get(ended)
        show()
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    finally:
        for task in pending:
            ray.cancel(task)


def run(
    job: object,
    output: bytes,
    tasks: int | None,
    threads: int | None,
    report: Callable[..., object],
) -> tuple[str, int, int, bool]:
    """As `_native.pack_run`. Ray repeats a task whose worker dies, but not one that fails."""
    ray = connected()
    if not is_remote(output):
        output = os.path.join(os.getcwdb(), output)
    tasks, threads = _size(ray, tasks, threads)
    _native.pack_plan(job, output, tasks)
    plan = _describe(output)
    work = ray.remote(num_cpus=threads, max_retries=RETRIES)(_work)
    for index, phase in enumerate(plan["phases"]):
        started = [work.remote(output, phase["name"], i, threads) for i in range(phase["tasks"])]
        _await(ray, started, partial(_report, output, index, report))
    manifest, input_bytes, _, already_complete = _native.plan_finish(output, report)
    return manifest, input_bytes, plan["encoded_bytes"], already_complete
