"""The quality filters, beside datatrove's own."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
import tokenmill
from curation.curating import curate, kept, lines_of, prose, reasons, web_texts, words
from pack.packing import contents, manifest, pack, texts_of, write_jsonl
from support import ROOT, corpus_file, run_sanitized, run_tokenmill

FILTERS = ["gopher-repetition", "gopher-quality", "c4", "fineweb"]
# The words between repeated runs of each size, so that no shorter run decides.
GAPS = [(5, 7), (6, 11), (7, 14), *((8, gap) for gap in range(16, 23)), (9, 23), (10, 30)]


def made_pages():
    """At least one for each reason, and for each way in which C4 changes a page."""
    rng = random.Random(1)

    def run(count):
        return " ".join(words(rng, count))

    def repeating(size, times, gap):
        phrase = run(size)
        return " ".join(f"{phrase} {run(gap)}" for _ in range(times))

    long_line, good = run(80), prose(rng, 8)
    return [
        *["", " \n\n", good, "\n" + good + "\n\n", good.replace("\n", "\u2028", 3)],
        good + "\n\nab" * 4,
        f"{long_line}\n\n{good}\n\na\n\nb\n\n{long_line}",
        good + "\nab" * 8,
        f"{long_line}\n{good}\n{long_line}",
        *(repeating(size, 8, gap) for size, gap in [(2, 3), (3, 11), (4, 18)]),
        *(" ".join(repeating(n, 2, gap) for _ in range(9)) for n, gap in GAPS),
        *("a b " * 40, "incomprehensibilities " * 60, good + " #" * 30, good + " so..." * 30),
        *(
            "\n".join(f"{lead}{run(9)}{end}" for _ in range(9))
            for lead, end in [("• ", ""), ("", "…")]
        ),
        *(good + " 12" * 50, run(70), "\n".join(run(2) + "." for _ in range(30)), good + "\n" * 50),
        *(good + "\nThis is Lorem Ipsum text.", good + "\nA line with { in it."),
        good + "\nPlease enable JavaScript for {this}.\nSee our Privacy Policy now.\nToo few.",
        good + f"\nA {'x' * 1001} word.\nA {'é' * 1000} word.\nIt trails off here...",
        good + '\n  It was so.[12][edit]\n[] [x] [citation needed] "Quite so."\t',
        "Mr. Smith met Dr. Jones in the U.S. today. Was it 3.5 p.m.? No! It wasn't.",
        "One is here. Two is here. Three (really!) is here. See a.com/x.Y now. Five is here.",
    ]


def compare_with_datatrove(folder, source):
    """For each filter: datatrove's verdicts, and ours."""
    python = (
        Path(os.environ.get("TOKENMILL_CURATION_PEERS", ROOT / ".venv-curation")) / "bin/python"
    )
    if not python.exists():
        pytest.skip(f"{python} is absent; `make test` creates it")
    script = Path(__file__).with_name("with_datatrove.py")
    printed = subprocess.run([python, script, source], check=True, stdout=subprocess.PIPE).stdout
    theirs = [json.loads(line) for line in printed.splitlines()]
    for name in FILTERS:
        curate(source, folder / name, "--filter", name)
        why, texts = reasons(folder / name), iter(kept(folder / name))
        ours = [
            ["removed", why[number]] if number in why else ["kept", next(texts)["text"]]
            for number in range(1, len(theirs) + 1)
        ]
        yield [verdicts[name] for verdicts in theirs], ours


def test_verdicts_reasons_and_texts_are_datatroves(tmp_path):
    with corpus_file("web").open("rb") as file:
        real = [json.loads(line)["text"] for line in file.readlines(2_000_000)]
    texts = made_pages() + [text for text in real if len(text) < 5000 and "\r" not in text][:100]
    seen = set()
    for theirs, ours in compare_with_datatrove(tmp_path, write_jsonl(tmp_path / "a.jsonl", texts)):
        assert ours == theirs
        seen |= {reason for fate, reason in theirs if fate == "removed"}
    assert len(seen) == 30, " ".join(sorted(seen))  # All but gopher_long_doc.


@pytest.mark.slow
def test_the_whole_web_corpus_agrees(tmp_path):
    for theirs, ours in compare_with_datatrove(tmp_path, corpus_file("web")):
        assert sum(map(list.__eq__, theirs, ours)) >= 0.995 * len(web_texts())


def test_a_long_page_is_dropped(tmp_path):
    rng = random.Random(0)
    source = write_jsonl(tmp_path / "a.jsonl", [prose(rng, 6250), prose(rng, 6251)])
    curate(source, tmp_path / "out", "--filter", "gopher-quality")
    assert reasons(tmp_path / "out") == {2: "gopher_long_doc"}


