"""Fixtures that every test folder shares; the helpers behind them are in support.py."""

import os
import signal
import sys

import pytest
from support import BUILD, run_tokenmill

# The tests, and the interpreters that they start, import the package from the build.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")

# A shell's background job inherits an ignored Ctrl-C, and would pass that on to the command.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def cli():
    return run_tokenmill
