"""open_model, and the folders of the hub cache."""

import os
import pickle
import sys

import gguf
import ml_dtypes
import numpy as np
import pytest
import tokenmill
import torch
import transformers
from huggingface_hub import export_folder_as_dduf
from python.checks import files_of, run_python
from replay.recordings import assert_same
from safetensors.torch import save_file
from store.conftest import home, hub, pipeline  # noqa: F401
from support import run_tokenmill
from tokenmill import _tensors

TYPES = [torch.bool, torch.uint8, torch.int16, torch.int64, torch.float16, torch.bfloat16]
TYPES += [torch.float32, torch.float64, torch.float8_e4m3fn]
WEIGHTS = {str(kind): torch.arange(6).reshape(2, 3).to(kind) for kind in TYPES}
WEIGHTS |= {"scalar": torch.tensor(2.5), "empty": torch.zeros(0, 3)}


@pytest.mark.parametrize("writer", ["tokenmill", "huggingface_hub"])
def test_a_t5_encoder_from_a_dduf_is_the_one_from_its_folder(pipeline, tmp_path, writer):  # noqa: F811
    archive = tmp_path / "pipeline.dduf"
    if writer == "tokenmill":
        run_tokenmill("export", pipeline, "-o", archive)
    else:
        export_folder_as_dduf(archive, pipeline)
    files = pickle.loads(pickle.dumps(tokenmill.open_model(archive, subfolder="text_encoder_2")))
    tok = tokenmill.Tokenizer.from_pretrained(archive, subfolder="tokenizer_2")
    inputs = tok(["red fox", "a"], padding=True, return_tensors="pt")
    expected = transformers.T5EncoderModel.from_pretrained(pipeline / "text_encoder_2")(**inputs)
    for model in (
        files.to_transformers(),
        files.to_transformers(transformers.AutoModelForTextEncoding),
    ):
        assert_same(model(**inputs).last_hidden_state, expected.last_hidden_state)
    assert files.config["d_model"] == 16 and files.adapter is None
    changed = files.to_transformers(dtype=torch.float32, dropout_rate=0.5)
    assert (changed.dtype, changed.config.dropout_rate) == (torch.float32, 0.5)


def is_mapped_from(address, path):
    with open("/proc/self/maps") as maps:
        spans = [line.split()[0].split("-") for line in maps if line.rstrip().endswith(str(path))]
    return any(int(start, 16) <= address < int(end, 16) for start, end in spans)


@pytest.mark.parametrize("name", ["model.fp16.safetensors", "pytorch_model.fp16.bin"])
def test_weights_are_mapped_and_safe_to_change(tmp_path, name):
    weights = dict(WEIGHTS)
    if name.endswith(".bin"):
        weights["strided"] = torch.arange(24.0).reshape(4, 6)[1:, ::2].T
        torch.save(weights, tmp_path / name)
    else:
        save_file(weights, tmp_path / name)
    before = files_of(tmp_path)
    model = tokenmill.open_model(tmp_path, variant="fp16")
    tensors, arrays = model.state_dict(), model.state_dict("np")
    assert_same(tensors, weights)
    assert is_mapped_from(tensors["torch.bfloat16"].data_ptr(), tmp_path / name)
    assert is_mapped_from(arrays["torch.bfloat16"].ctypes.data, tmp_path / name)
    assert arrays["torch.bfloat16"].dtype == ml_dtypes.bfloat16
    tensors["torch.float32"] += 1
    for key, tensor in weights.items():
        assert np.array_equal(arrays[key].astype(np.float64), tensor.double().numpy())
    assert files_of(tmp_path) == before


def test_without_ml_dtypes_bfloat16_is_a_record_of_its_bits(tmp_path, monkeypatch):
    save_file(WEIGHTS, tmp_path / "model.safetensors")
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    monkeypatch.setattr(_tensors, "_numpy_type", _tensors._numpy_type.__wrapped__)
    array = tokenmill.open_model(tmp_path).state_dict("np")["torch.bfloat16"]
    assert array["bfloat16"].tolist() == WEIGHTS["torch.bfloat16"].view(torch.uint16).tolist()


