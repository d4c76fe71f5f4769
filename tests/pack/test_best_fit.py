"""--packing best-fit and --overlong, against a plain model of both."""

import bisect
import itertools
import json
import random

import numpy as np
import pyarrow as pa
import pytest
from cluster.planning import plan, run_plan
from pack.packing import EOS, contents, manifest, pack, random_texts, rows, write_jsonl
from support import corpus_file, run_tokenmill, tokenizer_folder

IGNORED = -100


def ids_of(texts):
    return [[*text.encode(), EOS] for text in texts]


def cut(documents, length):
    return [ids[at : at + length] for ids in documents for at in range(0, len(ids), length)]


def fills_by_best_fit(lengths, row_length):
    """How full best-fit decreasing leaves its rows, which no way of breaking ties changes."""
    rooms = []
    for length in sorted(lengths, reverse=True):
        at = bisect.bisect_left(rooms, length)
        bisect.insort(rooms, (rooms.pop(at) if at < len(rooms) else row_length) - length)
    return sorted(row_length - room for room in rooms)


def sequences(output, split="train"):
    """Each row's sequences."""
    found = []
    for ids, lengths in zip(rows(output, split), rows(output, split, "seq_lengths"), strict=True):
        assert sum(lengths) == len(ids)
        bounds = [0, *itertools.accumulate(lengths)]
        found.append([ids[begin:end] for begin, end in itertools.pairwise(bounds)])
    return found


def fit(source, output, length, *flags, **how):
    return pack(source, output, "--packing", "best-fit", "--length", length, *flags, **how)


@pytest.mark.parametrize(("seed", "length"), [*enumerate([1, 7, 64, 255, 256, 300, 70000])])
def test_rows_are_those_of_best_fit_decreasing(tmp_path, seed, length):
    texts = random_texts(300, seed, longest=90)
    out = tmp_path / "out"
    fit(write_jsonl(tmp_path / "in.jsonl", texts), out, length, "--shard-tokens", 9000)
    pieces, found = cut(ids_of(texts), length), sequences(out)
    assert sorted(itertools.chain(*found)) == sorted(pieces)
    assert sorted(map(len, rows(out))) == fills_by_best_fit(map(len, pieces), length)
    labels = [[label for ids in row for label in (IGNORED, *ids[1:])] for row in found]
    assert rows(out, column="labels") == labels
    counts, tokens = manifest(out)["splits"]["train"], sum(map(len, pieces))
    del counts["shards"]
    assert counts == {
        "documents": 300,
        "dropped_tokens": 0,
        "skipped_documents": 0,
        "overlong_documents": sum(len(ids) > length for ids in ids_of(texts)),
        "padding_tokens": len(found) * length - tokens,
        "tokens": tokens,
        "rows": len(found),
        "sequences": len(pieces),
        "trained_tokens": tokens - len(pieces),
    }
    run_tokenmill("verify", out)


def test_rows_keep_the_order_of_their_first_documents(tmp_path):
    texts = ["a", "bbbbbb", "cccc", "dd", "eeeee"]
    fit(write_jsonl(tmp_path / "in.jsonl", texts), tmp_path / "out", 8)
    found = [[bytes(ids[:-1]).decode() for ids in row] for row in sequences(tmp_path / "out")]
    assert found == [["a", "eeeee"], ["bbbbbb"], ["cccc", "dd"]]


