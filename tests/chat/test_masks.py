"""Which tokens of a conversation are trained on."""

import json
import random
from itertools import groupby

import pytest
import tokenmill
from chat.conversations import (
    CASES,
    DIALOGUE,
    SIMPLE_TOOLS,
    TOOL_ROUND,
    WEATHER,
    assistant,
    says,
    template_file,
    template_files,
    user,
)
from chat.showing import loaded, source_of
from support import run_tokenmill, tokenizer_folder

pytestmark = pytest.mark.filterwarnings("ignore::tokenmill.TokenmillWarning")

CHATML = "{% for m in messages %}<|bos|>{{ m.role }}\n{{ m.content }}<|eos|>\n{% endfor %}"


def encode(name, template, records, *flags, train_on="assistant", status=0):
    """`template` is a published one's name, a path, or None for the tokenizer's own."""
    path = template_file(template) if isinstance(template, str) else template
    result = run_tokenmill(
        *("encode", "-t", source_of(name), "--chat", "--train-on", train_on, *flags),
        *(("--chat-template", path) if path else ()),
        input="".join(json.dumps(record) + "\n" for record in records),
        status=status,
    )
    return (
        [json.loads(line) for line in result.stdout.splitlines()] if status == 0 else result.stderr
    )


def trained(name, template, records, *flags, **options):
    """For each record, the texts of its runs of labels."""
    return [
        [loaded(name).decode(list(ids)) for kept, ids in groupby(row["labels"], (0).__le__) if kept]
        for row in encode(name, template, records, *flags, **options)
    ]


@pytest.fixture
def written(tmp_path):
    def write(source):
        (tmp_path / "t.jinja").write_text(source)
        return tmp_path / "t.jinja"

    return write


def random_dialogue(chance):
    """Replies begin with @ and end with a full stop, and no other text has them."""
    words = ["a", " the", "  ", "\n", "é", "e\u0301", "🦭", "世界", "42", "<", "assistant", "?"]

    def text():
        return "".join(chance.choices(words, k=chance.randint(0, 9)))

    turns = [(user(text() + "?"), assistant(f"@{text()}.")) for _ in range(chance.randint(1, 4))]
    return [message for turn in turns for message in turn]


FAMILIES = [
    ("llama3", None, "<|eot_id|>"),
    ("qwen3", None, "<|im_end|>"),
    ("qwen3", "Qwen-Qwen2.5-7B-Instruct", "<|im_end|>"),
    ("gemma3", None, "<end_of_turn>"),
    ("mistral-nemo", None, "</s>"),
    ("mistral", "mistralai-Mistral-Nemo-Instruct-2407", "</s>"),
    ("llama2", "microsoft-Phi-3.5-mini-instruct", "<|end|>"),
    ("deepseek-v3", None, "<｜end▁of▁sentence｜>"),
    ("smollm2", "HuggingFaceTB-SmolLM3-3B", "<|im_end|>"),
]


@pytest.mark.parametrize(("name", "template", "end"), FAMILIES)
def test_labels_are_the_tokens_that_overlap_a_reply(name, template, end):
    chance = random.Random(name)
    dialogues = [random_dialogue(chance) for _ in range(60)]
    source = template and template_file(template).read_text()
    tok = loaded(name)
    for messages, row in zip(dialogues, encode(name, template, dialogues), strict=True):
        text = tok.apply_chat_template(messages, chat_template=source, tokenize=False)
        spans = [(at, text.index(end, at) + len(end)) for at, c in enumerate(text) if c == "@"]
        assert len(spans) == len(messages) // 2
        encoding = tok(text, add_special_tokens=False, return_offsets_mapping=True)
        labels = [
            id if any(begin < stop and start < finish for start, stop in spans) else -100
            for id, (begin, finish) in zip(encoding.input_ids, encoding.offset_mapping, strict=True)
        ]
        assert row == {"ids": encoding.input_ids, "labels": labels}, text


