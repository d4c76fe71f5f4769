"""Running the command on texts in every way, and explaining the first difference."""

import itertools
import json
import os
import subprocess

from conformance.reference import ASPECTS, DIGEST_SIZE, digest, numbers_digest
from support import BUILD, run_tokenmill


def ways_to_encode():
    """Each instruction set of this machine, and then PCRE2 in place of the tuned splitters."""
    ways = [{"TOKENMILL_ISA": isa} for isa in ("scalar", "avx2", "avx512", "neon")]
    works = [run_tokenmill("encode", "-t", "bytes", env=env, status=None) for env in ways]
    available = [env for env, result in zip(ways, works, strict=True) if result.returncode == 0]
    assert available, works[0].stderr
    return [*available, {"TOKENMILL_SPLITTER": "general"}]


def write_texts(path, texts):
    with open(path, "w", encoding="utf-8") as lines:
        lines.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    return path


def output_lines(arguments, env):
    command = [BUILD / "tokenmill", *map(str, arguments), "--jsonl"]
    with subprocess.Popen(command, env={**os.environ, **env}, stdout=subprocess.PIPE) as process:
        yield from process.stdout
    assert process.returncode == 0, command


def text_digest(line):
    return digest(json.loads(line)["text"].encode())


def shrink(text, differs):
    """A short part of `text` on which `differs` still holds."""
    size = len(text) // 2
    while size > 0:
        rests = (text[:at] + text[at + size :] for at in range(0, len(text), size))
        shorter = next(filter(differs, rests), None)
        text, size = (text, size // 2) if shorter is None else (shorter, min(size, len(shorter)))
    return text


class Comparison:
    """`flags` name the tokenizer. `expected` holds Reference.digests() of the texts in `path`."""

    def __init__(self, flags, reference, path, expected):
        self.flags, self.reference, self.path, self.expected = flags, reference, path, expected

    def both_results(self, aspect, text, env):
        (result,) = self.reference.results([text])
        if aspect == "decoded":
            command, record, key = ["decode"], {"ids": result["ids"]}, "text"
        else:
            command = ["encode", "--offsets"] if aspect == "offsets" else ["encode"]
            record, key = {"text": text}, aspect
        line = run_tokenmill(*command, "--jsonl", *self.flags, input=json.dumps(record), env=env)
        ours, theirs = json.loads(line.stdout), json.loads(json.dumps(result[aspect]))
        if aspect == "offsets":
            return [ours["ids"], ours[key]], [result["ids"], theirs]
        return ours[key], theirs

    def explain(self, aspect, index, env):
        def differs(text):
            ours, theirs = self.both_results(aspect, text, env)
            return ours != theirs

        with open(self.path, "rb") as lines:
            text = json.loads(next(itertools.islice(lines, index, None)))["text"]
        if not differs(text):
            return f"{aspect} of text {index} differ with {env}, but only after the texts before it"
        text = shrink(text, differs)
        ours, theirs = self.both_results(aspect, text, env)
        return f"{aspect} of {text!a} with {env} {self.flags}: {ours!a}, expected {theirs!a}"

    def check(self, aspect, lines, env):
        line_digest = text_digest if aspect == "decoded" else numbers_digest
        first = ASPECTS.index(aspect) * DIGEST_SIZE
        places = range(first, len(self.expected), len(ASPECTS) * DIGEST_SIZE)
        for index, (line, at) in enumerate(zip(lines, places, strict=True)):
            if line_digest(line) != self.expected[at : at + DIGEST_SIZE]:
                raise AssertionError(self.explain(aspect, index, env))

    def run(self, scratch, ways):
        """Compares every aspect, and returns the number of texts."""
        ids = scratch / "ids.jsonl"
        encode = ["encode", *self.flags, self.path]
        for env in ways:
            with open(ids, "wb") as out:
                out.writelines(output_lines(encode, env))
            with open(ids, "rb") as lines:
                self.check("ids", lines, env)
        self.check("offsets", output_lines([*encode, "--offsets"], {}), {})
        self.check("decoded", output_lines(["decode", *self.flags, ids], {}), {})
        ids.unlink()
        return len(self.expected) // (len(ASPECTS) * DIGEST_SIZE)


def compare(flags, reference, texts, scratch, ways=({},)):
    path = write_texts(scratch / "texts.jsonl", texts)
    return Comparison(flags, reference, path, reference.digests(texts)).run(scratch, ways)
