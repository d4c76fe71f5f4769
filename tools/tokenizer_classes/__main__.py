"""Writes src/tokenizer/load/tables/class_table.c: python -m tools.tokenizer_classes [FILE]

Run it with the reference release of transformers installed, and without mistral-common.
"""

import json
import sys
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any

import transformers
from transformers.models.auto import tokenization_auto as auto

from .probe import probe_of
from .stages import Rule, stage_rules, unknown_id_rules
from .tokens import default_rules, extra_token_rules, fixed_setting_rules, piece_rules, reset_rules

TARGET = Path(__file__).resolve().parents[2] / "src/tokenizer/load/tables/class_table.c"
GENERIC = "TokenizersBackend"
# RoFormer splits with jieba, and MLuke renumbers the ids in Python.
UNCOVERED = {"MLukeTokenizer", "RoFormerTokenizer"}
# What probing cannot see: the code that a class runs on decoded text. Luke's only cleans up.
DECODE_FINISHES = {
    "CLIPTokenizer": "CLIP",
    "LasrTokenizer": "CTC",
    "LukeTokenizer": "AS_DECODED",
    "ParakeetTokenizer": "CTC",
    "WhisperTokenizer": "WHISPER",
}


def resolve(name: str) -> str:
    """The class that AutoTokenizer builds for a name in a file."""
    found = str(getattr(auto.tokenizer_class_from_name(name), "__name__", GENERIC))
    return GENERIC if found == "PythonBackend" else found


def literal(text: str) -> str:
    """One C string, over as many lines as it needs."""
    lines = textwrap.wrap(text, 76, break_on_hyphens=False, drop_whitespace=False) or [""]
    return "\n     ".join(json.dumps(line).replace("??", "?\\?") for line in lines)


def describe(cls: Any) -> tuple[list[str], list[Rule]]:
    """The fields of a class that is built on `tokenizers`, and its rules."""
    name = cls.__name__
    assert "_decode" not in vars(cls) or name in DECODE_FINISHES, f"{name} decodes in its own way"
    finish = DECODE_FINISHES.get(name)
    fields = [f".decode_finish = TKM_FINISH_{finish}"] if finish else []
    fields += [".keeps_file = true"] * ("__init__" not in vars(cls))
    if cls.__init__ is transformers.TokenizersBackend.__init__:
        return [".is_covered = true", *fields], []
    probe = probe_of(cls)
    finders = [default_rules, stage_rules, unknown_id_rules, extra_token_rules, reset_rules]
    rules = [rule for find in [*finders, fixed_setting_rules] for rule in find(probe)]
    fields += [f".model = TKM_MODEL_{probe.kind.upper()}"]
    fields += [".pads_left = true"] * (cls.padding_side == "left")
    is_byte_level = any("ByteLevel" in str(rule) for rule in rules if rule[0] == "pre_tokenizer")
    fields += [".byte_level = true"] * is_byte_level
    if vocab_file := cls.vocab_files_names.get("vocab_file"):
        fields += [f'.vocab_file = "{vocab_file}"']
        rules += piece_rules(probe, vocab_file) if vocab_file.endswith(".model") else ()
    return [".is_covered = true", *fields, f".rules = {name}_rules"], rules


class Values:
    """Many classes share a stage, which is then written once."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}

    def name(self, part: str, value: Any) -> str:
        return self.names.setdefault(json.dumps(value), f"{part}_{len(self.names)}")

    def lines(self) -> list[str]:
        return [f"static const char {n}[] =\n     {literal(t)};" for t, n in self.names.items()]


def main() -> None:
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    aliases: dict[str, set[str]] = defaultdict(set)
    model_types: dict[str, set[str]] = defaultdict(set)
    names = {name for name in dir(transformers) if name.endswith(("Tokenizer", "TokenizerFast"))}
    for model_type, name in auto.TOKENIZER_MAPPING_NAMES.items():
        if name:
            model_types[resolve(name)].add(model_type)
            names.add(name)
    for name in names - {"AutoTokenizer"}:
        aliases[resolve(name)].add(name.removesuffix("Fast"))

    values, rule_lines, rows = Values(), [], []
    for name in sorted(aliases):
        cls = auto.tokenizer_class_from_name(name)
        fields, rules = [".is_covered = true"] * (name == GENERIC), list[Rule]()
        if issubclass(cls, transformers.TokenizersBackend) and name not in {GENERIC, *UNCOVERED}:
            fields, rules = describe(cls)
        if rules:
            rule_lines.append(f"static const tkm_class_rule {name}_rules[] = {{")
            rule_lines += [f'    {{"{p}", "{w}", {values.name(p, v)}}},' for p, w, v in rules]
            rule_lines += ["    {0},", "};"]
        words = [literal(" ".join(sorted(w))) for w in (aliases[name] - {name}, model_types[name])]
        lines = [", ".join([f'"{name}"', *words])]
        lines = lines if len(lines[0]) < 90 else [f'"{name}"', *words]
        lines += [", ".join(fields[at : at + 3]) for at in range(0, len(fields), 3)]
        rows.append("    {" + ",\n     ".join(lines) + "},")

    text = [
        f"/* Made by tools/tokenizer_classes from transformers {transformers.__version__}. */",
        '#include "tokenizer/load/classes.h"\n\n/* clang-format off */',
        *values.lines(),
        "",
        *rule_lines,
        "\nconst tkm_tokenizer_class tkm_tokenizer_classes[] = {",
        *rows,
        "    {0},\n};\n\nconst char *const tkm_generic_repositories[] = {",
        *(f'    "{pattern}",' for pattern in auto.MODEL_IDS_TO_TOKENIZERS_BACKEND),
        "    NULL,\n};\n/* clang-format on */\n",
    ]
    (Path(sys.argv[1]) if len(sys.argv) > 1 else TARGET).write_text("\n".join(text))


if __name__ == "__main__":
    main()