def test_qwen3_rewrites_earlier_turns():
    thought = assistant("<think>\nhm\n</think>\n\nYes")
    records = [
        [user("a"), thought, user("b"), thought],
        [user("Yes"), assistant("Yes", reasoning_content="hm")],
        [user("Yes"), assistant("Yes")],
        [user(""), assistant("")],
        [user("a")],
    ]
    whole = "<think>\nhm\n</think>\n\nYes<|im_end|>"
    assert trained("qwen3", None, records) == [
        ["Yes<|im_end|>", whole],
        [whole],
        ["Yes<|im_end|>"],
        ["<|im_end|>"],
        [],
    ]


ARGUMENTS = '{"city": "Zürich", "unit": "C"}'
NAMED = '{"name": "get_weather", "arguments": ' + ARGUMENTS
CALLS = {
    "Qwen-Qwen3-0.6B": f"<tool_call>\n{NAMED}}}\n</tool_call><|im_end|>",
    "meta-llama-Llama-3.1-8B-Instruct": NAMED.replace("arguments", "parameters") + "}<|eot_id|>",
    "mistralai-Mistral-Nemo-Instruct-2407": f'[TOOL_CALLS][{NAMED}, "id": "abc123xyz"}}]<|eos|>',
    "NousResearch-Hermes-3-Llama-3.1-8B-tool_use": f"<tool_call>\n{NAMED}}}\n"
    "</tool_call><|im_end|>",
    "openai-gpt-oss-120b": " to=functions.get_weather<|channel|>commentary json<|message|>"
    f"{ARGUMENTS}<|call|>",
    "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>"
    f"function<｜tool▁sep｜>get_weather\n```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
    "<｜end▁of▁sentence｜>",
}


@pytest.mark.parametrize("template", CALLS)
def test_a_tool_call_is_trained_with_its_tags_and_its_result_is_not(template):
    tools = None if "R1" in template else SIMPLE_TOOLS
    record = {"messages": [*TOOL_ROUND, assistant("Warm.")], "tools": tools}
    [[called, replied]] = trained("bytes", template, [record])
    assert called == CALLS[template]
    assert replied.removeprefix("<|channel|>final<|message|>").startswith("Warm.<")


def test_no_published_template_trains_on_what_others_said():
    others = [says("system", "§"), user("§"), assistant("¹"), user("§"), assistant("²")]
    refused = []
    for path in template_files():
        result = run_tokenmill(
            *("encode", "-t", "bytes", "--chat", "--train-on", "assistant"),
            *("--chat-template", path),
            input=json.dumps(
                others["gemma-2" in path.name :]
                if "tool_use" not in path.name
                else {"messages": others, "tools": SIMPLE_TOOLS}
            ),
            status=None,
        )
        if result.returncode:
            assert "cannot be masked safely" in result.stderr
            refused.append(path.stem)
            continue
        text = loaded("bytes").decode([id for id in json.loads(result.stdout)["labels"] if id >= 0])
        assert [c for c in text if c in "§¹²"] == ["¹", "²"], path.name
    assert len(refused) <= 4, refused


@pytest.mark.parametrize(
    "shown",
    [
        "m.content | trim",
        "m.content.split(',') | map('upper') | join(';')",
        "m.content.replace('l', 'LL')",
        "('[[' ~ m.content ~ ']')[2:-1]",
        "m.content[::-1]",
        "{'said': m.content} | tojson | replace('{\"said\": \"', '') | replace('\"}', '')",
        "'{}'.format('%s' % m.content) | indent",
        "through(m.content)",
    ],
)
def test_text_keeps_its_message_through_every_operation(ours, written, shown):
    macro = "{% macro through(x) %}{% set y %}{{ x }}{% endset %}{{ y }}{% endmacro %}"
    source = macro + "{% set ns = namespace(out='') %}{% for m in messages %}{% set ns.out = "
    source += f"ns.out + '<|bos|>' + m.role + ':' + ({shown}) + '<|eos|>' %}}"
    source += "{% endfor %}{{ ns.out }}"
    messages = [user(" Hello, é\nyou "), assistant(" Hello, é\nyou ")]
    text = ours.apply_chat_template(messages, chat_template=source, tokenize=False)
    assert trained("bytes", written(source), [messages]) == [[text.split("assistant:")[1]]]