def test_quantized_weights_are_refused_by_name(tmp_path):
    writer = gguf.GGUFWriter(tmp_path / "model.gguf", "llama")
    kind = gguf.GGMLQuantizationType.Q8_0
    writer.add_tensor("w", gguf.quantize(np.ones((2, 32), np.float32), kind), raw_dtype=kind)
    writer.write_header_to_file(), writer.write_kv_data_to_file(), writer.write_tensors_to_file()
    writer.close()
    model = tokenmill.open_model(tmp_path / "model.gguf")
    assert model.config["general.architecture"] == "llama"
    with pytest.raises(NotImplementedError, match="w is quantized as Q8_0"):
        model.state_dict()


def test_an_adapter_is_read_and_applied_to_its_base(tmp_path):
    import peft

    torch.manual_seed(0)
    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 1, "bos_token_id": 0, "eos_token_id": 0}
    base = transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=9, **sizes))
    base.generation_config.max_new_tokens = 7
    base.save_pretrained(tmp_path / "base")
    base = transformers.GPT2LMHeadModel.from_pretrained(tmp_path / "base")
    ids = torch.tensor([[1, 2, 3]])
    without = base(ids).logits
    lora = peft.LoraConfig(r=2, init_lora_weights=False, fan_in_fan_out=True)
    tuned = peft.get_peft_model(base, lora).eval()
    tuned.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)

    files = tokenmill.open_model(tmp_path / "adapter")
    assert files.adapter.config["r"] == 2
    expected = peft.get_peft_model_state_dict(tuned, save_embedding_layers=False)
    assert_same(files.adapter.state_dict(), expected)
    model = files.to_transformers()
    assert torch.equal(model(ids).logits, tuned(ids).logits)
    assert not torch.equal(model(ids).logits, without)
    assert model.generation_config.max_new_tokens == 7


def test_a_hub_name_is_fetched_only_when_allowed(hub, home, tiny_bert):  # noqa: F811
    hub.publish("owner/tiny", {**files_of(tiny_bert), "model.safetensors": b"large"})
    printed = run_python("""
        import os, tokenmill

        for offline in ({"local_files_only": True}, {"cache_dir": "~"}):
            try:
                tokenmill.Tokenizer.from_pretrained("owner/tiny", **offline)
            except FileNotFoundError:
                print(tokenmill.resolve_snapshot("owner/tiny"))
        print(tokenmill.Tokenizer.from_pretrained("owner/tiny").tokenize("foxs"))
        print(sorted(os.listdir(tokenmill.resolve_snapshot("owner/tiny"))))
    """)
    files = ["tokenizer.json", "tokenizer_config.json"]
    assert printed.splitlines() == ["None", "None", "['fox', '##s']", str(files)]


def test_snapshots(hub, tiny_bert, tmp_path):  # noqa: F811
    hub.publish("owner/snap", {**files_of(tiny_bert), "a.txt": b"a", "b.txt": b"b"})
    cache = tmp_path / "cache"
    snapshot = hub.download("owner/snap", cache)
    assert tokenmill.resolve_snapshot("owner/snap", cache, ["a.txt"]) == snapshot
    assert tokenmill.resolve_snapshot("owner/snap", cache, ["c.txt"]) is None
    before = files_of(cache)
    script = """
        import multiprocessing, os, shutil, sys, tokenmill

        def renamed(new):
            renames = {"[MASK]": new}
            return tokenmill.renamed_snapshot(
                "owner/snap", sys.argv[1], rename_tokens=renames, exclude=["b.*"]
            )

        folder = renamed("<hole>")
        worker = multiprocessing.get_context("fork").Process(target=renamed, args=["<gap>"])
        worker.start(), worker.join()
        if os.fork() == 0:
            sys.exit()
        os.wait()
        assert worker.exitcode == 0 and os.path.isdir(folder) and renamed("<hole>") == folder
        assert len(os.listdir(os.environ["TMPDIR"])) == 1
        shutil.copytree(folder, sys.argv[2])
    """
    (tmp_path / "temporary").mkdir()
    run_python(script, cache, tmp_path / "copy", TMPDIR=str(tmp_path / "temporary"))
    assert os.listdir(tmp_path / "temporary") == [] and files_of(cache) == before
    assert set(os.listdir(tmp_path / "copy")) == {*os.listdir(snapshot)} - {"b.txt"}
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "copy").encode("<hole>") == [
        2,
        4,
        3,
    ]
