"""The reference tokenizers, and their results as digests, cached for the whole suites.

`PYTHONPATH=tests python -m conformance.reference` fills the cache ahead of a run.
"""

import functools
import hashlib
import itertools
import os
from pathlib import Path

import pytest
import tokenizers
import transformers
from conformance.texts import SUITES, whole_suite
from huggingface_hub import snapshot_download
from support import BUILD, tokenizer_folder

CACHE = Path(os.environ.get("TOKENMILL_CONFORMANCE_CACHE", BUILD / "conformance"))
SHARED_TOKENIZERS = [
    "gpt2",
    "llama3",
    "qwen3",
    "gpt-oss",
    "deepseek-v3",
    "gpt-neox",
    "smollm2",
    "mistral-nemo",
    "falcon",
    "whisper",
    "llama2",
    "mistral",
    "gemma3",
    "t5",
    "bert-base-uncased",
    "clip",
]
HUB_TOKENIZERS = [
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "openai/whisper-tiny",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]
TOKENIZERS = SHARED_TOKENIZERS + HUB_TOKENIZERS
CONTRADICTED_BY_THEIR_CLASS = ["deepseek-v3", "qwen3.6", "HuggingFaceTB/SmolLM2-135M-Instruct"]

DIGEST_SIZE = 8
ASPECTS = ["ids", "offsets", "decoded"]
NOT_NUMBERS = bytes(set(range(256)) - set(b"0123456789,"))


def digest(data):
    return hashlib.sha1(data).digest()[:DIGEST_SIZE]


def numbers_digest(line):
    """Of the numbers alone, so that the command's lines need not be parsed."""
    return digest(line.translate(None, NOT_NUMBERS))


@functools.cache
def folder_of(name):
    if name not in HUB_TOKENIZERS:
        return tokenizer_folder(name)
    patterns = ["*token*", "vocab.*", "merges.txt", "*.model", "config.json", "*.jinja"]
    try:
        return Path(snapshot_download(name, allow_patterns=patterns))
    except OSError as error:
        pytest.skip(f"{name} cannot be fetched: {error}")


class Reference:
    """AutoTokenizer's result by default. It asks the backend for the ids, which is much faster."""

    def __init__(self, backend, decode):
        self.backend = backend
        self.decode = decode
        backend.no_truncation()
        backend.no_padding()

    @classmethod
    def of_file(cls, path):
        backend = tokenizers.Tokenizer.from_file(str(path))
        return cls(backend, functools.partial(backend.decode, skip_special_tokens=False))

    def added_tokens(self):
        tokens = self.backend.get_added_tokens_decoder()
        return [tokens[id].content for id in sorted(tokens)]

    def results(self, texts):
        texts = iter(texts)
        while batch := list(itertools.islice(texts, 256)):
            for encoding in self.backend.encode_batch(batch):
                ids = encoding.ids
                yield {"ids": ids, "offsets": encoding.offsets, "decoded": self.decode(ids)}

    def digests(self, texts):
        """For each text, a digest of each of ASPECTS."""
        out = bytearray()
        for result in self.results(texts):
            ids = str(result["ids"]).encode()
            out += numbers_digest(ids)
            out += numbers_digest(ids + b"," + str(result["offsets"]).encode())
            out += digest(result["decoded"].encode())
        return bytes(out)

    @functools.cached_property
    def fingerprint(self):
        """Tokenizers that the reference builds alike share their cached results."""
        owner = getattr(self.decode, "__self__", None)
        parts = [
            transformers.__version__,
            tokenizers.__version__,
            type(owner).__name__,
            str(getattr(owner, "clean_up_tokenization_spaces", None)),
            self.backend.to_str(),
        ]
        return digest("\n".join(parts).encode()).hex()

    def cached_digests(self, suite):
        path = CACHE / f"{self.fingerprint}-{suite}"
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}")
            partial.write_bytes(self.digests(whole_suite(suite)))
            partial.rename(path)
        return path.read_bytes()


@functools.lru_cache(maxsize=1)
def reference_of(name):
    if name in CONTRADICTED_BY_THEIR_CLASS:
        return Reference.of_file(folder_of(name) / "tokenizer.json")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder_of(name))
    return Reference(tokenizer.backend_tokenizer, tokenizer.decode)


if __name__ == "__main__":
    for name in TOKENIZERS:
        for suite in SUITES:
            reference_of(name).cached_digests(suite)
            print(name, suite, flush=True)
