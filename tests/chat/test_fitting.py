"""A record is fitted to its template, and no part of it is lost uncounted."""

import json
import random

import pytest
import tokenmill
from chat.conversations import SIMPLE_TOOLS, assistant, call, says, template_files, user
from chat.showing import encode_flags, loaded, marked_rows, shown, template_flags, trl_templates
from pack.packing import manifest, pack, rows

pytestmark = pytest.mark.filterwarnings("ignore::tokenmill.TokenmillWarning")

NEMO, GPT_OSS = "mistralai-Mistral-Nemo-Instruct-2407", "openai-gpt-oss-120b"
CALL = {"function": {"name": "get_weather", "arguments": '{"city": "Oslo"}'}}
ROUND = [user("a"), assistant(None, tool_calls=[CALL]), says("tool", {"c": 4}), assistant("b")]
THOUGHT = [user("a"), assistant("b", reasoning="Hm")]


@pytest.mark.parametrize(
    ("template", "record", "expected"),
    [
        ("trl/deepseekv3", ROUND, '```json\n{"city": "Oslo"}\n```'),
        ("Qwen3-Coder", ROUND, "⟦<tool_call>\n<function=get_weather>\n<parameter=city>\nOslo\n"),
        (
            NEMO,
            ROUND,
            '"id": "call00000"}]<|eos|>⟧[TOOL_RESULTS]{"content": {"c": 4}, "call_id": "c',
        ),
        ("moonshotai-Kimi-K2", ROUND, "<|tool_call_begin|>functions.get_weather:0<|tool_call_arg"),
        (GPT_OSS, ROUND, 'to=assistant<|channel|>commentary<|message|>{"c": 4}<|end|>'),
        (
            GPT_OSS,
            [user("a"), assistant("b")],
            "assistant⟦<|channel|>final<|message|>b<|return|>⟧",
        ),
        (
            GPT_OSS,
            [user("a"), assistant("<think>Hm</think>b")],
            "⟦<|channel|>analysis<|message|>Hm<",
        ),
        ("mistralai-Ministral-3-14B-Reasoning-2512", THOUGHT, "⟦[THINK]Hm[/THINK]b<|eos|>⟧"),
        ("Qwen-QwQ-32B", THOUGHT, "<think>\n⟦Hm\n</think>\n\nb<|im_end|>⟧"),
        ("deepseek-ai-DeepSeek-V3.2", THOUGHT, "<｜Assistant｜><think>⟦Hm</think>b<｜end▁of"),
        (
            "Qwen-Qwen3-0.6B",
            [user("a"), assistant("End with </think>.")],
            "\n\nEnd with </think>.<",
        ),
        ("trl/smolvlm", [user("a"), assistant("b")], "⟦b<end_of_utterance>⟧"),
        ("GLM-4.6", ROUND, "</tool_call><|observation|>⟧\n<tool_response>"),
        ("GLM-4.6", ROUND[:2], "</tool_call><|observation|>⟧"),
        (
            "GLM-4.7-Flash",
            [user("a"), assistant("b")] * 2,
            "⟦b<|user|>⟧a<|assistant|></think>⟦b<|user|>⟧",
        ),
        ("trl/deepseekv4_1_flash", {"messages": ROUND, "tools": SIMPLE_TOOLS}, '"true">Oslo<'),
    ],
)
def test_each_template_gets_the_form_that_it_expects(template, record, expected):
    assert expected in shown(template, record)


def test_a_system_prompt_stands_where_it_does_when_serving():
    messages = [says("system", "Rules"), user("a"), assistant("b"), user("c"), assistant("d")]
    served = encode_flags("bytes", NEMO, [messages[:-1]], "--render", "--add-generation-prompt")
    assert served.endswith("[INST]Rules\n\nc[/INST]")
    assert encode_flags("bytes", NEMO, [messages], "--render") == served + "d<|eos|>"


@pytest.mark.parametrize(
    ("template", "record", "cause"),
    [
        (
            "google-gemma-2-2b-it",
            [user("a"), assistant("b"), user("c"), user("d")] * 2,
            "message 4: ",
        ),
        ("google-gemma-2-2b-it", {"system": "S", "messages": THOUGHT[:1]}, "on the system prompt"),
        (
            "llama-cpp-deepseek-r1",
            {"messages": THOUGHT, "tools": SIMPLE_TOOLS},
            "the record's tools",
        ),
        (GPT_OSS, [user("a"), says("system", "S"), assistant("b")], "not print message 2 (system)"),
        (GPT_OSS, [user("a"), assistant("", tool_calls=[CALL] * 2)], "tool call 2 of message 2"),
        (
            NEMO,
            [user("a"), assistant("Wait.", tool_calls=[CALL])],
            "text beside the calls in message 2",
        ),
        ("trl/gemma3", ROUND, "no place for tool calls, such as that of message 2"),
        (NEMO, THOUGHT, "the reasoning of message 2, the last reply"),
        ("trl/gemma3", {"messages": THOUGHT[:1], "tools": SIMPLE_TOOLS}, "does not print tool 1"),
        ("Qwen-QwQ-32B", [user("a"), assistant("Say </think>.")] * 2, "only a part of message 2"),
    ],
)
def test_what_the_template_loses_or_refuses_is_named(template, record, cause):
    assert cause in shown(template, record, status=1)


