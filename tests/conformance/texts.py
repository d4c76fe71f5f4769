"""The texts on which tokenmill is compared with the reference."""

import itertools
import json
import random

from support import corpus_file

CORPORA = ["multilingual", "code", "lm1b", "english"]
SUITES = ["scalars", *CORPORA]

ALPHABETS = [
    "abcdefghijklmnopqrstuvwxyz",
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "aAeEsStT'",
    "0123456789",
    "0٣४５²½Ⅷ〇",
    "éÈñßøİıſǅÅ\u212a\u212bﬁ",
    "αβγςσΣΆΐжЖёЙ",
    "אבگعربي\u0640\u200f",
    "कखगिीे्ंกขำิ้",
    "中文字符龥\u9fa6𠀀々",
    "あかがアカｶﾞーゟ",
    "한국어\u1112\u1161\u11abㅎ",
    "\u0300\u0301\u0308\u0323\u0345\u20e3\u3099\ufe0f",
    "😀👍🏽👩\u200d💻🇫🇷©™❤",
    "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
    "…—’“”、。！¿·€№",
    " ",
    " \t\n\r",
    "\n",
    " \u00a0\u0085\u1680\u2003\u2028\u2029\u202f\u3000\x0b\x0c",
    "\x00\x01\x1b\x1c\x1f\x7f\x80\u00ad\u200b\ufeff\ufffd\ue000\U0010ffff",
    "▁ĠĊ",
]
FRAGMENTS = [
    *["'s", "'T", "'re", "'VE", "'m", "'Ll", "'d", "n't", " 's", " .", " ,", " ' ", " n't"],
    *["\r\n", " \n", "\n ", "/\n", "##", "</w>", "<0x41>", "<|", "|>", " the", "The", "HTTPServer"],
]


def scalar_values():
    return map(chr, itertools.chain(range(0xD800), range(0xE000, 0x110000)))


def around(characters):
    """Each character alone, and between letters; the latter as words, 32 to a text."""
    characters = list(characters)
    yield from characters
    for start in range(0, len(characters), 32):
        yield " ".join(f"a{character}b" for character in characters[start : start + 32])


def documents(corpus):
    with open(corpus_file(corpus), "rb") as lines:
        for line in lines:
            yield json.loads(line)["text"]


def whole_suite(name):
    return around(scalar_values()) if name == "scalars" else documents(name)


def mixed_text(rng, tokens):
    """Short runs from many alphabets. Some are long enough to cross a vector's 64 bytes."""
    parts = []
    for _ in range(rng.choice([1, 2, 3, 8, 30])):
        kind = rng.random()
        if kind < 0.12 and tokens:
            token = rng.choice(tokens)
            parts.append(token if rng.random() < 0.85 else rng.choice([token[1:], token.upper()]))
        elif kind < 0.25:
            parts.append(rng.choice(FRAGMENTS))
        elif kind < 0.4:
            parts.append(" ")
        else:
            length = rng.choice([1, 1, 2, 3, 4, 7, 12] * 5 + [70, 130])
            parts.append("".join(rng.choices(rng.choice(ALPHABETS), k=length)))
    return "".join(parts)


def mixed_texts(seed, count, tokens=()):
    rng = random.Random(seed)
    return ["", *(mixed_text(rng, tokens) for _ in range(count))]


def corpus_sample(corpus):
    """The beginnings of the first documents."""
    return [text[:2000] for text in itertools.islice(documents(corpus), 30)]


def scalar_sample():
    """All of Latin, and a spread of the rest."""
    return [*around(c for c in scalar_values() if ord(c) < 0x250 or ord(c) % 499 == 0)]
