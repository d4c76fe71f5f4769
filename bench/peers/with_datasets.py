"""The usual script: tokenize in batches, pack, save_to_disk. CORPUS TOKENIZER OUT LENGTH."""

import sys
from itertools import chain

from datasets import Features, Sequence, Value, load_dataset
from transformers import AutoTokenizer

corpus, tokenizer_folder, output, length = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(tokenizer_folder)
bos, eos, room = tokenizer.bos_token_id, tokenizer.eos_token_id, int(length) - 2
left_over: list[int] = []


def tokenize(batch: dict[str, list[str]]) -> dict[str, list[list[int]]]:
    encoded = tokenizer(batch["text"], add_special_tokens=False, return_attention_mask=False)
    return {"input_ids": [[*ids, eos] for ids in encoded["input_ids"]]}


def pack(batch: dict[str, list[list[int]]]) -> dict[str, list[list[int]]]:
    """Carries the remainder on, so that the rows do not depend on the batch size."""
    stream = [*left_over, *chain.from_iterable(batch["input_ids"])]
    used = len(stream) // room * room
    left_over[:] = stream[used:]
    return {"input_ids": [[bos, *stream[at : at + room], eos] for at in range(0, used, room)]}


texts = load_dataset("json", data_files=corpus, split="train", cache_dir=f"{output}/cache")
documents = texts.map(tokenize, batched=True, remove_columns=texts.column_names)
features = Features({"input_ids": Sequence(Value("uint16"), length=int(length))})
documents.map(pack, batched=True, features=features).save_to_disk(f"{output}/rows")
