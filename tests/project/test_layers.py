"""Includes point one way, in the order in which docs/architecture.md lists the modules."""

import re

from support import ROOT


def included_folders(folder):
    sources = (path.read_text() for path in folder.rglob("*.[ch]"))
    return {name for text in sources for name in re.findall(r'#include "(\w+)/', text)}


def test_a_module_includes_only_those_before_it():
    table = (ROOT / "docs/architecture.md").read_text().split("\n## Modules")[1].split("\n## ")[0]
    modules = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
    assert sorted(modules) == sorted(path.name for path in (ROOT / "src").iterdir())
    for place, module in enumerate(modules):
        assert included_folders(ROOT / "src" / module) <= {"tokenmill", *modules[: place + 1]}, (
            module
        )


def test_the_command_and_the_binding_use_only_public_headers():
    modules = {path.name for path in (ROOT / "src").iterdir()}
    for client in ("cli", "python"):
        own = {path.name for path in (ROOT / client).iterdir()}
        assert not included_folders(ROOT / client) & (modules - own), client


def test_one_header_brings_all_the_others():
    folder = ROOT / "include/tokenmill"
    included = re.findall(r'#include "tokenmill/(.+)"', (folder / "tokenmill.h").read_text())
    assert {"tokenmill.h", *included} == {path.name for path in folder.iterdir()}
