"""Each form of a record gives the row of its plain equivalent, or an error with the cause."""

import json
import random
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tokenmill
from chat.conversations import SIMPLE_TOOLS, assistant, call, says, template_file, user
from chat.showing import loaded, marked_rows, shown, source_of, template_flags
from pack.packing import manifest, pack, rows
from support import run_sanitized, run_tokenmill, unpacked

pytestmark = pytest.mark.filterwarnings("ignore::tokenmill.TokenmillWarning")

QWEN = "Qwen-Qwen3-0.6B"
CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_text().splitlines()))

# The rows of the cases that leave it open whether the part is printed or the run stops.
PRINTED = {
    "reasoning-dropped": "<｜Assistant｜><think>\n⟦Seven eights are 56.\n</think>\n\n56<｜end▁of",
    "second-call-dropped": '"4m"<|end|><|start|>assistant⟦ to=functions.tide<|channel|>commentary '
    'json<|message|>{"port": "Cork"}<|call|>⟧',
    "system-dropped": "<s>[INST]Speak like a sailor.\n\nHello[/INST]⟦Ahoy!</s>⟧",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_case(tmp_path, case):
    (tmp_path / case["name"]).write_text(case["content"])
    flags = ["--chat", *template_flags(case["template"]), *case["flags"]]
    pack(tmp_path / case["name"], tmp_path / "out", *flags, tokenizer=source_of(case["tokenizer"]))
    found = marked_rows(case["tokenizer"], tmp_path / "out")
    assert found == case["right"] if case["right"] else PRINTED[case["kind"]] in found[0]


def turn(speaker, value):
    return {"from": speaker, "value": value}


def part(type, **members):
    return {"type": type, **members}


OSLO = {"name": "get_weather", "arguments": {"city": "Oslo"}}
AS_TEXT = {**OSLO, "arguments": '{"city":"\\u004fslo"}'}
ASKED, TOLD = [says("system", "Help."), user("Weather?")], [says("tool", "4"), assistant("Cold.")]
CALLED = assistant("Wait.", reasoning_content="Ask.", tool_calls=[call(**OSLO)])
THINKING = "<think>\nAsk.\n</think>\n\nWait."
FUNCTION = SIMPLE_TOOLS[0]["function"]
SCHEMA = {"name": "get_weather", "description": FUNCTION["description"]}

TOOL_ROUNDS = {
    "OpenAI": {
        "messages": [
            says("developer", "Help."),
            user([part("input_text", text="Weather?")]),
            assistant("Wait.", reasoning="Ask.", tool_calls=[{"function": AS_TEXT}], refusal=None),
            says("tool", 4),
            assistant([part("output_text", text="Cold.")], tool_calls=[]),
        ],
        "tools": [{"type": "function", **FUNCTION}],
    },
    "older OpenAI": {
        "messages": [
            *ASKED,
            assistant(THINKING, function_call=AS_TEXT),
            says("function", "4", name="get_weather"),
            TOLD[1],
        ],
        "functions": [FUNCTION],
    },
    "ShareGPT": {
        "conversations": [
            turn("Human", "Weather?"),
            turn("function_call", f"{THINKING}\n<tool_call>\n{json.dumps(OSLO)}\n</tool_call>"),
            turn("observation", "4"),
            turn("GPT", "Cold."),
        ],
        "system": "Help.",
        "tools": json.dumps([FUNCTION]),
    },
    "ms-swift": {
        "messages": [
            *ASKED,
            assistant(THINKING),
            says("tool_call", json.dumps(AS_TEXT)),
            says("tool_response", "4"),
            TOLD[1],
        ],
        "tools": [json.dumps(SIMPLE_TOOLS[0])],
    },
    "typed parts": {
        "messages": [
            *ASKED,
            assistant(
                [
                    part("reasoning", value="Ask."),
                    part("text", value="Wait."),
                    part("tool_call", value=json.dumps(OSLO)),
                ]
            ),
            says("tool", [part("text", value="4")]),
            TOLD[1],
        ],
        "tools": SIMPLE_TOOLS,
    },
    "Anthropic": {
        "system": [part("text", text="Help.")],
        "messages": [
            ASKED[1],
            assistant(
                [
                    part("thinking", thinking="Ask."),
                    part("text", text="Wait."),
                    part("tool_use", id="a", name="get_weather", input=OSLO["arguments"]),
                ]
            ),
            user([part("tool_result", tool_use_id="a", content="4")]),
            TOLD[1],
        ],
        "tools": [{**SCHEMA, "input_schema": FUNCTION["parameters"]}],
    },
}


@pytest.mark.parametrize("form", TOOL_ROUNDS)
def test_each_form_of_a_tool_round_gives_the_text_of_the_plain_one(form):
    plain = loaded("bytes").apply_chat_template(
        [*ASKED, CALLED, *TOLD],
        tools=SIMPLE_TOOLS,
        chat_template=template_file(QWEN).read_text(),
        tokenize=False,
    )
    assert shown(QWEN, TOOL_ROUNDS[form]).replace("⟦", "").replace("⟧", "") == plain


DIALOGUE = [says("system", "S"), user("a"), assistant("b"), user("c\nd"), assistant("42")]


@pytest.mark.parametrize(
    ("record", "flags"),
    [
        (
            {
                "system": "S",
                "history": [["a", "b"]],
                "instruction": "c",
                "input": "d",
                "output": 42,
            },
            "",
        ),
        ({"System": "S", "history": '[["a", "b"]]', "query": "c\nd", "response": "42"}, ""),
        ({"messages": [json.dumps(message) for message in DIALOGUE], "tools": "[]"}, ""),
        ({"system": "S", "messages": DIALOGUE, "prompt": "a", "label": True}, ""),
        ({"messages": DIALOGUE[:4], "response": "42"}, ""),
        (
            {"conversations": DIALOGUE[:4], "chosen": DIALOGUE[4], "rejected": "0"},
            "--field chosen --train-on all",
        ),
        ({"input": DIALOGUE[1:2], "output": DIALOGUE[2:], "system": "S", "reasoning": "on"}, ""),
        ({"data": {"turns": DIALOGUE}}, "--field data.turns"),
        ({"messages": DIALOGUE, "label": False}, "--chat-column label="),
        (
            {"rules": "S", "history": DIALOGUE[1:3], "q": {"text": "c\nd"}, "answer": "42"},
            "--chat-column system=rules --chat-column prompt=q.text --chat-column output=answer",
        ),
    ],
)
def test_each_form_of_a_dialogue(record, flags):
    same = ["--train-on", "all"] if "--train-on" in flags else []
    assert shown(QWEN, record, *flags.split()) == shown(QWEN, DIALOGUE, *same)


@pytest.mark.parametrize("weight", [{"loss": False}, {"loss_weight": 0.0}, {"weight": "0"}])
@pytest.mark.parametrize("template", [QWEN, "trl/qwen3_training"])
def test_a_reply_without_loss_gets_no_labels(template, weight):
    text = shown(template, [user("a"), assistant("b", **weight), user("c"), assistant("d")])
    assert text.count("⟦") == 1 and text.index("⟦") > text.index("\nc<")


def test_a_column_of_reasoning_and_tools_from_a_variable():
    record = {"instruction": "a", "cot": "Hm", "output": "b"}
    flags = ["--chat-column", "reasoning=cot", "--chat-var", f"tools={json.dumps([FUNCTION])}"]
    plain = {"messages": [user("a"), assistant("b", reasoning_content="Hm")], "tools": SIMPLE_TOOLS}
    assert shown(QWEN, record, *flags) == shown(QWEN, plain)


NAN = float("nan")


@pytest.mark.parametrize(
    ("record", "cause", "advises_skipping"),
    [
        ([user([part("image_url", image_url="a.png")])], 'message 1 has a part of the type "im', 1),
        ({"messages": DIALOGUE, "images": ["a.png"]}, 'the record has "images"', 1),
        ([user("a"), assistant(NAN)], "message 2 holds NaN", 1),
        ({"instruction": "a", "input": NAN, "output": "b"}, '"input" holds NaN', 1),
        ([user("a"), assistant("", tool_calls=[call("f", {"x": NAN})])], "call 1 hold NaN", 1),
        ([user("a"), assistant("", tool_calls=[call("f", "{'x': 1}")])], "not a valid JSON", 1),
        ([user("a"), turn("function_call", '{"name": "f", "arguments": {')], "message 2 is a", 1),
        ([user("a"), says("critic", "b")], 'message 2 has the role "critic"', 1),
        ([user("a"), assistant("b", loss="no")], 'in message 2, "loss" must be 0 or 1', 1),
        ({"system": "T", "messages": DIALOGUE}, "two different system prompts", 1),
        ({"question": "a", "answer": "b"}, '"question", "answer"; name the fields', 0),
        ({"question": "a", "context": "b", "response": "c"}, "name the fields", 0),
        ({"prompt": "a", "instruction": "b", "output": "c"}, 'both "prompt" and "instruction"', 0),
        ({"prompt": "a", "chosen": "b", "rejected": "c"}, "with --preference", 0),
        ({"prompt": "a", "completion": "b", "label": False}, "with --where label", 0),
        ({"messages": DIALOGUE, "documents": [{"text": "a"}]}, "does not print document 1", 0),
    ],
)
def test_what_no_row_can_hold_stops_the_run(tmp_path, record, cause, advises_skipping):
    (tmp_path / "in.jsonl").write_text(f"{json.dumps(DIALOGUE)}\n{json.dumps(record)}\n")
    flags = ["--chat", *template_flags(QWEN)]
    message = pack(tmp_path / "in.jsonl", tmp_path / "out", *flags, status=1).stderr
    assert "in.jsonl:2: " in message and cause in message
    assert ("--on-error skip" in message) == advises_skipping


@pytest.mark.parametrize(
    "text",
    [
        'question,answer\n"a, b",[1]\n',
        '\ufeffMy export\r\n\r\nID;Question ;Answer\r\n7;"a, b";[1]\r\n\r\n',
        "question\tanswer\ttools\na, b\t[1]\t\n",
    ],
)
def test_named_columns_of_csv_and_parquet(tmp_path, text):
    (tmp_path / "in.csv").write_text(text, newline="")
    pq.write_table(pa.table({"question": ["a, b"], "answer": ["[1]"]}), tmp_path / "in.parquet")
    flags = ["--chat", *template_flags(QWEN)]
    names = ["--chat-column", "prompt=question", "--chat-column", "completion=answer"]
    for name in ("in.csv", "in.parquet"):
        assert "--chat-column" in pack(tmp_path / name, tmp_path / "no", *flags, status=1).stderr
        pack(tmp_path / name, tmp_path / f"{name}.out", *flags, *names)
        expected = shown(QWEN, [user("a, b"), assistant("[1]")])
        assert marked_rows("bytes", tmp_path / f"{name}.out") == [expected]
        printed = run_tokenmill("encode", tmp_path / name, "-t", "bytes", "--show", *flags, *names)
        assert printed.stdout == expected + "\n"


def test_a_dataframe_changes_no_number_and_no_order_of_keys(tmp_path):
    arguments = [{"b": 1, "a": 2**60 + 1}, {"a": 1.5, "c": None, "b": "x"}]
    records = [
        {"messages": [user("a"), assistant(None, tool_calls=[call("f", each)])]}
        for each in arguments
    ]
    records[0] |= {"system": "S"}
    frame = pd.DataFrame(records).assign(day=pd.Timestamp("2025-01-31"))
    tokenmill.pack(frame, "bytes", tmp_path / "out", chat=True, chat_template=template_file(QWEN))
    found = marked_rows("bytes", tmp_path / "out")
    assert found == [shown(QWEN, record) for record in records]
    assert all(json.dumps(each) in row for each, row in zip(arguments, found, strict=True))


@pytest.mark.parametrize("name", ["gpt2", "llama2"])
def test_a_prompt_and_its_completion_need_no_template(tmp_path, name):
    tok = loaded(name)
    (tmp_path / "in.csv").write_text("prompt,completion\nThe sky is, blue.\n")
    pack(tmp_path / "in.csv", tmp_path / "out", "--chat", tokenizer=source_of(name))
    prompt, whole = tok.encode("The sky is"), [*tok.encode("The sky is blue."), tok.eos_token_id]
    assert rows(tmp_path / "out") == [whole]
    assert rows(tmp_path / "out", column="labels") == [[-100] * len(prompt) + whole[len(prompt) :]]
    assert "no chat template" in shown(None, DIALOGUE, name=name, status=1)


def real_file(name):
    return unpacked("data/fine-tuning.tar.xz") / "fine-tuning" / name


def plain_message(message):
    """A second reading of the real files' messages, for transformers."""
    if "from" in message:
        if message["from"] == "function_call":
            return assistant("", tool_calls=[json.loads(message["value"])])
        roles = {"human": "user", "gpt": "assistant", "observation": "tool", "system": "system"}
        return says(roles[message["from"]], message["value"])
    if isinstance(message["content"], str):
        return message

    def values(type):
        return [each["value"] for each in message["content"] if each["type"] == type]

    calls = list(map(json.loads, values("tool_call")))
    more = {"reasoning_content": "".join(values("reasoning")), "tool_calls": calls}
    return says(message["role"], "".join(values("text")), **more)


def plain_ids(record, *more, **options):
    if "instruction" in record:
        question = "\n".join(filter(None, [record["instruction"], record["input"]]))
        record = {"messages": [user(question), assistant(record["output"])]}
    messages = [*record.get("messages", record.get("conversations")), *more]
    tools = [
        tool if "function" in tool else {"type": "function", "function": tool}
        for tool in json.loads(record.get("tools") or "[]")
    ]
    return loaded("qwen3").apply_chat_template(
        list(map(plain_message, messages)), tools=tools, return_dict=False, **options
    )


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("alpaca_en_demo.json", ""),
        ("glaive_toolcall_en_demo.json", ""),
        ("reason_tool_use_demo_50.jsonl", ""),
        ("v1_sft_demo.jsonl", ""),
        ("kto_en_demo.json", "--where label"),
    ],
)
def test_real_files(tmp_path, name, flags):
    text = real_file(name).read_text()
    records = json.loads(text) if name.endswith(".json") else map(json.loads, text.splitlines())
    pack(real_file(name), tmp_path / "out", "--chat", *flags.split(), tokenizer=source_of("qwen3"))
    assert rows(tmp_path / "out") == [plain_ids(each) for each in records if each.get("label", 1)]
    assert manifest(tmp_path / "out")["splits"]["train"]["untrained_documents"] == 0


