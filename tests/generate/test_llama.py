"""The real llama.cpp against transformers in float32, on the same weights."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import snapshot_download
from support import BUILD, run_tokenmill

PLUGIN = BUILD / "libtokenmill-llama.so"
pytestmark = pytest.mark.skipif(not PLUGIN.exists(), reason="`make llama` has not been run")

# Of one token's log-probability, by the type of the weights; docs/generate.md states them.
TOLERANCE = {torch.float32: 0.05, torch.float16: 0.05, torch.bfloat16: 0.2}

# The last is longer than one call of llama.cpp.
TEXTS = ["The old mill", "A", "Water turns the wheel, and the wheel turns the stone. " * 5]
LLAMA = {"vocab_size": 264, "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2}
LLAMA |= {"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 512}
LLAMA3_ROPE = {"rope_type": "llama3", "rope_theta": 5e4, "factor": 8.0, "low_freq_factor": 1.0}
LLAMA3_ROPE |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 64}
LINEAR_ROPE = {"rope_type": "linear", "rope_theta": 900.0, "factor": 3.0}
GPT2 = {"vocab_size": 264, "n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 512}


def seeded_model(kind, dtype=torch.float32, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, bos_token_id=None, eos_token_id=None, **settings
    )
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    # Large enough for attention to matter; and no bias stays 0, and no norm 1.
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) * 0.12
    for parameter in model.parameters():
        parameter.data = parameter.data.to(dtype)
    return model


def generate(*arguments):
    result = run_tokenmill("generate", "--json", "--greedy", "-j1", *arguments)
    return list(map(json.loads, result.stdout.splitlines()))


def compare(rows, model, tolerance):
    """Every log-probability agrees, and every new token is the reference's choice or as good."""
    for row in rows:
        ids = torch.tensor(row["prompt"]["token_ids"] + row["token_ids"])
        with torch.no_grad():
            expected = model.float()(ids[None]).logits[0, :-1].log_softmax(-1)
        found = row["prompt"]["logprobs"][1:] + row["logprobs"]
        np.testing.assert_allclose(found, expected[range(len(found)), ids[1:]], atol=tolerance)
        best = expected[-len(row["logprobs"]) :, : max(258, int(ids.max()) + 1)].max(-1).values
        np.testing.assert_allclose(row["logprobs"], best, atol=tolerance)


@pytest.mark.parametrize(
    ("kind", "dtype", "settings"),
    [
        ("gpt2", torch.float32, GPT2),
        ("gpt2", torch.float16, GPT2 | {"n_inner": 96, "tie_word_embeddings": False}),
        ("llama", torch.float32, LLAMA | {"attention_bias": True, "mlp_bias": True}),
        ("llama", torch.bfloat16, LLAMA | {"rope_parameters": LLAMA3_ROPE, "head_dim": 32}),
        ("mistral", torch.float16, LLAMA | {"rope_parameters": LINEAR_ROPE}),
        ("qwen2", torch.float32, LLAMA | {"tie_word_embeddings": True}),
        ("qwen3", torch.float32, LLAMA | {"head_dim": 32}),
    ],
)
def test_each_family_agrees_in_a_ragged_batch(tmp_path, kind, dtype, settings):
    model = seeded_model(kind, dtype, **settings)
    model.save_pretrained(tmp_path, max_shard_size="200KB")
    rows = generate("-m", tmp_path, "-t", "bytes", "-n8", *TEXTS)
    compare(rows, model, TOLERANCE[dtype])


def test_rows_leave_the_batch_and_batches_follow_each_other(tmp_path):
    model = seeded_model("mistral", **LLAMA, sliding_window=24)
    model.save_pretrained(tmp_path)
    texts = [TEXTS[2][:length] for length in (21, 2, 18, 9, 22)]
    rows = generate("-m", tmp_path, "-t", "bytes", "--batch-size=3", "--min-new-tokens=64", *texts)
    assert [len(row["token_ids"]) for row in rows] == [3, 22, 6, 15, 2]
    compare(rows, model, TOLERANCE[torch.float32])


