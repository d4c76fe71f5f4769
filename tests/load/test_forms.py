"""Every form of file, against the library that it belongs to."""

import hashlib
import json

import gguf
import pytest
import sentencepiece
import tiktoken
from conformance.texts import mixed_texts
from load.folders import (
    TEXTS,
    assert_loads_as_reference,
    copy_without,
    encode,
    export,
    rank_file,
    ranks_of,
    small_rank_file,
    trained_json,
    trained_pieces,
    vocab_files,
    write_files,
)
from sentencepiece import sentencepiece_model_pb2
from support import run_tokenmill, tokenizer_folder, unpacked
from tiktoken_ext import openai_public
from tokenizers import Tokenizer
from transformers import AutoTokenizer

MIXED = mixed_texts("forms", 200)
PROSE = [
    "Hello world",
    "  two  spaces \n",
    "ﬁne Ｗide text:\t3.14, 中文",
    " " * 37 + "deep",
    " ",
    "",
]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "name",
    ["t5", "clip", "bert-base-uncased", *map(slow, ["gpt2", "whisper"])],
)
def test_published_folder_without_tokenizer_json(name, tmp_path):
    folder = copy_without(name, tmp_path / "in", "tokenizer.json")
    assert_loads_as_reference(folder, TEXTS + MIXED)


@pytest.mark.parametrize(
    ("name", "kept", "said"),
    [
        ("gpt2", ["vocab.json", "merges.txt"], "GPT2Tokenizer"),
        ("clip", ["vocab.json", "merges.txt"], "CLIPTokenizer"),
        ("bert-base-uncased", ["vocab.txt"], "BertTokenizer, uncased"),
    ],
)
def test_vocabulary_with_no_class_says_what_it_assumes(name, kept, said, tmp_path):
    whole = tokenizer_folder(name)
    folder = write_files(tmp_path, {file: (whole / file).read_bytes() for file in kept})
    assert encode(folder, PROSE) == encode(whole, PROSE)
    assert said in run_tokenmill("encode", "-t", folder).stderr


@pytest.mark.parametrize("file", ["llama2/tokenizer.model", "t5/spiece.model"])
def test_published_model_alone_follows_sentencepiece(file):
    name, file = file.split("/")
    path = tokenizer_folder(name) / file
    assert encode(path, PROSE) == sentencepiece.SentencePieceProcessor(str(path)).encode(PROSE)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
@pytest.mark.parametrize("option", ["add_dummy_prefix", "remove_extra_whitespaces"])
def test_model_alone_follows_its_own_settings(kind, option, tmp_path):
    model = trained_pieces(kind, **{option: False})
    path = write_files(tmp_path, {"own.model": model}) / "own.model"
    assert encode(path, PROSE) == sentencepiece.SentencePieceProcessor(str(path)).encode(PROSE)


@pytest.mark.parametrize(
    ("encoding", "name", "count"),
    [
        ("r50k_base", "gpt2", 50256),
        ("p50k_base", "gpt2", 50256),
        ("cl100k_base", "llama3", 100256),
        slow("o200k_base", "gpt-oss", 199998),
    ],
)
def test_known_encoding_equals_tiktoken(encoding, name, count, tmp_path, monkeypatch):
    vocab = json.loads((tokenizer_folder(name) / "tokenizer.json").read_text())["model"]["vocab"]
    ranks = ranks_of(vocab, count)
    if encoding == "p50k_base":
        ranks |= {b" " * size: 50255 + size for size in range(2, 26)}
    path = write_files(tmp_path, {"any.tiktoken": rank_file(ranks)}) / "any.tiktoken"

    def load(url, expected_hash):
        assert hashlib.sha256(path.read_bytes()).hexdigest() == expected_hash
        return ranks

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", load)
    reference = tiktoken.Encoding(**getattr(openai_public, encoding)())
    texts = [*MIXED, "end\n  ", " ".join(reference.special_tokens_set)]
    expected = [reference.encode(text, allowed_special="all") for text in texts]
    assert encode(path, texts) == expected
    if encoding == "cl100k_base":
        saved = export(path, tmp_path / "saved")
        assert AutoTokenizer.from_pretrained(saved)(texts)["input_ids"] == expected


@pytest.mark.parametrize(
    ("name", "count", "text"),
    [("llama3", 128000, "<|begin_of_text|>a<|eot_id|>"), slow("qwen3", 151643, "<|im_end|>")],
)
def test_rank_file_named_tokenizer_model(name, count, text, tmp_path):
    folder = tokenizer_folder(name)
    vocab = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    write_files(tmp_path, {"tokenizer.model": rank_file(ranks_of(vocab, count))})
    texts = [*PROSE, text]
    expected = encode(folder, texts, "--no-special-tokens")
    assert encode(tmp_path / "tokenizer.model", texts) == expected


