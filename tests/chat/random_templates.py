"""Seeded random expressions, statements and whitespace."""

# fmt: off
VARIABLES = {
    "text": "  Hello, wörld's ΟΔΟΣ <b>ß</b>\n\n\tǆ two-words \"q\" ",
    "word": "a,b,,c", "numbers": [3, 1, 2, 1], "words": ["b", "A", "a", "C"],
    "mixed": [1, "a", None, 2.5, True, [1], {"k": "v"}], "nothing": None,
    "table": {"b": 1, "A": [1, 2], "items": "x", "pop": 3, "_hidden": {"c": None}},
    "rows": [{"n": "x", "v": 2, "d": {"e": 1}}, {"n": "Y", "v": 1}, {"n": "x", "v": 3}],
    "wide": {f"key{i}": i for i in range(20)}, "tiny": 1.5e-7,
}
STRINGS = [
    "text", "word", "''", "'a'", "','", "' '", "'b'", "'é\\n'", "'12'", "' -1.5e1 '", "'<&>'",
    "'%s-%d'", "'{}:{}'", "'n'", "'v'", "'d.e'", "'key7'", "'items'", "'1_0'", "'%5.1f|%-3s'",
]
NUMBERS = ["0", "1", "2", "3", "-1", "-2", "7", "2.5", "0.1", "1e16", "tiny", "true", "false"]
OTHERS = [
    "numbers", "words", "mixed", "table", "rows", "wide", "nothing", "none", "missing", "[]", "{}",
    "(1, 'a')", "('a', ' ')", "{'a': 1, 2: 'b', 'a': 3}", "[[1, 2], [0, 5]]",
]
OPERATORS = [*"+ + - * / // % ~ == != < <= > >= in and or".split(), "not in"]
FILTERS = """abs capitalize center(S) center(N) count default(X) default(X,true) dictsort
    dictsort(true) dictsort(by='value',reverse=true) e first float float(X) forceescape format(X,X)
    indent indent(N,true) indent(S,blank=true) int int(X) items|list join join(S) join(S,'n') last
    length list lower map('upper')|list map('int')|list map(attribute=S)|list max min
    map(attribute='d.e',default=X)|list max(attribute='v') reject|list reject('odd')|list
    rejectattr('d')|list replace(S,S) replace(S,X,N) reverse|list round round(1) round(1,'ceil')
    round(0,'floor') safe select|list select('>',N)|list select('in',X)|list select|first
    selectattr('n','equalto',S)|list selectattr('v','odd')|map(attribute='n')|join sort sort(true)
    sort(attribute='n,v') sort(case_sensitive=true) string sum sum('v',N) title tojson
    tojson(indent=N) tojson(true) tojson(sort_keys=true,separators=(',',':')) trim trim(S)
    truncate(9) truncate(8,true,'~',0) unique|list unique(attribute='n')|list upper wordcount
    batch(2)|list batch(3,X)|list select|length""".split()
METHODS = """strip() strip(S) lstrip() lstrip(S) rstrip(S) split() split(S) split(S,N) split(none,N)
    rsplit() rsplit(S,N) rsplit(none,N) splitlines() splitlines(true) partition(S) rpartition(S)
    startswith(X) endswith(X) startswith(S,N) endswith(S,N,N) removeprefix(S) removesuffix(S)
    find(S) find(S,N,N) rfind(S) index(X) count(X) replace(S,S) replace(S,S,N) join(X) format(X,X)
    lower() upper() title() capitalize() ljust(N) rjust(7,S) center(6) isdigit() isalpha() isalnum()
    isspace() islower() isupper() get(X) get(S,X) keys() values() items() copy() append(X) pop()
    b n A _hidden pop 0""".split()
TESTS = """defined undefined none string mapping boolean integer float number iterable sequence
    callable true false odd even divisibleby(N) lower upper escaped in(X) eq(X) lt(X)""".split()
# fmt: on


def _filled(random, pattern, depth):
    """In an argument list, S, N and X stand for a string, a number and anything."""
    name, parenthesis, rest = pattern.partition("(")
    makers = {
        "S": lambda: random.choice(STRINGS),
        "N": lambda: random.choice(NUMBERS[:7]),
        "X": lambda: expression(random, depth - 1),
    }
    return name + parenthesis + "".join(makers[c]() if c in makers else c for c in rest)


