"""Writes fuzz/seeds/, with the generators of the other tests."""

import base64
import bz2
import collections
import gzip
import io
import json
import lzma
import random
import shutil
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import gguf
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from chat.random_templates import VARIABLES, expression, statements
from columnar.columns import sample_table
from conformance import test_trained
from conformance.texts import mixed_texts
from encoder.small_tokenizers import families
from hardening import job_seeds, old_datasets
from hardening.bundles import as_bytes, bundle
from load.folders import rank_file, trained_pieces
from replay.recordings import stacked, text_batch, vision_samples
from sentencepiece import sentencepiece_model_pb2
from store.helpers import TINY_TOKENIZER, one_tensor, raw_safetensors, read_files, record
from support import ROOT
from text import test_patterns, test_stages
from tokenizers import Tokenizer

from chat import conversations, test_language

SEEDS = ROOT / "fuzz/seeds"
JSON_TEXTS = pa.table({"text": pa.array(['"a\\n\\u00e9"', "1", "null", None], pa.json_())})
CHARSMAP = test_stages.charsmap({"\x01": "", "\t": " "})


def archives(data):
    card = b"---\nconfigs: [{config_name: a, data_files: [{split: b, path: '**/*.jsonl'}]}]\n---"
    tar, zipped = b"", io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as out:
        for name, content in {"d/a.jsonl": data, "README.md": card}.items():
            out.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED * (content == data))
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar += member.tobuf() + content + bytes(-len(content) % 512)
    tar += bytes(512)
    return {"a.zip": zipped.getvalue(), "a.tar": tar, "a.tgz": gzip.compress(tar, mtime=0)}


def text():
    lines = '{"id": 1.5e3, "text": "a\\n\\u00e9\\ud83c\\udf4b", "meta": {"text": "é"}}\r\n\n'
    lines = (lines + '{"l": [true, null, {"x": NaN}], "text": "two words"}\n{"text": 7}\n') * 2
    prose = "one line\r\nanother é\n\n\nnext paragraph\n--\nlast\r" * 3
    table = 'Title\n\nid,text\n1,"a ""b""\r\nc"\n2,plain\n3,"x,y"\n' + "4,more words\n" * 5
    packed = lines.encode()
    files = {
        "a.jsonl": "\ufeff" + lines,
        "nested.jsonl": lines,
        "array.json": json.dumps([{"text": f"row {i} ]}}", "n": [i]} for i in range(6)], indent=1),
        "values.json": '{\n"text": "a {"\n}\n' * 8,
        "a.csv": table,
        "padded.csv": "id; text\n" + '1; "a; b"\n' * 8,
        "unquoted.tsv": "text\tid\n" + 'say "a\t1\n' * 8,
        **{f"{unit}.txt": prose for unit in ["whole", "lines", "paragraphs", "separated"]},
        "utf16-lines.txt": prose.encode("utf-16"),
        "a.jsonl.gz": gzip.compress(packed[:50], mtime=0) + gzip.compress(packed[50:], 0, mtime=0),
        "a.jsonl.xz": lzma.compress(packed, preset=0),
        "a.jsonl.bz2": bz2.compress(packed, 1),
        "nested.json": json.dumps({"v": [1], "meta": [{"text": "a ]}"}] * 6, "z": [{}, 2]}),
        "a.wet": "WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: 3\r\n\r\none\r\n\r\n" * 3,
        **archives(packed),
        "a.csv.zst": pa.compress(table.encode(), "zstd", asbytes=True),
    }
    return {name: bundle({name: content}) for name, content in files.items()}


def parquet():
    def write(columns=("text", "tags"), **options):
        out, table = io.BytesIO(), sample_table(5).select(columns)
        pq.write_table(table, out, store_schema=False, write_statistics=False, **options)
        return out.getvalue()

    plain = {"compression": "none", "use_dictionary": False}
    return {
        **{
            codec: write(compression=codec) for codec in ["snappy", "gzip", "zstd", "brotli", "lz4"]
        },
        "dictionary": write(compression="none", row_group_size=3),
        "nested": write(["meta"], **plain),
        "json": job_seeds.parquet_of(JSON_TEXTS),
        "checksums": write(**plain, write_page_checksum=True),
        "lengths": write(**plain, column_encoding="DELTA_LENGTH_BYTE_ARRAY"),
        "delta": write(**plain, column_encoding="DELTA_BYTE_ARRAY", data_page_version="2.0"),
    }