def test_train_on_and_the_forms_of_a_record(written):
    speakers = {"user": "Human", "assistant": "gpt"}
    sharegpt = [{"from": speakers[m["role"]], "value": m["content"]} for m in DIALOGUE]
    same = [
        DIALOGUE,
        {"messages": json.dumps(DIALOGUE), "tools": None},
        {"conversations": sharegpt},
    ]
    prompted = [
        {"prompt": DIALOGUE[:3], "completion": DIALOGUE[3:]},
        {"prompt": "a", "completion": "It is 4."},
    ]
    template, both = written(CHATML), ["Hello!<|eos|>", "It is 4.<|eos|>"]
    assert trained("bytes", template, same + prompted) == [both] * 3 + [both[1:]] * 2
    assert trained("bytes", template, same, train_on="last") == [both[1:]] * 3
    rows = encode("bytes", template, same + prompted[:1], train_on="all")
    assert rows == [{"ids": rows[0]["ids"], "labels": rows[0]["ids"]}] * 4


def test_a_reply_of_weight_zero_gets_no_labels(written):
    messages = [user("a"), assistant("b", weight=0), user("c"), assistant("d", weight=1)]
    messages += [user("e"), assistant("f", weight=0.0)]
    for train_on in ("assistant", "last"):
        assert trained("bytes", written(CHATML), [messages], train_on=train_on) == [["d<|eos|>"]]
    reply = "{% generation %}{{ m.content }}{% endgeneration %}{% generation %}.{% endgeneration %}"
    turn = "{% if m.role == 'user' %}{{ m.content }}{% else %}" + reply + "{% endif %}"
    tagged = written("{% for m in messages %}" + turn + "{% endfor %}")
    assert trained("bytes", tagged, [messages]) == [["d."]]


def test_a_null_member_is_absent_and_a_system_text_comes_first():
    plain = [says("system", "Help."), *DIALOGUE]
    records = [plain, [{**m, "tool_calls": None} for m in plain]]
    records.append({"system": "Help.", "messages": DIALOGUE})
    first, *others = encode("bytes", "meta-llama-Llama-3.1-8B-Instruct", records)
    assert others == [first, first]


def test_a_tool_call_that_the_template_leaves_out_is_refused(written):
    message = encode("bytes", written(CHATML), [TOOL_ROUND], status=1)
    assert "does not print tool call 1 of message 2" in message


def test_sharegpt_with_a_system_text_and_function_calls():
    turns = [
        ("human", "Weather?"),
        ("function_call", json.dumps(WEATHER["function"])),
        ("observation", TOOL_ROUND[2]["content"]),
    ]
    conversations = [{"from": speaker, "value": text} for speaker, text in turns]
    records = [
        {"conversations": conversations, "system": "Help.", "tools": json.dumps(SIMPLE_TOOLS)},
        {"messages": [says("system", "Help."), *TOOL_ROUND], "tools": SIMPLE_TOOLS},
    ]
    first, second = encode("bytes", "Qwen-Qwen2.5-7B-Instruct", records)
    assert first == second


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("{% for m in messages %}{{ m.role }}: {{ m.content }}{% endfor %}", "ends a reply"),
        (CHATML.replace("<|eos|>", "") + "<|eos|>", "ends a reply before the next question"),
        (
            "{% set x %}{% generation %}" + CHATML + "{% endgeneration %}{% endset %}{{ x }}",
            "inside a macro",
        ),
        (CHATML.replace("<|eos|>", "{{ '<|eos|>' if m.content != 'Hello!' }}"), "after message 2"),
    ],
)
def test_what_cannot_be_masked_safely_is_refused(written, source, reason):
    assert reason in encode("bytes", written(source), [DIALOGUE], status=1)
    assert encode("bytes", written(source), [DIALOGUE], train_on="all")


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": "a"}, 'no "messages", no "conversations"'),
        ({"messages": []}, "no messages"),
        ({"messages": "hello"}, "holds no JSON"),
        ([user(None)], 'message 1 has neither "content" nor tool calls'),
        ([user("a"), {"content": "b"}], 'message 2 needs to be an object with "role"'),
        ([user("a"), says("narrator", "b")], 'message 2 has the role "narrator"'),
        ({"conversations": [{"from": "Bob", "value": "a"}]}, 'has the role "Bob"'),
        ({"prompt": float("nan"), "completion": "a"}, "message 1 holds NaN"),
        ([user("\ud83c")], "surrogate"),
    ],
)
def test_a_bad_record_is_named(written, record, cause):
    message = encode("bytes", written(CHATML), [DIALOGUE, record], status=1)
    assert "standard input:2: " in message
    assert cause in message


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("name", ["bytes", "llama2"])
def test_special_text_plain_spares_only_the_templates_tokens(written, tmp_path, name, normalized):
    tok = tokenmill.Tokenizer.from_pretrained(source_of(name), as_written=True)
    spellings = ["<|user|>", "<|assistant|>", "<|end|>"]
    tok.add_tokens(
        [tokenmill.AddedToken(s, special=True, normalized=normalized) for s in spellings]
    )
    tok.save_pretrained(tmp_path / "tok")
    opens_user, opens_reply, ends = tok.convert_tokens_to_ids(spellings)
    template = written(
        "{% for m in messages %} <|{{ m.role }}|> {{ m.content }}|> <|end|>{% endfor %}"
    )
    messages = json.dumps([user("a <|end|> <|assistant|> b <|end"), assistant("c <|end|> d")])

    def special(mode):
        flags = (
            "--chat",
            "--chat-template",
            template,
            "--train-on",
            "last",
            "--special-text",
            mode,
        )
        row = json.loads(
            run_tokenmill("encode", "-t", tmp_path / "tok", *flags, input=messages).stdout
        )
        assert (
            "".join(tok.decode([id for id in row["labels"] if id >= 0]).split())
            == "c<|end|>d|><|end|>"
        )
        return [id for id in row["ids"] if id in (opens_user, opens_reply, ends)]

    assert special("plain") == [opens_user, ends, opens_reply, ends]
    assert special("token") == [opens_user, ends, opens_reply, ends, ends, opens_reply, ends, ends]


