"""What decides where a grapheme ends, as the Precompiled normalizer sees it.

That normalizer replaces a grapheme under six bytes whole, and a longer one character by character.
With a map that gives one sign for anything, the signs that come out show where graphemes ended.
"""

import struct
from collections.abc import Sequence

from tokenizers import normalizers

from . import emit
from .forms import is_syllable
from .probe import SCALARS, by_code_point, normalize_each

HEADER = "unicode/graphemes.h"

ACUTE, JOINER, PICTOGRAPH, CONSONANT, VIRAMA = "\u0301\u200d\u00a9\u0915\u094d"
LEADING, VOWEL, TRAILING = "\u1100\u1161\u11a8"


def sign_for_anything() -> normalizers.Normalizer:
    """Maps a text by its first byte: "!" for that of ACUTE, "#" for all others but line feed."""
    units = [256 << 10] + [0] * 1023
    for byte in set(range(1, 256)) - {ord("\n")}:
        units[256 + byte] = (256 ^ 512) << 10 | 1 << 8 | byte
        units[512 + byte] = 1 << 31 | (2 if byte == ACUTE.encode()[0] else 0)
    return normalizers.Precompiled(struct.pack("<1025I", 4096, *units) + b"#\0!\0")


def signs(template: str, among: Sequence[str]) -> dict[str, str]:
    texts = [template.format(c) for c in among]
    return dict(zip(among, normalize_each(sign_for_anything(), texts), strict=True))


def joining(template: str, among: Sequence[str] = SCALARS) -> set[str]:
    """The characters with which the template's last one does not begin a grapheme."""
    return {c for c, result in signs(template + ACUTE, among).items() if result.endswith("!")}


def generate() -> str:
    controls = {c for c, result in signs("{}" + 2 * ACUTE, SCALARS).items() if len(result) == 2}
    attached = sorted(c for c, result in signs("a{}", SCALARS).items() if len(result) == 1)
    prefixes = joining("{}\u00e9")
    before_vowel = joining("{}" + VOWEL) - prefixes
    before_trailing = joining("{}" + TRAILING) - prefixes
    vowels, trailing = before_vowel & before_trailing, before_trailing - before_vowel
    syllables = set(filter(is_syllable, before_trailing))
    in_order_of_tkm_grapheme_kind = [
        controls,
        set(attached),
        prefixes,
        joining("{}" + JOINER + PICTOGRAPH),
        joining("{}" + VIRAMA + CONSONANT),
        before_vowel - before_trailing,
        vowels - syllables,
        trailing - syllables,
        vowels & syllables,
        trailing & syllables,
    ]
    kinds = list(enumerate(in_order_of_tkm_grapheme_kind, 1))
    assert sum(len(group) for _, group in kinds) == len(set().union(*in_order_of_tkm_grapheme_kind))
    flags = [
        (16, joining(PICTOGRAPH + "{}" + JOINER + PICTOGRAPH, attached)),
        (32, joining(CONSONANT + VIRAMA + "{}" + CONSONANT, attached)),
        (64, joining(CONSONANT + "{}" + CONSONANT, attached)),
    ]
    return emit.two_level("uint8_t", "tkm_grapheme", by_code_point(kinds + flags))
