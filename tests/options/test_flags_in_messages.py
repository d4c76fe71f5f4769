"""Only a format string is respelled for Python and recipes, so flags must stand in one."""

import re

from support import ROOT


def stray_flags(code):
    """The strings with a flag that are neither a message's format nor passed to tkm_spell()."""
    code = re.sub(r"(?ms)/\*.*?\*/|^#define[^\n]*|'(?:\\.|[^'\\\n])'", "", code)
    calls = [["", 0]]  # Each open call's name, and how many of its arguments so far had a string.
    has_string = False
    for token in re.findall(r'"(?:\\.|[^"\\])*"|\w*\(|[),]', code):
        if token[0] == '"':
            has_string = True
            name, earlier = calls[-1]
            is_format = earlier == 0 and re.search(
                "fail|error|warn|spell|refuse|reject|unfit", name
            )
            if re.search(r"--[a-z]", token) and not is_format:
                yield token
        elif token == ",":
            calls[-1][1] += has_string
            has_string = False
        elif token == ")":
            calls[:] = calls[:-1] or [["", 0]]
        else:
            calls.append([token, 0])
            has_string = False


def test_no_flag_reaches_a_message_as_a_plain_argument():
    # A file that keeps flags in a table passes them through tkm_spell() as variables.
    not_messages = {"cluster/slurm.c", "job/options.c", "job/naming.c", "base/spelling.c"}
    found = {
        name: stray
        for path in sorted((ROOT / "src").rglob("*.c"))
        if (name := str(path.relative_to(ROOT / "src"))) not in not_messages
        and not re.search(r"tkm_spell\([a-z]|tkm_option \w+\[\]", code := path.read_text())
        and (stray := list(stray_flags(code)))
    }
    assert found == {}
