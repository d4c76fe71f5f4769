"""The ways to encode, and the table that a full run ends with."""

from collections import defaultdict

import pytest
from conformance.compare import ways_to_encode
from conformance.texts import SUITES


@pytest.fixture(scope="session")
def ways():
    return ways_to_encode()


def pytest_terminal_summary(terminalreporter):
    cells = defaultdict(dict)
    for outcome, word in [("passed", "equal"), ("failed", "DIFFERENT")]:
        for report in terminalreporter.getreports(outcome):
            for key, value in report.user_properties:
                if key == "conformance":
                    cells[value[0]][value[1]] = word
    if not cells:
        return
    rows = [["tokenizer", *SUITES], ["---"] * (1 + len(SUITES))]
    rows += [[name, *(cells[name].get(s, "not run") for s in SUITES)] for name in sorted(cells)]
    terminalreporter.section("conformance")
    for row in rows:
        terminalreporter.write_line(f"| {' | '.join(row)} |")
