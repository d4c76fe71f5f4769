"""Memory and time as the input grows, with GPT-2"""

from pathlib import Path

from bench.enlarge import enlarged, shifted_texts
from bench.measure import measure, print_header, print_row
from bench.setting import Setting


def one_document(corpus: Path, size: int, path: Path) -> Path:
    with path.open("wb") as file:
        for text in shifted_texts(corpus, size // corpus.stat().st_size + 2):
            if file.tell() >= size:
                break
            file.write(text.encode() + b"\n\n")
    return path


def report(setting: Setting, title: str, path: Path, *more: str) -> None:
    out = setting.scratch / "out"
    run = measure(setting, setting.pack_command(path, "gpt2", out, "--length", 1024, *more), out)
    busy = f"{run.cpu_seconds / run.seconds:.1f}"
    print_row(
        title, f"{path.stat().st_size / 1e6:.0f}", f"{run.seconds:.2f}", busy, f"{run.peak_mib:.0f}"
    )


def run(setting: Setting) -> None:
    corpus, text = setting.corpus("english"), setting.scratch / "document.txt"
    print_header("input", "MB", "seconds", "busy CPUs", "peak MiB")
    for title, more in (("", []), (", shuffled", ["--shuffle"])):
        report(setting, f"English{title}", corpus, *more)
        report(
            setting,
            f"ten times as much, in new words{title}",
            enlarged(corpus, 10, setting.scratch),
            *more,
        )
    for size in (50_000_000, 200_000_000):
        report(setting, "one document", one_document(corpus, size, text))
    for title, character in (("one letter", b"a"), ("spaces", b" ")):
        for size in (5_000_000, 10_000_000, 20_000_000):
            text.write_bytes(character * size)
            report(setting, f"a run of {title}", text)
