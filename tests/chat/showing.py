"""Conversations as text, with ⟦ ⟧ around the trained tokens."""

import functools
import importlib.util
import json
from itertools import groupby
from pathlib import Path

import tokenmill
from chat.conversations import template_file
from pack.packing import rows
from support import run_tokenmill, tokenizer_folder


def source_of(name):
    return name if name == "bytes" else tokenizer_folder(name)


@functools.cache
def loaded(name):
    return tokenmill.Tokenizer.from_pretrained(source_of(name))


def trl_templates():
    return Path(importlib.util.find_spec("trl").origin).parent / "chat_templates"


def template_flags(template):
    """`template` is a published one's name, "trl/NAME", a path, or None for the tokenizer's own."""
    if isinstance(template, str):
        name = template.removesuffix(".jinja")
        is_of_trl = name.startswith("trl/")
        template = trl_templates() / f"{name[4:]}.jinja" if is_of_trl else template_file(name)
    return ["--chat-template", template] if template else []


def encode_flags(name, template, records, *flags, status=0):
    result = run_tokenmill(
        *("encode", "-t", source_of(name), "--chat", *template_flags(template), *flags),
        input="".join(json.dumps(record) + "\n" for record in records),
        status=status,
    )
    return result.stderr if status else result.stdout


def shown(template, record, *flags, name="bytes", status=0):
    """What `encode --chat --show` prints of one record, or its error."""
    return encode_flags(name, template, [record], "--show", *flags, status=status)[:-1]


def marked_rows(name, output):
    def text(pairs, is_trained):
        decoded = loaded(name).decode([id for id, _ in pairs], clean_up_tokenization_spaces=False)
        return f"⟦{decoded}⟧" if is_trained else decoded

    return [
        "".join(
            text(run, kept) for kept, run in groupby(zip(*row, strict=True), lambda t: t[1] >= 0)
        )
        for row in zip(rows(output), rows(output, column="labels"), strict=True)
    ]
