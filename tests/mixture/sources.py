"""Sources whose windows tell their own numbers, and the code of the manual."""

import re

import tokenmill
from support import ROOT

LENGTH = 8
PAGE = ROOT / "docs/mixture.md"


def numbered(folder, letter, first, count):
    """Each document is one window, such as "w000017" and EOS."""
    texts = [f"{letter}{number:06}" for number in range(first, first + count)]
    tokenmill.pack(iter(texts), "bytes", folder, format="npy", threads=1)
    return folder


def window(row):
    text = bytes(row["input_ids"][:-1].tolist()).decode()
    return text[0], int(text[1:])


def windows(mix, rows=None):
    return [window(mix[row]) for row in rows or range(len(mix))]


def run_manual(part):
    """Runs the code before (0) or after (1) the heading of the order, and gives its names."""
    names = {"tokenmill": tokenmill}
    text = PAGE.read_text().split("## The order")[part]
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    return names
