"""--extend keeps every id, and adds only tokens that text can reach."""

import json

import pytest
import tokenmill
from support import tokenizer_folder
from tokenizers import Tokenizer
from train.training import random_words, real_texts, saved, train, write_corpus

SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in ("gpt2", "llama3", "qwen3")]


def test_extending_is_training_on(tmp_path):
    corpus = write_corpus(tmp_path / "corpus.jsonl", [" ".join(random_words(1, 5000))])
    train(tmp_path / "small", corpus, "--vocab-size", 500)
    train(tmp_path / "large", corpus, "--vocab-size", 1500)
    train(tmp_path / "extended", corpus, "--vocab-size", 1500, "--extend", tmp_path / "small")
    assert saved(tmp_path / "extended")["model"] == saved(tmp_path / "large")["model"]


@pytest.mark.parametrize("name", ["gpt-neox", "llama2", *SLOW])
def test_old_tokens_keep_their_ids_and_new_ones_are_reached(tmp_path, name):
    from transformers import AutoTokenizer

    texts, out = real_texts("multilingual", 150), tmp_path / "out"
    old = tokenmill.Tokenizer.from_pretrained(tokenizer_folder(name))
    size = len(old) + 1500
    new = tokenmill.train_tokenizer(
        iter(texts), out, extend=old, vocab_size=size, special_token="<new>"
    )
    theirs = AutoTokenizer.from_pretrained(out)
    old_vocab, vocab = old.get_vocab(), theirs.get_vocab()
    assert len(new) == len(theirs) == size
    assert old_vocab.items() <= vocab.items()
    assert new.chat_template == old.chat_template

    # Whole words that are looked up would hide a token that no merge makes.
    described = saved(out)
    described["model"]["ignore_merges"] = False
    model = Tokenizer.from_str(json.dumps(described)).model
    for token in vocab.keys() - old_vocab.keys() - {"<new>"}:
        assert [piece.id for piece in model.tokenize(token)] == [vocab[token]]

    before, after = old(texts)["input_ids"], new(texts)["input_ids"]
    assert after == theirs(texts)["input_ids"]
    assert new.batch_decode(after) == old.batch_decode(before)
    assert sum(map(len, after)) < 0.95 * sum(map(len, before))
