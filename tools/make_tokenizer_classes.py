"""Writes src/tokenizer/load/class_table.c: the tokenizer classes that transformers knows.

Run it with the reference release of transformers installed, and without mistral-common.
"""

import textwrap
from collections import defaultdict
from pathlib import Path

import transformers
from transformers.models.auto import tokenization_auto as auto

TARGET = Path(__file__).resolve().parent.parent / "src/tokenizer/load/class_table.c"
GENERIC = "TokenizersBackend"


def resolve(name: str) -> str:
    """The class that AutoTokenizer builds for a name in a file."""
    found = str(getattr(auto.tokenizer_class_from_name(name), "__name__", GENERIC))
    return GENERIC if found == "PythonBackend" else found


def literal(words: set[str]) -> str:
    """The words as one C string, over as many lines as it needs."""
    lines = textwrap.wrap(" ".join(sorted(words)), 90, break_on_hyphens=False)
    return '"' + ' "\n     "'.join(lines) + '"'


def main() -> None:
    aliases: dict[str, set[str]] = defaultdict(set)
    model_types: dict[str, set[str]] = defaultdict(set)
    names = {name for name in dir(transformers) if name.endswith(("Tokenizer", "TokenizerFast"))}
    for model_type, name in auto.TOKENIZER_MAPPING_NAMES.items():
        if name:
            model_types[resolve(name)].add(model_type)
            names.add(name)
    for name in names - {"AutoTokenizer"}:
        aliases[resolve(name)].add(name.removesuffix("Fast"))

    lines = [
        f"/* Made by tools/{Path(__file__).name} from transformers {transformers.__version__}. */",
        '#include "tokenizer/load/classes.h"',
        "",
        "/* clang-format off */",
        "const tkm_known_class tkm_known_classes[] = {",
    ]
    for name in sorted(aliases):
        fields = [f'"{name}"', literal(aliases[name] - {name}), literal(model_types[name])]
        separator = ", " if len(", ".join(fields)) < 90 else ",\n     "
        lines.append("    {" + separator.join(fields) + "},")
    lines += ["    {0},", "};", "", "const char *const tkm_generic_repositories[] = {"]
    lines += [f'    "{pattern}",' for pattern in auto.MODEL_IDS_TO_TOKENIZERS_BACKEND]
    lines += ["    NULL,", "};", "/* clang-format on */", ""]
    TARGET.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
