"""What Tokenizer adds to transformers' interface, what it refuses, and how it shares a process."""

import copy
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars
import pyarrow as pa
import pytest
import tokenmill
from python.checks import run_python

TEXTS = ["red fox", "", "🦭 é\x00", "a text that is too long to lie inside an Arrow view"]


@pytest.fixture
def tok():
    return tokenmill.Tokenizer.from_pretrained("bytes")


@pytest.mark.parametrize(
    "form",
    [
        list,
        iter,
        np.array,
        pa.array,
        polars.Series,
        lambda texts: pa.array(["skipped", *texts], pa.large_string())[1:],
        lambda texts: pa.array(texts, pa.string_view()),
        lambda texts: pa.chunked_array([texts[:1], [], texts[1:]], pa.string()),
        lambda texts: pa.table({"id": range(len(texts)), "text": texts}),
    ],
)
def test_encode_batch_takes_lists_and_arrow(tok, form):
    texts = [text.replace("\x00", "0") for text in TEXTS] if form is np.array else TEXTS
    ids, offsets = tok.encode_batch(form(texts))
    assert (ids.dtype, offsets.dtype, ids.flags.owndata) == (np.uint32, np.int64, False)
    assert [bytes(row.tolist()).decode() for row in np.split(ids, offsets[1:-1])] == texts


def test_spans_count_characters(tok):
    ids, offsets, spans = tok.encode_batch(["aé", "", "🦭b"], spans=True, add_special_tokens=False)
    assert (spans.dtype, spans.shape, offsets.tolist()) == (np.int64, (len(ids), 2), [0, 3, 3, 8])
    assert spans.tolist() == [[0, 1], [1, 2], [1, 2], *[[0, 1]] * 4, [1, 2]]
    assert tok.encode_batch([], spans=True).spans.shape == (0, 2)


@pytest.mark.parametrize("threads", [1, 3])
def test_spans_of_a_large_batch_are_those_of_its_texts(tok, threads):
    rng = random.Random(0)
    texts = [
        "".join(rng.choices("ab" * 9 + " é🦭", k=rng.choice([0, 3, 900]))) for _ in range(1200)
    ]
    spans = tok.encode_batch(texts, spans=True, add_special_tokens=False, threads=threads).spans
    starts = [at for text in texts for at, one in enumerate(text) for _ in one.encode()]
    assert np.array_equal(spans, np.add.outer(starts, [0, 1]))


def test_flat_arrays_round_trip(tok):
    rng = random.Random(0)
    texts = ["".join(rng.choices("ab é🦭", k=rng.choice([0, 3, 900]))) for _ in range(2500)]
    ids, offsets = tok.encode_batch(texts, threads=3)
    assert tok.decode_batch(ids, offsets) == texts
    assert tok.decode_batch(ids.astype(np.int64), offsets[7:10]) == texts[7:9]
    assert tok.decode_batch(*tok.encode_batch([])) == []
    assert tok.decode_batch(*tok.encode_batch(["abcd"], max_length=2)) == ["ab"]
    assert tok.decode_batch(*tok.encode_batch(pa.table({"a": ["x"]}), field="a")) == ["x"]
    assert tok.decode_batch([97, tok.eos_token_id], [0, 2], skip_special_tokens=True) == ["a"]


@pytest.mark.parametrize(
    ("action", "kind", "words"),
    [
        (lambda tok: tok("a", return_colours=True), TypeError, "return_colours"),
        (lambda tok: tok.encode("a", colour=1), TypeError, "colour"),
        (lambda tok: tok.decode([1], output_offsets=True), TypeError, "output_offsets"),
        (lambda tok: tok.from_pretrained("bytes", legcy=True), TypeError, "legcy"),
        (lambda tok: tok.from_pretrained("./absent"), FileNotFoundError, "absent"),
        (lambda tok: tok("a", return_tensors="tf"), ValueError, "'np', 'pt'"),
        (lambda tok: tok("a", padding="all"), ValueError, "padding must be one of"),
        (lambda tok: tok("a", max_length=0), ValueError, "max_length must be at least 1"),
        (lambda tok: tok("a", stride=-1), ValueError, "stride"),
        (lambda tok: tok(["a", "bc"], padding=True), ValueError, "pad_token"),
        (lambda tok: tok.pad({"input_ids": [[1], [1, 2]]}), ValueError, "pad_token"),
        (lambda tok: tok(["a", "bc"], return_tensors="pt"), ValueError, "pad or truncate"),
        (lambda tok: tok(["a", None]), TypeError, "expected a str, not None"),
        (lambda tok: tok(["a", "b"], ["c"]), ValueError, "2 texts, but 1"),
        (lambda tok: tok(["a"], "b"), TypeError, "list of str"),
        (lambda tok: tok([("a", "b"), "cd"]), ValueError, "only pairs"),
        (lambda tok: tok(b"a"), TypeError, "list of str"),
        (lambda tok: tok.encode("\ud83c"), UnicodeEncodeError, "surrogate"),
        (lambda tok: tok.encode_batch("abc"), TypeError, "list of str"),
        (lambda tok: tok.encode_batch(pa.array(["a", None])), ValueError, "row 1 .* null"),
        (lambda tok: tok.encode_batch(pa.array([1])), NotImplementedError, "cast it to string"),
        (lambda tok: tok.encode_batch(pa.table({"body": ["a"]})), Exception, "text.*body"),
        (lambda tok: tok.decode([1.5]), TypeError, "integer"),
        (lambda tok: tok.decode_batch([-100], [0, 1]), OverflowError, "-100 is no token id"),
        (lambda tok: tok.decode_batch([1], [0, 2]), ValueError, "offsets must rise"),
        (lambda tok: tok.decode_batch([1, 2], [-1, 1]), ValueError, "offsets must rise"),
        (lambda tok: setattr(tok, "padding_side", "up"), ValueError, "padding_side"),
        (lambda tok: setattr(tok, "pad_token", 3), TypeError, "must be a str"),
        (lambda tok: setattr(tok, "pad_token_id", 999), ValueError, "no token has that id"),
        (lambda tok: tok.add_special_tokens({"pad": "x"}), ValueError, "no role"),
        (lambda tok: tok.pad(tok("a"), padding=False).word_ids(), ValueError, "lost by pad"),
    ],
)
def test_what_is_refused(tok, action, kind, words):
    with pytest.raises(kind, match=words):
        action(tok)