def test_line_ends_and_instruction_sets_decide_nothing(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", made_pages())
    saved = write_jsonl(tmp_path / "b.jsonl", [page.replace("\n", "\r\n") for page in made_pages()])
    flags = ["--filter", "fineweb,gopher-quality,gopher-repetition"]
    curate(source, tmp_path / "out", *flags)
    curate(source, tmp_path / "scalar", *flags, env={"TOKENMILL_ISA": "scalar"})
    curate(saved, tmp_path / "crlf", *flags)
    assert contents(tmp_path / "scalar") == contents(tmp_path / "out")
    assert reasons(tmp_path / "crlf") == reasons(tmp_path / "out")


def test_later_filters_and_the_pack_see_what_c4_left(tmp_path):
    good = prose(random.Random(0))
    source = write_jsonl(tmp_path / "a.jsonl", ["Home\nAbout\n" * 20 + good, "Menu"])
    summary = pack(source, tmp_path / "out", "--filter", "fineweb,c4").stderr
    assert texts_of(tmp_path / "out") == [good]
    assert "too_few_sentences" in summary
    assert manifest(tmp_path / "out")["sources"]["train"]["stages"]["filter"] == {
        "removed": {"too_few_sentences": {"documents": 1, "bytes": 4}},
        "changed": {"c4_lines_removed": {"documents": 1, "bytes": 220}},
    }


def test_thresholds_on_every_surface(tmp_path):
    rng = random.Random(0)
    source = write_jsonl(tmp_path / "a.jsonl", [prose(rng, lines) for lines in (1, 2, 4)])
    pair = "gopher-quality.min_doc_words=20"
    curate(source, tmp_path / "flag", "--filter", "gopher-quality", "--filter-thresholds", pair)
    assert reasons(tmp_path / "flag") == {1: "gopher_short_doc"}
    given = {"gopher-quality": {"min_doc_words": 20}}
    tokenmill.curate(source, tmp_path / "python", filter="gopher-quality", filter_thresholds=given)
    assert contents(tmp_path / "python") == contents(tmp_path / "flag")
    write_jsonl(tmp_path / "b.jsonl", ["int main() {}"])
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text(
        "sources:\n  web:\n    inputs: a.jsonl\n    filter: [gopher-quality]\n"
        "    filter_thresholds: {gopher-quality: {min_doc_words: 20}}\n"
        "  code: {inputs: b.jsonl}\nsplits:\n  train: [web, code]\n"
    )
    run_tokenmill("curate", "--recipe", recipe, "-o", tmp_path / "recipe")
    assert kept(tmp_path / "recipe", "web") == kept(tmp_path / "flag")
    assert kept(tmp_path / "recipe", "code") == lines_of(tmp_path / "b.jsonl")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--filter", "gopher"], "gopher-quality"),
        (["--filter", "c4", "--filter-thresholds", "c4.words=1"], "min_words_per_line"),
        (["--filter", "c4", "--filter-thresholds", "fineweb.short_line_thr=1"], "a name from"),
        (["--filter", "fineweb", "--filter-thresholds", "fineweb.short_line_thr=67"], "0 to 1"),
        (["--filter", "c4", "--filter-thresholds", "c4.min_num_sentences=few"], "few"),
        (["--filter", "c4", "--chat"], "conversations"),
    ],
)
def test_wrong_options_are_refused(tmp_path, flags, message):
    source = write_jsonl(tmp_path / "a.jsonl", ["a"])
    assert message in curate(source, tmp_path / "out", *flags, status=2).stderr


def test_a_filter_that_drops_nearly_everything_says_so(tmp_path):
    rng = random.Random(0)
    foreign = [" ".join(words(rng, 60)) for _ in range(19)]
    source = write_jsonl(tmp_path / "a.jsonl", [*foreign, prose(rng)])
    flags = ["--filter", "gopher-repetition,gopher-quality"]
    expected = "warning: gopher-quality dropped nearly everything"
    assert expected in pack(source, tmp_path / "packed", *flags).stderr
    assert expected in run_tokenmill("count", source, "-t", "bytes", *flags).stderr
    write_jsonl(source, [foreign[0], prose(rng)])
    assert "warning" not in curate(source, tmp_path / "out", *flags).stderr


def test_any_text_is_safe_in_every_stage(tmp_path):
    rng = random.Random(0)
    pieces = [
        *".,'’\"[]{}-—@:/$+ \n\r\0\x1c\x85\u00a0\u2028aB1İȺßไ水🍋…",
        "n't",
        "://",
        "a.b",
        "km",
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(70))) for _ in range(3000)]
    texts += [piece * 20_000 for piece in pieces]
    source = write_jsonl(tmp_path / "a.jsonl", texts)
    off = ["--filter-thresholds", "c4.filter_no_terminal_punct=false"]
    stages = [["--filter", name] for name in FILTERS] + [["--filter", "c4", *off]]
    for flags in [*stages, ["--dedup", "near", "--decontaminate", source]]:
        run_sanitized("curate", source, "-o", tmp_path / "out", "--overwrite", *flags)
        assert len(kept(tmp_path / "out")) + len(reasons(tmp_path / "out")) == len(texts)
