"""Tiny seeded models, and what transformers generates with any model."""

import contextlib

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import snapshot_download

BOS, EOS, VOCAB_SIZE = 256, 257, 258  # Of the tokenizer "bytes".
PROMPTS = ["The mill turns", "a", "Water runs under the old bridge", "The race fills"]
TOLERANCE = 1e-4

SIZES = {
    "vocab_size": VOCAB_SIZE,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "bos_token_id": BOS,
    "eos_token_id": EOS,
    "pad_token_id": 0,
}
LLAMA = {"num_key_value_heads": 2, "intermediate_size": 48, "head_dim": 8}
BART = {
    "decoder_layers": 2,
    "decoder_attention_heads": 4,
    "decoder_ffn_dim": 48,
    "encoder_ffn_dim": 48,
    "decoder_start_token_id": BOS,
    "forced_eos_token_id": None,
}
T5 = {"d_kv": 8, "d_ff": 48, "num_decoder_layers": 2, "decoder_start_token_id": 0}


def seeded(model):
    """The usual small weights make a model repeat one token, whatever it attends to."""
    generator = torch.Generator().manual_seed(0)
    for weight in model.parameters():
        if weight.dim() > 1:
            weight.data.normal_(std=1.5 * weight[0].numel() ** -0.5, generator=generator)
    return model.eval()


def tiny(kind, auto=transformers.AutoModelForCausalLM, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **{**SIZES, **settings})
    return seeded(auto.from_config(config))


def tiny_seq2seq(kind, **settings):
    return tiny(kind, transformers.AutoModelForSeq2SeqLM, **settings)


def hub_folder(name):
    try:
        patterns = ["*.json", "model.safetensors", "*.txt", "*.model"]
        return snapshot_download(name, allow_patterns=patterns, ignore_patterns=["*/*"])
    except OSError as error:
        pytest.skip(f"{name} cannot be fetched: {error}")


def reference(model, budget, **inputs):
    """The new ids of one row by transformers' greedy search, and their log-probabilities."""
    output = model.generate(
        **inputs,
        max_new_tokens=budget,
        do_sample=False,
        return_dict_in_generate=True,
        output_logits=True,
    )
    ids = output.sequences[0, -len(output.logits) :]
    logprobs = torch.cat(output.logits).log_softmax(-1)
    return ids.tolist(), logprobs[range(len(ids)), ids].numpy()


def text_reference(model, ids, budget, **options):
    ids = torch.tensor([ids])
    return reference(model, budget, input_ids=ids, attention_mask=torch.ones_like(ids), **options)


def assert_same(result, expected):
    assert result.token_ids == [ids for ids, _ in expected]
    for ours, (_, theirs) in zip(result.logprobs, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=TOLERANCE)


@contextlib.contextmanager
def batch_sizes(model):
    """Lists the rows of each forward pass."""
    sizes = []
    with model.register_forward_hook(lambda _, __, output: sizes.append(len(output.logits))):
        yield sizes
