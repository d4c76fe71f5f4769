"""A pack encodes its documents in groups; each still gets its own ids, and its own blame."""

import random

import pytest
from pack.packing import pack, rows, write_jsonl
from support import run_tokenmill, tokenizer_folder
from tokenizers import Tokenizer, models, pre_tokenizers

# Words, added tokens, and text that a normalizer changes.
ATOMS = [
    " the",
    " mill",
    "q",
    "zx",
    "\n\n",
    "    ",
    "中国",
    "привет",
    "e\u0301",
    "</s>",
    "<|im_end|>",
]


@pytest.mark.parametrize("name", ["qwen3", "llama2", "gemma3", "t5"])
def test_each_row_is_its_document_alone(tmp_path, name):
    draw = random.Random(3)
    sizes = draw.choices([1, 3, 20, 400, 9000], [40, 40, 15, 4, 1], k=500)
    texts = ["".join(draw.choices(ATOMS[: draw.randint(4, 11)], k=size)) for size in sizes]
    source, file = (
        write_jsonl(tmp_path / "in.jsonl", texts),
        tokenizer_folder(name) / "tokenizer.json",
    )
    flags = ["--document-tokens", "none", "--special-text", "token", "--as-written"]
    pack(source, tmp_path / "out", *flags, tokenizer=file)
    wanted = Tokenizer.from_file(str(file)).encode_batch(texts, add_special_tokens=False)
    assert rows(tmp_path / "out") == [encoding.ids for encoding in wanted]


def test_a_failure_names_its_own_line(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({"a": 0, "b": 1}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    source = write_jsonl(tmp_path / "in.jsonl", ["a b"] * 200 + ["a c"] + ["b a"] * 200)
    flags = ["-t", tmp_path / "tokenizer.json", "--document-tokens", "none", "-o", tmp_path / "out"]
    result = run_tokenmill("pack", source, *flags, status=1)
    assert "in.jsonl:201: " in result.stderr
