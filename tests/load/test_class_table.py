"""The rarer classes of transformers, which only the generated table describes."""

import json
import pickle
import random
import subprocess
import sys

import pytest
import tokenmill
from load.folders import (
    TEXTS,
    assert_loads_as_reference,
    encode,
    trained_json,
    trained_pieces,
    vocab_files,
    write_files,
)
from load.test_classes import random_companions
from support import ROOT, run_tokenmill
from transformers import AutoTokenizer

# A class, the kind of its vocabulary, and the file that holds it where tokenizer.json is absent.
CLASSES = [
    (f"{name}Tokenizer", kind, file)
    for kind, file, names in [
        (
            "bytes",
            "vocab.json",
            "Blenderbot CodeGen Cohere Deberta LayoutLMv3 Luke MarkupLM Nougat",
        ),
        ("bpe", "vocab.json", "Herbert OpenAIGPT"),
        ("bpe", "tokenizer.model", "CodeLlama Tipsv2"),
        ("bpe", "spiece.model", "Reformer"),
        ("bpe", None, "Nllb SeamlessM4T Siglip2"),
        ("wordpiece", "vocab.txt", "ConvBert DPRContextEncoder DPRQuestionEncoder DPRReader"),
        ("wordpiece", "vocab.txt", "Funnel LayoutLMv2 MPNet Splinter"),
        ("unigram", "spiece.model", "Albert BigBird Lasr Udop VideoPrism XLNet"),
        ("unigram", "sentencepiece.bpe.model", "Barthez Camembert LayoutXLM MBart MBart50"),
        ("unigram", "spm.model", "DebertaV2"),
        ("unigram", None, "FNet Parakeet Pegasus RemBert XGLM"),
    ]
    for name in names.split()
]
SWITCHES = ["keep_accents", "split_by_punct", "legacy_behaviour", "clean_text"]
LANGUAGES = {"Nllb": ("deu_Latn", "fra_Latn"), "SeamlessM4T": ("eng", "fra")}
LANGUAGES |= dict.fromkeys(["MBart", "MBart50"], ("de_DE", "fr_XX"))


def files_for(kind, file):
    """With the tokens that some classes expect in their vocabulary."""
    if file.startswith("vocab."):
        return vocab_files(kind)
    if file != "tokenizer.json":
        return {file: trained_pieces(kind, control_symbols=("[CLS]", "[SEP]"))}
    content = json.loads(trained_json(kind))
    vocab = content["model"]["vocab"]
    codes = ["en_XX", "de_DE", "fr_XX", "eng_Latn", "deu_Latn", "fra_Latn", "__eng__", "__fra__"]
    for token in ["[CLS]", "[SEP]", *codes]:
        if kind == "unigram":
            vocab.append([token, 0.0])
        else:
            vocab[token] = len(vocab)
    content["added_tokens"][-1]["id"] = len(vocab)
    return {file: content}


def folder_for(class_name, kind, file, path, companions=None, **settings):
    files = files_for(kind, file) | (companions or {})
    config = files.get("tokenizer_config.json", {}) | settings
    config |= {"tokenizer_class": class_name} | (
        {"tags_dict": {}} if "Markup" in class_name else {}
    )
    return write_files(path / "in", files | {"tokenizer_config.json": config})


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))]
)
@pytest.mark.parametrize(
    ("class_name", "kind", "file"),
    [(name, kind, file) for name, kind, own in CLASSES for file in ("tokenizer.json", own) if file],
)
def test_class_with_random_settings(class_name, kind, file, seed, tmp_path):
    rng = random.Random(f"{class_name} {file} {seed}")
    companions = random_companions(rng, class_name) if seed else None
    settings = {name: rng.random() < 0.5 for name in SWITCHES if seed}
    if class_name in ("LukeTokenizer", "SplinterTokenizer"):
        settings |= {"task": None, "padding_side": "right"}
    if class_name == "Tipsv2Tokenizer":  # Without a limit, saving gives it back its default one.
        settings["model_max_length"] = 77
    if class_name == "MBart50Tokenizer" and seed:  # Its own files list the languages.
        for key in ("additional_special_tokens", "extra_special_tokens"):
            companions["tokenizer_config.json"].pop(key, None)
    assert_loads_as_reference(folder_for(class_name, kind, file, tmp_path, companions, **settings))


def test_a_setting_that_the_table_does_not_vary_is_refused(tmp_path):
    folder = folder_for(
        "FunnelTokenizer", "wordpiece", "vocab.txt", tmp_path, wordpieces_prefix="@"
    )
    assert '"wordpieces_prefix"' in run_tokenmill("encode", "-t", folder, status=1).stderr


@pytest.mark.parametrize("name", ["Lasr", "Parakeet"])
def test_ctc_classes_join_repeated_ids(name, tmp_path):
    folder = folder_for(
        f"{name}Tokenizer", "unigram", "tokenizer.json", tmp_path, pad_token="<pad>"
    )
    ids = [1, 30, 30, 1, 30, 31, 31, 31, 1, 1]
    expected = AutoTokenizer.from_pretrained(folder).decode(ids)
    assert tokenmill.Tokenizer.from_pretrained(folder).decode(ids) == expected


@pytest.mark.parametrize("name", LANGUAGES)
def test_translation_classes_frame_each_side_with_its_language(name, tmp_path):
    kind = "unigram" if "MBart" in name else "bpe"
    source, target = LANGUAGES[name]
    folder = folder_for(f"{name}Tokenizer", kind, "tokenizer.json", tmp_path, src_lang=source)
    ours = tokenmill.Tokenizer.from_pretrained(folder, tgt_lang=target)
    theirs = AutoTokenizer.from_pretrained(folder, tgt_lang=target)
    assert encode(folder, TEXTS) == theirs(TEXTS, padding=False).input_ids
    options = {"text_target": TEXTS, "padding": False}
    assert ours(TEXTS, **options).data == theirs(TEXTS, **options).data
    for tok in ours, theirs:
        tok.src_lang, tok.tgt_lang = target, source
    assert pickle.loads(pickle.dumps(ours))(TEXTS, **options).data == theirs(TEXTS, **options).data


@pytest.mark.parametrize("name", ["ByT5", "Canine", "Dia", "Esm", "Perceiver"])
@pytest.mark.parametrize("resaved", [False, True])
def test_classes_written_in_python(name, resaved, tmp_path):
    files = {"tokenizer_config.json": {"tokenizer_class": f"{name}Tokenizer"}}
    if name == "Esm":
        files["vocab.txt"] = "<cls>\n<pad>\n<eos>\n<unk>\nL\nA\nH\nE\n.\n<null_1>\n<mask>"
    reference = AutoTokenizer.from_pretrained(write_files(tmp_path, files))
    if resaved:
        reference.save_pretrained(tmp_path)
    tok = tokenmill.Tokenizer.from_pretrained(tmp_path)
    texts = [*TEXTS, "LA<mask>HxyE <null_1>", "[S1] a [MASK] b <extra_id_124> <pad> c \ue003 d"]
    assert tok(texts) == reference(texts)
    assert tok("LA", "HE") == reference("LA", "HE")
    assert tok.decode(tok.encode("LA H")) == reference.decode(reference.encode("LA H"))
    assert tok.special_tokens_map == reference.special_tokens_map


@pytest.mark.slow
def test_the_table_is_up_to_date(tmp_path):
    fresh = tmp_path / "table.c"
    subprocess.run([sys.executable, "-m", "tools.tokenizer_classes", fresh], cwd=ROOT, check=True)
    assert fresh.read_text() == (ROOT / "src/tokenizer/load/tables/class_table.c").read_text()
