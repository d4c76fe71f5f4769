"""One of the two processes of test_distributed.py: RANK FOLDER. It pickles what it got."""

import datetime
import pickle
import sys
from pathlib import Path

import numpy as np
import tokenmill
import torch
import transformers
from torch import distributed
from transformers.distributed import DistributedConfig

PROMPTS = ["The mill turns", "a", "Water runs under the old bridge"]
GREEDY = {"max_new_tokens": [9, 4, 6], "prompt_logprobs": True}
DRAWN = {"max_new_tokens": 8, "temperature": 1.3}
HEARD = {**GREEDY, "audio": [np.linspace(-1, 1, 96), None, np.ones(32)], "sampling_rate": 32}


class Stages(tokenmill.AudioBackend):
    """A Llama as a pipeline. With two ranks, each drops the other's half, and the first has no
    logits. A clip's samples are its embeddings."""

    sampling_rate = 32

    def __init__(self, folder, rank=None):
        model = transformers.AutoModelForCausalLM.from_pretrained(folder)
        self.vocab_size, self.rank = model.config.vocab_size, rank
        self.body, self.head = model.model, model.lm_head
        if rank == 0:
            del self.body.layers[1], self.head
            self.body.norm = torch.nn.Identity()
        elif rank == 1:
            del self.body.layers[0], self.body.embed_tokens

    def encode_audio(self, clips):
        return [torch.tensor(clip).view(-1, 32) for clip in clips]

    def embed(self, span):
        if self.rank == 1:
            return torch.empty(len(span), 32)
        return self.body.embed_tokens(torch.tensor(span)) if isinstance(span, list) else span.values

    @torch.no_grad()
    def forward(self, spans):
        hidden = torch.cat([self.embed(span) for span in spans])[None]
        if self.rank == 1:
            distributed.recv(hidden, 0)
        hidden = self.body(inputs_embeds=hidden, use_cache=False).last_hidden_state
        return distributed.send(hidden, 1) if self.rank == 0 else self.head(hidden[0])

    def logits(self, every_position):
        rows = [self.forward(spans) for spans in self.rows]
        return None if self.rank == 0 else [row if every_position else row[-1] for row in rows]

    def prefill(self, batch):
        self.rows = [list(prompt.spans) for prompt in batch.prompts]
        return self.logits(batch.every_position)

    def step(self, ids):
        self.rows = [[*spans, [id]] for spans, id in zip(self.rows, ids, strict=True)]
        return self.logits(every_position=False)

    def keep(self, rows):
        self.rows = [self.rows[row] for row in rows]


def outcomes(rank, folder):
    tok, world = tokenmill.Tokenizer.from_pretrained("bytes"), distributed.group.WORLD

    def ask(model, options, source=0, run=tokenmill.generate, **local):
        request = {"prompts": PROMPTS, **options} if rank == source else {}
        try:
            return run(model, tok, **request, source=source, **local)
        except Exception as error:
            return error

    for kind in ("tp", "pp"):
        config = DistributedConfig(**{f"{kind}_size": 2})
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, distributed_config=config)
        held = (getattr(weight, "to_local", weight.detach)() for weight in model.parameters())
        yield f"{kind} weights", sum(weight.numel() for weight in held)
        yield f"{kind} greedy", ask(model, GREEDY)
        yield f"{kind} drawn", ask(model, DRAWN, source=1)

    stages = Stages(folder, rank)
    yield "stages greedy", ask(stages, HEARD, group=world)
    yield "stages drawn", ask(stages, DRAWN, group=world)
    yield "scored", ask(stages, {}, run=tokenmill.score, group=world)
    with ask(stages, GREEDY, run=tokenmill.stream, group=world) as stream:
        steps = [next(stream), next(stream)] if rank == 1 else list(stream)
    yield "cancelled", (len(steps), stream.result())
    yield "bad request", ask(stages, {**HEARD, "sampling_rate": 8000}, group=world)
    yield "bad callback", ask(stages, GREEDY, group=world, on_step=lambda step: 1 / rank)
    if rank == 1:
        stages.head.weight.data[0] = torch.nan
    yield "bad logits", ask(stages, GREEDY, group=world)
    yield "afterwards", ask(model, GREEDY)


if __name__ == "__main__":
    rank, folder = int(sys.argv[1]), Path(sys.argv[2])
    timeout = datetime.timedelta(minutes=10)
    distributed.init_process_group(
        "gloo", f"file://{folder}/rendezvous", timeout, world_size=2, rank=rank
    )
    (folder / f"{rank}.pickle").write_bytes(pickle.dumps(dict(outcomes(rank, folder))))
    distributed.destroy_process_group()
