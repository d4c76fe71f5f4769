"""Small tokenizers of every family, made with the reference, and texts that provoke them."""

import functools
import itertools

from encoder.c_tokenizer import CTokenizer
from tokenizers import AddedToken, Regex, Tokenizer, models
from tokenizers import normalizers as n
from tokenizers import pre_tokenizers as p

WORDS = [
    *["the", "The", "then", "cat", "cats", "a", "b", "ab", "x_1", "42", "é", "e\u0301", "ß", "ﬁ"],
    *["中", "文", "🦭", ".", ",", "'s", "<", ">", "<s>", "[M]", "[m]", "▁", "\x00", "\u200b"],
    *[" "] * 12,
    *["  ", "   ", "\n", "\n\n", "\t", "\u3000", "\u00a0"],
]
ADDED = ["<s>", "[M]", "[M]<s>", "<", "The", "cat", "ab", "é", "文", "  ", "   ", "\n", " a", "b "]
ROLES = ["[UNK]", "[CLS]", "[SEP]", "[PAD]"]


def random_text(rng, most=30):
    return "".join(rng.choices(WORDS, k=rng.randrange(most)))


def random_added_tokens(rng):
    """Whitespace tokens never strip on the left: the reference can panic on those."""
    return [
        AddedToken(
            content,
            single_word=rng.random() < 0.2,
            lstrip=rng.random() < 0.3 and not content.isspace(),
            rstrip=rng.random() < 0.3,
            normalized=rng.random() < 0.5,
            special=rng.random() < 0.4,
        )
        for content in rng.sample(ADDED, rng.randrange(6))
    ]


def numbered(tokens):
    return {token: index for index, token in enumerate(dict.fromkeys([*ROLES, *tokens]))}


def bpe(alphabet, space, **options):
    merges = [("t", "h"), ("th", "e"), (space, "the"), ("c", "a"), ("ca", "t"), (space, "cat")]
    merges += [(space, "a"), (space, space), ("a", "b")]
    return models.BPE(numbered([*alphabet, *map("".join, merges)]), merges, **options)


@functools.cache
def families():
    letters = sorted(set("".join(WORDS)) - set("🦭文 \x00"))
    byte_tokens = [f"<0x{byte:02X}>" for byte in range(256)]
    byte_level = bpe(sorted(p.ByteLevel.alphabet()), "Ġ")
    fallback = bpe(letters + byte_tokens, "▁", byte_fallback=True, unk_token="[UNK]")
    pieces = numbered([*letters, "▁the", "▁cat", "ab", "▁a", "the"])
    unigram = models.Unigram([(piece, -1 - index / 64) for piece, index in pieces.items()], 0)
    word_pieces = numbered([*letters, *(f"##{letter}" for letter in letters), "the", "cat"])
    word_piece = models.WordPiece(word_pieces, unk_token="[UNK]")
    squeeze = n.Sequence([n.NFKC(), n.Replace(Regex(" {2,}"), " ")])
    parts = {
        "byte_level": (byte_level, None, p.ByteLevel(add_prefix_space=False)),
        "byte_level_nfc": (byte_level, n.NFC(), p.ByteLevel(add_prefix_space=True)),
        "prepend": (fallback, n.Sequence([n.Prepend("▁"), n.Replace(" ", "▁")]), None),
        "replace": (fallback, n.Replace(" ", "▁"), None),
        "first": (fallback, None, p.Metaspace(prepend_scheme="first", split=False)),
        "unigram": (unigram, squeeze, p.Metaspace()),
        "first_after_drop": (unigram, n.BertNormalizer(), p.Metaspace(prepend_scheme="first")),
        "word_piece": (word_piece, n.BertNormalizer(), p.BertPreTokenizer()),
    }
    sources = {}
    for name, (model, normalizer, pre_tokenizer) in parts.items():
        tokenizer = Tokenizer(model)
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
        sources[name] = tokenizer.to_str()
    return sources


def reference(family):
    return Tokenizer.from_str(families()[family])


def distinct_after_normalizing(tokenizer, tokens):
    """The reference picks at random among tokens that normalize alike."""
    normalize = tokenizer.normalizer.normalize_str if tokenizer.normalizer else str
    by_form = {normalize(token.content) if token.normalized else token: token for token in tokens}
    return list(by_form.values())


_numbers = itertools.count()


def ours(tokenizer, folder):
    path = folder / f"tokenizer{next(_numbers)}.json"
    tokenizer.save(str(path), pretty=False)
    return CTokenizer(path, as_written=True)
