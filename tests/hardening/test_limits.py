"""Input past a limit of docs/limits.md is refused by name, with little memory and CPU time."""

import base64
import bz2
import json
import lzma
import resource
import struct
import subprocess
import tarfile
import zipfile
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from chat.conversations import assistant, call, user
from load.folders import trained_pieces, write_files
from store.helpers import TINY_TOKENIZER, raw_safetensors, record
from support import BUILD, ROOT

MIB = 2**20
MEMORY_CAP, CPU_SECONDS = 192 * MIB, 10
CASES = {}

# These are held before they are known to be too large, so they get no cap.
HELD = ["large_row", "large_batch_of_rows", "many_values_in_a_call"]
SLOW = ["large_record", *HELD]


def limit(command, name, words):
    """Registers a function that gives the content of the file `name`, or else makes that file."""

    def register(make):
        CASES[make.__name__] = command, name, words, make
        return make

    return register


def sparse(path, head, size, tail=b""):
    with open(path, "wb") as file:
        file.write(head)
        file.truncate(size)
        file.seek(size)
        file.write(tail)


def endless(start, compress):
    """64 GiB once decompressed."""
    return compress(start) + compress(b"a" * 4 * MIB) * 2**14


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def gzip(data):
    stream = zlib.compressobj(wbits=31)
    return stream.compress(data) + stream.flush()


def deep(levels):
    return b"[" * levels + b"]" * levels


def repeated(text, count):
    """An array of string views that all point at one text."""
    _, view, *data = pa.array([text], pa.string_view()).buffers()
    buffers = [None, pa.py_buffer(bytes(view) * count), *data]
    return pa.Array.from_buffers(pa.string_view(), count, buffers)


def tokenizer(**parts):
    return json.dumps(json.loads(TINY_TOKENIZER) | parts).encode()


def split_by(regex):
    step = {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}
    return tokenizer(pre_tokenizer=step)


def sequence(key, step, count):
    return {"type": "Sequence", key: [step] * count}


def torch_file(body):
    """The legacy container, around the opcodes of one value."""
    magic = b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.\x80\x02M\xe9\x03."
    return magic + b"\x80\x02}\x8c\x0dlittle_endian\x88s.\x80\x04" + body + b".\x80\x02]."


DOUBLING = {"type": "Replace", "pattern": {"String": "e"}, "content": "ee"}
PACK = "pack {} -t bytes --threads 2 -o out"
ENCODE = "encode -t {} --threads 2"
INSPECT = "inspect {}"
EXPANDS = "expands past 64 MiB and 100 times"


@limit(PACK, "a.jsonl.zst", EXPANDS)
def endless_zstd_record(path):
    return endless(b'{"text": "', zstd)


@limit(PACK, "a.jsonl.bz2", EXPANDS)
def endless_bzip2_record(path):
    return endless(b'{"text": "', bz2.compress)


@limit(PACK, "a.parquet.zst", EXPANDS)
def endless_wrapped_table(path):
    return endless(b"PAR1", zstd)


@limit(PACK, "a.tar.zst", EXPANDS)
def endless_tar_member(path):
    member = tarfile.TarInfo("a.txt")
    member.size = 2**36
    return endless(member.tobuf(), zstd)


@limit(PACK, "a.tar.zst", EXPANDS)
def endless_tar_headers(path):
    return zstd(tarfile.TarInfo("a.txt").tobuf() * 2**13) * 2**10


@limit(PACK, "a.tar.zst", EXPANDS)
def endless_tar_padding(path):
    return zstd(tarfile.TarInfo("a.txt").tobuf()) + zstd(bytes(4 * MIB)) * 2**14


@limit(PACK, "a.zip", EXPANDS)
def swelling_zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as out:
        out.writestr("a.txt", b"a" * 65 * MIB)


@limit(PACK, "a.csv.gz", EXPANDS)
def endless_gzip_cell(path):
    return gzip(b'text\n"') + gzip(b"a\n" * MIB) * 2**10