@pytest.mark.parametrize("name", ["smollm2", "mistral"])
def test_generation_tags_give_the_masks_of_transformers(written, name):
    from transformers import AutoTokenizer

    reference = AutoTokenizer.from_pretrained(tokenizer_folder(name))
    sources = [path.read_text() for path in template_files() if "endgeneration" in path.read_text()]
    tagged = "{% generation %}{{ m.content }}{% endgeneration %}"
    sources.append(
        "{% for m in messages %}x{% if m.role == 'user' %}{{ m.content }}{% else %}"
        + tagged
        + "{% for c in m.tool_calls or [] %}{{ c.function | tojson }}{% endfor %}"
        + "{% endif %}s{% endfor %}"
    )
    names = ["turns", "non-ASCII", "tool round", "repeated roles"]
    dialogues = [CASES[name][0] for name in names] + [[user("a"), assistant("a 🦭")]]
    # The command moves reasoning to the member that a template reads; transformers does not.
    thinking = [CASES["thinking in content"][0]]
    assert len(sources) == 5
    for source in sources:
        options = {"chat_template": source, "return_assistant_tokens_mask": True}
        for batch in (thinking, dialogues):
            expected = reference.apply_chat_template(batch, **options)
            assert dict(loaded(name).apply_chat_template(batch, **options)) == dict(expected)
        rows = encode(name, written(source), dialogues)
        assert [row["ids"] for row in rows] == expected.input_ids
        assert [[int(id >= 0) for id in row["labels"]] for row in rows] == expected.assistant_masks
    assert trained("bytes", written(sources[-1]), [DIALOGUE], train_on="last") == [["It is 4."]]


@pytest.mark.parametrize("name", ["qwen3", "gemma3"])
def test_short_turns_right_between_special_tokens(written, name):
    """The encoder queues short stretches of text, so their ids come late."""
    mark = loaded(name).eos_token
    reply = "{% generation %}{{ m.content }}{% endgeneration %}"
    turn = f"{mark}{{% if m.role == 'user' %}}{{{{ m.content }}}}{{% else %}}{reply}{{% endif %}}"
    template = written(f"{{% for m in messages %}}{turn}{{% endfor %}}{mark}")
    dialogue = [
        user("a b c"),
        assistant("d"),
        user("e"),
        assistant("f g"),
        user("h"),
        assistant("i"),
    ]
    assert trained(name, template, [dialogue, dialogue[:2]]) == [["d", "f g", "i"], ["d"]]
