"""Loading a class from small files in which every part can be recognised afterwards."""

import base64
import functools
import io
import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sentencepiece
from sentencepiece import sentencepiece_model_pb2

ROLES = [f"{name}_token" for name in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
# Each role is spelled as the placeholder that stands for it in the table.
OWN_ROLES = {role: f"<{role}>" for role in ROLES}
LANGUAGES = {"en_XX": "fr_XX", "eng_Latn": "fra_Latn", "__eng__": "__fra__"}
USUAL_TOKENS = ["<unk>", "[UNK]", "<s>", "</s>", "<pad>", "[CLS]", "[SEP]", "<|endoftext|>", "."]
# The unknown token comes late, so that a class that looks for it differs from one that assumes.
TOKENS = [*"abcdefg", *OWN_ROLES.values(), *USUAL_TOKENS, *LANGUAGES, *LANGUAGES.values()]
TOKENS += ["<|startoftranscript|>", "<|notimestamps|>", *(f"t{n}" for n in range(100))]
FILES_TEMPLATE = {"type": "BertProcessing", "sep": ["a", 0], "cls": ["b", 1]}
NEEDED_SETTINGS: dict[str, dict[str, Any]] = {"MarkupLMTokenizer": {"tags_dict": {}}}


@functools.cache
def sentencepiece_model(kind: str, unk_id: int = 0) -> bytes:
    model = io.BytesIO()
    with tempfile.NamedTemporaryFile("w") as rules:
        print("41\t61", file=rules, flush=True)  # The usual rules are large, and slow every load.
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["the mill turns the stone", "and the water turns the mill"]),
            model_writer=model,
            model_type=kind.lower(),
            normalization_rule_tsv=rules.name,
            control_symbols=["[CLS]", "[SEP]"],
            unk_id=unk_id,
            eos_id=2 - unk_id,
            vocab_size=22,
            minloglevel=2,
        )
    return model.getvalue()


def sentencepiece_proto(kind: str, unk_id: int = 0) -> Any:
    return sentencepiece_model_pb2.ModelProto.FromString(sentencepiece_model(kind, unk_id))


def _model(kind: str) -> dict[str, Any]:
    if kind == "Unigram":
        return {"type": kind, "unk_id": 0, "vocab": [[token, 0.0] for token in TOKENS]}
    vocab = {token: id for id, token in enumerate(TOKENS)}
    if kind == "BPE":
        return {"type": kind, "vocab": vocab, "merges": []}
    options = {"unk_token": "a", "continuing_subword_prefix": "", "max_input_chars_per_word": 9}
    return {"type": kind, "vocab": vocab, **options}


def tokenizer_json(kind: str, *, precompiled: bool = False, **members: Any) -> dict[str, Any]:
    if precompiled:
        rules = sentencepiece_proto("BPE").normalizer_spec.precompiled_charsmap
        members["normalizer"] = {
            "type": "Precompiled",
            "precompiled_charsmap": base64.b64encode(rules).decode(),
        }
    empty = dict.fromkeys(["normalizer", "pre_tokenizer", "post_processor", "decoder"])
    return {"version": "1.0", "added_tokens": [], **empty, "model": _model(kind), **members}


@dataclass(frozen=True)
class Probe:
    cls: Any
    name: str
    kind: str

    def load(self, files: Mapping[str, Any] | None = None, /, **settings: Any) -> Any:
        """Without `files`, from a plain tokenizer.json."""
        config = NEEDED_SETTINGS.get(self.name, {}) | settings
        files = {"tokenizer_config.json": config, **(files or self.files())}
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                data = content if isinstance(content, bytes) else json.dumps(content).encode()
                (Path(folder) / name).write_bytes(data)
            # As arguments, these two count beside tokenizer.json too.
            switches = {k: v for k, v in config.items() if k in ("add_bos_token", "add_eos_token")}
            return self.cls.from_pretrained(folder, **switches)

    def files(self, **options: Any) -> dict[str, Any]:
        return {"tokenizer.json": tokenizer_json(self.kind, **options)}

    @functools.cached_property
    def roles(self) -> dict[str, str]:
        """Settings that tell the roles apart, unless the class has a vocabulary of its own."""
        try:
            self.load(**OWN_ROLES)
        except KeyError:
            return {}
        return OWN_ROLES


def probe_of(cls: Any) -> Probe:
    kind = cls.model.__name__ if cls.model else "Unigram"
    if "__init__" in vars(cls):
        return Probe(cls, cls.__name__, kind)

    # A class without a constructor keeps tokenizer.json. With one, it shows what it would build.
    def construct(self: Any, **settings: Any) -> None:
        cls.__init__(self, **settings)

    return Probe(type(cls.__name__, (cls,), {"__init__": construct}), cls.__name__, kind)


def stages_of(tokenizer: Any) -> dict[str, Any]:
    stages: dict[str, Any] = json.loads(tokenizer.backend_tokenizer.to_str())
    return stages
