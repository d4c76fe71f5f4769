"""apply_chat_template in batches under datasets.map. CORPUS TOKENIZER OUT PROCESSES.

It writes no labels, since these templates mark no turns. Prints the seconds after the imports.
"""

import sys
from typing import Any

from datasets import load_dataset
from transformers import AutoTokenizer

from bench.peers.files import print_seconds

corpus, tokenizer_folder, output, processes = sys.argv[1:]

with print_seconds():
    tokenizer = AutoTokenizer.from_pretrained(tokenizer_folder)

    def tokenize(batch: dict[str, Any]) -> dict[str, Any]:
        ids = tokenizer.apply_chat_template(
            batch["messages"], return_dict=False, date_string="26 Jul 2024"
        )
        return {"input_ids": ids}

    chats = load_dataset("json", data_files=corpus, split="train", cache_dir=f"{output}/cache")
    rows = chats.map(tokenize, batched=True, remove_columns="messages", num_proc=int(processes))
    rows.save_to_disk(f"{output}/rows")
