from store.helpers import TINY_TOKENIZER, inspect, one_tensor, write_files


def test_a_model_is_described_for_people(cli, tmp_path):
    files = {
        "config.json": {"architectures": ["Odd\x1b[2J\x9bModel"], "n_layer": 12},
        "model.safetensors": one_tensor(data=bytes(12_345)),
        "tokenizer.json": TINY_TOKENIZER,
    }
    lines = [
        line.split() for line in cli("inspect", write_files(tmp_path, files)).stdout.split("\n")
    ]
    for line in [
        ["architecture", "Odd\\u001b[2J\\u009bModel"],
        ["layers", "12"],
        ["parameters", "12,345"],
        ["U8", "12,345"],
        ["vocab_size", "3"],
    ]:
        assert line in lines


def test_one_bad_part_does_not_hide_the_others(cli, tmp_path):
    write_files(tmp_path, {"model.safetensors": one_tensor(), "tokenizer.json": b"{"})
    result = cli("inspect", tmp_path, status=1)
    assert "safetensors" in result.stdout and "tokenizer.json" in result.stderr
    assert cli("inspect", tmp_path, "--json", status=1).stdout == ""


def test_each_kind_of_path_is_told_apart(cli, tmp_path):
    import torch

    torch.save([{"input_ids": torch.ones(2, 3)}], tmp_path / "batches.pt")
    assert inspect(tmp_path / "batches.pt")["torch_file"]["elements"] == 6
    assert inspect("bytes")["tokenizer"]["vocab_size"] == 258
    write_files(tmp_path, {"t/tokenizer.json": TINY_TOKENIZER, "text/a.jsonl": {"text": "red"}})
    assert list(inspect(tmp_path / "t/tokenizer.json")) == ["tokenizer"]
    assert "is no dataset" in cli("inspect", tmp_path / "text", status=1).stderr
    cli("pack", tmp_path / "text", "-t", "bytes", "-o", tmp_path / "packed")
    assert inspect(tmp_path / "packed")["splits"]["train"]["tokens"] == 4
