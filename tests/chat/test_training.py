"""A packed row trains a model as its conversations do one by one."""

import functools
import itertools
import re

import datasets
import numpy as np
import pytest
import tokenmill
import torch
import transformers
import trl
from chat.conversations import assistant, user
from pack.packing import random_texts
from support import ROOT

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


def run_recipe(word, monkeypatch, folder, **names):
    """Runs the block of docs/fine-tuning.md that has `word`, as it is printed, for one step."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/fine-tuning.md").read_text(), re.S)
    [block] = [block for block in blocks if word in block]
    configs = [(transformers, "TrainingArguments"), (trl, "SFTConfig"), (trl, "DPOConfig")]
    modules = {"datasets": datasets, "tokenmill": tokenmill}
    for module, name in configs:
        one_step = functools.partial(one_step_on_all, getattr(module, name), bf16=False)
        modules[module.__name__] = Overlay(modules.get(module.__name__, module), name, one_step)
    monkeypatch.chdir(folder)
    exec(block, scope := modules | names)
    return scope["trainer"].state.log_history[-1]["train_loss"]


class Overlay:
    """A module with one name replaced."""

    def __init__(self, module, name, value):
        self._module = module
        setattr(self, name, value)

    def __getattr__(self, name):
        return getattr(self._module, name)


@pytest.mark.parametrize("trainer", ["transformers.Trainer(", "trl.SFTTrainer("])
def test_the_recipes_of_the_docs(packed, separate_loss, tmp_path, monkeypatch, trainer):
    (tmp_path / "sft").symlink_to(packed[0])
    tokenizer = tokenmill.Tokenizer.from_pretrained("bytes")
    loss = run_recipe(trainer, monkeypatch, tmp_path, model=tiny_llama(), tokenizer=tokenizer)
    assert loss == pytest.approx(separate_loss, abs=1e-4)


def test_dpo_trainer_gets_the_loss_of_the_raw_pairs(tmp_path, monkeypatch):
    tokenmill.Tokenizer.from_pretrained("bytes").save_pretrained(tmp_path / "tok")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "tok", pad_token="<|eos|>")
    tokenizer.chat_template = TEMPLATE + "{{ '<|bos|>assistant\n' if add_generation_prompt }}"
    (tmp_path / "t.jinja").write_text(tokenizer.chat_template)
    pairs = [
        {"prompt": [user(a)], "chosen": [assistant(b)], "rejected": [assistant(c)]}
        for a, b, c in zip(TEXTS[::3], TEXTS[1::3], TEXTS[2::3], strict=True)
    ]
    options = {"chat": True, "preference": True, "chat_template": tmp_path / "t.jinja"}
    tokenmill.pack(pairs, "bytes", tmp_path / "dpo", **options)
    # With the model as its own reference, any pairs would have the loss log 2.
    reference = transformers.LlamaForCausalLM(tiny_llama().config)
    config = one_step_on_all(trl.DPOConfig, tmp_path / "raw", max_length=None, bf16=False)
    raw = trl.DPOTrainer(
        tiny_llama(),
        reference,
        config,
        train_dataset=datasets.Dataset.from_list(pairs),
        processing_class=tokenizer,
    )
    rows = datasets.load_from_disk(tmp_path / "dpo")["train"]
    assert rows.to_dict() == raw.train_dataset.select_columns(rows.column_names).to_dict()
    expected = raw.train().training_loss
    assert expected != pytest.approx(np.log(2), abs=1e-2)
    names = {"model": tiny_llama(), "reference": reference, "tokenizer": tokenizer}
    loss = run_recipe("DPOTrainer", monkeypatch, tmp_path, **names)
    assert loss == pytest.approx(expected, abs=1e-4)


def test_the_check_finds_documents_that_see_each_other():
    model = tiny_llama().train()
    tokenmill.check_documents_apart(model)
    assert model.training

    def without_positions(rows):
        return {"input_ids": tokenmill.Collator()(rows)["input_ids"]}

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    recurrent = transformers.MambaForCausalLM(transformers.MambaConfig(vocab_size=258, **sizes))
    for leaking in [(model, without_positions), (recurrent,)]:
        with pytest.raises(ValueError, match="the document before it"):
            tokenmill.check_documents_apart(*leaking)


@pytest.mark.parametrize("layout", [0, 1], ids=["best-fit", "a row each"])
def test_batches_need_no_collator(packed, separate_loss, layout):
    dataset = tokenmill.open_dataset(packed[layout])
    [batch] = dataset.batches(len(dataset), return_tensors="pt")
    assert tiny_llama()(**batch).loss.item() == pytest.approx(separate_loss, abs=1e-4)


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