def write_gguf(path, model, **options):
    """With the `gguf` package and its table of names, so that nothing of ours shapes the file."""
    import gguf

    writer = gguf.GGUFWriter(path, "qwen2", **options)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(LLAMA["vocab_size"])
    writer.add_context_length(LLAMA["max_position_embeddings"])
    writer.add_embedding_length(LLAMA["hidden_size"])
    writer.add_feed_forward_length(LLAMA["intermediate_size"])
    writer.add_block_count(LLAMA["num_hidden_layers"])
    writer.add_head_count(LLAMA["num_attention_heads"])
    writer.add_head_count_kv(LLAMA["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(model.config.rms_norm_eps)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN2, LLAMA["num_hidden_layers"])
    for name, tensor in model.state_dict().items():
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), tensor.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def test_every_store_gives_the_same_result(tmp_path):
    model = seeded_model("qwen2", **LLAMA)
    folder = tmp_path / "folder"
    model.save_pretrained(folder)
    run_tokenmill("export", "bytes", "-o", tmp_path / "tokenizer")
    repository = tmp_path / "cache/models--mill--tiny"
    shutil.copytree(folder, repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("a" * 40)
    run_tokenmill("export", folder, "-o", tmp_path / "m.dduf")
    for name in ("pickled", "unaligned", "split"):
        (tmp_path / name).mkdir()
    for name in ("pickled", "unaligned"):
        shutil.copy(folder / "config.json", tmp_path / name)
    strided = {name: value.t().contiguous().t() for name, value in model.state_dict().items()}
    torch.save(strided, tmp_path / "pickled/pytorch_model.bin")
    content = (folder / "model.safetensors").read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    shifted = (end - 7).to_bytes(8, "little") + content[8:end] + b" " + content[end:]
    (tmp_path / "unaligned/model.safetensors").write_bytes(shifted)
    write_gguf(tmp_path / "m.gguf", model)
    write_gguf(tmp_path / "split/m.gguf", model, split_max_tensors=10)

    common = ("-t", tmp_path / "tokenizer", "-n4", "--seed=0", TEXTS[0])
    expected = generate("-m", folder, *common)
    compare(expected, model, TOLERANCE[torch.float32])
    assert generate("-m", "mill/tiny", "--cache-dir", tmp_path / "cache", *common) == expected
    for name in ("m.dduf", "pickled", "unaligned", "m.gguf", "split"):
        assert generate("-m", tmp_path / name, *common) == expected, name


def test_faults_in_the_weights_are_errors(tmp_path):
    model = seeded_model("llama", **LLAMA)
    model.lm_head.weight.data[70, 0] = torch.nan
    model.save_pretrained(tmp_path)
    arguments = ("generate", "-m", tmp_path, "-t", "bytes", "-j1", "x")
    assert "the logit of token 70 is NaN" in run_tokenmill(*arguments, status=1).stderr
    model.config.intermediate_size += 1
    model.config.save_pretrained(tmp_path)
    assert "has wrong shape" in run_tokenmill(*arguments, status=1).stderr


@pytest.mark.parametrize(
    ("name", "dtype", "flags"),
    [
        ("distilbert/distilgpt2", torch.float32, []),
        pytest.param(
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            torch.bfloat16,
            ["--chat"],
            marks=pytest.mark.slow,
        ),
    ],
)
def test_published_models(name, dtype, flags):
    try:
        folder = snapshot_download(name, allow_patterns=["*.json", "model.safetensors"])
    except OSError as error:
        pytest.skip(f"{name} cannot be fetched: {error}")
    texts = ["What is flour made of?", "The old mill stood by the river, and its wheel"]
    rows = generate("-m", name, "-n12", *flags, *texts)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    compare(rows, model, TOLERANCE[dtype])
    if flags:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        turn = [{"role": "user", "content": texts[0]}]
        expected = tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]
        assert rows[0]["prompt"]["token_ids"] == expected
