"""Fixtures that every test folder shares; the helpers behind them are in support.py."""

import pytest
from support import run_tokenmill


@pytest.fixture(scope="session")
def cli():
    return run_tokenmill
