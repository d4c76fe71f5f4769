"""Files whose ids were once guessed, or taken from a class that contradicts them."""

import json
import unicodedata

import pytest
import sentencepiece
import tiktoken
import tokenmill
from load.folders import (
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
from load.test_forms import MIXED, PROSE, slow, write_gguf
from support import run_tokenmill, tokenizer_folder
from tiktoken.load import load_tiktoken_bpe
from tokenizers import Tokenizer
from transformers import AutoTokenizer

RENAMED = "If I'd renamed camelCase 12345"
PLAIN = "--no-special-tokens"
CODE = "def f():\n        return  1\n\n\n12 +\n" + " " * 19 + "x  \n"


def file_of(name):
    return json.loads((tokenizer_folder(name) / "tokenizer.json").read_text())


def ids_of(text):
    return [[int(id) for id in text.split()]]


@pytest.mark.parametrize("file", ["", "tiktoken.model"])
def test_kimi_has_its_own_pattern(file):
    source = tokenizer_folder("kimi-k25") / file
    assert encode(source, [RENAMED]) == ids_of("3111 20020 46506 73974 8081 220 6694 2899")


def test_kimis_ranks_alone_have_the_special_tokens_of_its_configuration(tmp_path):
    folder = tokenizer_folder("kimi-k25")
    listed = json.loads((folder / "tokenizer_config.json").read_text())["added_tokens_decoder"]
    write_files(tmp_path, {"ranks.tiktoken": (folder / "tiktoken.model").read_bytes()})
    text = "".join(token["content"] for token in listed.values())
    assert encode(tmp_path, [text]) == [list(map(int, listed))]


def test_llama4_has_its_own_pattern_and_special_tokens():
    special = "<|begin_of_text|><|eot|><|python_start|><|image_start|><|patch|>"
    special += "<|reasoning_thinking_end|><|reserved_special_token_903|>"
    assert encode(tokenizer_folder("llama4-native"), [RENAMED, special]) == [
        *ids_of("3644 29342 58134 103666 7508 220 7235 2127"),
        [200000, 200008, 200016, 200080, 200092, 201143, 202047],
    ]


@pytest.mark.parametrize(
    ("name", "count", "token", "id"),
    [("qwen3", 151643, "<|extra_204|>", 151850), slow("qwen3.6", 248044, "<|audio_pad|>", 248076)],
)
def test_qwens_ranks_normalize_as_its_own_class_does(name, count, token, id, tmp_path):
    config = {"tokenizer_class": "QWenTokenizer", "auto_map": ["own.QWenTokenizer", None]}
    ranks = rank_file(ranks_of(file_of(name)["model"]["vocab"], count))
    write_files(tmp_path, {"qwen.tiktoken": ranks, "tokenizer_config.json": config})
    texts = [unicodedata.normalize("NFD", "café नमस्ते"), *PROSE]
    assert encode(tmp_path, [*texts, token]) == [*encode(tokenizer_folder(name), texts), [id]]


@pytest.mark.parametrize("name", ["own.tiktoken", "tiktoken.model", "tokenizer.model"])
def test_unknown_rank_file_asks_for_its_pattern(name, tmp_path):
    write_files(tmp_path, {name: small_rank_file()})
    for source in tmp_path, tmp_path / name:
        message = run_tokenmill("encode", "-t", source, status=1).stderr
        assert name in message and "--split-pattern" in message


@pytest.mark.parametrize(
    "pattern",
    [
        r"""'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++"""
        r"""[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s""",
        r"^\S|[$^]|\p{L}{1,2}+|\s+$|[\s\S]",
    ],
)
def test_a_given_pattern_means_what_it_does_to_tiktoken(pattern, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    path = write_files(tmp_path, {"own.tiktoken": small_rank_file()}) / "own.tiktoken"
    ranks = load_tiktoken_bpe(str(path))
    reference = tiktoken.Encoding("own", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    texts = [*PROSE, CODE, "the License\nthe Work  \n  "]
    expected = reference.encode_ordinary_batch(texts)
    assert encode(path, texts, "--split-pattern", pattern) == expected
    tok = tokenmill.Tokenizer.from_pretrained(path, split_pattern=pattern)
    assert tok(texts)["input_ids"] == expected
    counted = tokenmill.count(iter(texts), tokenizer=path, split_pattern=pattern)
    assert counted == tokenmill.count(iter(texts), tokenizer=tok)


@pytest.mark.parametrize(
    ("file", "pattern", "words"),
    [
        ("a.tiktoken", "lama3", "no regular expression"),
        ("a.tiktoken", r"\d{1,3}+x", "possessive"),
        ("a.tiktoken", "a+\udcff", "not valid UTF-8"),
        ("tokenizer.json", "gpt2", "its own rules"),
    ],
)
def test_a_pattern_that_cannot_be_used_is_refused(file, pattern, words, tmp_path):
    write_files(tmp_path, {file: small_rank_file() if "tik" in file else trained_json("bytes")})
    result = run_tokenmill("encode", "-t", tmp_path, "--split-pattern", pattern, status=None)
    assert result.returncode and words in result.stderr


def test_qwen2s_class_leaves_the_files_pattern(tmp_path):
    folder, text = tokenizer_folder("qwen3.6"), "नमस्ते दुनिया, 你好world"
    expected = ids_of("58069 84237 150104 153348 184642 235886 11 220 109266 14194")
    assert encode(folder, [text]) == expected


def test_gpt2s_class_leaves_the_files_pattern(tmp_path):
    files = {"tokenizer.json": file_of("smollm2")}
    files["tokenizer_config.json"] = {"tokenizer_class": "GPT2Tokenizer"}
    folder = write_files(tmp_path / "in", files)
    expected = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(CODE).ids
    assert encode(folder, [CODE]) == [expected]
    assert AutoTokenizer.from_pretrained(folder).encode(CODE) != expected
    saved = AutoTokenizer.from_pretrained(export(folder, tmp_path / "saved"))
    assert (saved.encode(CODE), saved.eos_token) == (expected, "<|endoftext|>")


def test_a_byte_level_class_leaves_a_file_that_is_not(tmp_path):
    files = {"tokenizer.json": trained_json("bpe"), "config.json": {"model_type": "gpt2"}}
    reference = Tokenizer.from_str(trained_json("bpe"))
    assert encode(write_files(tmp_path, files), PROSE) == [reference.encode(t).ids for t in PROSE]


def test_tekken_converted_with_llamas_pattern_gets_its_own(tmp_path):
    content = file_of("mistral-nemo")
    content["pre_tokenizer"] = file_of("llama3")["pre_tokenizer"]
    folder, texts = write_files(tmp_path, {"tokenizer.json": content}), ["'The' " + RENAMED]
    expected = encode(tokenizer_folder("mistral-nemo"), texts)
    assert encode(folder, texts) == expected != encode(folder, texts, "--as-written")


def test_a_named_file_is_read_with_its_configuration(tmp_path):
    folder, text = tokenizer_folder("llama2"), " Hello</s>x"
    assert encode(folder / "tokenizer.json", [text]) == ids_of("1 15043 2 29916")
    assert encode(folder / "tokenizer.json", [text], "--as-written") == ids_of(
        "1 29871 15043 2 921"
    )
    result = run_tokenmill("encode", "-t", "tokenizer.json", input=text, cwd=folder)
    assert result.stdout == "1 15043 2 29916\n"
    for kind, name, class_name in [
        ("bytes", "vocab.json", "Qwen2"),
        ("wordpiece", "vocab.txt", "Bert"),
    ]:
        config = {"tokenizer_class": f"{class_name}Tokenizer", "do_lower_case": True}
        folder = write_files(tmp_path / kind, vocab_files(kind) | {"tokenizer_config.json": config})
        assert encode(folder / name, PROSE) == encode(folder, PROSE)


@pytest.mark.parametrize(("name", "pattern"), [("qwen3", "qwen2"), ("smollm2", None)])
def test_vocab_json_of_another_pattern_than_gpt2s_asks_for_it(name, pattern, tmp_path):
    model = file_of(name)["model"]
    lines = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
    write_files(tmp_path, {"vocab.json": model["vocab"], "merges.txt": "\n".join(lines)})
    assert "--split-pattern" in run_tokenmill("encode", "-t", tmp_path, status=1).stderr
    if pattern:
        expected = encode(tokenizer_folder(name), [CODE])
        assert encode(tmp_path, [CODE], "--split-pattern", pattern) == expected


def test_merges_cut_at_the_end_of_a_line_are_refused(tmp_path):
    folder = copy_without("gpt2", tmp_path / "in", "tokenizer.json")
    lines = (folder / "merges.txt").read_text().splitlines(keepends=True)
    write_files(folder, {"merges.txt": "".join(lines[:49000])})
    assert "cut short" in run_tokenmill("encode", "-t", folder, status=1).stderr


def test_uncased_vocab_txt_with_accents_keeps_them(tmp_path):
    write_files(tmp_path, {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\nu\nü\n"})
    assert encode(tmp_path, ["Ü"], PLAIN) == [[4]]


@pytest.mark.parametrize("name", ["llama2", "mistral"])
@pytest.mark.parametrize("config", [{}, {"tokenizer_class": "LlamaTokenizer"}])
def test_folder_with_only_tokenizer_model_gives_sentencepieces_ids(name, config, tmp_path):
    path = tokenizer_folder(name) / "tokenizer.model"
    write_files(tmp_path, {path.name: path.read_bytes(), "tokenizer_config.json": config})
    texts = ["Hello world", CODE]
    expected = sentencepiece.SentencePieceProcessor(str(path)).encode(texts)
    assert encode(tmp_path, texts, PLAIN) == expected


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
@pytest.mark.parametrize("name", ["own.model", "tokenizer.model"])
@pytest.mark.parametrize("option", [None, "add_dummy_prefix", "remove_extra_whitespaces"])
def test_user_defined_pieces_get_no_space_of_their_own(kind, name, option, tmp_path):
    pieces = ("<tool>", "\n", "\n\n", "7", "(a|b)")
    model = trained_pieces(kind, user_defined_symbols=pieces, **({option: False} if option else {}))
    folder = write_files(tmp_path, {name: model})
    texts = ["<tool>", "a<tool>the <tool> work", "the\nwork \n\n\n 177 (a|b)  ", *PROSE]
    expected = sentencepiece.SentencePieceProcessor(str(folder / name)).encode(texts)
    assert encode(folder if name == "tokenizer.model" else folder / name, texts) == expected


def test_mistrals_versioned_model_begins_with_bos(tmp_path):
    folder = tokenizer_folder("mistral")
    write_files(tmp_path, {"tokenizer.model.v1": (folder / "tokenizer.model").read_bytes()})
    assert encode(tmp_path, ["one two"]) == encode(folder, ["one two"])


def test_tekken_json_equals_its_tokenizer_json():
    texts = [*MIXED, CODE, "[INST]a[/INST]</s><SPECIAL_999>"]
    expected = encode(tokenizer_folder("mistral-nemo"), texts)
    # The one special token that the two files number differently.
    texts, expected = zip(
        *(p for p in zip(texts, expected, strict=True) if "<pad>" not in p[0]), strict=True
    )
    assert encode(tokenizer_folder("tekken"), texts) == list(expected)


def small_tekken(**members):
    lines = small_rank_file().decode().splitlines()
    config = {"pattern": r"\S+|\s+", "default_vocab_size": 303, "default_num_special_tokens": 3}
    vocab = [{"rank": rank, "token_bytes": line.split()[0]} for rank, line in enumerate(lines)]
    return {"vocab": vocab, "config": config | members.pop("config", {}), **members}


def test_tekken_json_lists_its_special_tokens(tmp_path):
    listed = [{"rank": 0, "token_str": "[THINK]"}, {"rank": 1, "token_str": "<s>"}]
    path = write_files(tmp_path, {"t_2.json": small_tekken(special_tokens=listed)}) / "t_2.json"
    assert encode(path, ["[THINK]<SPECIAL_2><s>"]) == [[1, 0, 2, 1]]


@pytest.mark.parametrize(
    "members",
    [
        {"config": {"pattern": None}},
        {"config": {"default_vocab_size": 10**6}},
        {"config": {"default_num_special_tokens": None}},
        {"special_tokens": [{"rank": 1, "token_str": "<s>"}]},
        {"vocab": [{"token_bytes": "?"}]},
    ],
)
def test_damaged_tekken_json_is_refused(members, tmp_path):
    write_files(tmp_path, {"tekken.json": small_tekken(**members)})
    assert "tekken.json: " in run_tokenmill("encode", "-t", tmp_path, status=1).stderr


PIECES = {"token_list": ["<unk>", "<s>", "</s>", "<|user|>", "▁", "a", "b", "\n", "ab", "▁a"]}
PIECES |= {"tokenizer_model": "llama", "token_types": [2, 3, 3, 3, 1, 1, 1, 1, 1, 1]}


@pytest.mark.parametrize(
    ("name", "ids"), [("Phi-3 Mini", [3, 9, 1, 4, 7]), ("Other", [3, 4, 7, 5, 1, 4, 7])]
)
def test_gguf_named_phi3_strips_white_space_after_chat_markers(name, ids, tmp_path):
    path = write_gguf(tmp_path / "m.gguf", name=name, token_scores=[0.0] * 9 + [1.0], **PIECES)
    assert encode(path, ["<|user|>\na<s>\n"], PLAIN) == [ids]


def test_gguf_scores_may_be_whole_numbers_but_not_all_equal(tmp_path):
    for last, ids in [(1, [9, 6]), (-1, [4, 8])]:
        path = write_gguf(tmp_path / "m.gguf", token_scores=[0] * 9 + [last], **PIECES)
        assert encode(path, ["ab"], PLAIN) == [ids]
    path = write_gguf(tmp_path / "m.gguf", token_scores=[-1000.0] * 10, **PIECES)
    assert "are all -1000" in run_tokenmill("encode", "-t", path, status=1).stderr


def test_gguf_of_kimi_equals_its_ranks(tmp_path):
    folder = tokenizer_folder("kimi-k25")
    vocab = tokenmill.Tokenizer.from_pretrained(folder).get_vocab()
    path = write_gguf(
        tmp_path / "m.gguf",
        tokenizer_model="gpt2",
        tokenizer_pre="kimi-k2",
        token_list=sorted(vocab, key=vocab.get),
        token_types=[1 if id < 163584 else 3 for id in range(len(vocab))],
    )
    texts = [*MIXED, RENAMED, "<|im_user|>你好abc"]
    assert encode(path, texts) == encode(folder, texts)


def test_gguf_of_deepseek_coder_splits_lines_words_and_digits(tmp_path):
    tokens = ["a", "1", ".", "Ġ", "Ċ", "Ġa", "Ġ.", "11", "ĊĊ", "a."]
    merges = ["a .", "Ġ a", "Ġ .", "1 1", "Ċ Ċ"]
    fields = {"tokenizer_model": "gpt2", "tokenizer_pre": "deepseek-coder"}
    path = write_gguf(tmp_path / "m.gguf", token_list=tokens, token_merges=merges, **fields)
    assert encode(path, ["a. a .11\n\n"]) == [[0, 2, 5, 6, 1, 1, 4, 4]]
