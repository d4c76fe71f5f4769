"""The newer tokenizers give the ids of each model's own, which is not always AutoTokenizer."""

import base64
import functools
import itertools
import json
import struct

import pytest
import tiktoken
import tokenmill
import transformers
from conformance.reference import folder_of, reference_of
from conformance.texts import corpus_sample, documents, mixed_texts

LEAD, CONTRACTION = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
UPPER, LOWER = r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}", r"\p{Ll}\p{Lm}\p{Lo}\p{M}"


def cased_pattern(first, outside, after_symbols):
    upper, lower = f"[{UPPER}{outside}]", f"[{LOWER}{outside}]"
    words = [f"{LEAD}{upper}*{lower}+{CONTRACTION}", f"{LEAD}{upper}+{lower}*{CONTRACTION}"]
    rest = [r"\p{N}{1,3}", rf" ?[^\s\p{{L}}\p{{N}}]+{after_symbols}*", r"\s*[\r\n]+|\s+(?!\S)|\s+"]
    return "|".join(first + words + rest)


# As in Moonshot's tokenization_kimi.py and in Meta's llama-models.
RANK_FILES = {
    "kimi-k25": ("tiktoken.model", cased_pattern([r"[\p{Han}]+"], r"&&[^\p{Han}]", r"[\r\n]")),
    "llama4-native": ("tokenizer.model", cased_pattern([], "", r"[\r\n/]")),
}
WITH_TOKENIZER_JSON = ["deepseek-v4", "glm-4.6", "mpnet", "olmo2", "phi-2", "qwen3.6", "superbpe"]
NAMES = [*RANK_FILES, "tekken", "gemma-4-gguf", *WITH_TOKENIZER_JSON]
CORPORA = ["english", "code", "multilingual"]


def by_tiktoken(pattern, tokens, first_id=0):
    ranks = {base64.b64decode(token): first_id + rank for rank, token in enumerate(tokens)}
    encoding = tiktoken.Encoding("own", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return lambda texts: [encoding.encode_ordinary(text) for text in texts]


def by_backend(backend):
    return lambda texts: [
        row.ids for row in backend.encode_batch_fast(texts, add_special_tokens=False)
    ]


def gguf_array(data, key):
    """The size and the place of an array. The package gguf takes half a minute over these."""
    at = data.index(key.encode()) + len(key) + 8
    return struct.unpack_from("<Q", data, at)[0], at + 8


def gguf_strings(data, key):
    count, at = gguf_array(data, key)
    for _ in range(count):
        (size,) = struct.unpack_from("<Q", data, at)
        at += 8 + size
        yield data[at - size : at].decode()


@functools.lru_cache(maxsize=1)
def own_encoder(name):
    folder = folder_of(name)
    if name in RANK_FILES:
        file, pattern = RANK_FILES[name]
        return by_tiktoken(pattern, (folder / file).read_text().split()[::2])
    if name == "tekken":
        content = json.loads((folder / "tekken.json").read_text())
        config = content["config"]
        special = config["default_num_special_tokens"]
        used = content["vocab"][: config["default_vocab_size"] - special]
        return by_tiktoken(config["pattern"], [token["token_bytes"] for token in used], special)
    if name == "gemma-4-gguf":
        data = (folder / "ggml-vocab-gemma-4.gguf").read_bytes()
        vocab = {token: id for id, token in enumerate(gguf_strings(data, "tokenizer.ggml.tokens"))}
        merges = [tuple(line.split(" ")) for line in gguf_strings(data, "tokenizer.ggml.merges")]
        count, at = gguf_array(data, "tokenizer.ggml.token_type")
        types = struct.unpack_from(f"<{count}i", data, at)
        tokenizer = transformers.GemmaTokenizer(vocab, merges)
        # Control and user-defined tokens; the corpus of code spells some of them.
        tokenizer.add_tokens([token for token, id in vocab.items() if types[id] in (3, 4)], True)
        return by_backend(tokenizer.backend_tokenizer)
    return by_backend(reference_of(name).backend)


def assert_own_ids(name, texts):
    tok = tokenmill.Tokenizer.from_pretrained(folder_of(name))
    # The libraries behind rank files never see a special token in a text.
    options = {"add_special_tokens": False, "split_special_tokens": name in NAMES[:3]}
    count, texts = 0, iter(texts)
    while batch := list(itertools.islice(texts, 512)):
        ours = tok(batch, **options)["input_ids"]
        for text, found, expected in zip(batch, ours, own_encoder(name)(batch), strict=True):
            assert found == expected, text[:200]
            count += 1
    return count


pytestmark = pytest.mark.filterwarnings("ignore:.*contradicts tokenizer.json")


@pytest.mark.parametrize("name", NAMES)
def test_slice(name):
    texts = mixed_texts(name, 300) + [text for corpus in CORPORA for text in corpus_sample(corpus)]
    assert assert_own_ids(name, texts) == len(texts)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "corpus"), list(itertools.product(NAMES, CORPORA)))
def test_whole_corpus(name, corpus, request):
    request.node.user_properties.append(("conformance", (name, corpus)))
    assert assert_own_ids(name, documents(corpus)) > 1000
