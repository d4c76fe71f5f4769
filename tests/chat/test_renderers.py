"""Ids and masks beside those of `renderers`, which writes each model's format by hand."""

import json

import pytest
import renderers
from chat.conversations import SIMPLE_TOOLS, assistant, call, says, user
from chat.showing import encode_flags, loaded, source_of
from transformers import PreTrainedTokenizerFast

OSLO, BERN = call("get_weather", {"city": "Oslo"}), call("get_weather", {"days": [1, 2]}, "b")
DIALOGUE = [says("system", "Help."), user("Hi"), assistant("Hello!"), user("2+2?")]
RESULTS = [says("tool", "4", tool_call_id=each["id"], name="get_weather") for each in (OSLO, BERN)]
THOUGHT = {"reasoning_content": "Hm, so."}
RECORDS = {
    "plain": {"messages": [*DIALOGUE, assistant("4.")]},
    "reasoning": {"messages": [user("Hi"), assistant("A", **THOUGHT)] * 2},
    "tools": {
        "messages": [*DIALOGUE, assistant("", tool_calls=[OSLO, BERN]), *RESULTS, assistant("4.")],
        "tools": SIMPLE_TOOLS,
    },
}

# The tokenizer, our template, their renderer, and the forms that they have a place for.
MODELS = [
    ("qwen3", None, "Qwen3", "plain reasoning tools"),
    ("glm-4.6", "GLM-4.6", "GLM45", "plain reasoning tools"),
    ("deepseek-v4", None, "DeepSeekV4", "plain reasoning tools"),
    ("deepseek-v3", None, "DeepSeekV3", "plain"),
    pytest.param(
        "gemma-4-gguf", "google-gemma-4-31B-it", "Gemma4", "plain tools", marks=pytest.mark.slow
    ),
    ("kimi-k25", "moonshotai-Kimi-K2", "KimiK2", "plain"),
]

# The text whose mask differs. Qwen's server supplies an empty think block, so we give it no label.
# GLM's prompt ends before the line break that opens each reply, so we give that one.
DIFFERENCES = {
    **dict.fromkeys([("qwen3", "plain"), ("qwen3", "tools")], "<think>\n\n</think>\n\n"),
    **dict.fromkeys([("glm-4.6", "plain"), ("glm-4.6", "reasoning")], "\n\n"),
    ("glm-4.6", "tools"): "\n\n\n",
}


@pytest.mark.parametrize(("name", "template", "renderer", "forms"), MODELS)
def test_ids_and_masks(tmp_path, name, template, renderer, forms):
    tok = loaded(name)
    folder = source_of(name)
    if not (folder / "tokenizer.json").exists():
        tok.save_pretrained(folder := tmp_path)
    reference = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    for form in forms.split():
        record = RECORDS[form]
        thinks = {"enable_thinking": True} if (name, form) == ("deepseek-v4", "reasoning") else {}
        config = getattr(renderers, f"{renderer}RendererConfig")(**thinks)
        theirs = renderers.create_renderer(reference, config).render(**record)
        flags = ["--train-on", "assistant", "--chat-date", "2024-07-26"]
        ours = json.loads(encode_flags(name, template, [record], *flags))
        # A GLM reply ends with the next message's marker, which they leave to that message.
        added = tok.encode("<|user|>", add_special_tokens=False) if name == "glm-4.6" else []
        assert ours["ids"] == theirs.token_ids + added, form
        differing = [
            id
            for id, label, sampled in zip(*ours.values(), theirs.sampled_mask, strict=False)
            if (label >= 0) != sampled
        ]
        assert tok.decode(differing) == DIFFERENCES.get((name, form), ""), form


@pytest.mark.parametrize("form", RECORDS)
def test_deepseek_v3_2_is_rendered_as_llama_cpp_does(form):
    name, record = "deepseek-v3", RECORDS[form]
    ours = encode_flags(name, None, [record], "--show", "--chat-template-name", "deepseek-v3.2")
    assert ours == encode_flags(name, "deepseek-ai-DeepSeek-V3.2", [record], "--show")
