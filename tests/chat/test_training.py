"""A packed row trains a model as its conversations do one by one."""

import itertools

import datasets
import numpy as np
import pytest
import tokenmill
import torch
import transformers
import trl
from chat.conversations import assistant, user
from pack.packing import random_texts

TEMPLATE = "{% for m in messages %}<|bos|>{{ m.role }}\n{{ m.content }}<|eos|>\n{% endfor %}"
TEXTS = random_texts(24, longest=12)
CONVERSATIONS = [[user(a), assistant(b)] for a, b in zip(TEXTS[::2], TEXTS[1::2], strict=True)]


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """The conversations in rows of several, and a row each."""
    folder = tmp_path_factory.mktemp("training")
    (folder / "template.jinja").write_text(TEMPLATE)
    options = {"chat": True, "chat_template": folder / "template.jinja"}
    fitted = tokenmill.pack(CONVERSATIONS, "bytes", folder / "fitted", length=200, **options)
    assert fitted.splits["train"]["rows"] <= len(CONVERSATIONS) // 2
    return fitted.path, tokenmill.pack(CONVERSATIONS, "bytes", folder / "alone", **options).path


def tiny_llama():
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    # Large weights make a token's loss depend on what it attends to.
    config = transformers.LlamaConfig(
        vocab_size=258, num_hidden_layers=2, initializer_range=0.5, **sizes
    )
    return transformers.LlamaForCausalLM(config)


@pytest.fixture(scope="module")
def separate_loss(packed):
    model, losses, counts = tiny_llama(), [], []
    for row in tokenmill.open_dataset(packed[1]):
        batch = {name: torch.tensor(values)[None] for name, values in row.items()}
        losses.append(model(**batch).loss.item())
        counts.append((row["labels"][1:] != -100).sum())
    return np.average(losses, weights=counts)


def one_step_on_all(kind, folder, **more):
    settings = {"max_steps": 1, "per_device_train_batch_size": 64, "save_strategy": "no"}
    return kind(folder, use_cpu=True, report_to=[], disable_tqdm=True, **settings, **more)


def test_a_plain_call_of_the_model(packed, separate_loss):
    batch = tokenmill.Collator()(list(tokenmill.open_dataset(packed[0])))
    assert tiny_llama()(**batch).loss.item() == pytest.approx(separate_loss, abs=1e-4)
    del batch["position_ids"]
    assert tiny_llama()(**batch).loss.item() != pytest.approx(separate_loss, abs=1e-2)


@pytest.mark.parametrize(
    "load", [tokenmill.open_dataset, lambda p: datasets.load_from_disk(p)["train"]]
)
def test_trainer(packed, separate_loss, tmp_path, load):
    def train(**more):
        arguments = one_step_on_all(transformers.TrainingArguments, tmp_path, **more)
        trainer = transformers.Trainer(
            tiny_llama(), arguments, tokenmill.Collator(), load(packed[0])
        )
        return trainer.train().training_loss

    assert train(remove_unused_columns=False) == pytest.approx(separate_loss, abs=1e-4)
    with pytest.raises(ValueError, match="remove_unused_columns=False"):
        train()


@pytest.mark.parametrize("collator", [tokenmill.Collator(), None], ids=["ours", "TRL's"])
def test_sft_trainer(packed, separate_loss, tmp_path, collator):
    trainer = trl.SFTTrainer(
        tiny_llama(),
        one_step_on_all(trl.SFTConfig, tmp_path, max_length=None, bf16=False),
        collator,
        datasets.load_from_disk(packed[0])["train"],
        processing_class=tokenmill.Tokenizer.from_pretrained("bytes"),
    )
    assert trainer.train().training_loss == pytest.approx(separate_loss, abs=1e-4)


@pytest.mark.parametrize("format", ["hf", "npy"])
def test_the_batch_is_that_of_transformers_on_the_documents(tmp_path, format):
    options = {"packing": "best-fit", "length": 90, "format": format}
    rows = list(tokenmill.open_dataset(tokenmill.pack(TEXTS, "bytes", tmp_path / "out", **options)))
    documents = [
        {"input_ids": row["input_ids"][begin:end]}
        for row in rows
        for begin, end in itertools.pairwise([0, *row["seq_lengths"].cumsum()])
    ]
    flags = {"return_flash_attn_kwargs": True, "return_seq_idx": True}
    expected = transformers.DataCollatorWithFlattening(**flags)(documents) | {"use_cache": False}
    torch.testing.assert_close(tokenmill.Collator(**flags)(rows), expected)
    torch.testing.assert_close(tokenmill.Collator(whole_rows=True, **flags)(documents), expected)


def test_a_truncated_row_is_refused():
    with pytest.raises(ValueError, match="has 2 ids, but its seq_lengths add up to 3"):
        tokenmill.Collator()([{"input_ids": [5, 6], "seq_lengths": [1, 2]}])
