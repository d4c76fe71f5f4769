"""Mixtures and concat rows in PyTorch's loaders and in Trainer."""

import re
import subprocess
import sys
from itertools import islice

import pytest
import tokenmill
import torch
import transformers
from python.checks import described
from support import BUILD, ROOT
from tokenmill import Collator, Mixture
from torchdata.stateful_dataloader import StatefulDataLoader

EARLY, LATE = {"w": 3, "c": 1}, {"w": 1, "c": 3}
TEXTS = [f"the fox ran {number} miles" for number in range(80)]


def mixture(folders, weights=EARLY):
    return Mixture({name: folders[name] for name in "wc"}, weights, length=20, rows=64)


def trainer(folder, rows, collator=None, held_out=None, **options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=258, num_hidden_layers=1, **sizes)
    options = {"max_steps": 8, "learning_rate": 0.03, "logging_steps": 1} | options
    arguments = transformers.TrainingArguments(
        folder, use_cpu=True, report_to=[], disable_tqdm=True, save_strategy="no", **options
    )
    model = transformers.LlamaForCausalLM(config)
    return transformers.Trainer(model, arguments, collator, rows, held_out)


def learns(trainer):
    trainer.train()
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    return losses[-1] < 0.8 * losses[0]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_stateful_loader_resumes_under_new_weights(folders, workers):
    def loader(weights):
        mix = mixture(folders, weights)
        return StatefulDataLoader(mix, 4, collate_fn=Collator(), num_workers=workers)

    first = loader(EARLY)
    head = list(islice(first, 3))
    state, second = first.state_dict(), loader({0: EARLY, 12: LATE})
    second.load_state_dict(state)
    assert described(head + list(second)) == described(list(second.dataset.batches(4)))
    wrong = loader({0: EARLY, 11: LATE})
    wrong.load_state_dict(state)
    with pytest.raises(ValueError, match="saved with weights"):
        list(wrong)


def test_trainer_takes_a_mixture_in_order_and_its_validation(tmp_path, folders):
    packed = tokenmill.pack(TEXTS, "bytes", tmp_path / "packed", validation=9)
    mix = Mixture({"w": packed, "c": folders["c"]}, {0: EARLY, 32: LATE}, length=20, rows=64)
    seen = []

    def collate(rows):
        seen.append(Collator()(rows))
        return seen[-1]

    options = {"remove_unused_columns": False, "train_sampling_strategy": "sequential"}
    run = trainer(tmp_path, mix, collate, mix.validation(), prediction_loss_only=True, **options)
    assert learns(run)
    assert described(seen) == described(list(mix.batches(8)))
    assert 0 < run.evaluate()["eval_w_loss"] < 5


def test_trainer_is_warned_where_it_shuffles_a_change_away(tmp_path, folders):
    with pytest.warns(tokenmill.TokenmillWarning, match="train_sampling_strategy"):
        assert learns(trainer(tmp_path, mixture(folders, {0: EARLY, 32: LATE})))


def test_trainer_takes_concat_rows_as_they_are(tmp_path):
    packed = tokenmill.pack(TEXTS, "bytes", tmp_path / "packed", length=20)
    assert learns(trainer(tmp_path, tokenmill.open_dataset(packed)))
    batch = next(tokenmill.open_dataset(packed).batches(2))
    assert batch["labels"].equal(batch["input_ids"])
    assert list(next(tokenmill.open_dataset(packed, labels=False).batches(2))) == ["input_ids"]


def test_documents_of_concat_rows_are_trained_apart(tmp_path):
    packed = tokenmill.pack(TEXTS, "bytes", tmp_path / "packed", length=64)
    rows = tokenmill.open_dataset(packed, documents=True)
    run = trainer(tmp_path, rows, Collator(), remove_unused_columns=False)
    assert learns(run)
    together = run.model(**next(rows.batches(1))).logits
    documents = torch.from_numpy(rows[0]["input_ids"]).split(rows[0]["seq_lengths"].tolist())
    apart = torch.cat([run.model(document[None]).logits for document in documents], 1)
    assert len(documents) == 4 and torch.allclose(together, apart, atol=1e-5)


def test_the_example_runs(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "examples/train_on_a_mixture.py"],
        env={
            "PYTHONPATH": str(BUILD / "python"),
            "OMP_NUM_THREADS": "1",
            "GLOO_SOCKET_IFNAME": "lo",
        },
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    (early, first), (late, second) = re.findall(r"step (\d+): loss (\S+)", done.stdout)
    assert (early, late) == ("20", "40") and max(float(first), float(second)) < 4.5
    traced = re.findall(r"^row (\d+): (\w+)\.jsonl:\d+", done.stdout, re.MULTILINE)
    assert [int(row) for row, _ in traced] == list(range(312, 320))
    assert "math" in {name for _, name in traced}
