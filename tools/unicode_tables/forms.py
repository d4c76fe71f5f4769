"""Combining classes, decompositions and compositions, as the reference's normal forms have them."""

from itertools import pairwise

from tokenizers import normalizers

from . import emit
from .probe import CODE_POINT_COUNT, SCALARS, by_code_point, changed_by, normalize_each

HEADER = "unicode/forms.h"

NFC, NFD = normalizers.NFC(), normalizers.NFD()
LOWEST_MARK, HIGHEST_MARK = "\u0334", "\u0345"
RANK_BITS = 6


def is_syllable(c: str) -> bool:
    """Hangul is composed and decomposed by arithmetic."""
    return "\uac00" <= c <= "\ud7a3"


def ranks(decomposed: dict[str, str]) -> dict[str, int]:
    """The order of the combining classes shows in how marks are sorted; their numbers do not."""
    simple = [c for c in SCALARS if c not in decomposed]
    results = normalize_each(NFD, [HIGHEST_MARK + c + LOWEST_MARK for c in simple])
    marks = [c for c, result in zip(simple, results, strict=True) if result[0] != HIGHEST_MARK]
    in_order = NFD.normalize_str("".join(marks))
    rank = {in_order[0]: 1}
    for low, high in pairwise(in_order):
        rank[high] = rank[low] + (NFD.normalize_str(high + low) != high + low)
    assert max(rank.values()) < 1 << RANK_BITS
    return rank


def decompositions(canonical: dict[str, str], compatible: dict[str, str]) -> str:
    places, pool = [0] * CODE_POINT_COUNT, [0]
    for c, full in compatible.items():
        if not is_syllable(c):
            first = canonical.get(c, "")
            second = "" if full == first else full
            places[ord(c)] = len(pool)
            pool += [len(second) << 8 | len(first), *map(ord, first + second)]
    return emit.two_level("uint16_t", "tkm_decomposition", places) + emit.array(
        "const uint32_t tkm_decomposition_pool", pool
    )


def generate() -> str:
    canonical, compatible = changed_by(NFD), changed_by(normalizers.NFKD())
    not_nfc, not_nfkc = set(changed_by(NFC)), set(changed_by(normalizers.NFKC()))
    pairs = {
        (NFC.normalize_str(parts[:-1]), parts[-1]): c
        for c, parts in canonical.items()
        if c not in not_nfc
    }
    seconds = {second for _, second in pairs}
    in_order_of_tkm_form = [canonical, compatible, not_nfc | seconds, not_nfkc | seconds]
    facts = by_code_point(
        [(1 << RANK_BITS << form, group) for form, group in enumerate(in_order_of_tkm_form)]
        + [(rank, c) for c, rank in ranks(canonical).items()]
    )
    compositions = [
        hex(ord(first) << 42 | ord(second) << 21 | ord(c))
        for (first, second), c in sorted(pairs.items())
        if not is_syllable(c)
    ]
    return (
        emit.two_level("uint16_t", "tkm_form_facts", facts)
        + decompositions(canonical, compatible)
        + emit.counted("uint64_t", "tkm_composition", compositions)
    )
