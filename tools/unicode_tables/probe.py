"""Asking the reference about many characters at once."""

from collections.abc import Iterable, Iterator, Sequence

from tokenizers import Regex, normalizers

CODE_POINT_COUNT = 0x110000
SCALARS = [chr(c) for c in range(CODE_POINT_COUNT) if not 0xD800 <= c <= 0xDFFF]


def batches(items: Sequence[str], size: int = 4096) -> Iterator[Sequence[str]]:
    """The reference is much faster on texts that fit the CPU's cache."""
    return (items[start : start + size] for start in range(0, len(items), size))


def removed_by(normalizer: normalizers.Normalizer, among: Sequence[str] = SCALARS) -> set[str]:
    removed: set[str] = set()
    for batch in batches(among):
        text = "".join(batch)
        kept = normalizer.normalize_str(text)
        if kept != text:
            removed |= set(batch).difference(kept)
    return removed


def matching(pattern: str, among: Sequence[str] = SCALARS) -> set[str]:
    """The characters that a pattern for one character matches."""
    return removed_by(normalizers.Replace(Regex(f"(?:{pattern})+"), ""), among)


def normalize_each(normalizer: normalizers.Normalizer, texts: Sequence[str]) -> list[str]:
    """Joins the texts by line feeds, where the normalizer keeps those and no text has its own."""
    results: list[str] = []
    for batch in batches(texts):
        lines = normalizer.normalize_str("\n".join(batch)).split("\n")
        is_clear = len(lines) == len(batch) and "\n" not in "".join(batch)
        results += lines if is_clear else map(normalizer.normalize_str, batch)
    return results


def changed_by(normalizer: normalizers.Normalizer) -> dict[str, str]:
    results = normalize_each(normalizer, SCALARS)
    return {c: result for c, result in zip(SCALARS, results, strict=True) if result != c}


def by_code_point(groups: Iterable[tuple[int, Iterable[str]]]) -> list[int]:
    """For each code point, the bitwise or of the values of the groups that it is in."""
    values = [0] * CODE_POINT_COUNT
    for value, characters in groups:
        for c in characters:
            values[ord(c)] |= value
    return values
