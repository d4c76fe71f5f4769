"""The template language, against Jinja as transformers sets it up."""

import random
import re
import warnings

import pytest
from chat.conversations import user
from chat.random_templates import VARIABLES, expression, statements
from transformers.utils.chat_template_utils import _cached_compile_jinja_template

MESSAGES = [user("hi")]


def render(ours, source, **variables):
    return ours.apply_chat_template(MESSAGES, chat_template=source, tokenize=False, **variables)


def reference(source):
    with warnings.catch_warnings(action="ignore"):
        try:
            return _cached_compile_jinja_template(source).render(messages=MESSAGES, **VARIABLES)
        except Exception:
            return None


def compare(ours, sources, **options):
    """Returns the shares of the sources that render, and that are refused as unsupported."""
    rendered, unsupported, differences = 0, 0, []
    for source in sources:
        expected, cause = reference(source), None
        try:
            actual = render(ours, source, **VARIABLES, **options)
        except ValueError as error:
            actual, cause = None, str(error)
        except NotImplementedError:
            unsupported += 1
            continue
        rendered += expected is not None
        if actual != expected:
            differences.append(f"{source!r}: {actual!r} ({cause}), not {expected!r}")
    assert not differences, "\n".join(sorted(differences, key=len)[:25])
    return rendered / len(sources), unsupported / len(sources)


@pytest.mark.parametrize("count", [2000, pytest.param(40000, marks=pytest.mark.slow)])
def test_random_expressions(ours, count):
    chance = random.Random(count)
    sources = [f"{{{{ [{expression(chance, 1 + i % 3)}] }}}}" for i in range(count)]
    rendered, unsupported = compare(ours, sources)
    assert rendered > 0.3
    assert unsupported < 0.02


@pytest.mark.parametrize("count", [250, pytest.param(4000, marks=pytest.mark.slow)])
def test_random_statements_and_whitespace(ours, count):
    chance = random.Random(count)
    start = "{% set ns = namespace(n=0) %}"
    rendered, unsupported = compare(ours, [start + statements(chance, 2) for _ in range(count)])
    assert rendered > 0.9
    assert unsupported == 0


CORNERS = r"""
{{ 'a' "b" '\x41\u00e9\U0001F34B\101\q\é\'' }}{{ 0x1F }}{{ 0b1_0 }}{{ 1_000 }}{{ 1.5E3 }}{{ 00 }}
{{ [1e15, 1e16, 0.0001, 0.00001, 123456.789, -0.0, 1/3, 5e-324, 1.7976931348623157e308] }}
{{ [7 // -2, -7 % 3, 7.5 // -2, -7.5 % 2, 2 ** 3 ** 2, 2 ** -1, -2 ** 2, 1 < 2 < 2] }}
{{ {'a': {'b': 1}} }}{{ 1, 2 }}{{ (1,) }}{{ () }}{{ [1, 2,] }}{{ numbers.0 }}{{ [[5]].0.0 }}
{{ "'\x00\x7f\x85\xa0\u200b\ue000" | list }}{{ ['\x7f\x1f🍋'] | tojson(ensure_ascii=true) }}
{{ {1: 2, none: 3, true: 4, 2.5: []} | tojson(indent='\t') }}{{ 'nan' | float | tojson }}
{{ 'a<' | safe + '<' }}{{ '<' + 'a' | safe ~ '<' }}{{ ('<' | safe).join(['<', '>']) }}
{{ '{1}{0!r}{{}}{x:>5}{2:.2f}{2:07.1f}'.format('a', 'b', -2.675, x='é') }}{{ '%(b)03d%%' % table }}
{% macro f(a, b=a) %}{{ [a, b, varargs, kwargs] }}{% endmacro %}{{ f(1) }}{{ f(1, 2, 3, z=4) }}
{% macro f(a) %}{% endmacro %}{{ f(1, 2) }}
{% macro f(a) %}{% endmacro %}{{ f(b=2) }}
{% macro f(n) %}{{ n }}{{ f(n - 1) if n }}{% endmacro %}{{ f(30) }}
{% macro f() %}<{{ caller(3) }}>{% endmacro %}{% call(x) f() %}{{ x }}{{ word }}{% endcall %}
{% for x in [[1, [2]], 3] recursive %}{{ loop(x) if x is iterable else x ~ loop.depth }}{% endfor %}
{% for x in numbers %}{{ loop.cycle('a', 'b') }}{{ loop.changed(x > 1) }}{% endfor %}
{% for a, (b, c) in [(1, 'xy')] %}{{ c }}{% endfor %}{% set a, b = 1, 2 %}{{ b }}
{% for a, b in [(1, 2, 3)] %}{% endfor %}
{% set g = numbers | select %}{{ g | first }}{{ 1 in g }}{{ g | list }}{{ g | list }}{{ 1 if g }}
{% set x | upper | trim %} a {% endset %}{{ x }}{% print x %}{% if 1: %}b{% endif %}
{% set ns = namespace({'a': 1}, b=2) %}{% set ns.a, ns._c = 3, 4 %}{{ [ns.a, ns['b'], ns._c] }}
{% set table.b = 1 %}
{% for x in [1] %}{{ word }}{% endfor %}{% set word = 1 %}
{% for y in [1, 2] %}{% for x in [1] %}<{{ word }}>{% endfor %}{% set word = 1 %}{% endfor %}
{% with %}{% for x in [1] %}<{{ word }}>{% endfor %}{% set word = 1 %}{% endwith %}{{ word }}
{% with %}{% with %}<{{ word }}>{% endwith %}{% if 1 %}{% set word = 1 %}{% endif %}{% endwith %}
{{ dict(table, b=2) | length }}{{ range(5, 0, -2) | list }}{{ wide == wide.copy() }}{{ wide.key19 }}
{{ dict(wide, key3=0, key4=0).key4 }}{{ table | attr('b') }}{{ table.items is callable }}
{% if false %}{{ 1 | unheard_of }}{% endif %}{{ 1 | unheard_of if false }}
{% for x in [] %}{{ 1 | unheard_of }}{% endfor %}
{{ ''.__class__ }}{{ messages.__len__ is defined }}{{ range.__globals__ is defined }}
{{ range(100001) | length }}
{% break %}
{% if true %}
{% endif %}
{% do 1 %}
{{ 1 +
{{ 'a }}
{{ [1) }}
{{ 01 }}
{# open
{% raw %}a
{{ f(a=1, 2) }}
{% set true = 1 %}
{{ strftime_now('%d %b %Y, %A %-d %B %H:%M:%S %j %z%% é') }}
""".strip().splitlines()