@limit(PACK, "a.json.xz", EXPANDS)
def endless_xz_array_item(path):
    return endless(b'[{"text": "', lambda data: lzma.compress(data, preset=0))


@limit(PACK, "a.jsonl", "limit of 1 GiB")
def large_record(path):
    sparse(path, b'{"text": "', 2**31)


@limit(PACK, "a.jsonl.zst", "limit of 2 GiB")
def large_window(path):
    return b"\x28\xb5\x2f\xfd\x00" + bytes([(32 - 10) << 3]) + b"\x01\x00\x00"


@limit(PACK, "a.jsonl", "more than 512 levels")
def deep_record(path):
    return b'{"x": ' + deep(MIB) + b', "text": ""}\n'


@limit(PACK + " --where " + "+".join(f"f{i}" for i in range(257)), "a.jsonl", "than 256 fields")
def many_fields(path):
    return b'{"text": ""}\n'


@limit(PACK + " --where " + "(" * 9000 + "a" + ")" * 9000, "a.jsonl", "more than 256 deep")
def deep_condition(path):
    return b'{"text": ""}\n'


@limit(PACK + " --where (text*10**9)|length", "a.jsonl", "16 MiB")
def swelling_condition(path):
    return b'{"text": "a"}\n'


@limit(PACK + " --field data.text", "a.json", "first 256 KiB")
def late_list_of_records(path):
    return json.dumps({"notes": "a" * MIB, "data": [{"text": "a"}]}).encode()


@limit(PACK, "a.wet.zst", EXPANDS)
def endless_wet_record(path):
    return endless(b"WARC/1.0\r\nContent-Length: 99999999999\r\n\r\n", zstd)


@limit(
    f"pack {ROOT}/LICENSE --input-format text -t bytes -o out --decontaminate {{}}",
    "a.jsonl.zst",
    EXPANDS,
)
def endless_benchmark_record(path):
    return endless(b'{"question": "', zstd)


def write_card(folder, yaml):
    write_files(folder, {"README.md": f"---\nconfig_name: a\n{yaml}\n---\n", "a.txt": "a"})


@limit(PACK, "folder", "up to 1 MiB")
def large_card(path):
    write_card(path, "notes: " + "a" * 65 * MIB)


@limit(PACK, "a.tar", "up to 1 MiB")
def large_card_in_archive(path):
    write_card(path.parent / "folder", "notes: " + "a" * 3 * MIB)
    with tarfile.open(path, "w") as out:
        out.add(path.parent / "folder", ".")


@limit(PACK, "folder", "more than 32 deep")
def deep_card(path):
    write_card(path, "notes: " + deep(9000).decode())


@limit(PACK, "folder", "aliases make over 16 MiB")
def doubling_card(path):
    write_card(
        path, "a0: &a0 a\n" + "\n".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]" for i in range(30))
    )


def write_arrow(path, **columns):
    """With compression, a batch is read whole."""
    table, options = pa.table(columns), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(path, table.schema, options=options) as out:
        out.write_table(table)


@limit(PACK, "a.arrow", "more than 4 GiB of JSON")
def repeated_json_cell(path):
    cells = repeated(json.dumps("a" * MIB), 2**12)
    write_arrow(path, text=pa.ExtensionArray.from_storage(pa.json_(cells.type), cells))


@limit(PACK + " --where tags", "a.arrow", "a row holds more than 1 GiB")
def large_row(path):
    tags = pa.ListArray.from_arrays([0, 2**10], repeated("a" * MIB, 2**10))
    write_arrow(path, text=["a"], tags=tags)


@limit(PACK + " --where tag", "a.arrow", "a batch of rows holds more than 4 GiB")
def large_batch_of_rows(path):
    write_arrow(path, text=["a"] * 2**12, tag=repeated("a" * MIB, 2**12))


