"""Oniguruma's syntax, as we run it on PCRE2, against Oniguruma itself."""

import random

import pytest
from text.stages import ALPHABET, mixed_texts, scalar_texts

PUBLISHED = [
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    r"[\p{Han}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*"
    r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+| ?[\p{P}\p{S}]+[\r\n]*""",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    " ?[^(\\s|[.,!?\u2026\u3002\uff0c\u3001\u0964\u06d4\u060c])]+",
    r"\p{Nd}{1,510}(?=(?>\p{Nd}{3})*(?:\P{Nd}|$))|\G\p{Nd}{510}",
    r"(?<!\n)^",
]
CLASSES = r"""
\s \S \w \W [\w] [^\W] \d \D \h \H . (?m:.) \p{L} \P{L} \p{^Lu} \P{^M} \p{Han} \p{Hiragana} \p{Word}
[\p{Word}] \p{^word} \p{Punct} \p{C} \p{Cn} \p{Emoji} \p{uppercase-letter} [[:alpha:]] [[:^upper:]]
[[:punct:]] [[:word:]] [[:graph:]] [[:space:][:digit:]] [a-z&&[^aeo]] [^\p{L}&&\P{Ll}] []a] [^]a]
[a-c-e] [a-] [-a] [\b\t] [\x00-\x1f] [\u0300-\u036f] [\x{1F600}-\x{10FFFF}] [a&&] (?i:k) (?i:s)
(?i:i) (?i:[a-z]) (?i:[^k]) (?i:\p{Lu}) (?i:\u03c3) (?i:[^\p{Ll}])
""".split()
ATOMS = [
    *(c for c in CLASSES if c != "(?i:s)"),
    *"aaa  '@}]\u4e2d\xe9",
    r"\n",
    r"\.",
    r"\0",
    r"\x41",
    r"\-",
    "a{",
    "a{,}",
]
ANCHORS = ["^", "$", r"\A", r"\z", r"\Z", r"\b", r"\B", "(?<=a)", r"(?<!\s|aa)"]
REPEATS = r"""
? * + ?? *? +? ?+ *+ ++ {2} {1,2} {,2} {2,} {1,2}? {1,2}+ {2}? {2}+
""".split()


def split_by(regex):
    return {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Removed", "invert": False}


def random_regex(rng, depth=2):
    def term():
        kind = rng.random()
        if kind < 0.1:
            return rng.choice(ANCHORS)
        if kind < 0.2 and depth:
            return rng.choice(["(?=", "(?!"]) + random_regex(rng, 0) + ")"
        if kind < 0.35 and depth:
            # A character first, since a repeated group must not be empty.
            opener = rng.choice(["(", "(?:", "(?>", "(?<name>", "(?m:"])
            atom = rf"{opener}\S(?:{random_regex(rng, depth - 1)}))"
        else:
            atom = rng.choice(ATOMS)
        return atom + (rng.choice(REPEATS) if rng.random() < 0.4 else "")

    return "|".join(
        "".join(term() for _ in range(rng.randint(1, 3))) for _ in range(rng.randint(1, 3))
    )


def test_published_patterns(stages):
    rng = random.Random(1)
    for regex in [
        *PUBLISHED,
        "a(?i)k|t",
        "(?i)k(?-i)a",
        "",
        "a|",
        "(a*)?",
        "(?:|a)e",
        "(a+?)+e",
        "(?=a)b?a",
    ]:
        stages.compare(
            None, split_by(regex), [*mixed_texts(rng, 400), "'\u017f 'LL 1234567\n", "a"]
        )


def test_each_class(stages):
    for regex in CLASSES:
        stages.compare(None, split_by(regex), [ALPHABET, "".join(map(chr, range(0x250)))])


@pytest.mark.slow
def test_classes_on_every_scalar_value(stages):
    texts = scalar_texts()
    for regex in (PUBLISHED[0], PUBLISHED[2], r"\w+"):
        stages.compare(None, split_by(regex) | {"behavior": "Isolated"}, texts)


@pytest.mark.parametrize("count", [400, pytest.param(5000, marks=pytest.mark.slow)])
def test_random_patterns(stages, count):
    rng = random.Random(count)
    for _ in range(count):
        texts = [text[:12] for text in mixed_texts(rng, 30, "aaaAek1 \n\n'.\xb2\u4e2d\u212a\u0301")]
        stages.compare(None, split_by(random_regex(rng)), texts)


@pytest.mark.parametrize(
    ("regex", "message"),
    [
        (r"(a)\1", r'the pattern /(a)\1/: the back-reference "\1" is not supported'),
        (r"\X", r'the escape "\X"'),
        (r"\xe9", r'the escape "\xe9"'),
        (r"\p{InThai}", 'the class "InThai"'),
        ("[[:han:]]", 'the POSIX class "han"'),
        ("(?x) a", 'the group "(?x"'),
        ("(*FAIL)", 'the group "(*F"'),
        ("(?i)'ss", "several letters equal to one (U+00DF)"),
        (r"(?i)[\p{L}]", "several letters equal to one"),
        ("(?:(?=a)a*){2}", "repeating what can be empty"),
        ("(a|)+", "repeating what can be empty"),
        ("(?<=a+)b", "lookbehind"),
        ("a{2,1}", "not supported"),
        ("(a", 'a ")" is missing'),
        ("a)", "closes nothing"),
        ("[a", "ends too early"),
        ("a\\", "ends too early"),
        (r"\p{L", 'a "}" is missing'),
        ("[z-a]", "a range must rise"),
        ("*a", "follows nothing"),
        pytest.param("(" * 99, "nests deeper than 50", id="groups"),
        pytest.param("[" * 99, "nests deeper than 50", id="brackets"),
        pytest.param("a" * 40000, "longer than 32768 bytes", id="long"),
        pytest.param("|".join(map(chr, range(0x4E00, 0x4F00))), "over 128 kinds", id="kinds"),
        pytest.param("".join(map(chr, range(0x4E00, 0x5400))), "over 1024 different", id="sets"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(stages, regex, message):
    assert message in stages.run(pre_tokenizer=split_by(regex))["error"]


def test_endless_backtracking_is_an_error(stages):
    answer = stages.run(pre_tokenizer=split_by(r"(?:a|\w)+\d"), texts=["a" * 60])
    assert "backtracks too much" in answer["error"]
