import json
import resource
import signal
import subprocess
import zipfile

import pytest
from store.helpers import TINY_TOKENIZER, encode, inspect, one_tensor, read_files, write_files
from support import BUILD, unpacked

MODEL = {"config.json": b"{}", "model.safetensors": one_tensor()}


def read_archive(path):
    """The entries as huggingface_hub sees them, once their checksums have been checked."""
    from huggingface_hub import read_dduf_file

    with zipfile.ZipFile(path) as reader:
        assert reader.testzip() is None
    content, entries = path.read_bytes(), read_dduf_file(path)
    assert all(entry.offset % 64 == 0 for entry in entries.values())
    return {name: content[e.offset : e.offset + e.length] for name, e in entries.items()}


def test_a_pipeline_goes_to_an_archive_and_back(cli, pipeline, tmp_path):
    from transformers import AutoTokenizer

    assert "left out" not in cli("export", pipeline, "-o", tmp_path / "p.dduf").stderr
    entries, files = read_archive(tmp_path / "p.dduf"), read_files(pipeline)
    config = "tokenizer_2/tokenizer_config.json"
    template = files.pop("tokenizer_2/chat_template.jinja").decode()
    assert json.loads(entries[config]) == json.loads(files[config]) | {"chat_template": template}
    assert entries == files | {config: entries[config]}
    assert inspect(tmp_path / "p.dduf") == inspect(pipeline)

    cli("export", tmp_path / "p.dduf", "-o", tmp_path / "back/")
    assert read_files(tmp_path / "back") == entries
    assert AutoTokenizer.from_pretrained(tmp_path / "back/tokenizer_2").chat_template == template
    cli("export", tmp_path / "back", "-o", tmp_path / "again.dduf")
    assert (tmp_path / "again.dduf").read_bytes() == (tmp_path / "p.dduf").read_bytes()
    cli("export", tmp_path / "p.dduf", "--subfolder", "text_encoder", "-o", tmp_path / "a/part")
    assert read_files(tmp_path / "a/part") == read_files(pipeline / "text_encoder")


def test_the_index_is_made_or_completed(cli, pipeline, tmp_path):
    cli("export", pipeline, "--exclude", "model_index.json", "-o", tmp_path / "made.dduf")
    made = read_archive(tmp_path / "made.dduf")["model_index.json"]
    assert json.loads(made) == json.loads((pipeline / "model_index.json").read_text())

    files = {
        "model_index.json": {"_class_name": "Pipe"},
        "vae/config.json": {"_class_name": "AutoencoderKL"},
        "vae-é/tokenizer.json": TINY_TOKENIZER,
    }
    cli("export", write_files(tmp_path / "source", files), "-o", tmp_path / "completed.dduf")
    assert json.loads(read_archive(tmp_path / "completed.dduf")["model_index.json"]) == {
        "_class_name": "Pipe",
        "vae": ["diffusers", "AutoencoderKL"],
        "vae-é": [None, None],
    }
    assert encode("red fox", tmp_path / "completed.dduf", "--subfolder", "vae-é") == [1, 2]


def test_chat_templates_are_folded_in_as_transformers_reads_them(cli, tmp_path):
    from transformers import AutoTokenizer

    files = {
        "tokenizer.json": TINY_TOKENIZER,
        "tokenizer_config.json": {"model_max_length": 10**30, "chat_template": "stale"},
        "chat_template.jinja": 'é "one"\r\ntwo\r'.encode(),
        "additional_chat_templates/tool_use.jinja": b"tools",
    }
    source = write_files(tmp_path / "source", files)
    cli("export", source, "-o", tmp_path / "t.dduf")
    back = write_files(tmp_path / "back", read_archive(tmp_path / "t.dduf"))
    before, after = AutoTokenizer.from_pretrained(source), AutoTokenizer.from_pretrained(back)
    assert after.chat_template == before.chat_template
    assert after.model_max_length == 10**30
    assert encode("red fox", tmp_path / "t.dduf") == [1, 2]


@pytest.mark.parametrize(
    "name",
    [
        "head.pt",
        "adapter_model.bin",
        "part/pytorch_model.bin",
        "part/deeper/model.safetensors",
        "unconfigured/model.safetensors",
        "part/qwen.tiktoken",
        "part/deeper/vocab.txt",
        "onnx/model.onnx",
    ],
)
def test_an_archive_never_loses_weights_or_vocabulary(cli, tmp_path, name):
    source = write_files(tmp_path / "m", {**MODEL, "part/config.json": {}, name: b"precious"})
    assert (
        f"{name} would be lost" in cli("export", source, "-o", tmp_path / "m.dduf", status=1).stderr
    )
    assert list(tmp_path.iterdir()) == [source]
    cli("export", source, "--exclude", name, "-o", tmp_path / "m.dduf")
    assert name not in read_archive(tmp_path / "m.dduf")


def test_what_an_archive_can_spare_is_left_out_aloud(cli, tmp_path):
    spare = ["README.md", "pytorch_model.bin", "tf_model.h5", "training_args.bin", "img/a.png"]
    hidden = {".gitattributes": b"", ".git/config": b""}
    source = write_files(tmp_path / "m", {**MODEL, **hidden, **dict.fromkeys(spare, b"x")})
    result = cli("export", source, "-o", tmp_path / "m.dduf")
    assert all(f"{name} is left out" in result.stderr for name in spare)
    assert read_archive(tmp_path / "m.dduf") == {**MODEL, "model_index.json": b"{}\n"}
    cli("export", source, "--exclude", "img/", "--exclude", "*.bin", "-o", tmp_path / "copy")
    assert set(read_files(tmp_path / "copy")) == {*MODEL, "README.md", "tf_model.h5"}