@limit(PACK + " --chat --chat-template-name deepseek-v4", "a.jsonl", "limited to 33554432 values")
def many_values_in_a_call(path):
    reply = assistant("", tool_calls=[call("f", {"a": [1] * 2**25})])
    return json.dumps({"messages": [user("a"), reply]}).encode()


@limit(PACK, "a.csv", "first 256 KiB")
def long_csv_header(path):
    return b"text," + b"column," * MIB


@limit(PACK, "folder", "more than 128 deep")
def deep_input_folder(path):
    (path / ("d/" * 200)).mkdir(parents=True)


@limit(PACK, "a.parquet", "footer is over 1 GiB")
def large_footer(path):
    sparse(path, b"PAR1", 2**32, struct.pack("<I4s", 2**31 - 1, b"PAR1"))


@limit(PACK, "a.parquet", "64 levels")
def deep_schema(path):
    nested = pa.string()
    for _ in range(70):
        nested = pa.struct([("a", nested)])
    pq.write_table(pa.table({"text": ["a"], "x": pa.nulls(1, nested)}), path, store_schema=False)


@limit(ENCODE, "tokenizer.json", "more than 512 levels")
def deep_tokenizer(path):
    return b'{"normalizer": ' + deep(MIB) + b"}"


@limit(ENCODE, "tokenizer.json", "limit of 16777215")
def high_id(path):
    return TINY_TOKENIZER.replace(b'"fox": 2', b'"fox": 16777216')


@limit(ENCODE, "tokenizer.json", "the BPE model is past the limit")
def high_bpe_id(path):
    return tokenizer(model={"type": "BPE", "vocab": {"a": 2**21}, "merges": []})


@limit(ENCODE, "a.tiktoken", "limit of 8192 bytes")
def long_rank_line(path):
    return base64.b64encode(b"a" * MIB) + b" 0\n"


@limit(ENCODE, "a.tiktoken", "limit of 4096")
def long_rank_token(path):
    tokens = [*(bytes([byte]) for byte in range(256)), b"a" * 4097]
    return b"".join(b"%s %d\n" % (base64.b64encode(t), rank) for rank, t in enumerate(tokens))


@limit(ENCODE, "tekken.json", "up to 100000")
def many_tekken_special_tokens(path):
    sizes = {"default_num_special_tokens": 2**30, "default_vocab_size": 2**30 + 1}
    config = {"pattern": ".+", **sizes}
    return json.dumps({"config": config, "vocab": [{"token_bytes": "YQ=="}]}).encode()


@limit(ENCODE, "a.model", "more than 32 user-defined pieces")
def many_unnormalized_pieces(path):
    return trained_pieces("unigram", user_defined_symbols=tuple(f"\ufb01{i}" for i in range(33)))


@limit("train-tokenizer {} --vocab-size 2097152 -o out", "a.txt", "limited to 2097151 ids")
def large_trained_vocabulary(path):
    return b"a"


@limit(ENCODE, "tokenizer.json", "over 256 steps")
def many_normalizer_steps(path):
    return tokenizer(normalizer=sequence("normalizers", {"type": "NFC"}, 10_000))


@limit(ENCODE, "tokenizer.json", "more than 32 steps")
def many_decoder_steps(path):
    return tokenizer(decoder=sequence("decoders", {"type": "Fuse"}, 33))


@limit(ENCODE, "tokenizer.json", "more than 256 times as long")
def doubling_normalizer(path):
    return tokenizer(normalizer=sequence("normalizers", DOUBLING, 60))


@limit(ENCODE, "tokenizer.json", "more than 256 times as long")
def doubling_pre_tokenizer(path):
    step = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False}
    return tokenizer(pre_tokenizer=sequence("pretokenizers", step, 60))


@limit(ENCODE, "tokenizer.json", "more than 4096 times as long")
def doubling_decoder(path):
    return tokenizer(decoder=sequence("decoders", DOUBLING, 32))


