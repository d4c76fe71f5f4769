"""Small tokenizer folders in every form, and ways to look at what tokenmill makes of one."""

import base64
import functools
import io
import json
import shutil
from pathlib import Path

import sentencepiece
from support import ROOT, run_tokenmill, tokenizer_folder
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoTokenizer

TRAINING = [line for line in (ROOT / "LICENSE").read_text().splitlines() if line.strip()]
TEXTS = [
    "",
    "Hello world",
    " The  Licensor's work, 12345 Éclairs\n\n中文 😀 ",
    "a<s> b</s>c <mask> d<|endoftext|> [SEP] <extra_id_1> <new> E <BIG>f <tool>",
]
WHISPER_TOKENS = ["startoftranscript", "en", "zh", "de", "translate", "transcribe", "notimestamps"]


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def copy_without(name, folder, *left_out):
    return Path(shutil.copytree(tokenizer_folder(name), folder, ignore=lambda *_: left_out))


@functools.cache
def trained_json(kind):
    """With stages that no class would choose, so that a test sees which of them were rebuilt."""
    options = {"vocab_size": 400, "show_progress": False}
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    if kind == "unigram":
        tokenizer = Tokenizer(models.Unigram())
        trainer = trainers.UnigramTrainer(special_tokens=special, unk_token="<unk>", **options)
    elif kind == "wordpiece":
        tokenizer = Tokenizer(models.WordPiece(unk_token="<unk>", max_input_chars_per_word=20))
        trainer = trainers.WordPieceTrainer(special_tokens=[*special, "[UNK]"], **options)
    else:
        tokenizer = Tokenizer(models.BPE(unk_token="<unk>", ignore_merges=True))
        alphabet = pre_tokenizers.ByteLevel.alphabet() if kind == "bytes" else []
        special += ["<|endoftext|>", *(f"<|{name}|>" for name in WHISPER_TOKENS)]
        trainer = trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, **options)
    tokenizer.normalizer = normalizers.NFKC()
    splitters = {"bytes": pre_tokenizers.ByteLevel, "wordpiece": pre_tokenizers.Whitespace}
    tokenizer.pre_tokenizer = splitters.get(kind, pre_tokenizers.Metaspace)()
    tokenizer.train_from_iterator(TRAINING, trainer)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    tokenizer.add_tokens(["<new>"])
    return tokenizer.to_str()


@functools.cache
def trained_pieces(kind, **options):
    model = io.BytesIO()
    lists = {key: list(value) if type(value) is tuple else value for key, value in options.items()}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TRAINING),
        model_writer=model,
        model_type=kind,
        vocab_size=500 if kind == "bpe" else 300,
        byte_fallback=kind == "bpe",
        minloglevel=2,
        **{"user_defined_symbols": ["<tool>"], **lists},
    )
    return model.getvalue()


def vocab_files(kind):
    model = json.loads(trained_json(kind))["model"]
    if kind == "wordpiece":
        return {"vocab.txt": "\n".join(sorted(model["vocab"], key=model["vocab"].get)) + "\n"}
    merges = "".join(f"{left} {right}\n" for left, right in model["merges"])
    return {"vocab.json": json.dumps(model["vocab"]), "merges.txt": "#version: 0.2\n" + merges}


def ranks_of(vocab, count=None):
    """The bytes of the first tokens of a byte-level vocabulary, with their ranks."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    latin1 = {256 + index: byte for index, byte in enumerate(hidden)}
    tokens = sorted(vocab, key=vocab.get)[:count]
    return {token.translate(latin1).encode("latin-1"): rank for rank, token in enumerate(tokens)}


def rank_file(ranks):
    return b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items())


def small_rank_file():
    vocab = json.loads(trained_json("bytes"))["model"]["vocab"]
    return rank_file(ranks_of({token: id for token, id in vocab.items() if token[1:2] != "|"}))


def encode(source, texts, *flags):
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    out = run_tokenmill("encode", "--jsonl", "-t", source, *flags, input=lines).stdout
    return [json.loads(line)["ids"] for line in out.splitlines()]


def export(source, target, *flags):
    run_tokenmill("export", source, "--tokenizer-only", "-o", target, *flags)
    return target


def stages_of(backend):
    """As the stages act. A token that was once special stays so, whatever its flag says, and T5's
    template calls any end token "</s>"."""
    stages = json.loads(backend.to_str())
    for token in stages["added_tokens"]:
        token["special"] = backend.decode([token["id"]], skip_special_tokens=True) == ""
    template = stages["post_processor"] or {}
    for piece in [*template.get("single", []), *template.get("pair", [])]:
        if token := piece.get("SpecialToken"):
            token["id"] = template["special_tokens"][token["id"]]["ids"]
    template.pop("special_tokens", None)
    return stages


def definition(tokenizer):
    """All that an AutoTokenizer is, in a form that can be compared."""
    settings = "padding_side truncation_side model_max_length model_input_names chat_template"
    return {
        **stages_of(tokenizer.backend_tokenizer),
        **{name: getattr(tokenizer, name) for name in settings.split()},
        "roles": tokenizer.special_tokens_map,
        "special": set(tokenizer.all_special_tokens),
    }


def reference_ids(reference, texts):
    """The classes for scanned pages and HTML want boxes or paths beside the words."""
    if not any(word in type(reference).__name__ for word in ("Layout", "Udop", "Markup", "Reader")):
        return reference(texts, padding=False)["input_ids"]
    return [encoding.ids for encoding in reference.backend_tokenizer.encode_batch(texts)]


def settle(reference):
    """Until their first call, Nougat pads and truncates, and Seamless has its target's template."""
    if any(word in type(reference).__name__ for word in ("Nougat", "Seamless")):
        reference("", padding=False)
    return reference


def assert_loads_as_reference(folder, texts=TEXTS):
    """The ids are equal, and so is every part of the saved tokenizer, as written and reloaded."""
    reference = AutoTokenizer.from_pretrained(folder)
    settle(reference)
    expected = definition(reference)
    assert encode(folder, texts) == reference_ids(reference, texts)
    saved = export(folder, folder.with_name(folder.name + "-saved"))
    written = stages_of(Tokenizer.from_file(str(saved / "tokenizer.json")))
    # Tokenizer.from_file rounds the last digit of a score wrongly.
    written["model"] = json.loads((saved / "tokenizer.json").read_text())["model"]
    reloaded = definition(settle(AutoTokenizer.from_pretrained(saved)))
    for actual in written, reloaded:
        for part, value in actual.items():
            assert value == expected[part], part
