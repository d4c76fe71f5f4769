"""Fixtures that every test folder shares; the helpers behind them are in support.py."""

import os
import signal
import sys

import pytest
from support import BUILD, NO_HARDWARE, run_tokenmill

# The tests, and the interpreters that they start, import the package from the build.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")

# A shell's background job inherits an ignored Ctrl-C, and would pass that on to the command.
signal.signal(signal.SIGINT, signal.default_int_handler)


def fail_if_skipped(report):
    """In CI a test that did not run is a failure, unless the machine lacks the hardware for it."""
    if os.environ.get("CI") != "true" or not report.skipped:
        return report
    is_xfail = vars(report).pop("wasxfail", None) is not None
    reason = "it is expected to fail" if is_xfail else report.longrepr[2]
    if NO_HARDWARE not in reason:
        report.outcome, report.longrepr = "failed", f"With CI=true every test must run. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


@pytest.fixture(scope="session")
def cli():
    return run_tokenmill