def test_a_long_document_is_cut_and_nothing_is_lost(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", ["pear " * 20])
    result = fit(source, tmp_path / "out", 8, tokenizer=tokenizer_folder("gpt2"))
    assert rows(tmp_path / "out", column="seq_lengths") == [[8], [8], [7]]
    assert "1 document longer than 8 split" in result.stderr
    assert "padding: 1 of the rows' 24 places" in result.stderr


@pytest.mark.parametrize("packing", ["best-fit", "documents"])
@pytest.mark.parametrize("mode", ["truncate", "drop"])
def test_every_token_cut_or_dropped_is_counted(tmp_path, packing, mode):
    texts, out = random_texts(200), tmp_path / "out"
    flags = ["--packing", packing, "--length", 50, "--overlong", mode]
    small = {"TOKENMILL_CHUNK_BYTES": "16"}
    result = pack(write_jsonl(tmp_path / "in.jsonl", texts), out, *flags, env=small)
    kept = [ids[:50] for ids in ids_of(texts) if mode == "truncate" or len(ids) <= 50]
    found = rows(out) if packing == "documents" else itertools.chain(*sequences(out))
    assert sorted(found) == sorted(kept)
    lost = sum(map(len, ids_of(texts))) - sum(map(len, kept))
    overlong = sum(len(ids) > 50 for ids in ids_of(texts))
    counts = manifest(out)["splits"]["train"]
    assert (counts["dropped_tokens"], counts["overlong_documents"]) == (lost, overlong)
    assert f"{overlong} documents longer than 50" in result.stderr
    assert f"{lost:,} tokens lost" in result.stderr


def test_overlong_fail_names_the_first_such_record(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", ["short"] * 40 + ["x" * 30, "short", "y" * 99])
    for chunk in ("20", "100000"):
        environment = {"TOKENMILL_CHUNK_BYTES": chunk}
        result = fit(source, tmp_path / "out", 30, "--overlong", "fail", env=environment, status=1)
        assert "in.jsonl:41: has 31 tokens, and a row holds 30" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--packing best-fit", 2, "needs a --length"),
        ("--length 9 --overlong drop", 2, "--overlong needs"),
        ("--overlong drop", 2, "--overlong needs"),
        ("--packing documents --length 9 --overlong split", 2, "keeps each document whole"),
        ("--packing best-fit --length 9 --attention-mask", 2, "see each other"),
        ("--length 9 --no-labels", 2, "--no-labels is for"),
        ("--packing best-fit --length 2 --overlong drop", 1, "leaves none of its 1"),
    ],
)
def test_refusals(tmp_path, flags, status, message):
    source = write_jsonl(tmp_path / "in.jsonl", ["some text"])
    assert message in pack(source, tmp_path / "out", *flags.split(), status=status).stderr


