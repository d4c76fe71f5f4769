"""Rows equal those that transformers and datasets make."""

import itertools
import json

import pytest
from pack.packing import manifest, model_rows, pack, write_jsonl
from support import corpus_file, tokenizer_folder


@pytest.mark.parametrize(
    ("corpus", "count", "name", "length"),
    [("english", 300, "gpt2", 1024), ("lm1b", 2000, "bert-base-uncased", 128)],
)
def test_framed_rows_with_a_held_out_tail(tmp_path, corpus, count, name, length):
    import datasets
    from transformers import AutoTokenizer

    with corpus_file(corpus).open() as lines:
        texts = [json.loads(line)["text"] for line in itertools.islice(lines, count)]
    folder, out = tokenizer_folder(name), tmp_path / "out"
    pack(
        write_jsonl(tmp_path / "in.jsonl", texts),
        out,
        "--length",
        length,
        "--packing",
        "framed",
        "--validation",
        40,
        tokenizer=folder,
        env={"TOKENMILL_CHUNK_BYTES": "30000"},
    )

    tokenizer = AutoTokenizer.from_pretrained(folder)
    bos = tokenizer.bos_token_id or tokenizer.cls_token_id
    eos = tokenizer.eos_token_id or tokenizer.sep_token_id
    encoded = tokenizer(texts, add_special_tokens=False)["input_ids"]
    packed = datasets.load_from_disk(str(out))
    assert list(packed) == ["train", "validation"]
    for split, documents in [("train", encoded[:-40]), ("validation", encoded[-40:])]:
        expected, dropped = model_rows(documents, "framed", length, bos, eos)
        assert packed[split][:]["input_ids"] == expected
        assert manifest(out)["splits"][split]["dropped_tokens"] == dropped
