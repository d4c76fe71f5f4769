"""Comparing our normalizers and pre-tokenizers with those of `tokenizers`, offsets included."""

import json

from tokenizers import PreTokenizedString, Tokenizer

# Characters at which one stage or another does something special.
ALPHABET = (
    "aaeiosStTkKAZ019_-.,'!$+<@/\\     \t\n\n\r\0\x01\x0b\x1f\x7f\x85\xa0\xad\u2003\u2028\u3000"
    "\ufeff\ufffd\u2581\u0120\xb2\xbd\xa9\xe9\xc5\xdf\u017f\u212a\u212b\u0130\u0131\u03a3\u01c5\u1e69"
    "\u0301\u0301\u0307\u0323\u0327\u0334\u0344\u0345\u034f\u05b0\u0600\u0627\u0653\u0663\u08d4"
    "\u0915\u093c\u094d\u0958\u09be\u09c7\u0b47\u0b3e\u0e01\u0e33\u0e48\u0f71\u0f73\u0f77\u302e"
    "\u1100\u1161\u11a8\uac00\uac01\u3131\u4e2d\uf900\u3042\u304b\u3099\u30ab\u30fc\uff76\uff9e\uff0c"
    "\uff21\ufb01\ufdfa\u2026\u2167\u203c\u200c\u200d\u200d\ufe0f\ue000\u0378\u0416\u0439"
    "\U0001f600\U0001f3fb\U0001f1e9\U0001d165\U0001d160\U0001d400\U00010400\U00020000\U0002f800"
    "\U000110ba\U00011099\U000e0001\U0010ffff\u200b"
)
EACH_CHARACTER = {"type": "FixedLength", "length": 1}


def mixed_texts(rng, count, alphabet=ALPHABET):
    """Each draws on a few characters, so that they meet often; some fill a SIMD block."""
    return [
        "".join(rng.choices(rng.sample(alphabet, rng.choice((2, 4, 8))), k=size))
        for size in rng.choices((0, 1, 2, 3, 5, 8, 13, 21, 70), k=count)
    ]


def scalar_texts(step=1):
    """Every `step`th scalar value, alone on a line and between letters."""
    scalars = [chr(c) for c in range(0, 0x110000, step) if not 0xD800 <= c <= 0xDFFF]
    return [
        "".join(f"{c}\na{c}b\n" for c in scalars[start : start + 200])
        for start in range(0, len(scalars), 200)
    ]


def in_sequence(*pre_tokenizers):
    return {"type": "Sequence", "pretokenizers": [step for step in pre_tokenizers if step]}


def reference_words(normalizer, pre_tokenizer, texts):
    # Between the two stages, a tokenizer narrows the text to what its alignments still cover.
    narrowing = {"type": "FixedLength", "length": 1 << 30}
    parts = {
        "normalizer": normalizer,
        "pre_tokenizer": in_sequence(narrowing, pre_tokenizer),
        "model": {"type": "WordLevel", "vocab": {}, "unk_token": "?"},
    }
    tokenizer = Tokenizer.from_str(json.dumps(parts))
    normalizer, pre_tokenizer = tokenizer.normalizer, tokenizer.pre_tokenizer
    results = []
    for text in texts:
        words = PreTokenizedString(text)
        if normalizer is not None:
            words.normalize(normalizer.normalize)
        pre_tokenizer.pre_tokenize(words)
        results.append([[word, *span] for word, span, _ in words.get_splits("original", "byte")])
    return results


class Stages:
    def __init__(self, process):
        self.process = process

    def run(self, normalizer=None, pre_tokenizer=None, texts=()):
        job = {"normalizer": normalizer, "pre_tokenizer": pre_tokenizer, "texts": texts}
        self.process.stdin.write(json.dumps(job).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def compare(self, normalizer, pre_tokenizer, texts):
        answer = self.run(normalizer, pre_tokenizer, texts)
        pipeline = f"{normalizer!a:.300} {pre_tokenizer!a}"
        assert "error" not in answer, f"{pipeline}: {answer['error']}"
        expected = reference_words(normalizer, pre_tokenizer, texts)
        differences = [
            case
            for case in zip(texts, answer["results"], expected, strict=True)
            if case[1] != case[2]
        ]
        shortest = min(differences, key=lambda case: len(case[0]), default=None)
        assert not shortest, f"{pipeline}: text, ours, theirs: {shortest!a:.2000}"