def test_an_encoding_is_a_dict_with_attributes(tok):
    encoding = tok("ab", return_tensors="pt")
    assert encoding.to("meta") is encoding and encoding.input_ids.is_meta
    assert list({**encoding}) == ["input_ids", "attention_mask"]
    assert not hasattr(encoding, "labels")
    for twin in (pickle.loads(pickle.dumps(tok("ab"))), copy.deepcopy(tok("ab")), tok("ab").copy()):
        assert twin.input_ids == [97, 98]
    assert tok([]) == {"input_ids": [], "attention_mask": []}


def test_alignments_are_those_of_the_call_or_none(tok):
    tok.pad_token = tok.eos_token
    kept, stale = tok(["a", "bc"], padding=True), tok("xy")
    tok.padding_side = "left"
    tok.add_tokens("xy")
    assert kept.word_ids(0) == [0, None]
    with pytest.raises(RuntimeError, match="has changed"):
        stale.word_ids()


def test_changing_it_while_a_job_uses_it_leaves_the_job_alone(tok, tmp_path):
    def documents():
        yield "a"
        tok.add_tokens("fox")
        yield "fox"

    packed = tokenmill.pack(documents(), tok, tmp_path / "out", document_tokens="none")
    assert tokenmill.open_dataset(packed).view(1).tolist() == list(b"fox")
    assert tok.encode("fox") == [258]


def test_threads_encode_while_it_changes(tok):
    text = "red fox " * 2000

    def work(number):
        if number % 8 == 0:
            tok.padding_side = ["left", "right"][number % 16 // 8]
        return tok.decode(tok.encode(text)), tok.batch_decode(tok([text, "a"]).input_ids)

    with ThreadPoolExecutor(4) as pool:
        assert all(result == (text, [text, "a"]) for result in pool.map(work, range(64)))


def test_calls_leak_no_objects():
    run_python("""
        import contextlib, gc, sys, pyarrow, tokenmill

        tok = tokenmill.Tokenizer.from_pretrained("bytes")
        arrow = pyarrow.py_buffer(bytes([0, 0, 0, 0, 2, 0, 0, 0])), pyarrow.py_buffer(b"ab")
        arrow = pyarrow.chunked_array([pyarrow.StringArray.from_buffers(1, *arrow)])
        blocks = []
        for _ in range(3):
            for _ in range(300):
                batch = tok(["ab", "c"], ["d", "e"], return_offsets_mapping=True)
                tok.batch_decode(batch.input_ids), batch.tokens(), tok.encode("abc")
                tok.decode_batch(*tok.encode_batch(arrow)), tok.added_tokens_decoder
                with contextlib.suppress(TypeError):
                    tok(["a", 1])
            gc.collect()
            blocks.append(sys.getallocatedblocks())
        assert blocks[2] - blocks[1] < 150, blocks
    """)


def test_it_imports_nothing_heavy_and_survives_fork():
    run_python("""
        import os, sys, tokenmill

        tok = tokenmill.Tokenizer.from_pretrained("bytes")
        texts = ["red fox " * 9000] * 8
        expected = tok(texts, threads=4).input_ids
        assert not {"numpy", "torch", "transformers", "huggingface_hub"} & sys.modules.keys()
        if os.fork() == 0:
            os._exit(tok(texts, threads=4).input_ids != expected)
        assert os.wait()[1] == 0
    """)