def expression(random, depth):
    if depth <= 0:
        return random.choice(random.choice([STRINGS[:2], STRINGS, NUMBERS, OTHERS, OTHERS[:5]]))
    a, b, c = (expression(random, depth - random.randint(1, 2)) for _ in range(3))
    bounds = [random.choice(["", *NUMBERS[:7]]) for _ in range(3)]
    forms = [
        f"({a})|{_filled(random, random.choice(FILTERS), depth)}",
        f"({a}).{_filled(random, random.choice(METHODS), depth)}",
        f"{a} {random.choice(OPERATORS)} {b}",
        f"({a} is {random.choice(['', 'not '])}{_filled(random, random.choice(TESTS), depth)})",
        f"({a})[{random.choice([*NUMBERS, *STRINGS[:-5]])}]",
        # Jinja folds a constant that cannot be sliced into an undefined value, where others fail.
        f"({a} if text)[{':'.join(bounds[: random.randint(2, 3)])}]",
        f"({a} if {b}{random.choice(['', f' else {c}'])})",
        random.choice(
            [f"(not {a})", f"-{a}", f"[{a}, {b}]", f"{{'k': {a}}}", f"{bounds[0] or 2.5} ** 2"]
        ),
    ]
    return random.choices(forms, [8, 6, 4, 1, 1, 1, 1, 1])[0]


def statements(random, depth, in_loop=False):
    """Blocks that test scopes, loops and whitespace control."""

    def space():
        return random.choice(["", "", " ", "\n", "  \n\t", "\n\n ", "x", "\r\n", "y \n "])

    def tag(text):
        before, after = random.choices(["", "", "", "-", "+"], k=2)
        return f"{space()}{{%{before} {text} {after}%}}{space()}"

    def body(in_loop=in_loop):
        return statements(random, depth - 1, in_loop)

    def value():
        values = ["a", "b", "ns.n", "word", "1", "0", "a ~ b", "ns.n % 2"]
        attribute = random.choice("index0 first last length revindex previtem nextitem".split())
        return random.choice(values + [f"loop.{attribute}"] * 3 * in_loop)

    name = random.choice(["a", "b", "word"])
    simple = [
        lambda: (
            f"{space()}{{{{{random.choice(['', '-', '+'])} {value()} {random.choice(['', '-'])}}}}}"
        ),
        lambda: f"[{{{{ {value()} }}}}]",
        lambda: tag(f"set {name} = {value()}"),
        lambda: tag("set ns.n = ns.n + 1"),
        lambda: space() + random.choice(["{# c #}", "{#- c -#}", "{#+ {{ +#}", "{#-#}"]) + space(),
        lambda: (
            tag(f"if {value()}")
            + tag(random.choice(["break", "continue"]) if in_loop else "set b = 2")
            + tag("endif")
        ),
    ]
    condition = random.choice(["", " if a != 1", " if ns.n < 2"])
    compound = [
        lambda: (
            tag(f"if {value()}")
            + body()
            + tag(f"elif {value()}")
            + body()
            + tag("else")
            + body()
            + tag("endif")
        ),
        lambda: (
            tag(f"for a in {random.choice(['numbers', '[]', 'range(2)'])}{condition}")
            + body(True)
            + random.choice(["", tag("else") + "none"])
            + tag("endfor")
        ),
        lambda: tag(f"set {name}") + body(False) + tag("endset"),
        lambda: tag("filter upper") + body(False) + tag("endfilter"),
        lambda: tag(f"with {name} = {value()}") + body() + tag("endwith"),
        lambda: tag("generation") + body(False) + tag("endgeneration"),
        lambda: tag("macro m(a, c=b)") + body(False) + tag("endmacro") + body() + "{{ m(4) }}",
        lambda: "{% raw %}" + space() + "{{ a }}" + tag("endraw"),
    ]
    makers = simple + (compound if depth > 0 else [])
    return "".join(random.choice(makers)() for _ in range(random.randint(1, 3)))
