"""The ways to encode, and the summary that a full run ends with."""

from collections import defaultdict

import pytest
from conformance.compare import ways_to_encode


@pytest.fixture(scope="session")
def ways():
    return ways_to_encode()


def pytest_terminal_summary(terminalreporter):
    outcomes = defaultdict(list)
    for outcome in ("passed", "failed"):
        for report in terminalreporter.getreports(outcome):
            outcomes[outcome] += [v for key, v in report.user_properties if key == "conformance"]
    if not any(outcomes.values()):
        return
    terminalreporter.section("conformance")
    terminalreporter.write_line(f"{len(outcomes['passed'])} pairs of tokenizer and suite are equal")
    for name, suite in outcomes["failed"]:
        terminalreporter.write_line(f"DIFFERENT: {name} on {suite}")
