"""Upper case and the traits of case, from Python's own strings, which chat templates work on."""

import unicodedata

from . import emit
from .probe import CODE_POINT_COUNT

HEADER = "unicode/uppercase.h"
SOURCE = f"Python's Unicode {unicodedata.unidata_version}"


def traits_of(c: str) -> int:
    cased = c.islower() or c.istitle()
    # A sigma is final after a cased letter, with only ignorable characters between.
    ignorable = f"a{c}Σ".lower()[-1] == "ς" and f"{c}Σ".lower()[-1] != "ς"
    return cased | ignorable << 1 | c.islower() << 2 | c.isupper() << 3 | c.isdigit() << 4


def literal(text: str) -> str:
    return '"' + "".join(c if c.isascii() else f"\\u{ord(c):04x}" for c in text) + '"'


def generate() -> str:
    characters = [chr(c) for c in range(CODE_POINT_COUNT)]
    distances = [ord(c.upper()[0]) - ord(c) for c in characters]
    special = [
        f"{{{ord(c):#x},{literal(c.upper())},{literal(c.title())}}}"
        for c in characters
        if len(c.upper()) > 1 or c.upper() != c.title()
    ]
    runs = emit.run_entries([traits_of(c) for c in characters])
    return (
        emit.two_level("int32_t", "tkm_uppercase", distances)
        + emit.counted("uint32_t", "tkm_casing_run", runs)
        + emit.counted("tkm_special_capital", "tkm_special_capital", special)
    )
