"""Runs the suites and prints their tables as Markdown."""

import argparse
import importlib
import os
import pkgutil
import tempfile
from pathlib import Path

from bench import suites
from bench.measure import describe_machine
from bench.setting import Setting, UnavailableError


def parse_arguments() -> argparse.Namespace:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--suite", action="append", choices=names, help="default: all")
    parser.add_argument("--corpus", type=Path, help='English JSONL with the field "text"')
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(os.environ.get("TOKENMILL_SHARED", "../shared")) / "data",
        help="a folder with corpus/NAME.jsonl[.xz] and tokenizers/NAME[.tar.xz]",
    )
    parser.add_argument(
        "--baseline",
        default="4308a93",
        help="a commit to build and compare with, or a built command",
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=5, help="runs of each quick program")
    parser.add_argument("--scratch", type=Path, help="where to write (default: a temporary folder)")
    arguments = parser.parse_args()
    arguments.suite = arguments.suite or sorted(names, key=lambda name: name != "pack")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print(describe_machine(arguments.threads))
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        setting = Setting(
            Path(scratch),
            arguments.data,
            arguments.corpus,
            arguments.threads,
            arguments.repeats,
            arguments.baseline,
        )
        for name in arguments.suite:
            suite = importlib.import_module(f"bench.suites.{name}")
            print(f"\n### {suite.__doc__}\n", flush=True)
            try:
                suite.run(setting)
            except UnavailableError as missing:
                print(f"Skipped: {missing}")


if __name__ == "__main__":
    main()
