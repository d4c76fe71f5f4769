"""LM1B as it is usually prepared: re.sub, transformers in batches, Dataset.from_generator and
save_to_disk. PARQUET TOKENIZER RECIPE OUT. Prints the seconds that follow the imports."""

import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import yaml
from datasets import Dataset, Features, Sequence, Value, load_dataset
from transformers import BertTokenizer

BATCH = 1000

started = time.perf_counter()
parquet, tokenizer_folder, recipe_path, output = sys.argv[1:]
recipe = yaml.safe_load(Path(recipe_path).read_bytes())
rules = [
    (rule.get("literal") or re.compile(rule["regex"]), rule["replacement"])
    for rule in recipe["rules"]
]
tokenizer = BertTokenizer.from_pretrained(tokenizer_folder)
first, last, room = tokenizer.cls_token_id, tokenizer.sep_token_id, recipe["length"] - 2
sentences = load_dataset("parquet", data_files=parquet, split="train", cache_dir=f"{output}/cache")


def detokenized(text: str) -> str:
    for old, new in rules:
        text = text.replace(old, new) if isinstance(old, str) else old.sub(new, text)
    return text


def rows() -> Iterator[dict[str, list[int]]]:
    stream: list[int] = []
    for batch in sentences.iter(BATCH):
        texts = [detokenized(text) for text in batch["text"]]
        plain = {"return_attention_mask": False, "return_token_type_ids": False}
        for ids in tokenizer(texts, add_special_tokens=False, **plain)["input_ids"]:
            stream += [*ids, last]
        used = len(stream) // room * room
        yield from (
            {"input_ids": [first, *stream[at : at + room], last]} for at in range(0, used, room)
        )
        del stream[:used]


features = Features({"input_ids": Sequence(Value("uint16"), length=recipe["length"])})
Dataset.from_generator(rows, features, f"{output}/cache").save_to_disk(f"{output}/rows")
print(time.perf_counter() - started)
