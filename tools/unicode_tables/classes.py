"""General categories as patterns see them, and the classes that the other stages test."""

from tokenizers import normalizers, pre_tokenizers

from . import emit
from .probe import (
    SCALARS,
    batches,
    by_code_point,
    changed_by,
    matching,
    normalize_each,
    removed_by,
)

HEADER = "unicode/classes.h"

# In the order of tkm_category.
CATEGORIES = (
    "Cn Cc Cf Co Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp"
)


def assigned() -> list[str]:
    """The characters that patterns know, less those for private use."""
    return sorted(matching(r"[^\p{Cn}\p{Co}]"))


def categories() -> list[int]:
    known = assigned()
    return by_code_point(
        (number, matching(rf"\p{{{name}}}", SCALARS if name == "Co" else known))
        for number, name in enumerate(CATEGORIES.split())
    )


def splitting(pre_tokenizer: pre_tokenizers.PreTokenizer) -> set[str]:
    """The characters that do not stay in one word with the letters around them."""
    found: set[str] = set()
    for batch in batches(SCALARS, 256):
        text = "a" + "a".join(batch) + "a"
        words = [word for word, _ in pre_tokenizer.pre_tokenize_str(text)]
        found |= set(batch).difference(*(word for word in words if len(word) > 1))
    return found


def bert(step: str) -> normalizers.Normalizer:
    steps = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
    return normalizers.BertNormalizer(**{name: name == step for name in steps})


def bert_accents() -> set[str]:
    """Only characters that NFD keeps ever meet the test."""
    kept = sorted(set(SCALARS).difference(changed_by(normalizers.NFD())))
    results = normalize_each(bert("strip_accents"), kept)
    return {c for c, result in zip(kept, results, strict=True) if not result}


def traits() -> list[int]:
    whitespace = splitting(pre_tokenizers.WhitespaceSplit())
    assert whitespace == matching(r"\s")
    punctuation = splitting(pre_tokenizers.Punctuation())
    assert punctuation | whitespace == splitting(pre_tokenizers.BertPreTokenizer())
    cleaned = changed_by(bert("clean_text"))
    in_order_of_tkm_trait = [
        whitespace,
        splitting(pre_tokenizers.Digits()),
        punctuation,
        set(SCALARS) - splitting(pre_tokenizers.Whitespace()),
        {c for c, result in cleaned.items() if not result},
        set(changed_by(bert("handle_chinese_chars"))),
        bert_accents(),
        removed_by(normalizers.StripAccents()),
    ]
    return by_code_point((1 << bit, group) for bit, group in enumerate(in_order_of_tkm_trait))


def generate() -> str:
    return emit.two_level("uint8_t", "tkm_category", categories()) + emit.two_level(
        "uint8_t", "tkm_traits", traits()
    )
