"""The names in a CSV header become the keys of records, so they must be UTF-8 too."""

import pytest
from curation.curating import curate, kept
from pack.packing import pack

LATIN_1 = "text,prompt,completion,année\na,b,c,1984\n".encode("latin-1")


@pytest.mark.parametrize("flags", [[], ["--chat"], ["--on-error", "skip"]])
def test_a_header_in_another_encoding_is_refused(flags, tmp_path):
    (tmp_path / "a.csv").write_bytes(LATIN_1)
    message = curate(tmp_path / "a.csv", tmp_path / "out", *flags, status=1).stderr
    assert "a.csv:1: invalid UTF-8 in the header" in message and "--encoding" in message
    curate(tmp_path / "a.csv", tmp_path / "named", *flags, "--encoding", "latin1")
    assert kept(tmp_path / "named")[0]["année"] == "1984"


def test_a_pack_does_not_read_the_other_names(tmp_path):
    (tmp_path / "a.csv").write_bytes(LATIN_1)
    pack(tmp_path / "a.csv", tmp_path / "out", "--where", "prompt")
    assert (tmp_path / "out/tokenmill.json").exists()
