"""Sample conversations, and the published templates."""

from support import unpacked


def template_files():
    return sorted((unpacked("data/chat-templates.tar.xz") / "chat-templates").glob("*.jinja"))


def template_file(name):
    return next(path for path in template_files() if path.stem == name)


def says(role, content, **more):
    return {"role": role, "content": content, **more}


def user(content):
    return says("user", content)


def assistant(content, **more):
    return says("assistant", content, **more)


def call(name, arguments, id="abc123xyz"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def result(content, id="abc123xyz"):
    return says("tool", content, name="get_weather", tool_call_id=id)


def _tool(name, description, properties, required):
    parameters = {"type": "object", "properties": properties, "required": required}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


CITY = {"type": "string", "description": 'The city\'s name, as in "Zürich" <or> 東京'}
UNIT = {"type": "string", "enum": ["C", "F"], "description": "Unit", "default": "C"}
PLACE = {"type": "object", "description": "Where", "properties": {"city": CITY}}
DAYS = {"type": "array", "items": {"type": "integer"}, "description": "Days\nahead"}
MARGIN = {"type": ["number", "null"], "minimum": 0.5, "description": "Slack", "nullable": True}
SIMPLE_TOOLS = [_tool("get_weather", "Tells the weather.", {"city": CITY, "unit": UNIT}, ["city"])]
TOOLS = [
    *SIMPLE_TOOLS,
    _tool("plan", "Plans & books.", {"place": PLACE, "days": DAYS, "margin": MARGIN}, []),
]
DOCUMENTS = [{"title": "Moon", "text": "It is far."}, {"title": "Süd", "text": "Ist warm.\n"}]

WEATHER = call("get_weather", {"city": "Zürich", "unit": "C"})
NESTED = {"place": {"city": 'a "b"\n'}, "days": [1, 2], "margin": 1e-7, "x": None, "y": True}
PLAN = call("plan", NESTED, "def456uvw")
DIALOGUE = [user("Hi there"), assistant("Hello!"), user("What is 2+2?"), assistant("It is 4.")]
TOOL_ROUND = [user("Weather?"), assistant("", tool_calls=[WEATHER]), result('{"degrees": 21}')]

# Each is the messages, and further arguments of apply_chat_template.
CASES = {
    "plain": ([user("Hello")], {"add_generation_prompt": True}),
    "system": ([says("system", " Be brief. /no_think\n"), *DIALOGUE[:2]], {}),
    "turns": (DIALOGUE, {}),
    "prompted turns": (DIALOGUE[:3], {"add_generation_prompt": True, "enable_thinking": False}),
    "non-ASCII": ([user("\u3000Grüße, 世界 🍋\xa0"), assistant("\nΟΔΟΣ ß 'é' \"\\\" \u2028")], {}),
    "empty": ([says("system", ""), user(""), assistant("")], {}),
    "repeated roles": ([user("a"), user("b"), assistant("c"), assistant("d")], {}),
    "late system": ([*DIALOGUE[:2], says("system", "Now rhyme."), user("Go")], {}),
    "thinking in content": ([user("a"), assistant("<think>\nhm\n</think>\n\nb")] * 2, {}),
    "thinking apart": (
        [user("a"), assistant("b", reasoning_content="hm", thinking="hm", reasoning="hm")] * 2,
        {"enable_thinking": True, "thinking": True},
    ),
    "tools offered": ([user("Weather?")], {"tools": TOOLS, "add_generation_prompt": True}),
    "tool call": (TOOL_ROUND[:2], {"tools": SIMPLE_TOOLS}),
    "tool round": ([*TOOL_ROUND, assistant("Warm."), user("Thanks")], {"tools": SIMPLE_TOOLS}),
    "two calls": (
        [
            says("system", "Help."),
            user("Plan"),
            assistant("On it.", tool_calls=[WEATHER, PLAN]),
            result("21"),
            result("booked", "def456uvw"),
        ],
        {"tools": TOOLS, "add_generation_prompt": True},
    ),
    "arguments as text": (
        [user("a"), assistant(None, tool_calls=[call("get_weather", '{"city": "Oslo"}')])],
        {"tools": SIMPLE_TOOLS},
    ),
    "no content": ([user("a"), {"role": "assistant", "tool_calls": [WEATHER]}], {}),
    "parts": (
        [
            user([{"type": "text", "text": "See"}, {"type": "image"}]),
            assistant([{"type": "text", "text": "Ok"}]),
        ],
        {},
    ),
    "documents": ([user("Far?")], {"documents": DOCUMENTS, "add_generation_prompt": True}),
    "continued": ([*DIALOGUE[:3], assistant("It is ")], {"continue_final_message": True}),
}