@limit(ENCODE, "tokenizer.json", "more than 4096 tokens")
def long_template(path):
    pieces = [
        {"SpecialToken": {"id": "red", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    ]
    special = {"red": {"id": "red", "ids": [1] * 5000, "tokens": ["red"] * 5000}}
    template = {"single": pieces, "pair": pieces, "special_tokens": special}
    return tokenizer(post_processor={"type": "TemplateProcessing", **template})


@limit(ENCODE, "tokenizer.json", "longer than 32768 bytes")
def long_pattern(path):
    return split_by("a" * MIB)


@limit(ENCODE, "tokenizer.json", "deeper than 50 levels")
def deep_pattern(path):
    return split_by("(" * 9000 + "a" + ")" * 9000)


@limit(ENCODE, "tokenizer.json", "backtracks too much")
def backtracking_pattern(path):
    return split_by(r"(?:.+|..)+(?:.+|..)+\A")


@limit(INSPECT, "model.safetensors", "limit of 100 MB")
def large_safetensors_header(path):
    sparse(path, struct.pack("<Q", 2**32), 2**33)


@limit(INSPECT, "model.safetensors", "at most 64")
def many_dimensions(path):
    return raw_safetensors({"w": record([1] * 65, 0, 1)}, b"a")


@limit(INSPECT, "model.gguf", "more than 1048576 keys")
def many_gguf_keys(path):
    sparse(path, b"GGUF" + struct.pack("<IQQ", 3, 0, 2**28), 2**33)


@limit(INSPECT, "a.pt", "more than 64 levels")
def deep_pickle(path):
    return torch_file(b"]" * 100_000 + b"a" * 99_999)


@limit(INSPECT, "a.pt", "repeated millions of times")
def doubling_pickle(path):
    """Each tuple holds the one before twice."""
    return torch_file(b"N" + b"q\x00h\x00\x86" * 60)


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def run_capped(command, folder, cap=cap):
    words = [BUILD / "tokenmill", *command.split()]
    text = "the red fox jumps over the lazy dog and runs far away"
    return subprocess.run(
        words, input=text, cwd=folder, preexec_fn=cap, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "case",
    [pytest.param(case, marks=[pytest.mark.slow] * (case in SLOW)) for case in CASES],
)
def test_refusal(case, tmp_path):
    command, name, words, make = CASES[case]
    if content := make(tmp_path / name):
        (tmp_path / name).write_bytes(content)
    result = run_capped(command.format(name), tmp_path, None if case in HELD else cap)
    assert result.returncode == 1, result.stderr
    assert words in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("dots", [8, 9])
def test_a_name_with_many_dots_needs_the_function_field(dots, tmp_path):
    name = "a" + ".a" * dots
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "", name: 1}))
    for where, status in [(name, dots > 8), (f"field('{name}')", 0)]:
        assert run_capped(f"count a.jsonl -t bytes --where {where}", tmp_path).returncode == status


def test_many_records_may_expand_as_much_as_they_like(tmp_path):
    line = json.dumps({"text": "", "other": "a" * 4 * MIB}).encode() + b"\n"
    (tmp_path / "a.jsonl.zst").write_bytes(zstd(line) * 64)
    result = run_capped("count a.jsonl.zst -t bytes --threads 2 --json", tmp_path)
    assert json.loads(result.stdout)["documents"] == 64


def test_a_large_record_passes_unless_its_file_is_small(tmp_path):
    line = json.dumps({"text": "", "other": "a" * 70 * MIB}).encode() + b"\n"
    padding = struct.pack("<II", 0x184D2A50, MIB) + bytes(MIB)
    (tmp_path / "a.jsonl.zst").write_bytes(padding + zstd(line))
    command = [BUILD / "tokenmill", "count", tmp_path / "a.jsonl.zst", "-t", "bytes", "--json"]
    assert json.loads(subprocess.check_output(command))["documents"] == 1