def test_a_real_file_of_pairs(tmp_path):
    source, out = real_file("dpo_en_demo.json"), tmp_path / "out"
    pack(source, out, "--chat", "--preference", tokenizer=source_of("qwen3"))
    run_tokenmill("verify", out)
    columns = (rows(out, column=f"{name}_ids") for name in ("prompt", "chosen", "rejected"))
    for record, prompt, *replies in zip(json.loads(source.read_text()), *columns, strict=True):
        assert prompt == plain_ids(record, add_generation_prompt=True)
        for side, reply in zip(("chosen", "rejected"), replies, strict=True):
            assert prompt + reply == plain_ids(record, record[side])


def damaged(value, chance):
    """The value with one thing in it replaced by one of another type."""
    if isinstance(value, list | dict) and value and chance.random() < 0.8:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy = value.copy()
        copy[key] = damaged(value[key], chance)
        return copy
    return chance.choice([None, "", "{", "[]", 0, 1.5, True, [], {}, [[]], [None], {"type": 1}])


@pytest.mark.parametrize("flags", [[], ["--preference"], ["--field", "chosen"]])
def test_damaged_records_are_refused_and_never_crash(tmp_path, flags):
    chance, pair = random.Random(0), {"chosen": DIALOGUE, "rejected": DIALOGUE[:3]}
    alpaca = {"history": [["a", "b"]], "instruction": "c", "input": "d", "output": DIALOGUE[2:3]}
    forms = [*TOOL_ROUNDS.values(), pair, alpaca | {"reasoning": "Let me see.", "documents": [{}]}]
    forms += [{"prompt": "a", "chosen": [CALLED], "rejected": turn("gpt", "b")}]
    records = (damaged(damaged(form, chance), chance) for form in forms * 300)
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    flags = ["--chat", *template_flags(QWEN), "--on-error", "skip", "--json", *flags]
    counts = json.loads(run_sanitized("count", tmp_path / "in.jsonl", "-t", "bytes", *flags).stdout)
    assert counts["documents"] > 0
    assert counts["documents"] + counts["skipped_documents"] == len(forms) * 300
