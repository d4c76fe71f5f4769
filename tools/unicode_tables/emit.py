"""Writing tables as C, in the shapes that src/unicode/table.h describes."""

from collections.abc import Iterable, Sequence

BLOCK_SIZE = 128


def array(declaration: str, items: Iterable[object]) -> str:
    lines = [""]
    for word in (f"{item}," for item in items):
        if len(lines[-1]) + len(word) > 100:
            lines.append("")
        lines[-1] += word
    return f"{declaration}[] = {{\n" + "\n".join(lines) + "\n};\n"


def two_level(c_type: str, name: str, values: Sequence[int]) -> str:
    numbers: dict[tuple[int, ...], int] = {}
    index = [
        numbers.setdefault(tuple(values[start : start + BLOCK_SIZE]), len(numbers))
        for start in range(0, len(values), BLOCK_SIZE)
    ]
    blocks = (value for block in numbers for value in block)
    return array(f"const uint16_t {name}_index", index) + array(
        f"const {c_type} {name}_blocks", blocks
    )


def run_entries(values: Sequence[int]) -> list[str]:
    assert max(values) < 256
    return [
        hex(c << 8 | value) for c, value in enumerate(values) if not c or value != values[c - 1]
    ]


def counted(c_type: str, name: str, items: Sequence[object]) -> str:
    """An array NAMEs with its NAME_count."""
    return array(f"const {c_type} {name}s", items) + f"const size_t {name}_count = {len(items)};\n"
