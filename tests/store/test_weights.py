import json
import math
import struct

import numpy as np
import pytest
from store.helpers import (
    Refusal,
    encode,
    inspect,
    one_tensor,
    raw_safetensors,
    read_config,
    read_files,
    read_tensors,
    record,
    reference_tensors,
    write_files,
)
from support import run_sanitized, unpacked


def test_folder_cache_and_archive_agree_with_the_references(pipeline, hub, tmp_path):
    from huggingface_hub import export_folder_as_dduf
    from transformers import AutoTokenizer

    hub.publish("org/pipeline", read_files(pipeline))
    hub.download("org/pipeline", tmp_path)
    export_folder_as_dduf(tmp_path / "pipeline.dduf", pipeline)
    for source in [pipeline, "org/pipeline", tmp_path / "pipeline.dduf"]:
        components = inspect(source, "--cache-dir", tmp_path)["components"]
        assert len(components) == 4
        for name in ["text_encoder", "text_encoder_2"]:
            shards = sorted((pipeline / name).glob("*.safetensors"))
            expected = reference_tensors(*shards)
            config = json.loads((pipeline / name / "config.json").read_text())
            assert read_tensors(source, subfolder=name, cache_dir=tmp_path) == expected
            assert read_config(source, subfolder=name, cache_dir=tmp_path) == config
            model = components[name]["model"]
            parameters = sum(math.prod(shape) for _, shape, _ in expected.values())
            assert model["architecture"] == config["architectures"][0]
            assert model["weights"]["files"] == len(shards) > 1
            assert model["weights"]["dtypes"] == {"BF16" if "2" in name else "F32": parameters}
        for name in ["tokenizer", "tokenizer_2"]:
            ids = AutoTokenizer.from_pretrained(pipeline / name)("red fox jumps").input_ids
            flags = ["--subfolder", name + "/", "--cache-dir", tmp_path]
            assert encode("red fox jumps", source, *flags) == ids


def test_a_pipeline_names_its_components_when_none_is_chosen(cli, pipeline):
    for flags in [[], ["--subfolder", "tokeniser"]]:
        message = cli("encode", "-t", pipeline, *flags, status=1).stderr
        assert "text_encoder, text_encoder_2, tokenizer, tokenizer_2" in message


def test_every_dtype_equals_safetensors(tmp_path):
    bits = {
        4: "F4",
        6: "F6_E2M3 F6_E3M2",
        8: "BOOL U8 I8 F8_E4M3 F8_E4M3FNUZ F8_E5M2 F8_E5M2FNUZ F8_E8M0",
        16: "U16 I16 F16 BF16",
        32: "U32 I32 F32",
        64: "U64 I64 F64 C64",
    }
    cases = [(dtype, [3, 4], size) for size, names in bits.items() for dtype in names.split()]
    header, end = {"__metadata__": {"note": 'é "quoted"'}}, 0
    for dtype, shape, size in [*cases, ("F32", [], 32), ("I64", [2, 0], 64)]:
        begin, end = end, end + math.prod(shape) * size // 8
        header[f"{dtype} é {shape}"] = record(shape, begin, end, dtype)
    path = tmp_path / "any-name.safetensors"
    path.write_bytes(raw_safetensors(header, np.random.default_rng(0).bytes(end)))
    assert read_tensors(path) == reference_tensors(path)
    model = inspect(path, "--tensors")["model"]
    assert model["metadata"] == header["__metadata__"]
    assert model["tensors"]["F4 é [3, 4]"] == {"dtype": "F4", "shape": [3, 4]}


def test_variants_and_pytorch_files_as_their_writers_save_them(pipeline, tmp_path):
    import torch
    from huggingface_hub import save_torch_state_dict
    from transformers import CLIPTextModel

    model = CLIPTextModel.from_pretrained(pipeline / "text_encoder").half()
    for size in [10**9, 4000]:
        folder = tmp_path / f"variant-{size}"
        model.save_pretrained(folder, variant="fp16", max_shard_size=size)
        expected = reference_tensors(*folder.glob("*.safetensors"))
        assert read_tensors(folder, variant="fp16") == expected
        assert inspect(folder)["model"]["variants"] == ["fp16"]
        assert inspect(folder)["model"]["weights"]["variant"] == "fp16"
        with pytest.raises(Refusal, match=r"no model\.safetensors.*fp16.*variant"):
            read_tensors(folder)
        with pytest.raises(Refusal, match=r"no model\.bf16\.safetensors"):
            read_tensors(folder, variant="bf16")

        state = {
            name: torch.frombuffer(bytearray(content), dtype=torch.float16).reshape(shape)
            for name, (_, shape, content) in expected.items()
        }
        save_torch_state_dict(state, folder, safe_serialization=False, max_shard_size=size)
        assert read_tensors(folder) == expected
        assert inspect(folder)["model"]["weights"]["format"] == "pytorch"