def test_a_partial_download_is_not_passed_off_as_a_model(cli, tmp_path):
    index = {"weight_map": {"a": "a.safetensors", "b": "b.safetensors"}}
    source = write_files(tmp_path / "m", {"config.json": {}, "model.safetensors.index.json": index})
    assert "none of its shards" in cli("export", source, "-o", tmp_path / "small").stderr
    cli("export", source, "--weights", "-o", tmp_path / "out", status=1)
    write_files(source, {"a.safetensors": one_tensor("a")})
    result = cli("export", source, "-o", tmp_path / "out", status=1)
    assert "incomplete without b.safetensors" in result.stderr


@pytest.mark.parametrize("name", ["out", "out.dduf"])
def test_an_old_export_stays_until_the_new_one_is_whole(cli, tmp_path, name):
    source, output = write_files(tmp_path / "m", MODEL), tmp_path / "place" / name
    cli("export", source, "-o", output)
    before = read_files(output.parent)
    write_files(source, {"model.safetensors": one_tensor(data=bytes(50_000))})
    assert "--overwrite" in cli("export", source, "-o", output, status=1).stderr

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    command = [BUILD / "tokenmill", "export", source, "-o", output, "--overwrite"]
    failed = subprocess.run(command, preexec_fn=fill_the_disk, capture_output=True)
    assert failed.returncode == 1 and b"cannot write" in failed.stderr
    assert read_files(output.parent) == before
    cli(*command[1:])
    assert inspect(output)["model"]["weights"]["bytes"] == 50_000
    assert list(output.parent.iterdir()) == [output]


def test_some_places_are_never_written(cli, hub, tmp_path):
    hub.publish("org/kept", MODEL)
    snapshot = hub.download("org/kept", tmp_path / "cache")
    source = write_files(tmp_path / "m", {**MODEL, "part/config.json": {}})
    write_files(tmp_path, {"notes/todo.txt": b"", "clone/config.json": {}, "clone/.git/HEAD": b""})
    (tmp_path / "link").symlink_to(snapshot)
    before = read_files(tmp_path)
    for output, words in [
        ("notes", "holds no model"),
        ("clone", "Git clone"),
        ("notes/todo.txt", "is not a folder"),
        ("m", "holds the source"),
        ("cache", "holds no model"),
        (snapshot, "hub cache"),
        ("link/new/x.dduf", "hub cache"),
        (".", "no name"),
    ]:
        command = ["export", source / "part", "-o", output, "--overwrite"]
        result = cli(*command, cwd=tmp_path, status=None)
        assert result.returncode != 0 and words in result.stderr
    assert read_files(tmp_path) == before


def test_a_renamed_tokenizer_loads_in_transformers_and_leaves_the_cache_alone(cli, hub, tmp_path):
    from transformers import AutoTokenizer

    tokenizer = json.loads(TINY_TOKENIZER)
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    for i in range(3):
        token = {"id": 3 + i, "content": f"<SPECIAL_2{i}>", "special": True, **flags}
        tokenizer["added_tokens"].append(token)
        tokenizer["model"]["vocab"][token["content"]] = token["id"]
    files = {
        **MODEL,
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b'{"tokenizer_class": "PreTrainedTokenizerFast"}',
        "special_tokens_map.json": b'{"pad_token": "<SPECIAL_22>"}',
    }
    hub.publish("org/vision", files)
    hub.download("org/vision", tmp_path / "cache")
    before = read_files(tmp_path / "cache")
    common = ["export", "org/vision", "--cache-dir", tmp_path / "cache"]
    common += ["--rename-preset", "nemotron-vision"]
    text = "<|vision_start|>red<|image_pad|><|vision_end|>"
    for name, more in [("whole", []), ("alone", ["--tokenizer-only"])]:
        cli(*common, *more, "-o", tmp_path / name)
        written = read_files(tmp_path / name)
        assert ("model.safetensors" in written) == (name == "whole")
        assert not any(b"SPECIAL" in content for content in written.values())
        loaded = AutoTokenizer.from_pretrained(tmp_path / name)
        assert (loaded(text).input_ids, loaded.pad_token_id) == ([3, 1, 5, 4], 5)
    cli(*common, "-o", tmp_path / "v.dduf")
    assert encode(text, tmp_path / "v.dduf") == [3, 1, 5, 4]
    assert read_files(tmp_path / "cache") == before


def test_bare_tokenizers_are_converted(cli, tmp_path):
    from transformers import AutoTokenizer

    cli("export", "bytes", "-o", tmp_path / "bytes")
    assert AutoTokenizer.from_pretrained(tmp_path / "bytes").encode("é") == [0xC3, 0xA9]
    gguf = next(unpacked("data/gguf/ggml-vocab.tar.xz").rglob("ggml-vocab-gpt-2.gguf"))
    cli("export", gguf, "-o", tmp_path / "gpt2")
    assert AutoTokenizer.from_pretrained(tmp_path / "gpt2").encode("Hello world") == [15496, 995]
