import io
import os
import struct
import subprocess
import sys
import zipfile

import pytest
from store.helpers import inspect, one_tensor, raw_safetensors, read_tensors, record
from support import BUILD, run_sanitized


def archive(entries, compression=zipfile.ZIP_STORED):
    memory = io.BytesIO()
    with zipfile.ZipFile(memory, "w", compression) as writer:
        for name, content in entries.items():
            writer.writestr(name, content)
    return memory.getvalue()


def patched(offset, value):
    """Two entries, with bytes replaced in the directory's record of the second."""
    content = bytearray(archive({"a.json": "{}", "b.json": "{}"}))
    start = content.rindex(b"PK\1\2") + offset
    content[start : start + len(value)] = value
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (archive({"../up.json": "{}"}), "'../up.json' could lead outside"),
        (archive({"a/../../up.json": "{}"}), "'a/../../up.json' could lead outside"),
        (archive({"/root.json": "{}"}), "'/root.json' could lead outside"),
        (archive({"..\\up.json": "{}"}), "could lead outside"),
        (archive({"C:/up.json": "{}"}), "could lead outside"),
        (archive({"../": ""}), "'..' could lead outside"),
        (archive({"a.json": "{}"}, zipfile.ZIP_DEFLATED), "'a.json' is compressed"),
        (patched(8, b"\1"), "'b.json' is encrypted"),
        (patched(42, bytes(4)), "overlap"),
        (patched(42, struct.pack("<I", 2**32 - 2)), "'b.json' overflows"),
        (patched(20, struct.pack("<II", 2**31, 2**31)), "'b.json' overflows"),
        (patched(20, struct.pack("<I", 1)), "'b.json' has contradictory sizes"),
        (patched(46, b"a"), "'a.json' occurs twice"),
        (archive({"a.json": "{}"})[:-1], "cut short"),
        (b"", "not a ZIP archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_archives_are_refused_and_nothing_is_written(tmp_path, content, words):
    path = tmp_path / "inner" / "bad.dduf"
    path.parent.mkdir()
    path.write_bytes(content)
    message = run_sanitized("export", path, "-o", path.parent / "out", status=1).stderr
    assert f"{path}: " in message and words in message
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


@pytest.mark.parametrize("shift", range(4))
def test_tensors_may_be_unaligned(tmp_path, shift):
    data = struct.pack("<2d", 1.5, -2)
    weights = raw_safetensors({"w": record([2], 0, 16, "F64")}, data)
    path = tmp_path / "M.DDUF"
    path.write_bytes(archive({"m/": "", "pad.txt": "x" * shift, "m/model.safetensors": weights}))
    assert read_tensors(path, subfolder="./m") == {"w": ("F64", [2], data)}


class SparseFile(io.FileIO):
    def write(self, data):
        if len(data) < 2**20:
            return super().write(data)
        self.seek(len(data), os.SEEK_CUR)
        return len(data)


def write_large_archive(path):
    size, zeros = 5 * 2**30, bytes(2**24)
    with SparseFile(path, "w") as file, zipfile.ZipFile(file, "w") as writer:
        writer.writestr("model_index.json", '{"large": [null, null], "after": [null, null]}')
        with writer.open("large/model.safetensors", "w", force_zip64=True) as entry:
            entry.write(raw_safetensors({"big": record([size // 4], 0, size, "F32")}))
            for _ in range(size // len(zeros)):
                entry.write(zeros)
        writer.writestr("after/model.safetensors", one_tensor("small"))
        for folder in ["large", "after"]:
            writer.writestr(f"{folder}/config.json", "{}")


def peak_resident_bytes(*arguments):
    # A child starts with its parent's peak, so a fresh interpreter stands in between.
    script = (
        "import os, sys; child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]);"
        "_, status, usage = os.wait4(child, 0); print(usage.ru_maxrss); sys.exit(status != 0)"
    )
    command = [sys.executable, "-S", "-c", script, BUILD / "tokenmill", *arguments]
    return int(subprocess.check_output(command).split()[-1]) * 1024


def test_an_entry_past_four_gibibytes_is_listed_from_headers(tmp_path):
    path = tmp_path / "large.dduf"
    write_large_archive(path)
    components = inspect(path, "--tensors")["components"]
    assert components["large"]["model"]["tensors"]["big"]["shape"] == [5 * 2**28]
    assert read_tensors(path, subfolder="after") == {"small": ("U8", [4], b"1234")}
    assert peak_resident_bytes("inspect", path, "--tensors") < 64 * 2**20


@pytest.mark.slow
def test_huggingface_hub_reads_our_archive_past_four_gibibytes(cli, tmp_path):
    from huggingface_hub import read_dduf_file

    write_large_archive(tmp_path / "large.dduf")
    cli("export", tmp_path / "large.dduf", "-o", tmp_path / "ours.dduf")
    try:
        entries = read_dduf_file(tmp_path / "ours.dduf")
        assert entries["model_index.json"].offset > 5 * 2**30
        with zipfile.ZipFile(tmp_path / "ours.dduf") as reader:
            assert reader.testzip() is None
        assert inspect(tmp_path / "ours.dduf") == inspect(tmp_path / "large.dduf")
    finally:
        (tmp_path / "ours.dduf").unlink()
