import json

import pytest
from store.local_hub import LocalHub

CACHE_VARIABLES = ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME"]


@pytest.fixture(scope="session")
def hub():
    server = LocalHub()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def home(tmp_path, monkeypatch, hub):
    """An empty home folder, with no cache variable set and only the local hub to talk to."""
    for name in [*CACHE_VARIABLES, "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_TOKEN"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_ENDPOINT", hub.endpoint)
    monkeypatch.setenv("HF_HUB_DISABLE_UPDATE_CHECK", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def pipeline(tmp_path_factory):
    """A pipeline's folder with a CLIP and a T5 text encoder, sharded, and their tokenizers."""
    import torch
    import transformers as t

    folder = tmp_path_factory.mktemp("pipeline")
    torch.manual_seed(0)
    letters = "abcdefghijklmnopqrstuvwxyz"
    words = [*letters, *(x + "</w>" for x in letters), "re", "red</w>", "ox</w>"]
    vocab = {word: i for i, word in enumerate([*words, "<|startoftext|>", "<|endoftext|>"])}
    merges = [("r", "e"), ("re", "d</w>"), ("o", "x</w>")]
    pieces = ["<pad>", "</s>", "<unk>", "▁", "▁red", "▁fox", *letters]
    t5_tokenizer = t.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0)
    t5_tokenizer.chat_template = "{% for m in messages %}{{ m.content }}\n{% endfor %}"
    clip = t.CLIPTextConfig(
        vocab_size=len(vocab),
        hidden_size=16,
        intermediate_size=24,
        num_hidden_layers=2,
        num_attention_heads=2,
        bos_token_id=len(words),
        eos_token_id=len(words) + 1,
    )
    t5 = t.T5Config(vocab_size=len(pieces), d_model=16, d_kv=4, d_ff=24, num_layers=2, num_heads=2)
    parts = {
        "tokenizer": t.CLIPTokenizer(vocab=vocab, merges=merges),
        "tokenizer_2": t5_tokenizer,
        "text_encoder": t.CLIPTextModel(clip),
        "text_encoder_2": t.T5EncoderModel(t5).to(torch.bfloat16),
    }
    for name, part in parts.items():
        part.save_pretrained(folder / name, **({"max_shard_size": 4000} if "text" in name else {}))
    index = {name: ["transformers", type(part).__name__] for name, part in parts.items()}
    (folder / "model_index.json").write_text(json.dumps(index))
    return folder
