"""A JSON file whose records lie in a list inside one object."""

import gzip
import json

import pytest
from corpus.documents import documents, refusal
from support import run_tokenmill

TEXTS = [f'fig {i} "]}},' for i in range(40)]
RECORDS = [{"id": [i], "text": text} for i, text in enumerate(TEXTS)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("value", "field"),
    [
        ({"version": 1, "data": RECORDS}, "data.text"),
        ({"tags": [1], "a": {"rows": RECORDS, "more": [{}, {}]}, "z": [1, 2]}, "a.rows.text"),
        ({"data": [{"row": record} for record in RECORDS]}, "data.row.text"),
        ({"a.b": TEXTS}, "a.b"),
    ],
)
def test_the_field_leads_through_the_list(tmp_path, value, field, indent):
    data = json.dumps(value, indent=indent).encode()
    (tmp_path / "a.json").write_bytes(data)
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(data))
    assert documents(tmp_path, "--field", field) == TEXTS * 2
    assert documents(tmp_path, "--field", field, chunk=64) == TEXTS * 2


def test_refusals(tmp_path):
    path = tmp_path / "a.json"
    path.write_text(json.dumps({"data": RECORDS}))
    assert "--field data.text" in refusal(path)
    path.write_text(json.dumps({"data": RECORDS})[:-1])
    assert "a.json: record 41: " in refusal(path, "--field", "data.text")
    path.write_text('{\n"data": [\n{"text": "a"},\n{}\n]}')
    assert "a.json:4: " in refusal(path, "--field", "data.text")


def test_conversations(tmp_path):
    rows = [{"messages": [{"role": "assistant", "content": "a"}], "tools": [{"name": "b"}]}] * 3
    (tmp_path / "a.json").write_text(json.dumps({"a": {"data": rows}}))
    (tmp_path / "t.jinja").write_text(
        "{{ tools | tojson }}{% for m in messages %}{{ m.content }}{% endfor %}"
    )
    (tmp_path / "b.json").write_text(json.dumps(rows))
    flags = ["-t", "bytes", "--chat", "--chat-template", "t.jinja", "--train-on", "all"]
    run_tokenmill("pack", "a.json", "--field", "a.data.messages", *flags, "-o", "a", cwd=tmp_path)
    run_tokenmill("pack", "b.json", *flags, "-o", "b", cwd=tmp_path)
    wrapped, plain = (next((tmp_path / name).rglob("*.arrow")).read_bytes() for name in "ab")
    assert wrapped == plain
