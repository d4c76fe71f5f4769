"""Trains on a mixture with two ranks, changes the weights, resumes with one, and traces a batch.

It writes into the current folder.
"""

import json
from pathlib import Path

import tokenmill
import torch

TEXTS = {
    "web": [f"On day {n} the fox ran over the hill." for n in range(300)],
    "code": [f"def add_{n}(x):\n    return x + {n}\n" for n in range(200)],
    "math": [f"{n} + {n} = {2 * n}" for n in range(400)],
}
SOURCES = {name: name for name in TEXTS}
EARLY = {"web": 0.8, "code": 0.2, "math": 0}
LATE = {"web": 0.3, "code": 0.2, "math": 0.5}


def new_model() -> torch.nn.Module:
    """It guesses each id from the one before. A model of transformers takes `model(**batch)`."""
    return torch.nn.Sequential(torch.nn.Embedding(258, 16), torch.nn.Linear(16, 258))


def train(model: torch.nn.Module, batches: tokenmill.Batches, steps: int) -> float:
    for _ in range(steps):
        batch = next(batches)
        logits = model(batch["input_ids"][0, :-1])
        loss = torch.nn.functional.cross_entropy(logits, batch["labels"][0, 1:])
        model.zero_grad()
        loss.backward()
        with torch.no_grad():
            for parameter in model.parameters():
                assert parameter.grad is not None
                parameter -= parameter.grad
    return float(loss.item())


def first_run(rank: int) -> None:
    meeting = Path("ranks").absolute().as_uri()
    torch.distributed.init_process_group("gloo", meeting, rank=rank, world_size=2)
    mix = tokenmill.Mixture(SOURCES, EARLY, length=64, rows=1000, seed=1)
    model, batches = new_model(), mix.batches(4, rank=rank, world_size=2)
    loss = train(torch.nn.parallel.DistributedDataParallel(model), batches, 20)
    if rank == 0:
        print(f"two ranks, step {batches.step}: loss {loss:.2f}", flush=True)
        torch.save({"model": model.state_dict(), "data": batches.state_dict()}, "checkpoint.pt")
    torch.distributed.destroy_process_group()


def main() -> None:
    for name, texts in TEXTS.items():
        corpus = Path(f"{name}.jsonl")
        corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        tokenmill.pack(corpus, "bytes", name)

    torch.multiprocessing.start_processes(first_run, nprocs=2, start_method="fork")

    saved = torch.load("checkpoint.pt")
    weights = {0: EARLY, saved["data"]["row"]: LATE}
    mix = tokenmill.Mixture(SOURCES, weights, length=64, rows=1000, seed=1)
    print(mix)
    model, batches = new_model(), mix.batches(8)
    model.load_state_dict(saved["model"])
    batches.load_state_dict(saved["data"])
    loss = train(model, batches, 20)
    print(f"one rank, step {batches.step}: loss {loss:.2f}")

    for row in range(batches.row - 8, batches.row):
        places = (f"{span['file']}:{span['record']}" for span in mix.trace(row))
        print(f"row {row}:", *places)


if __name__ == "__main__":
    main()