def test_weights_are_chosen_in_the_order_of_transformers(tmp_path):
    files = {
        "config.json": {"transformers_weights": "own.safetensors"},
        "model.safetensors": one_tensor("single"),
        "model.safetensors.index.json": {"weight_map": {"sharded": "shard.safetensors"}},
    }
    others = {"own.safetensors": one_tensor("named"), "shard.safetensors": one_tensor("sharded")}
    write_files(tmp_path, {**files, **others, "pytorch_model.bin": b"?", "tf_model.h5": b""})
    for name, tensor in zip(files, ["named", "single", "sharded"], strict=True):
        assert list(read_tensors(tmp_path)) == [tensor]
        (tmp_path / name).unlink()
    with pytest.raises(Refusal, match=r"pytorch_model\.bin: "):
        read_tensors(tmp_path)


@pytest.mark.parametrize(
    ("name", "maker"),
    [
        ("tf_model.h5", "TensorFlow"),
        ("model.ckpt.index", "TensorFlow"),
        ("flax_model.msgpack", "Flax"),
    ],
)
def test_foreign_weights_are_refused_by_name(cli, tmp_path, name, maker):
    write_files(tmp_path, {"config.json": {}, name: b"x"})
    for source in [tmp_path, tmp_path / name]:
        assert f"{name}: holds {maker} weights" in cli("inspect", source, status=1).stderr


