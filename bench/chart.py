"""The chart of the README: for each tokenizer, our rate and the fastest peer's."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

WIDTH, LEFT, LONGEST_BAR, TOP, ROW, BAR = 760, 140, 440, 44, 44, 17


@dataclass(frozen=True)
class Bar:
    tokenizer: str
    our_rate: float
    peer: str
    peer_rate: float


def draw(bars: list[Bar], path: Path) -> None:
    scale = LONGEST_BAR / max(max(bar.our_rate, bar.peer_rate) for bar in bars)
    height = TOP + ROW * len(bars)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        '<text x="12" y="24" font-weight="bold">English JSONL to ids on disk, whole process, '
        "in MB/s, beside the fastest peer</text>",
    ]
    for row, bar in enumerate(bars):
        top = TOP + ROW * row
        lines.append(
            f'<text x="{LEFT - 10}" y="{top + BAR + 5}" text-anchor="end">'
            f"{escape(bar.tokenizer)}</text>"
        )
        for y, name, rate, colour in (
            (top, "tokenmill", bar.our_rate, "#1667b1"),
            (top + BAR + 1, bar.peer, bar.peer_rate, "#b4bac1"),
        ):
            width = round(rate * scale)
            lines += [
                f'<rect x="{LEFT}" y="{y}" width="{width}" height="{BAR}" fill="{colour}"/>',
                f'<text x="{LEFT + width + 6}" y="{y + 13}">{rate:.0f} {escape(name)}</text>',
            ]
    path.write_text("\n".join([*lines, "</svg>\n"]))
