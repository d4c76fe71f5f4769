"""Finding the built command and the outside test data."""

import lzma
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TOKENMILL_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("TOKENMILL_SHARED", ROOT.parent / "shared"))
SANITIZED_BUILD = Path(os.environ.get("TOKENMILL_SANITIZED_BUILD", BUILD))
UNPACKED = Path(os.environ.get("TOKENMILL_UNPACKED", ROOT / "build" / "unpacked"))
NO_HARDWARE = "this machine has no hardware for the test"


def run_tokenmill(*arguments, input=None, env=None, status=0, cwd=None, build=BUILD):
    """Runs the command, and checks its exit status unless `status` is None."""
    result = subprocess.run(
        [build / "tokenmill", *map(str, arguments)],
        input=input.encode() if isinstance(input, str) else input or b"",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        capture_output=True,
    )
    result.stdout = result.stdout.decode(errors="surrogateescape")
    result.stderr = result.stderr.decode(errors="replace")
    assert status is None or result.returncode == status, result.stderr
    return result


def run_sanitized(*arguments, env=None, **options):
    """run_tokenmill() for damaged input: under ASan and UBSan where `make test` has built that."""
    # A sanitizer's own exit status is 1, which would pass for a clean refusal.
    on_finding = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}
    result = run_tokenmill(
        *arguments, env={**on_finding, **(env or {})}, build=SANITIZED_BUILD, **options
    )
    assert result.returncode in (0, 1, 2), result.stderr
    return result


def skip_for_hardware(what):
    """The only skip that CI=true allows."""
    pytest.skip(f"{NO_HARDWARE}: it needs {what}")


def other_python(variable, folder):
    """The Python of one of the Makefile's environments; the test is skipped where it is absent."""
    path = Path(os.environ.get(variable, ROOT / folder)) / "bin/python"
    if not path.exists():
        pytest.skip(f"{path} is absent; `make test` creates it")
    return path


def old_datasets_python():
    """With datasets 2.18 and huggingface_hub 0.36."""
    return other_python("TOKENMILL_OLD_DATASETS", ".venv-datasets2")


def oldest_hub_python():
    return other_python("TOKENMILL_OLDEST_HUB", ".venv-oldest-hub")


def shared_file(name):
    """A file of the outside test data; the test is skipped where it is absent."""
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return path


def unpacked(name):
    """A folder with the contents of an .xz or .tar.xz file of the outside test data."""
    archive = shared_file(name)
    folder = UNPACKED / name.removesuffix(".xz").replace("/", "-")
    if not folder.exists():
        UNPACKED.mkdir(parents=True, exist_ok=True)
        # Test processes run side by side, so the folder appears whole or not at all.
        with tempfile.TemporaryDirectory(dir=UNPACKED) as scratch:
            staged = Path(scratch) / "staged"
            staged.mkdir()
            if name.endswith(".tar.xz"):
                with tarfile.open(archive) as tar:
                    tar.extractall(staged)
            else:
                with lzma.open(archive) as source, open(staged / archive.stem, "wb") as target:
                    shutil.copyfileobj(source, target)
            try:
                staged.rename(folder)
            except OSError:
                if not folder.exists():
                    raise
    return folder


def tokenizer_folder(name):
    return unpacked(f"data/tokenizers/{name}.tar.xz") / name


def corpus_file(name):
    return unpacked(f"data/corpus/{name}.jsonl.xz") / f"{name}.jsonl"
