"""Each name has one meaning, and is one of the field's own words."""

import ast
import re
from collections import defaultdict

from support import ROOT

C_FOLDERS = ["src", "cli", "python/native", "include"]
METAPHORS = {"mill", "hand", "leg", "pump", "chore", "dealer", "voucher"}
NOT_CODE = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)


def c_sources(pattern, folders=C_FOLDERS):
    """Each file's name, and its text less comments and strings."""
    for folder in folders:
        for path in sorted((ROOT / folder).rglob(pattern)):
            yield str(path.relative_to(ROOT)), NOT_CODE.sub(" ", path.read_text())


def without_bodies(code):
    while (shorter := re.sub(r"\{[^{}]*\}", " @ ", code)) != code:
        code = shorter
    return code


def defined_types(code):
    """`typedef struct x x;` only announces the type that `struct x { ... }` defines."""
    code = re.sub(r"(?m)^\s*#(.*\\\n)*.*", "", code)
    names = set(re.findall(r"\b(?:struct|union|enum)\s+(\w+)\s*\{", code))
    for declaration in re.findall(r"\btypedef\b([^;]*);", without_bodies(code)):
        declarator = re.sub(r"__attribute__.*|TKM_ARRAY\(.*?\)", " ", declaration)
        # The name stands before a function's parameters or an array's size, or else last.
        name = re.search(r"(\w+)\s*(?:\)\s*\(|\((?!\*)|\[|$)", declarator)[1]
        if declaration.split() not in (["struct", name, name], ["union", name, name]):
            names.add(name)
    return names


def defined_constants(code):
    names = set(re.findall(r"(?m)^\s*#\s*define\s+(\w+)", code))
    for body in re.findall(r"\benum\b\s*\w*\s*\{([^}]*)\}", code):
        names.update(re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)\s*(?==|,|$)", body))
    return names


def repeated(sources, names_in):
    places = defaultdict(list)
    for file, code in sources:
        for name in names_in(code):
            places[name].append(file)
    return {name: files for name, files in places.items() if len(files) > 1}


def is_metaphor(identifier):
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", identifier)
    return any(word.lower().removesuffix("s") in METAPHORS for word in words)


def python_identifiers(text):
    fields = ("id", "name", "arg", "attr", "asname")
    values = (getattr(node, field, None) for node in ast.walk(ast.parse(text)) for field in fields)
    return {value for value in values if isinstance(value, str)}


def test_the_checks_see_every_form():
    code = """typedef struct opaque opaque;
    typedef struct tag { union { int x; } u; } alias;
    typedef int (*callback)(void *context);
    typedef TKM_ARRAY(char *) list;
    typedef int function(int (*inner)(void));
    typedef char row[4];
    enum kind { FIRST = SIZE, SECOND };
    #define MACRO(x) x"""
    assert defined_types(code) == {"tag", "alias", "callback", "function", "list", "row", "kind"}
    assert defined_constants(code) == {"FIRST", "SECOND", "MACRO"}
    assert repeated([("a.h", code), ("b.h", "struct row {};")], defined_types) == {
        "row": ["a.h", "b.h"]
    }
    assert all(map(is_metaphor, ["tkm_mill", "LEGS", "hand_over", "RowDealer", "pump2"]))
    assert not any(map(is_metaphor, ["tokenmill", "handle", "legacy", "TokenmillWarning"]))


def test_no_two_types_share_a_name():
    assert repeated(c_sources("*.h"), defined_types) == {}


def test_no_two_constants_share_a_name():
    assert repeated(c_sources("*.h"), defined_constants) == {}


def test_no_identifier_is_a_metaphor():
    c_files = c_sources("*.[ch]", [*C_FOLDERS, "plugins"])
    used = {file: set(re.findall(r"\w+", code)) for file, code in c_files}
    for path in (ROOT / "python").rglob("*.py*"):
        if path.suffix in (".py", ".pyi"):
            used[str(path.relative_to(ROOT))] = python_identifiers(path.read_text())
    assert (
        sorted((f, name) for f, names in used.items() for name in names if is_metaphor(name)) == []
    )
