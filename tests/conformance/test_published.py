"""Published tokenizers give the reference's ids, offsets and decoded text."""

import functools
import json

import pytest
from conformance.compare import Comparison, compare, write_texts
from conformance.reference import SHARED_TOKENIZERS, TOKENIZERS, folder_of, reference_of
from conformance.texts import (
    CORPORA,
    SUITES,
    corpus_sample,
    mixed_texts,
    scalar_sample,
    whole_suite,
)
from support import ROOT, SHARED, corpus_file, run_tokenmill, shared_file


@functools.cache
def quick_texts():
    """Without the outside data, the hub's tokenizers are still compared, on other text."""
    texts = scalar_sample() + (ROOT / "README.md").read_text().split("\n\n")
    if SHARED.exists():
        texts += [case["text"] for case in cases()]
        texts += [text for corpus in CORPORA for text in corpus_sample(corpus)]
    return texts


def cases():
    with open(shared_file("cases/encode.jsonl"), "rb") as lines:
        return [json.loads(line) for line in lines]


WITHOUT_CASES = ["gpt-neox", "smollm2", "mistral-nemo", "falcon"]


@pytest.mark.parametrize("name", [name for name in SHARED_TOKENIZERS if name not in WITHOUT_CASES])
def test_recorded_cases(name, ways):
    own = [case for case in cases() if case["tokenizer"] == name]
    assert own
    lines = "".join(json.dumps(case) + "\n" for case in own)

    def run(command, key, env):
        out = run_tokenmill(command, "--jsonl", "-t", folder_of(name), input=lines, env=env).stdout
        return [json.loads(line)[key] for line in out.split("\n")[:-1]]

    for env in ways:
        assert run("encode", "ids", env) == [case["ids"] for case in own], env
    assert run("decode", "text", {}) == [case["decoded"] for case in own]


@pytest.mark.parametrize("name", TOKENIZERS)
def test_slice(name, ways, tmp_path):
    reference = reference_of(name)
    texts = quick_texts() + mixed_texts(name, 400, reference.added_tokens())
    assert compare(["-t", folder_of(name)], reference, texts, tmp_path, ways) == len(texts)


@pytest.mark.slow
@pytest.mark.parametrize("name", TOKENIZERS)
def test_many_mixed_texts(name, ways, tmp_path):
    reference = reference_of(name)
    texts = mixed_texts(f"many {name}", 10_000, reference.added_tokens())
    assert compare(["-t", folder_of(name)], reference, texts, tmp_path, ways) == len(texts)


@pytest.fixture(scope="module")
def scalars_file(tmp_path_factory):
    return write_texts(tmp_path_factory.mktemp("scalars") / "texts.jsonl", whole_suite("scalars"))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "suite"), [(n, s) for n in TOKENIZERS for s in SUITES])
def test_whole_suite(name, suite, ways, tmp_path, request):
    request.node.user_properties.append(("conformance", (name, suite)))
    path = request.getfixturevalue("scalars_file") if suite == "scalars" else corpus_file(suite)
    reference = reference_of(name)
    comparison = Comparison(
        ["-t", folder_of(name)], reference, path, reference.cached_digests(suite)
    )
    assert comparison.run(tmp_path, ways) > 1000
