"""Every Python example of docs/python.md runs, in the order of its page."""

import json
import re
import shutil

import pytest
import tokenmill
import torch
import transformers
from conformance.reference import folder_of
from support import ROOT

BLOCK = re.compile(r"^( *)```(?:python3?|py|pycon)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """The current folder, with the files that the examples speak of. "gpt2" is a folder too."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(folder_of("openai-community/gpt2"), "gpt2")
    texts = (f"Page {page} tells how the red fox ran over the hill. " * 8 for page in range(600))
    (tmp_path / "corpus.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    ids = torch.arange(32).reshape(4, 8)
    torch.save([{"input_ids": ids + step, "labels": ids} for step in range(3)], "batches.pt")
    torch.manual_seed(0)
    config = transformers.GPT2Config(n_embd=8, n_layer=1, n_head=1)
    transformers.GPT2LMHeadModel(config).save_pretrained("model")
    tokenmill.Tokenizer.from_pretrained("gpt2").save_pretrained("model")


def test_examples_run(workplace):
    page = "docs/python.md"
    text = (ROOT / page).read_text()
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == len(re.findall(r"```\s*py", text, re.IGNORECASE)) > 0
    names = {"__name__": "__main__"}
    for block in blocks:
        code = re.sub(f"(?m)^{block[1]}", "", block[2])
        # The blank lines make a traceback name the page's own line.
        exec(compile("\n" * text.count("\n", 0, block.start(2)) + code, ROOT / page, "exec"), names)