def test_configurations_and_adapters(tmp_path):
    config = {"model_type": "mamba2", "limit": [0.0, math.inf], "big": 10**30, "top_k": 3}
    adapter = {"peft_type": "LORA", "base_model_name_or_path": "org/base", "r": 8}
    text = "\ufeff\n" + json.dumps(config, indent=1).replace("\n", "\r\n")
    write_files(tmp_path, {"config.json": text.encode()})
    assert read_config(tmp_path) == read_config(tmp_path, "generation") == config
    with pytest.raises(Refusal, match=r"has no adapter_config\.json"):
        read_config(tmp_path, "adapter")
    write_files(
        tmp_path,
        {
            "generation_config.json": {"top_k": 5},
            "adapter_config.json": adapter,
            "adapter_model.safetensors": one_tensor("lora_A"),
            "model.safetensors": one_tensor("base"),
        },
    )
    assert read_config(tmp_path, "generation") == {"top_k": 5}
    assert read_config(tmp_path, "adapter") == adapter
    assert list(read_tensors(tmp_path)) == ["base"]
    assert list(read_tensors(tmp_path, adapter=True)) == ["lora_A"]
    described = inspect(tmp_path)["model"]["adapter"]
    assert (described["base_model"], described["weights"]["tensors"]) == ("org/base", 1)
    write_files(tmp_path, {"config.json": b'{\n"a": 1,\n}'})
    with pytest.raises(Refusal, match=r"config\.json: line 3"):
        read_config(tmp_path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"abc", "header overflows"),
        (struct.pack("<Q", 2**64 - 1) + b"{}", "header overflows"),
        (raw_safetensors({"w": record([2**32, 2**32], 0, 0)}), "'w': its shape overflows"),
        (raw_safetensors({"w": record([2**61], 0, 0, "F64")}), "'w': its shape overflows"),
        (raw_safetensors({"w": record([2**64], 0, 0)}), "'w': 'shape' must"),
        (raw_safetensors({"w": record([-1], 0, 0)}), "'w': 'shape' must"),
        (raw_safetensors({"w": record([1] * 65, 0, 1)}, b"1"), "at most 64"),
        (raw_safetensors({"w": record([4], 2**64 - 5, 2**64 - 1)}), "'w': its offsets overflow"),
        (raw_safetensors({"w": record([4], 2**64 - 2, 2)}, b"12"), "'w': its shape takes 4"),
        (raw_safetensors({"w": record([1], 0, 1, "F4")}, b"1"), "whole bytes"),
        (raw_safetensors({"w": record([1], 0, 1, "Q7")}, b"1"), "unknown dtype 'Q7'"),
        (raw_safetensors({"a": record([2], 0, 2), "b": record([2], 1, 3)}, b"123"), "overlap"),
        (raw_safetensors({"w": record([1], 1, 2)}, b"12"), "gap before the tensor 'w'"),
        (one_tensor()[:-1], "cut short"),
        (one_tensor() + b"!", "bytes after"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_safetensors_are_refused_as_the_reference_does(tmp_path, content, words):
    from safetensors import SafetensorError, deserialize

    write_files(tmp_path, {"model.safetensors": content})
    message = run_sanitized("inspect", tmp_path, status=1).stderr
    assert f"{tmp_path}/model.safetensors: " in message and words in message
    if words != "at most 64":
        with pytest.raises(SafetensorError):
            deserialize(content)


@pytest.mark.parametrize(
    ("weight_map", "words"),
    [
        ({"w": "../outside.safetensors"}, "'../outside.safetensors' could lead outside"),
        ({"w": "OUTSIDE"}, "outside.safetensors' could lead outside"),
        ({"w": "a\\..\\b"}, "could lead outside"),
        ({"w": "a.safetensors\0"}, "holds a NUL"),
        ({"w": 3}, "the shard of 'w' is no string"),
        ({"w": "a.safetensors", "v": "gone.safetensors"}, "incomplete without gone.safetensors"),
        ({"w": "a.safetensors", "v": "a.safetensors"}, "'v', which no shard holds"),
        ({"w": "a.safetensors", "v": "b.safetensors"}, "'w' occurs twice"),
        ([], "no object 'weight_map'"),
    ],
)
def test_a_damaged_index_is_refused(tmp_path, weight_map, words):
    names = ["outside.safetensors", "m/a.safetensors", "m/b.safetensors"]
    index = json.dumps({"weight_map": weight_map}).replace("OUTSIDE", str(tmp_path / names[0]))
    write_files(tmp_path, dict.fromkeys(names, one_tensor()))
    write_files(tmp_path, {"m/model.safetensors.index.json": index.encode()})
    assert words in run_sanitized("inspect", tmp_path / "m", status=1).stderr


def write_gguf(path, arrays=(), **options):
    """Returns what read_tensors() should give: a tensor of every type that files hold."""
    import gguf

    writer = gguf.GGUFWriter(path, "llama", **options)
    writer.add_block_count(2)
    writer.add_chat_template("{{ messages }}")
    for key, words in arrays:
        writer.add_array(key, words)
    writer.add_float32("real", 0.5)
    writer.add_int8("negative", -3)
    writer.add_bool("flag", True)
    writer.add_array("short", ["a", "é"])
    writer.add_array("long", list(range(1000)))
    expected, random = {}, np.random.default_rng(0)
    for kind, (elements, size) in gguf.GGML_QUANT_SIZES.items():
        if kind.name != "Q8_1":  # Only ever in memory; the package's size for it is outdated.
            data = random.integers(256, size=(3, 2 * size), dtype=np.uint8)
            writer.add_tensor(kind.name, data, raw_dtype=kind)
            expected[kind.name] = kind.name, [3, 2 * elements], data.tobytes()
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return expected


def test_gguf_tensors_and_metadata(tmp_path):
    expected = write_gguf(tmp_path / "no-suffix")
    assert read_tensors(tmp_path / "no-suffix") == expected
    assert read_config(tmp_path / "no-suffix") == {
        "general.architecture": "llama",
        "llama.block_count": 2,
        "tokenizer.chat_template": "{{ messages }}",
        "real": 0.5,
        "negative": -3,
        "flag": True,
        "short": ["a", "é"],
    }
    model = inspect(tmp_path / "no-suffix")["model"]
    assert (model["architecture"], model["layers"]) == ("llama", 2)
    assert model["weights"]["dtypes"]["Q4_K"] == 3 * 512


def test_a_split_gguf_is_read_from_its_folder(tmp_path):
    expected = write_gguf(tmp_path / "m.gguf", split_max_tensors=15)
    assert read_tensors(tmp_path) == expected
    for part in tmp_path.iterdir():
        with pytest.raises(Refusal, match="name the folder"):
            read_tensors(part)


def test_export_does_not_drop_the_weights_of_a_gguf(cli, tmp_path):
    vocabulary = [("tokenizer.ggml.tokens", ["a"])]
    write_gguf(tmp_path / "whole.gguf", vocabulary)
    write_gguf(tmp_path / "m.gguf", vocabulary, split_max_tensors=20)
    for name, words in [("whole", "would be lost"), ("m-00001-of-00002", "incomplete")]:
        result = cli("export", tmp_path / f"{name}.gguf", "-o", tmp_path / "out", status=1)
        assert words in result.stderr


def test_damaged_gguf_is_refused(tmp_path):
    def file(shape=(4,), kind=0, offset=0, version=3, count=2):
        header = b"GGUF" + struct.pack("<IQQ", version, count, 0)
        first = struct.pack("<Q1sIQIQ", 1, b"a", 1, 8, 0, 0)
        second = struct.pack(f"<Q1sI{len(shape)}QIQ", 1, b"w", len(shape), *shape, kind, offset)
        return header + first + second + bytes(128)

    for content, words in [
        (file(offset=2**64 - 8), "'w' overflows the file"),
        (file(offset=16), "'w' overlaps"),
        (file(shape=(2**32, 2**32)), "'w': its shape overflows"),
        (file(shape=(2**62,)), "'w': its shape overflows"),
        (file(shape=(1,) * 5), "more than 4 dimensions"),
        (file(kind=2), "not whole blocks of Q4_0"),
        (file(kind=4), "unknown ggml type 4"),
        (file(version=3 << 24), "little-endian"),
        (file(count=2**60), "more than"),
        (b"GGUF" + struct.pack("<IQQQ1sIIQ", 3, 0, 1, 1, b"k", 9, 10, 2**61), "'k' overflows"),
        (b"<html>", "GGUF header"),
    ]:
        (tmp_path / "m.gguf").write_bytes(content)
        assert words in run_sanitized("inspect", tmp_path / "m.gguf", status=1).stderr


def test_real_gguf_metadata_equals_the_gguf_package():
    import gguf

    path = next(unpacked("data/gguf/ggml-vocab.tar.xz").rglob("ggml-vocab-bert-bge.gguf"))
    fields = gguf.GGUFReader(path).fields
    assert read_config(path) == {
        name: field.contents()
        for name, field in fields.items()
        if len(field.data) <= 512 and not name.startswith("GGUF.")
    }
