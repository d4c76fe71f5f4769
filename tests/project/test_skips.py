"""With CI=true, a test that did not run cannot pass for a green one."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

SKIPS = {
    "in_a_test": "def test(): pytest.skip('why')",
    "in_a_fixture": "@pytest.fixture\ndef data(): pytest.skip('why')\ndef test(data): pass",
    "by_a_marker": "@pytest.mark.skipif(True, reason='why')\ndef test(): pass",
    "of_a_module": "pytest.skip('why', allow_module_level=True)",
    "of_an_import": "pytest.importorskip('absent_package')",
    "with_no_cases": "@pytest.mark.parametrize('x', [])\ndef test(x): pass",
    "as_expected_failure": "@pytest.mark.xfail\ndef test(): assert False",
    "for_hardware": "def test(): support.skip_for_hardware('a GPU')",
}


@pytest.mark.parametrize(
    ("ci", "status", "summary"),
    [("true", 1, "2 failed, 1 skipped, 5 errors"), ("", 0, "7 skipped, 1 xfailed")],
)
def test_only_absent_hardware_excuses_a_skip(tmp_path, ci, status, summary):
    for name in ("conftest.py", "support.py"):
        shutil.copy(ROOT / "tests" / name, tmp_path)
    for name, code in SKIPS.items():
        (tmp_path / f"test_{name}.py").write_text(f"import pytest, support\n{code}\n")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env=os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == status, result.stdout
    assert summary in result.stdout.splitlines()[-1]