@pytest.mark.parametrize("name", ["gpt-2", "llama-spm", "bert-bge"])
def test_gguf_reproduces_the_recorded_ids(name, tmp_path):
    path = next(unpacked("data/gguf/ggml-vocab.tar.xz").rglob(f"ggml-vocab-{name}.gguf"))
    texts = path.with_suffix(".gguf.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")
    lines = path.with_suffix(".gguf.out").read_text().splitlines()
    expected = [[int(id) for id in line.split()] for line in lines]
    assert encode(path, texts[:-1], "--no-special-tokens") == expected
    saved = AutoTokenizer.from_pretrained(export(path, tmp_path / "saved"))
    assert saved(texts)["input_ids"] == encode(path, texts)


def write_gguf(path, **fields):
    writer = gguf.GGUFWriter(path, "llama")
    for name, value in fields.items():
        getattr(writer, f"add_{name}")(value)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def test_gguf_unigram_equals_t5(tmp_path):
    folder = tokenizer_folder("t5")
    proto = sentencepiece_model_pb2.ModelProto.FromString((folder / "spiece.model").read_bytes())
    path = write_gguf(
        tmp_path / "t5.gguf",
        tokenizer_model="t5",
        token_list=[piece.piece for piece in proto.pieces],
        token_scores=[piece.score for piece in proto.pieces],
        token_types=[piece.type for piece in proto.pieces],
        add_space_prefix=True,
        remove_extra_whitespaces=True,
        precompiled_charsmap=proto.normalizer_spec.precompiled_charsmap,
        chat_template="{{ messages }}",
    )
    assert encode(path, PROSE) == encode(folder, PROSE)
    saved = AutoTokenizer.from_pretrained(export(path, tmp_path / "saved"))
    assert saved.chat_template == "{{ messages }}"


@pytest.mark.parametrize(
    ("name", "pre"),
    [
        ("smollm2", "smollm"),
        ("falcon", "falcon"),
        slow("gpt-neox", "olmo"),
        slow("llama3", "llama-bpe"),
        slow("qwen3", "qwen2"),
        slow("deepseek-v3", "deepseek-v3"),
        slow("mistral-nemo", "tekken"),
        slow("gpt-oss", "gpt-4o"),
    ],
)
def test_gguf_pre_tokenizer_equals_the_original(name, pre, tmp_path):
    folder = tokenizer_folder(name)
    original = json.loads((folder / "tokenizer.json").read_text())
    added = {token["content"]: token for token in original["added_tokens"]}
    ids = original["model"]["vocab"] | {content: token["id"] for content, token in added.items()}
    tokens = sorted(ids, key=ids.get)
    path = write_gguf(
        tmp_path / "model.gguf",
        tokenizer_model="gpt2",
        tokenizer_pre=pre,
        token_list=tokens,
        token_types=[4 - added[token]["special"] if token in added else 1 for token in tokens],
        token_merges=[
            m if isinstance(m, str) else " ".join(m) for m in original["model"]["merges"]
        ],
    )
    texts = [*MIXED, *list(added)[:3]]
    flag = "--no-special-tokens"
    assert encode(path, texts, flag) == encode(folder, texts, flag)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"tokenizer_model": "gpt2", "tokenizer_pre": "novel"}, 'pre-tokenizer "novel"'),
        ({"tokenizer_model": "rwkv"}, '"rwkv"'),
        ({"tokenizer_model": "llama", "token_scores": [0.0]}, "1 items for 2 tokens"),
        ({"tokenizer_model": "llama", "eos_token_id": 2}, "eos_token is 2"),
    ],
)
def test_gguf_is_refused_by_name(fields, named, tmp_path):
    path = write_gguf(tmp_path / "odd.gguf", token_list=["a", "b"], **fields)
    message = run_tokenmill("encode", "-t", path, status=1).stderr
    assert named in message and "odd.gguf" in message


def test_bytes_is_built_in():
    assert encode("bytes", ["a é\0\n<|bos|><|eos|>"]) == [[97, 32, 195, 169, 0, 10, 256, 257]]


def test_single_json_file_has_no_class(tmp_path):
    path = write_files(tmp_path, {"any name.JSON": trained_json("bpe")}) / "any name.JSON"
    reference = Tokenizer.from_file(str(path))
    assert encode(path, TEXTS) == [reference.encode(text).ids for text in TEXTS]


@pytest.mark.parametrize("form", ["json", "bytes", "wordpiece", "ranks"])
def test_bom_crlf_and_a_missing_last_newline_change_nothing(form, tmp_path):
    if form == "json":
        files = {"tokenizer.json": json.dumps(json.loads(trained_json("bytes")), indent=1)}
    else:
        files = {"a.tiktoken": small_rank_file().decode()} if form == "ranks" else vocab_files(form)
    files["tokenizer_config.json"] = '{\n"pad_token": "<pad>",\n"pretokenize_regex": "gpt2"}'
    edited = {name: "\ufeff" + text.rstrip().replace("\n", "\r\n") for name, text in files.items()}
    clean = encode(write_files(tmp_path / "clean", files), TEXTS)
    assert encode(write_files(tmp_path / "edited", edited), TEXTS) == clean