def test_corners(ours, frozen_date):
    rendered, unsupported = compare(ours, CORNERS, chat_date=frozen_date)
    assert rendered > 0.5
    assert unsupported == 0


def test_case_of_every_cased_character(ours):
    cased = [c for c in map(chr, range(0x1F200)) if c.islower() or c.istitle()]
    source = "{% for c in cased %}{{ c | upper }}{{ c | lower }}{{ c | capitalize }}{% endfor %}"
    expected = "".join(c.upper() + c.lower() + c.capitalize() for c in cased)
    assert render(ours, source, cased=cased) == expected


def test_numbers_from_json_print_as_in_python(ours):
    chance = random.Random(1)
    numbers = [chance.uniform(-1, 1) * 10.0 ** chance.randint(-30, 30) for _ in range(300)]
    numbers += [
        2**63,
        -(2**63),
        10**30,
        float("inf"),
        -float("inf"),
        float("nan"),
        *(2.0**n for n in range(-99, 99)),
    ]
    assert render(ours, "{{ numbers }}", numbers=numbers) == str(numbers)


@pytest.mark.parametrize(
    ("source", "exception", "message"),
    [
        ("a\n{% include 'x' %}", NotImplementedError, "line 2: the tag 'include' is not supported"),
        ("\n\n{{ 'a' | wordwrap }}", NotImplementedError, "line 3: 'wordwrap' is not supported"),
        ("{{ 2 ** 70 }}", NotImplementedError, "an integer past 64 bits"),
        ("{{ 1 }}\n{{ a.b }}", ValueError, "line 2: 'a' is undefined"),
        ("\r\n{{ raise_exception('No ' ~ 1) }}", ValueError, "line 2: No 1"),
        ("{% if 1 %}\n{% endfor %}", ValueError, "line 2: expected 'endif', found 'endfor'"),
        ("x" * 2**20 + "x", ValueError, "limited to 1 MiB"),
        ("{{ " + "(" * 5000 + " }}", ValueError, "more than 256 deep"),
        ("{{ " + "not " * 5000 + " }}", ValueError, "more than 256 deep"),
        ("{% if 1 %}" * 5000, ValueError, "more than 256 deep"),
        ("{{ 1" + " | abs" * 5000 + " }}", ValueError, "more than 256 deep"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", ValueError, "more than 256 deep"),
        (
            "{% set r = range(99999) %}" + "{% for a in r %}" * 2 + "{% endfor %}" * 2,
            ValueError,
            "steps",
        ),
        ("{{ ('a' * 9999) * 10 ** 12 }}", ValueError, "writes more than 16 MiB"),
        (
            "{% for i in range(999) %}{% set a = 'a' * 999 * 999 %}{% endfor %}",
            ValueError,
            "needs more than 256 MiB",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_and_limits(ours, source, exception, message):
    with pytest.raises(exception, match=re.escape(message)):
        render(ours, source)


def test_a_dict_is_unpacked_into_arguments(ours):
    macro = "{% macro f(a, b=2) %}{{ a }}{{ b }}{% endmacro %}"
    calls = [
        "dict({'a': 1}, **{'b': 2})",
        "dict(**{'b': 2}, a=1)",
        "f(1, **{'b': 3})",
        "f(**{})",
        "[1, 2] | join(**{'d': '-'})",
        "f(a=1, **{'a': 3})",
        "f(**[1])",
        "f(**{1: 2})",
        "f(**{'a': 1}, 2)",
    ]
    assert compare(ours, [macro + "{{ " + call + " }}" for call in calls]) == (4 / 9, 0)
