"""What a suite works with: corpora, tokenizers, a scratch folder and the thread count."""

import lzma
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from bench import kernel
from bench.baseline import build_commit

ROOT = Path(__file__).resolve().parent.parent
TOKENMILL = Path(os.environ.get("TOKENMILL_BUILD", ROOT / "build")) / "tokenmill"
# What takes minutes to make is kept from run to run.
KEPT = ROOT / "build" / "bench"

HUB_NAMES = {
    "gpt2": "openai-community/gpt2",
    "bert-base-uncased": "google-bert/bert-base-uncased",
    "t5": "google-t5/t5-small",
}

# The default EOS of these differs between releases, or their files name none.
END_OF_TEXT = {
    "gemma3": "<eos>",
    "llama3": "<|end_of_text|>",
    "qwen3": "<|endoftext|>",
    "smollm2": "<|endoftext|>",
    "falcon": "<|endoftext|>",
}

Command = list[str | Path | int]


class UnavailableError(Exception):
    """A corpus or tokenizer that was not given."""


def peer_command(name: str, *arguments: str | Path | int) -> Command:
    return [sys.executable, "-m", f"bench.peers.{name}", *arguments]


def kernel_corpus() -> Path:
    corpus = KEPT / "kernel.jsonl"
    if not corpus.exists():
        if not kernel.ARCHIVE.exists():
            raise UnavailableError(f"there is no {kernel.ARCHIVE}; apt install linux-source-6.1")
        kernel.write_corpus(kernel.ARCHIVE, corpus)
    return corpus


@dataclass(frozen=True)
class Setting:
    scratch: Path
    data: Path
    english: Path | None
    threads: int
    repeats: int
    baseline: str

    def corpus(self, name: str) -> Path:
        if name == "english" and self.english:
            return self.english.resolve()
        plain = self.data.resolve() / "corpus" / f"{name}.jsonl"
        packed, unpacked = plain.with_suffix(".jsonl.xz"), self.scratch / plain.name
        if plain.exists():
            return plain
        if name == "kernel":
            return kernel_corpus()
        if not packed.exists():
            raise UnavailableError(f"there is no {plain}; give CORPUS, or --data in BENCH")
        if not unpacked.exists():
            with lzma.open(packed) as source, unpacked.open("wb") as target:
                shutil.copyfileobj(source, target)
                os.fsync(target.fileno())
        return unpacked

    def tokenizer(self, name: str) -> Path:
        folder = self.data.resolve() / "tokenizers" / name
        archive = folder.with_name(f"{name}.tar.xz")
        if folder.exists():
            return folder
        if archive.exists():
            if not (self.scratch / name).exists():
                shutil.unpack_archive(archive, self.scratch)
            return self.scratch / name
        if name not in HUB_NAMES:
            raise UnavailableError(f"there is no {folder}; give --data in BENCH")
        from huggingface_hub import snapshot_download

        return Path(snapshot_download(HUB_NAMES[name], allow_patterns=["token*", "config.json"]))

    def tokenizer_json(self, name: str) -> Path:
        """The pipeline that AutoTokenizer builds, for peers that read only a tokenizer.json."""
        path = self.scratch / f"{name}.json"
        if not path.exists():
            from transformers import AutoTokenizer

            backend = AutoTokenizer.from_pretrained(self.tokenizer(name)).backend_tokenizer
            backend.save(str(path), pretty=False)
        return path

    def pack_command(
        self, corpus: Path, tokenizer: str, output: Path, *more: str | int | Path
    ) -> Command:
        folder = self.tokenizer(tokenizer)
        return [TOKENMILL, "pack", corpus, "-t", folder, "-o", output, "-j", self.threads, *more]

    def comparable_pack_command(
        self, corpus: Path, tokenizer: str, output: Path, *more: str | int | Path
    ) -> Command:
        """It names the tokens around a document, so that the baseline and peers give its ids."""
        eos = ["--eos", END_OF_TEXT[tokenizer]] if tokenizer in END_OF_TEXT else []
        tokens = ["--document-tokens", "eos", "--special-text", "token", *eos]
        return self.pack_command(corpus, tokenizer, output, *tokens, *more)

    def with_baseline(self, command: Command) -> Command:
        """The same arguments, given to the baseline's build."""
        given = Path(self.baseline)
        built = given.resolve() if given.is_file() else build_commit(ROOT, self.baseline, KEPT)
        return [built if word == TOKENMILL else word for word in command]
