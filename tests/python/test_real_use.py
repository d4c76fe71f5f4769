"""The package inside datasets and transformers."""

import pickle

import datasets
import pytest
import tokenmill
import torch
import transformers
from python.checks import described, run_python

TEXTS = [f"the red fox ran over {'a' if i % 3 else 'the'} hill{'.' * (i % 4)}" for i in range(200)]


def test_datasets_map_with_two_processes(tiny_bert):
    def mapped(*added):
        tok = tokenmill.Tokenizer.from_pretrained(tiny_bert)
        tok.add_tokens(added)
        tok(TEXTS)
        rows = datasets.Dataset.from_dict({"text": TEXTS})
        return rows.map(lambda batch: tok(batch["text"]), batched=True, num_proc=2)

    theirs = transformers.AutoTokenizer.from_pretrained(tiny_bert)
    theirs.add_tokens("red fox")
    first = mapped("red fox")
    assert first.remove_columns("text").to_dict() == dict(theirs(TEXTS))
    assert mapped("red fox")._fingerprint == first._fingerprint != mapped()._fingerprint


FINGERPRINT = """
import datasets, tokenmill

tok = tokenmill.Tokenizer.from_pretrained({folder!r}, pad_token="<p>")
tok.add_tokens(["one", "two"])
rows = datasets.Dataset.from_dict(dict(text=["one fox", "two"]))
print(rows.map(tok, input_columns="text", batched=True, num_proc=2)._fingerprint)
"""


def test_the_fingerprint_is_the_same_in_another_run(tiny_bert, capsys):
    script = FINGERPRINT.format(folder=str(tiny_bert))
    exec(script, {})
    # USE_TORCH spares datasets the import of torch.
    other = {"PYTHONHASHSEED": "random", "TOKENMILL_ISA": "scalar", "USE_TORCH": "0"}
    assert run_python(script, **other) == capsys.readouterr().out


def tiny_gpt2(tok):
    torch.manual_seed(0)
    sizes = {"n_embd": 32, "n_layer": 1, "n_head": 2, "n_positions": 32}
    config = transformers.GPT2Config(vocab_size=len(tok), bos_token_id=0, eos_token_id=0, **sizes)
    return transformers.GPT2LMHeadModel(config)


def arguments(folder, **more):
    return transformers.TrainingArguments(
        folder, use_cpu=True, report_to=[], disable_tqdm=True, per_device_train_batch_size=8, **more
    )


def test_trainer_learns_from_a_packed_dataset(tiny_bert, tmp_path):
    tok = tokenmill.Tokenizer.from_pretrained(tiny_bert)
    packed = tokenmill.pack(TEXTS, tok, tmp_path / "packed", length=16)
    trainer = transformers.Trainer(
        tiny_gpt2(tok),
        arguments(tmp_path, max_steps=20, learning_rate=0.01, logging_steps=5, save_steps=20),
        transformers.DataCollatorForLanguageModeling(tok, mlm=False),
        train_dataset=tokenmill.open_dataset(packed),
        processing_class=tok,
    )
    trainer.train()
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    assert losses[-1] < losses[0] / 2
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path / "checkpoint-20")
    assert saved(TEXTS) == tok(TEXTS)


def test_trainer_and_pipeline_take_it_for_a_tokenizer(tiny_bert, tmp_path):
    tok = tokenmill.Tokenizer.from_pretrained(tiny_bert)
    model = tiny_gpt2(tok).eval()
    trainer = transformers.Trainer(model, arguments(tmp_path), processing_class=tok)
    assert isinstance(trainer.data_collator, transformers.DataCollatorWithPadding)
    assert type(pickle.loads(pickle.dumps(tok))) is tokenmill.Tokenizer

    def generated(tokenizer):
        pipe = transformers.pipeline("text-generation", model, tokenizer=tokenizer)
        return pipe("the red", max_new_tokens=4, do_sample=False)

    assert generated(tok) == generated(transformers.AutoTokenizer.from_pretrained(tiny_bert))


@pytest.mark.parametrize(
    "collator",
    ["DataCollatorForLanguageModeling", "DataCollatorWithPadding", "DataCollatorForSeq2Seq"],
)
def test_collators_give_the_same_batches(tiny_bert, collator):
    batches = []
    for loader in (tokenmill.Tokenizer, transformers.AutoTokenizer):
        tok = loader.from_pretrained(tiny_bert)
        rows = [tok(t, text_target=t[4:] if "Seq2Seq" in collator else None) for t in TEXTS[:8]]
        torch.manual_seed(0)
        batches.append(described(getattr(transformers, collator)(tok, pad_to_multiple_of=4)(rows)))
    assert batches[0] == batches[1]
