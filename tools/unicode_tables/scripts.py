"""The groups of characters that the UnicodeScripts pre-tokenizer keeps together."""

from tokenizers import pre_tokenizers

from . import emit
from .probe import SCALARS, by_code_point

HEADER = "unicode/scripts.h"


def generate() -> str:
    split = pre_tokenizers.UnicodeScripts().pre_tokenize_str
    # A character that goes with any script gives no word by itself.
    known = "".join(c for c in SCALARS if split(c))
    examples: list[str] = []
    groups = []
    for run, _ in split(known):
        same = next((example for example in examples if len(split(example + run[0])) == 1), run[0])
        if same not in examples:
            examples.append(same)
        groups.append((examples.index(same) + 1, run))
    return emit.counted("uint32_t", "tkm_script_run", emit.run_entries(by_code_point(groups)))
