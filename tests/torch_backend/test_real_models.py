"""Published text models give what transformers gives."""

import pytest
import tokenmill
import transformers
from torch_backend.tiny import assert_same, hub_folder, text_reference

PROMPTS = [
    "Translate to German: The mill is old.",
    "Hi",
    "Answer yes or no. Does water run downhill when nothing is in its way?",
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "auto"),
    [
        ("distilbert/distilgpt2", "AutoModelForCausalLM"),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "AutoModelForCausalLM"),
        ("google/flan-t5-small", "AutoModelForSeq2SeqLM"),
    ],
)
def test_greedy_rows_equal_transformers_alone_and_ragged(name, auto):
    folder = hub_folder(name)
    model = getattr(transformers, auto).from_pretrained(folder, dtype="float32")
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    prompts = PROMPTS
    if theirs.chat_template:
        chats = [[{"role": "user", "content": prompt}] for prompt in PROMPTS]
        prompts = theirs.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
    expected = [text_reference(model, theirs.encode(prompt), 12) for prompt in prompts]
    for tok, size in [(tokenmill.Tokenizer.from_pretrained(folder), 0), (theirs, 1)]:
        result = tokenmill.generate(
            model, tok, prompts, max_new_tokens=12, greedy=True, logprobs=True, batch_size=size
        )
        assert_same(result, expected)
        assert result.texts == theirs.batch_decode(result.token_ids, skip_special_tokens=True)
