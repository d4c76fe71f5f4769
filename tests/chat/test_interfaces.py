"""apply_chat_template and `encode --chat`."""

import json

import pytest
import tokenmill
from chat.conversations import DIALOGUE, SIMPLE_TOOLS, assistant, template_file, user
from support import run_tokenmill, tokenizer_folder


def multiply(a: float, b: float):
    """Multiplies two numbers.

    Args:
        a: One.
        b: The other.
    """


def test_arguments_mean_what_they_do_in_transformers():
    from transformers import AutoTokenizer

    settings = {
        "pad_token": "<|im_end|>",
        "chat_template": template_file("LFM2.5-8B-A1B").read_text(),
    }
    reference = AutoTokenizer.from_pretrained(tokenizer_folder("smollm2"), **settings)
    ours = tokenmill.Tokenizer.from_pretrained(tokenizer_folder("smollm2"), **settings)
    batch, masks = [DIALOGUE, DIALOGUE[:2]], {"return_assistant_tokens_mask": True}
    parts = [user("a"), assistant([{"type": "text", "text": "b "}, {"type": "image"}])]
    calls = [
        (DIALOGUE, {}),
        (DIALOGUE, {"return_dict": False, "bos_token": "B"}),
        (batch, {"tokenize": False, "tools": [multiply, *SIMPLE_TOOLS]}),
        (DIALOGUE, {"continue_final_message": "content", "tokenize": False}),
        (parts, {"continue_final_message": True, "tokenize": False}),
        (DIALOGUE, {**masks, "return_tensors": "np"}),
        (batch, {**masks, "padding": True, "tokenizer_kwargs": {"padding_side": "left"}}),
        (batch, {**masks, "truncation": True, "max_length": 13}),
    ]

    def plain(result):
        if not hasattr(result, "items"):
            return result
        return {
            key: getattr(value, "tolist", lambda value=value: value)()
            for key, value in result.items()
        }

    for conversation, options in calls:
        expected = plain(reference.apply_chat_template(conversation, **options))
        assert plain(ours.apply_chat_template(conversation, **options)) == expected, options

    for conversation, options in [
        ([], {}),
        (DIALOGUE, {**masks, "tokenize": False}),
        (DIALOGUE, {"continue_final_message": True, "add_generation_prompt": True}),
        (DIALOGUE, {"continue_final_message": "thinking"}),
        (DIALOGUE, {"continue_final_message": True, "chat_template": "content"}),
        (DIALOGUE, {"tools": ["f"]}),
    ]:
        for tokenizer in reference, ours:
            with pytest.raises(ValueError):
                tokenizer.apply_chat_template(conversation, **options)


def render(*flags, input=None, tokenizer="bytes", status=0):
    flags = ("encode", "-t", tokenizer, "--chat", "--render", *flags)
    result = run_tokenmill(*flags, input=input or json.dumps(DIALOGUE), status=status)
    return result.stderr if status else result.stdout


def test_named_templates_and_the_file_before_the_config(tmp_path):
    tok = tokenmill.Tokenizer.from_pretrained("bytes")
    with pytest.raises(ValueError, match="no chat template"):
        tok.apply_chat_template(DIALOGUE)
    assert "no chat template" in render(status=1)

    said = "{{ (messages[0].content, tools) | join('') | replace('None', '') }}"
    tok.chat_template = {"default": "D" + said, "tool_use": "T" + said, "rag": "R" + said}
    choices = [{}, {"tools": []}, {"chat_template": "rag"}, {"chat_template": "source"}]
    texts = [tok.apply_chat_template([user("")], tokenize=False, **choice) for choice in choices]
    assert texts == ["D", "T[]", "R", "source"]

    tok.save_pretrained(tmp_path)
    records = "".join(json.dumps({"messages": [user("")], "tools": t}) + "\n" for t in ([], [{}]))
    assert render(tokenizer=tmp_path, input=records) == "DT[{}]"
    assert render("--chat-template-name", "rag", tokenizer=tmp_path, input=records) == "RR[{}]"
    assert "choose one of:" in render("--chat-template-name", "x", tokenizer=tmp_path, status=1)
    (tmp_path / "chat_template.jinja").write_text("F")
    assert render(tokenizer=tmp_path, input=json.dumps([user("")])) == "F"


def test_flags_reach_the_template(tmp_path):
    path = tmp_path / "t.jinja"
    source = "{{ [a, b, c, d, add_generation_prompt] }}\r\n{{ strftime_now('%a %d %b %H:%M') }}\r\n"
    path.write_bytes(source.encode("utf-8-sig"))
    variables = [f"--chat-var={text}" for text in ("a=False", "b=x=y", 'c={"k": 1.5}', "d=1")]
    flags = ("--chat-template", path, "--add-generation-prompt", *variables)
    record = json.dumps({"messages": [user("")], "chat_template_kwargs": {"d": 2}})
    line = render(*flags, "--jsonl", "--chat-date", "2024-02-29T18:05", input=record)
    assert json.loads(line) == {"text": "[False, 'x=y', {'k': 1.5}, 2, True]\nThu 29 Feb 18:05"}
    for date in ("2023-02-29", "01/02/2024", "2024-02", "2024-02-01T25:00", "2024-02-01T"):
        assert "is no date" in render(*flags, "--chat-date", date, status=2)
    assert "not valid JSON" in render(*flags, "--chat-var", "e={'k': 1}", status=2)
    assert '"messages" cannot be a variable' in render(*flags, "--chat-var=messages=[]", status=2)
    assert "needs --chat" in run_tokenmill("encode", "-t", "bytes", "--render", status=2).stderr


def test_conversations_may_span_lines(tmp_path):
    path = tmp_path / "t.jinja"
    path.write_text("{{ messages[0].content }};")
    messages = [user('a "]\\')]
    text = f"\ufeff{json.dumps(messages, indent=2)}\n\n{json.dumps(messages)}\n".replace(
        "\n", "\r\n"
    )
    assert render("--chat-template", path, input=text) == 'a "]\\;' * 2
    assert "input:9: " in render("--chat-template", path, input=text + '[{"role": "u\n[]', status=1)