def test_empty_documents_take_no_place(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", ["", "ab", "", "c", ""])
    fit(source, tmp_path / "out", 4, "--document-tokens", "none", "--no-labels")
    assert sequences(tmp_path / "out") == [[[97, 98], [99]]]
    assert manifest(tmp_path / "out")["columns"] == ["input_ids", "seq_lengths"]


@pytest.mark.parametrize(
    ("format", "header"), [("npy", 128), ("raw", 0), ("llmc", 1024), ("megatron", 0)]
)
def test_other_formats_pad_their_rows_and_list_the_lengths_beside(tmp_path, format, header):
    source, out = write_jsonl(tmp_path / "in.jsonl", random_texts(200)), tmp_path / "out"
    fit(source, tmp_path / "hf", 100)
    fit(source, out, 100, "--format", format, "--shard-tokens", 4000, "--pad", "<|bos|>")
    pad, found = manifest(out)["vocabulary"]["pad_token_id"], []
    for shard in manifest(out)["splits"]["train"]["shards"]:
        matrix = np.fromfile(out / shard["path"], np.uint16, offset=header).reshape(-1, 100)
        row_numbers, lengths = np.load(out / shard["seq_lengths"])
        for number, row in enumerate(matrix):
            *pieces, padding = np.split(row, lengths[row_numbers == number].cumsum())
            assert set(padding) <= {pad}
            found.append([piece.tolist() for piece in pieces])
    assert pad != EOS and found == sequences(tmp_path / "hf")
    run_tokenmill("verify", out)


@pytest.fixture(scope="module")
def three_windows(tmp_path_factory):
    """Over 2 Mi tokens, with one document that lies across the first window's end."""
    rng = random.Random(5)
    sizes = [int(rng.random() ** 2 * 900) for _ in range(5500)]
    sizes[2900] = 600_000
    texts = [f"{number} " + rng.randbytes(size // 2).hex() for number, size in enumerate(sizes)]
    return write_jsonl(tmp_path_factory.mktemp("windows") / "in.jsonl", texts), texts


def test_each_window_is_fitted_by_itself(tmp_path, three_windows):
    source, texts = three_windows
    fit(source, tmp_path / "out", 512, "--no-labels")
    lengths = [len(piece) for piece in cut([text + "." for text in texts], 512)]
    starts = [0, *itertools.accumulate(lengths)]
    found = map(sum, rows(tmp_path / "out", column="seq_lengths"))
    for _, group in itertools.groupby(range(len(lengths)), lambda i: starts[i] >> 20):
        expected = fills_by_best_fit([lengths[i] for i in group], 512)
        assert sorted(itertools.islice(found, len(expected))) == expected
    assert starts[-1] > 2 << 20 and next(found, None) is None


@pytest.mark.parametrize("flags", ["", "--shuffle --validation 700", "--validation 9 --format npy"])
def test_threads_and_chunks_change_no_byte(tmp_path, three_windows, flags):
    flags = [*flags.split(), "--shard-tokens", 1_500_000]
    fit(three_windows[0], tmp_path / "one", 512, *flags, "--threads", 1)
    small = {"TOKENMILL_CHUNK_BYTES": "30000", "TOKENMILL_CHECKPOINT_BYTES": "300000"}
    fit(three_windows[0], tmp_path / "many", 512, *flags, "--threads", 3, env=small)
    assert contents(tmp_path / "many") == contents(tmp_path / "one")
    run_tokenmill("verify", tmp_path / "one")


def flat_column(output, name):
    paths = sorted((output / "train").glob("data-*.arrow"))
    tables = [pa.ipc.open_stream(path.read_bytes()).read_all() for path in paths]
    return pa.concat_tables(tables)[name].combine_chunks().flatten().to_numpy()


def test_english_leaves_under_one_percent_unused(tmp_path):
    source, gpt2 = corpus_file("english"), tokenizer_folder("gpt2")
    fit(source, tmp_path / "fit", 2048, "--no-labels", tokenizer=gpt2)
    counts = manifest(tmp_path / "fit")["splits"]["train"]
    ids, lengths = (flat_column(tmp_path / "fit", name) for name in ("input_ids", "seq_lengths"))
    assert len(ids) > 0.99 * counts["rows"] * 2048

    pack(source, tmp_path / "whole", tokenizer=gpt2)
    stream = flat_column(tmp_path / "whole", "input_ids")
    documents = np.split(stream, np.flatnonzero(stream == 50256)[:-1] + 1)
    found = np.split(ids, lengths.cumsum()[:-1])
    assert sorted(map(bytes, found)) == sorted(map(bytes, cut(documents, 2048)))


def test_inspect_shows_the_columns_and_counts(tmp_path):
    fit(write_jsonl(tmp_path / "in.jsonl", ["one", "two", "three"]), tmp_path / "out", 8)
    shown = " ".join(run_tokenmill("inspect", tmp_path / "out").stdout.split())
    assert "input_ids (uint16), labels (int32), seq_lengths (int32)" in shown
    assert "sequences 3 padding 2 trained tokens 11" in shown
    facts = json.loads(run_tokenmill("inspect", tmp_path / "out", "--json").stdout)
    assert facts["samples"][0]["seq_lengths"] == [4, 4]
    assert facts["samples"][0]["labels"] == [IGNORED, *b"ne", EOS, IGNORED, *b"wo", EOS]


@pytest.mark.parametrize("is_chat", [False, True])
def test_labels_of_a_batch_that_another_process_began(tmp_path, quick_sync, is_chat):
    texts = [f"{n} " * (n % 400) for n in range(4000)]
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    flags = ["--packing", "best-fit", "--length", 4096]
    if is_chat:
        turns = [
            [{"role": role, "content": text[::2]} for role in ("user", "assistant")]
            for text in texts
        ]
        source.write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in turns))
        template = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
        (tmp_path / "t.jinja").write_text(template)
        flags += ["--chat", "--chat-template", tmp_path / "t.jinja"]
    pack(source, tmp_path / "whole", *flags, env=quick_sync)
    run_tokenmill("verify", tmp_path / "whole")
    often = quick_sync | {"TOKENMILL_CHUNK_BYTES": "90000", "TOKENMILL_CHECKPOINT_BYTES": "300000"}
    kill = {"FAULT_KIND": "kill", "FAULT_AFTER_BYTES": "20000000"}
    pack(source, tmp_path / "resumed", *flags, "-j", 1, env=often | kill, status=-9)
    assert "resumed after" in pack(source, tmp_path / "resumed", *flags, env=often).stderr
    plan(tmp_path / "planned", 2, source, "-t", "bytes", *flags, env=quick_sync)
    run_plan(tmp_path / "planned", env=quick_sync)
    for name in ("resumed", "planned"):
        assert contents(tmp_path / name) == contents(tmp_path / "whole")