def arrow():
    def write(opener, text_type, codec=None, columns=("tags", "text")):
        out, table = io.BytesIO(), sample_table(5, text_type).select(columns)
        with opener(out, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
            writer.write_table(table, max_chunksize=3)
        return out.getvalue()

    return {
        "stream": write(pa.ipc.new_stream, pa.string()),
        "nested": write(pa.ipc.new_stream, pa.large_string(), columns=["id", "meta"]),
        "json": job_seeds.arrow_of(JSON_TEXTS),
        "views": write(pa.ipc.new_file, pa.string_view()),
        "lz4": write(pa.ipc.new_file, pa.string_view(), "lz4"),
        "zstd": write(pa.ipc.new_stream, pa.string(), "zstd"),
    }


def random_pipeline(seed):
    rng = random.Random(seed)
    tokenizer = Tokenizer.from_str(families()[rng.choice(["unigram", "word_piece"])])
    if seed % 2:
        letters = {token: index for index, token in enumerate(["<unk>", *"ca▁t", "ca", "cat"])}
        tokenizer.model = test_trained.models.BPE(letters, [("c", "a"), ("ca", "t")])
    stages = test_trained.normalizers.Sequence, test_trained.pre_tokenizers.Sequence
    tokenizer.normalizer = stages[0]([test_trained.random_normalizer(rng) for _ in range(2)])
    tokenizer.pre_tokenizer = stages[1]([test_trained.random_pre_tokenizer(rng) for _ in range(2)])
    tokenizer.decoder = test_trained.random_decoder(rng)
    tokenizer.post_processor = test_trained.random_post_processor(rng)
    tokenizer.add_special_tokens(["<s>"])
    return tokenizer.to_str()


def tokenizer():
    def settings(name, **more):
        added = {"400": {"content": "[M]", "special": True, "lstrip": True}}
        given = {"tokenizer_class": f"{name}Tokenizer", "added_tokens_decoder": added}
        return {"tokenizer_config.json": {**given, "model_max_length": 10**30, **more}}

    def file(family):
        return {"tokenizer.json": families()[family]}

    vocab = {token: index for index, token in enumerate([*"catĠ", "ca", "cat", "Ġcat"])}
    pair = {"vocab.json": vocab, "merges.txt": "#version: 0.2\nc a\nca t\nĠ cat\n"}
    ranks = [*(bytes([byte]) for byte in range(256)), b"ca", b"cat", b" cat"]
    folders = {
        **{family: file(family) for family in families()},
        **{f"pipeline{seed}": {"tokenizer.json": random_pipeline(seed)} for seed in range(16)},
        "precompiled": {"tokenizer.json": json.loads(TINY_TOKENIZER) | {"normalizer": CHARSMAP}},
        "llama": {**settings("Llama", legacy=False, chat_template="{{ a }}"), **file("prepend")},
        "t5": {**settings("T5", extra_ids=2), **file("unigram")},
        "gpt2": {**settings("GPT2", add_bos_token=True), **pair},
        "clip": {**settings("CLIP"), **pair, "added_tokens.json": {"<new>": 7}},
        "bert": {
            "config.json": {"model_type": "bert"},
            "special_tokens_map.json": {"mask_token": {"content": "[M]"}},
            "vocab.txt": "[PAD]\n[UNK]\n[CLS]\n[SEP]\nthe\ncat\n##s\n",
        },
        "byt5": settings("ByT5", extra_ids=2),
        "dia": settings("Dia"),
        "t5-pieces": {**settings("T5", extra_ids=2), "spiece.model": sentencepiece()["unigram"]},
        "esm": {**settings("Esm"), "vocab.txt": "<cls>\n<pad>\n<eos>\n<unk>\nT\nh\n<mask>"},
        "nllb": {**settings("Nllb", src_lang="eng_Latn"), **file("prepend")},
        "ranks": {
            "own.tiktoken": rank_file({token: rank for rank, token in enumerate(ranks)}),
            "tokenizer_config.json": {"pretokenize_regex": r"\p{L}{1,3}+|\s+$|[^$]"},
        },
        "tekken": {
            "tekken.json": {
                "config": {
                    "pattern": r"\S+",
                    "default_vocab_size": 261,
                    "default_num_special_tokens": 3,
                },
                "vocab": [{"token_bytes": base64.b64encode(token).decode()} for token in ranks],
                "special_tokens": [{"rank": 0, "token_str": "<s>"}],
            }
        },
    }
    return {name: bundle(files) for name, files in folders.items()}


def sentencepiece():
    def shortened(kind, count, charsmap=b"", user=None):
        model = sentencepiece_model_pb2.ModelProto.FromString(trained_pieces(kind))
        del model.pieces[count:]
        if user:
            model.pieces.add(piece=user, type=model.SentencePiece.USER_DEFINED)
        model.normalizer_spec.precompiled_charsmap = charsmap
        return model.SerializeToString()

    charsmap = base64.b64decode(CHARSMAP["precompiled_charsmap"])
    return {
        "bpe": shortened("bpe", 300),
        "unigram": shortened("unigram", 40),
        "user": shortened("bpe", 300, charsmap, user="a\t"),
        "charsmap": shortened("unigram", 20, charsmap),
    }


def gguf_files():
    def write(tensors=(), **fields):
        with tempfile.NamedTemporaryFile() as file:
            writer = gguf.GGUFWriter(file.name, "llama")
            for name, value in fields.items():
                getattr(writer, f"add_{name}")(value)
            for index, (array, raw_type) in enumerate(tensors):
                writer.add_tensor(f"blk.{index}.weight", array, raw_dtype=raw_type)
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_tensors_to_file()
            writer.close()
            return Path(file.name).read_bytes()

    tokens = ["<unk>", "<s>", "</s>", "▁", "c", "a", "t", "ca", "cat", "▁cat", "<0x41>"]
    pieces = {"token_list": tokens, "token_types": [2, 3, 3, *[1] * 7, 6], "eos_token_id": 2}
    scores = {"token_scores": [-float(i) for i in range(len(tokens))], "unk_token_id": 0}
    quantized = np.zeros((1, 34), np.uint8), gguf.GGMLQuantizationType.Q8_0
    return {
        "tensors": write([(np.ones((2, 3), np.float32), None), quantized], context_length=8),
        "llama": write(tokenizer_model="llama", chat_template="{{ a }}", **pieces, **scores),
        "t5": write(tokenizer_model="t5", add_space_prefix=True, **pieces, **scores),
        "bert": write(tokenizer_model="bert", **pieces, **scores),
        "gemma4": write(tokenizer_model="gemma4", token_merges=["c a", "ca t"], **pieces),
        "gpt2": write(
            tokenizer_model="gpt2", tokenizer_pre="qwen2", token_merges=["c a", "ca t"], **pieces
        ),
    }


def safetensors():
    header = {"__metadata__": {"format": "pt"}, "a": record([2, 2], 0, 8, "BF16")}
    shards = {"a": "model-00001-of-00002.safetensors", "b": "model-00002-of-00002.safetensors"}
    return {
        "single": bundle(
            {
                "config.json": {"model_type": "llama", "architectures": ["A"], "eps": 1e-5},
                "generation_config.json": {
                    "eos_token_id": [1, 2],
                    "stop_strings": "a",
                    "top_p": 0.5,
                },
                "adapter_config.json": {"peft_type": "LORA", "base_model_name_or_path": "a/b"},
                "model.safetensors": raw_safetensors(header | {"b": record([], 8, 9)}, bytes(9)),
            }
        ),
        "sharded": bundle(
            {
                "model.safetensors.index.json": {"weight_map": shards},
                **{file: one_tensor(name) for name, file in shards.items()},
            }
        ),
    }


def zip_files():
    def write(wide):
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as archive:
            for name in ["model_index.json", "vae/config.json", "vae/é.txt"]:
                with archive.open(zipfile.ZipInfo(name), "w", force_zip64=wide) as entry:
                    entry.write(b'{"vae": 1}')
            archive.comment = b"comment"
        return out.getvalue()

    return {"narrow": write(False), "wide": write(True), "torch": saved([torch.ones(2)])}


def saved(value, **options):
    out = io.BytesIO()
    torch.save(value, out, **options)
    return out.getvalue()


def pickle():
    positions = torch.arange(36, dtype=torch.int16).view(3, 2, 6)
    batch = text_batch(position_ids=positions, num_items_in_batch=7, note=(None, 1.5, b"a", "é"))
    vision = stacked(vision_samples([[(1, 2, 2)], []], [[], [(2, 2, 2)]]))
    weights = collections.OrderedDict(w=torch.nn.Parameter(torch.ones(2, 3).t()), n=2**40)
    legacy = {"_use_new_zipfile_serialization": False}
    return {
        "ranks": saved([[batch, batch]]),
        "legacy": saved([batch], **legacy),
        "vision": saved([vision], **legacy),
        "weights": saved(weights, pickle_protocol=4, **legacy),
        "unsigned": saved([torch.ones(2).to(torch.uint16), torch.Size([1, 2])], pickle_protocol=5),
    }


def dataset():
    return job_seeds.traced_datasets() | {
        name.split("/")[1]: bundle({"tokenmill.json": b""} | dict(sorted(files.items())))
        for name in old_datasets.DATASETS
        if (files := read_files(old_datasets.FOLDER / name))
    }


def pattern():
    patterns = [*test_patterns.PUBLISHED, "|".join(test_patterns.CLASSES[:20])]
    patterns += ["|".join(test_patterns.CLASSES[20:]), r"(?P<w>\w+)\s(?:(a)|\Z)" + "\0\\g<w>\\2\\n"]
    return {f"pattern{index}": as_bytes(pattern) for index, pattern in enumerate(patterns)}


def compiled_splitter():
    text = "It's 12345 \u00e9t\u00e9s,\n\n    HELLO  \u4e2d\u6587 ...\r\n" * 4
    steps = [r"0'(?i:s|ll)| ?\p{L}++|\d{1,3}|\s*[\r\n]|\s+(?!\S)", r"6\s+|\S+?e|\S"]
    steps += ["4\\p{P}\0" + r"0 ?\w+|\s+$", "3 \0" + r"2(?>\d{1,2})"]
    return {f"steps{index}": as_bytes(f"{text}\0{step}") for index, step in enumerate(steps)}


def jinja():
    """Only what Jinja itself renders, since the others end early."""
    rng = random.Random(0)
    names = "".join(f"{{% set {k} = {v!r} %}}" for k, v in VARIABLES.items() if k != "wide")
    expressions = (f"{{{{ [{expression(rng, 2)}] }}}}" for _ in range(500))
    expressions = [one for one in expressions if "wide" not in one and test_language.reference(one)]
    start = "{% set ns = namespace(n=0) %}{% set numbers = [3, 1] %}"
    turns = (
        "{{ bos_token }}{{ tools | tojson if tools }}{% for m in messages %}<{{ m.role }}>"
        "{{ m.content | trim }}{{ m.tool_calls }}{{ eos_token }}{% endfor %}"
        "{{ strftime_now('%d %b %Y') ~ '<assistant>' if add_generation_prompt }}"
    )
    records = [
        {"messages": conversations.TOOL_ROUND, "tools": conversations.SIMPLE_TOOLS},
        {"conversations": [{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"}]},
        {"prompt": "a <|eos|>", "completion": "b", "chat_template_kwargs": {"x": 1.5}},
    ]
    seeds = [names + "".join(expressions[at : at + 12]) for at in range(0, len(expressions), 12)]
    seeds += [start + statements(rng, 2) for _ in range(10)]
    seeds += [f"{turns}\0{json.dumps(record)}" for record in records]
    return {f"template{index}": as_bytes(seed) for index, seed in enumerate(seeds)}


def recipe():
    blend = """
        tokenizer: {name: bytes, rename_tokens: {a: b}}
        length: 1k
        shuffle: yes
        filter: [c4]
        filter_thresholds: {c4.min_num_sentences: 2}
        sources:
          one: &source {inputs: [a.jsonl], field: text}
          two: {<<: *source, inputs: "*.txt"}
        rules: [{regex: a+, replacement: b}]
        splits:
          train:
            blend: {"one[:90%]": 2, two: 0.5}
          validation: one[-10:]
        """
    plain = '{"tokenizer": "bytes", "inputs": "a.jsonl", "validation": 2, "format": "npy"}'
    files = {path.stem: path.read_text() for path in (ROOT / "recipes").glob("*.yaml")}
    return {
        name: as_bytes(text) for name, text in {**files, "blend": blend, "plain": plain}.items()
    }


def instruction_sets():
    texts = [*("".join(mixed_texts(seed, 6))[:200] for seed in range(8))]
    texts.append(json.dumps("a long string " * 6 + texts[0]))
    return {f"text{index}": as_bytes(text) for index, text in enumerate(texts)}


def address():
    return {
        "password": b"s3://key:a/b@bucket/part-?.jsonl",
        "signed": b"https://[::1]:8080/a b.zip?sig=1&x=2",
    }


MAKERS = {
    **job_seeds.MAKERS,
    **{f.__name__: f for f in [text, parquet, arrow, tokenizer, sentencepiece, safetensors]},
    **{f.__name__: f for f in [pickle, dataset, pattern, jinja, recipe, instruction_sets]},
    "address": address,
    "compiled_splitter": compiled_splitter,
    "gguf": gguf_files,
    "zip": zip_files,
}

if __name__ == "__main__":
    for target in sys.argv[1:] or MAKERS:
        seeds = MAKERS[target]()
        shutil.rmtree(SEEDS / target, ignore_errors=True)
        (SEEDS / target).mkdir(parents=True)
        for name, content in seeds.items():
            (SEEDS / target / name).write_bytes(content)
