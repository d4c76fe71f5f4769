"""ctest runs the quick part of allocation_failures.c; this is the rest."""

import subprocess

import pytest
from support import SANITIZED_BUILD


@pytest.mark.slow
def test_every_seed_survives_each_failed_allocation():
    program = SANITIZED_BUILD / "allocation_failures"
    if not program.exists():
        pytest.skip(f"{program} is absent; `make test-slow` builds it")
    result = subprocess.run([program, "all"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
