"""The README works when followed from top to bottom in a fresh clone.

Its `sh` and `python` blocks run in order. Lines that build or install are not run, since other
tests cover them, but only what they have installed may be used afterwards.
"""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import tomllib
from storage.servers import Bucket, keys_for, minio
from support import BUILD, ROOT, corpus_file

BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
SETUP = re.compile(r"(make|pip install|python3 -m venv|git clone|cd tokenmill)\b.*")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def installed_by(line):
    """The modules that a line of `pip install` brings."""
    requirements = []
    for word in shlex.split(line, comments=True)[2:]:
        if ours := re.fullmatch(r"\.(?:\[(.+)\])?", word):
            requirements += ["tokenmill", *PROJECT["dependencies"]]
            for extra in ours[1].split(",") if ours[1] else []:
                requirements += PROJECT["optional-dependencies"][extra]
        else:
            requirements.append(word)
    return {re.match(r"[\w-]*", text)[0].replace("-", "_") for text in requirements}


def imported_by(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


def run_shell(code, installed):
    commands = []
    for line in code.splitlines():
        if line.startswith("pip install"):
            installed |= installed_by(line)
        if line.startswith("tokenmill"):
            assert "tokenmill" in installed, f"the command is not installed yet: {line}"
        if not SETUP.fullmatch(line):
            commands.append(line)
    script = "\n".join(commands)
    result = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


@pytest.fixture
def corpora(tmp_path, monkeypatch):
    """The bucket that the README speaks of."""
    with minio(tmp_path / "minio") as port:
        bucket = Bucket(port, "corpora")
        for name in ("web", "code"):
            bucket.put(f"{name}/part-0.jsonl", corpus_file(name))
        for name, value in keys_for(f"http://127.0.0.1:{port}").items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("AWS_PROFILE", raising=False)
        monkeypatch.setenv("TOKENMILL_CACHE", str(tmp_path / "cache"))
        yield


def test_the_readme_runs(corpora, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "recipes", tmp_path / "recipes")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILD}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    text = (ROOT / "README.md").read_text()
    installed, names, languages = set(sys.stdlib_module_names), {"__name__": "__main__"}, set()
    for block in BLOCK.finditer(text):
        language, code = block[2], re.sub(f"(?m)^{block[1]}", "", block[3])
        assert language in ("sh", "python", "text", "c", "yaml", "json"), block[0]
        languages.add(language)
        if language == "sh":
            run_shell(code, installed)
        elif language == "python":
            assert set(imported_by(code)) <= installed
            # The blank lines make a traceback name the page's own line.
            padded = "\n" * text.count("\n", 0, block.start(3)) + code
            exec(compile(padded, ROOT / "README.md", "exec"), names)
    assert languages >= {"sh", "python"}