def test_reasoning_may_be_put_inline_or_dropped():
    assert "⟦<think>\nHm\n</think>\n\nb<|eos|>⟧" in shown(NEMO, THOUGHT, "--reasoning", "inline")
    assert "Hm" not in shown("Qwen-Qwen3-0.6B", THOUGHT, "--reasoning", "drop")


def changes(output):
    """How many conversations the chat stage counted, by what it counted them for."""
    counted = (
        manifest(output)["sources"]["train"].get("stages", {}).get("chat", {}).get("changed", {})
    )
    return {name: each["documents"] for name, each in counted.items()}


def test_what_is_left_out_by_design_is_counted(tmp_path):
    records = [THOUGHT * 2, THOUGHT, [says("user", "a", name="Ada"), assistant("b", weight=0.5)]]
    source = tmp_path / "in.jsonl"
    source.write_text("".join(json.dumps(record) + "\n" for record in records))
    summary = pack(source, tmp_path / "out", "--chat", *template_flags("Qwen-Qwen3-0.6B")).stderr
    expected = {"reasoning-left-out": 1, "details-left-out": 1, "weights-ignored": 1}
    assert changes(tmp_path / "out") == expected
    assert all(name in summary for name in expected)


def test_pieces_with_nothing_to_learn_are_counted(tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps([user("a" * 100), assistant("b" * 30)]))
    flags = ["--chat", *template_flags(NEMO), "--length", 40, "--overlong", "split"]
    pack(tmp_path / "in.jsonl", tmp_path / "out", *flags)
    empty = sum(set(labels) == {-100} for labels in rows(tmp_path / "out", column="labels"))
    assert changes(tmp_path / "out") == {"untrained-piece": empty} and empty == 2


class Planter:
    """Makes records of random shapes, with a marker of its own in every part."""

    def __init__(self, seed):
        self.chance, self.kinds = random.Random(seed), {}

    def marker(self, kind="essential"):
        marker = f"q{self.chance.getrandbits(40):010x}"
        self.kinds[marker] = kind
        return marker

    def text(self, kind="essential"):
        middle = self.chance.choice([" ", "\n\n", ' "é" ', " <b> ", "\t/ "])
        return f" {self.marker(kind)}{middle}{self.marker(kind)}\n"

    def maybe(self, share=0.3):
        return self.chance.random() < share

    def reply(self, content, **more):
        if not self.maybe():
            return assistant(content, **more)
        if self.maybe(0.5):
            return assistant(content, reasoning=self.text("reasoning"), **more)
        return assistant(f"<think>{self.text('reasoning')}</think>{content or ''}", **more)

    def tool_round(self):
        calls = [
            call(self.marker(), {"a": self.text(), "b": [{"c": self.marker()}]}, f"call0000{i}")
            for i in range(1 + self.maybe())
        ]
        beside = self.text("reasoning") if self.maybe() else None
        results = [says("tool", self.text(), tool_call_id=each["id"]) for each in calls]
        return [self.reply(beside, tool_calls=calls), *results]

    def tool(self):
        argument = {"type": "string", "description": self.marker("details")}
        schema = {"type": "object", "properties": {self.marker("details"): argument}}
        return {"name": self.marker(), "description": self.marker("details"), "parameters": schema}

    def record(self):
        self.kinds = {}
        messages = [says("system", self.text())] if self.maybe() else []
        for _ in range(self.chance.randint(1, 2)):
            name = {"name": self.marker("details")} if self.maybe(0.1) else {}
            messages.append(says("user", self.text(), **name))
            messages += self.tool_round() if self.maybe() else []
            messages.append(self.reply(self.text()))
        last = json.dumps(messages[-1])
        self.kinds |= {marker: "essential" for marker in self.kinds if marker in last}
        return {"messages": messages, "tools": [self.tool()] if self.maybe() else []}, self.kinds


def test_no_marker_is_lost_uncounted_in_any_template(tmp_path):
    paths, packed = [*template_files(), *sorted(trl_templates().glob("*.jinja"))], 0
    options = {"chat": True, "chat_date": "2025-01-31", "train_on": "all", "on_error": "skip"}
    for number, path in enumerate(paths):
        planter, out = Planter(path.name), tmp_path / str(number)
        planted = [planter.record() for _ in range(16)]
        try:
            tokenmill.pack(
                [each for each, _ in planted], loaded("bytes"), out, chat_template=path, **options
            )
        except ValueError as error:
            assert "all 16 records are bad" in str(error), path.name
            continue
        texts, lost = marked_rows("bytes", out), {"reasoning": 0, "details": 0}
        assert len(texts) + manifest(out)["splits"]["train"]["skipped_documents"] == len(planted)
        for text in texts:
            [kinds] = [kinds for _, kinds in planted if any(marker in text for marker in kinds)]
            missing = {kind for marker, kind in kinds.items() if marker not in text}
            assert "essential" not in missing, (path.name, text)
            for kind in missing:
                lost[kind] += 1
        counted = changes(out)
        assert lost == {kind: counted.get(f"{kind}-left-out", 0) for kind in lost}, path.name
        packed += len(texts)
    assert packed > 8 * len(paths)
