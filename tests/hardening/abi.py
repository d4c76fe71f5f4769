"""The released C interface, pinned in abi.txt. Running this file adds what the headers gained."""

import re
import subprocess
import sys
from pathlib import Path

PINS = Path(__file__).with_name("abi.txt")
INCLUDE = PINS.parent.parent.parent / "include"
TITLE = "# One released declaration a line. `make generated` adds to it; nothing may leave it."

# A struct may gain fields if it carries its size, or if its comment reserves the right.
RESERVES_FIELDS = re.compile(r"struct_size;|\badds? (new )?fields|fields (may be added|go last)")


def declarations(include=INCLUDE):
    """Each function, callback, struct, enumeration and constant, on one line and by name."""
    found = {}
    for header in sorted((include / "tokenmill").glob("*.h")):
        text = header.read_text().replace("\\\n", " ")
        for name, value in re.findall(r"^#define (TKM_\w+) +([\w(-][^{\n]*)$", text, re.MULTILINE):
            if name != "TKM_API":
                found[name] = f"define {name} {plain(value)}"
        pattern = r"^(/\*\*(?:[^*]|\*(?!/))*\*/\n)?((?:TKM_API|typedef|enum|struct)\b.*?)\0"
        for comment, code in re.findall(pattern, mark_ends(text), re.MULTILINE | re.DOTALL):
            growable = RESERVES_FIELDS.search(" ".join(re.sub(r"\*", "", comment + code).split()))
            if line := describe(plain(code), growable):
                found[name_of(line)] = line
    return found


def plain(code):
    return " ".join(re.sub(r"/\*.*?\*/", " ", code, flags=re.DOTALL).split())


def mark_ends(text):
    """Puts NUL for each semicolon that ends a declaration."""
    depth = 0

    def mark(match):
        nonlocal depth
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        return "\0" if match[0] == ";" and depth == 0 else match[0]

    return re.sub(r"/\*.*?\*/|[{};]", mark, text, flags=re.DOTALL)


def describe(code, growable):
    if code.startswith("TKM_API"):
        return code.replace("TKM_API", "function")
    if match := re.fullmatch(r"(?:typedef )?enum \w* ?(\{.*\}) ?\w*", code):
        return f"enum {match[1]}"
    if match := re.fullmatch(r"(?:typedef )?struct (\w+) (\{.*\}) ?\w*", code):
        return f"{'growable' if growable else 'fixed'} {match[1]} {match[2]}"
    return code if code.startswith("typedef") else None


def name_of(line):
    if line.startswith("function"):
        return re.search(r"(\w+)\(", line)[1]
    if line.startswith("typedef"):
        return re.search(r"\(\*(\w+)\)\(|(\w+)\(|(\w+)$", line)[0].strip("(*)")
    return re.search(r"\w+", line.split(" ", 1)[1])[0]


def field_names(body):
    body = re.sub(r"\(\*(\w+)\)\([^;]*\)", r"\1", body)
    return re.findall(r"(\w+)(?:\[[^\]]*\])*[,;]", body)


def struct_checks(kind, name, body):
    ours, pinned = f"struct {name}", f"struct pinned_{name}"
    yield f"{pinned} {body};"
    for field in field_names(body):
        yield f'_Static_assert(SAME_FIELD({ours}, {pinned}, {field}), "{name}.{field} changed");'
    comparison = "==" if kind == "fixed" else ">="
    yield f'_Static_assert(sizeof({ours}) {comparison} sizeof({pinned}), "{name} changed size");'
    if body.startswith("{ size_t struct_size;"):
        # A field added inside the padding would not change the size that a caller states.
        last = field_names(body)[-1]
        yield f'_Static_assert(END({pinned}, {last}) == sizeof({pinned}), "{name} is padded");'


def checks(line):
    """C that compiles only while the headers still mean what `line` says."""
    kind, rest = line.split(" ", 1)
    if kind == "function":
        return [f'_Static_assert(sizeof(&{name_of(line)}), "");', f"{rest};"]
    if kind == "typedef":
        return [f'_Static_assert(sizeof({name_of(line)} *), "");', f"{line};"]
    if kind == "define":
        name, value = rest.split(" ", 1)
        return [f'_Static_assert({name} == ({value}), "{name} changed");']
    if kind == "enum":
        names = re.findall(r"[{,] (TKM_\w+)", rest)
        pinned = re.sub(r"([{,] )TKM_", r"\1PINNED_TKM_", rest)
        same = [f'_Static_assert((int){n} == (int)PINNED_{n}, "{n} changed");' for n in names]
        return [f"enum {pinned};", *same]
    return list(struct_checks(kind, *rest.split(" ", 1)))


PRELUDE = """
#define FIELD(type, field) (((type *)0)->field)
#define END(type, field) (offsetof(type, field) + sizeof FIELD(type, field))
#define SAME_FIELD(a, b, field) (offsetof(a, field) == offsetof(b, field) && \\
    __builtin_types_compatible_p(__typeof__(&FIELD(a, field)), __typeof__(&FIELD(b, field))))
"""


def pinned_lines():
    return PINS.read_text().splitlines()[1:] if PINS.exists() else []


def breaks(lines, include=INCLUDE):
    """The compiler's complaints: empty if the headers keep every one of `lines`."""
    headers = [f'#include "{path}"' for path in sorted((include / "tokenmill").glob("*.h"))]
    source = "\n".join([*headers, PRELUDE, *(check for line in lines for check in checks(line))])
    command = ["cc", "-std=c11", "-fsyntax-only", f"-I{include}", "-xc", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    return result.stderr if result.returncode else ""


if __name__ == "__main__":
    current = [line for _, line in sorted(declarations().items())]
    if complaints := breaks(pinned_lines()) or breaks(current):
        sys.exit(
            f"{complaints}\nThe headers break the released interface; {PINS.name} is unchanged."
        )
    PINS.write_text("".join(f"{line}\n" for line in [TITLE, *current]))
