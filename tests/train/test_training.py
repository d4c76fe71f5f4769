"""train-tokenizer gives BpeTrainer's merges, from whatever pack reads."""

import base64
import json
import random
import re

import pytest
import tokenmill
from support import run_sanitized, run_tokenmill, tokenizer_folder
from train.training import (
    assert_as_bpe_trainer,
    random_words,
    real_texts,
    saved,
    train,
    write_corpus,
)


@pytest.fixture(scope="module")
def texts():
    return [text for name in ("english", "code", "multilingual") for text in real_texts(name, 40)]


@pytest.fixture
def corpus(tmp_path, texts):
    return write_corpus(tmp_path / "corpus.jsonl", texts)


@pytest.fixture
def words(tmp_path):
    return write_corpus(tmp_path / "words.jsonl", [" ".join(random_words(1, 2000))])


@pytest.mark.parametrize("pattern", [None, "gpt2", "o200k", r"\p{L}{1,5}|\s+"])
def test_merges_and_ids_are_those_of_bpe_trainer(tmp_path, corpus, texts, pattern):
    flags = ["--split-pattern", pattern] if pattern else []
    train(tmp_path / "out", corpus, "--vocab-size", 5000, "--special-token", "<pad>", *flags)
    assert len(saved(tmp_path / "out")["model"]["vocab"]) == 5000
    assert_as_bpe_trainer(tmp_path / "out", texts)


@pytest.mark.parametrize("seed", range(12))
def test_ties_and_runs_go_as_in_bpe_trainer_up_to_the_last_pair(tmp_path, seed):
    rng = random.Random(seed)
    letters = rng.choice(["a", "ab", "aab", "ab \n", "aé1", "abc<>"])
    texts = ["".join(rng.choices(letters, k=rng.randint(0, 200))) for _ in range(30)]
    with pytest.raises(ValueError, match="too small for 100000 tokens") as refusal:
        tokenmill.train_tokenizer(iter(texts), tmp_path / "out", vocab_size=100_000)
    assert not list(tmp_path.iterdir())
    largest = int(re.search(r"vocab_size=(\d+)", str(refusal.value))[1])
    tokenmill.train_tokenizer(iter(texts), tmp_path / "out", vocab_size=largest)
    assert_as_bpe_trainer(tmp_path / "out", texts)


def test_threads_and_the_cuts_of_a_huge_document_change_nothing(tmp_path, texts):
    document = "\n".join(texts)
    (tmp_path / "all.txt").write_bytes(document.replace("\r", "").encode())
    for threads, chunk in ((1, 1 << 22), (5, 700)):
        flags = ["--vocab-size", 3000, "-j", threads]
        environment = {"TOKENMILL_CHUNK_BYTES": str(chunk)}
        summary = train(tmp_path / str(threads), tmp_path / "all.txt", *flags, env=environment)
        assert "1 document," in summary
    assert saved(tmp_path / "1") == saved(tmp_path / "5")
    assert_as_bpe_trainer(tmp_path / "5", [document.replace("\r", "")])


def test_a_special_token_in_the_text_teaches_nothing(tmp_path):
    parts = random_words(2, 500)
    joined = tokenmill.train_tokenizer(iter(["<|endoftext|>".join(parts)]), vocab_size=400)
    assert joined.get_vocab() == tokenmill.train_tokenizer(iter(parts), vocab_size=400).get_vocab()
    assert joined.eos_token == "<|endoftext|>"


def test_past_the_memory_counts_spill_and_the_rarest_words_go(tmp_path):
    common = random_words(3, 3000, "abcd")
    rare = [f" {word}{other}" for word in random_words(4, 1000, "mnopq") for other in
            random_words(5, 800, "rstuvwxyz")]  # fmt: skip
    # Each common word comes back after a thread's table has been emptied.
    lines = [" " + " ".join(common) + "".join(rare[i::40]) for i in range(40)]
    corpus = write_corpus(tmp_path / "corpus.jsonl", lines)
    flags = [corpus, "--vocab-size", 2000]
    summary = train(tmp_path / "tight", *flags, "--memory", "72MiB")
    assert "temporary file" in summary
    counts = re.findall(r"([\d,]+) (?:distinct|rarer) words", summary)
    kept, left_out = (int(count.replace(",", "")) for count in counts)
    assert kept + left_out == len(set(rare)) + len(set(common))
    assert left_out > kept > len(common)
    vocab = saved(tmp_path / "tight")["model"]["vocab"]
    assert {"Ġa", "Ġab", "Ġdd"} <= vocab.keys()

    for threads in (1, 2):
        order = lines[::-1] if threads == 1 else lines
        flags[0] = write_corpus(corpus, order)
        assert "left out" in train(
            tmp_path / str(threads), *flags, "--memory", "112MiB", "-j", threads
        )
    assert saved(tmp_path / "1") == saved(tmp_path / "2")


def test_stages_apply_and_held_out_sources_do_not_train(tmp_path):
    kept = [" ".join(random_words(seed, 300)) for seed in range(5)]
    records = [{"text": text, "good": True} for text in [*kept, kept[0], kept[0]]]
    records.append({"text": "zzz " * 900, "good": False})
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    write_corpus(tmp_path / "b.jsonl", ["yyy " * 900])
    recipe = {
        "tokenizer": "no/such-tokenizer",
        "length": 64,
        "dedup": "exact",
        "vocab_size": 600,
        "sources": {"a": {"inputs": ["a.jsonl"], "where": "good"}, "b": {"inputs": ["b.jsonl"]}},
        "splits": {"train": {"from": "a"}, "validation": {"from": "b"}},
    }
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    summary = train(tmp_path / "out", "--recipe", tmp_path / "recipe.yaml")
    assert "dedup removed 2 documents" in summary
    assert_as_bpe_trainer(tmp_path / "out", kept)


def test_weights_are_shares_of_bytes_and_counts_pass_32_bits(tmp_path):
    # A count of 70,000 times the least factor of a blend is above 2^32.
    large = [" ".join(random_words(6, 4000))[:10_000] + " x" * 70_000] * 2
    small = [" ".join(random_words(7, 9000, "efghij"))[:30_000]]
    write_corpus(tmp_path / "large.jsonl", large)
    write_corpus(tmp_path / "small.jsonl", small)
    recipe = {
        "sources": {name: {"inputs": [tmp_path / f"{name}.jsonl"]} for name in ("large", "small")},
        "splits": {"train": {"blend": {"large": 10, "small": 3}}},
    }
    tokenmill.train_tokenizer(recipe=recipe, output=tmp_path / "out", vocab_size=1500)
    assert_as_bpe_trainer(tmp_path / "out", large + small * 3)


def test_conversations_train_on_what_is_said():
    chats = [[{"role": "user", "content": word}] for word in random_words(8, 400)]
    vocab = tokenmill.train_tokenizer(chats, chat=True, vocab_size=330).get_vocab()
    learned = [token for token, number in vocab.items() if number > 256]
    assert all(set(token) <= set("abcdefgh") for token in learned)


@pytest.mark.parametrize("name", ["gpt2", "llama3", "qwen3", "falcon", "deepseek-v3"])
def test_like_splits_as_the_other_does(tmp_path, corpus, texts, name):
    train(tmp_path / "out", corpus, "--vocab-size", 3000, "--like", tokenizer_folder(name))
    assert_as_bpe_trainer(tmp_path / "out", texts)


def test_the_folders_load_in_transformers_with_our_ids(tmp_path, corpus, texts):
    from transformers import AutoTokenizer

    llama3 = tokenizer_folder("llama3")
    train(tmp_path / "plain", corpus, "--vocab-size", 2000)
    train(tmp_path / "like", corpus, "--vocab-size", 2000, "--like", llama3)
    odd = [*texts[::10], " a  b .\r\n\x00\U0001f99c é <|endoftext|><|eot_id|>"]
    for name in ("plain", "like"):
        ours = tokenmill.Tokenizer.from_pretrained(tmp_path / name)
        theirs = AutoTokenizer.from_pretrained(tmp_path / name)
        assert len(ours) == len(theirs) == 2000
        assert ours(odd)["input_ids"] == theirs(odd)["input_ids"]
        assert ours.eos_token_id == theirs.eos_token_id is not None
        facts = json.loads(run_tokenmill("inspect", tmp_path / name, "--json").stdout)
        assert facts["tokenizer"]["splitter"] == "llama3"
        if name == "plain":
            assert theirs.batch_decode(theirs(odd)["input_ids"]) == odd
    original = tokenmill.Tokenizer.from_pretrained(llama3)
    chat = [{"role": "user", "content": "Hi"}]
    rendered = original.apply_chat_template(chat, tokenize=False)
    assert theirs.apply_chat_template(chat, tokenize=False) == rendered
    assert ours.tokenize("", add_special_tokens=True) == original.tokenize(
        "", add_special_tokens=True
    )


def test_train_new_from_iterator_gives_the_tokenizer_of_transformers(texts):
    from transformers import AutoTokenizer

    batches = [texts[:50], texts[50:]]
    ours, theirs = (
        loader.from_pretrained(tokenizer_folder("gpt2")).train_new_from_iterator(
            iter(batches), 1500, new_special_tokens=["<pad>"], show_progress=False
        )
        for loader in (tokenmill.Tokenizer, AutoTokenizer)
    )
    assert ours.get_vocab() == theirs.get_vocab()
    assert ours(texts[0])["input_ids"] == theirs(texts[0])["input_ids"]


def test_exported_ranks_give_the_same_ids_in_tiktoken(tmp_path, corpus, texts):
    import tiktoken

    train(tmp_path / "out", corpus, "--vocab-size", 3000)
    path = tmp_path / "out.tiktoken"
    run_tokenmill("export", tmp_path / "out", "-o", path)
    assert "--overwrite" in run_tokenmill("export", tmp_path / "out", "-o", path, status=1).stderr
    lines = map(bytes.split, path.read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    pattern = saved(tmp_path / "out")["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    theirs = tiktoken.Encoding("t", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    unseen = real_texts("english", 60)[40:]
    expected = tokenmill.Tokenizer.from_pretrained(tmp_path / "out")(unseen)["input_ids"]
    assert [theirs.encode(text) for text in unseen] == expected
    reloaded = tokenmill.Tokenizer.from_pretrained(path, split_pattern="llama3")
    assert reloaded(unseen)["input_ids"] == expected


def test_blending_extending_and_comparing_under_the_sanitizers(tmp_path, corpus, words):
    sources = {path.stem: {"inputs": [str(path)]} for path in (corpus, words)}
    recipe = {"sources": sources, "splits": {"train": {"blend": {"corpus": 2, "words": 1}}}}
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    first, second = tmp_path / "first", tmp_path / "second"
    reading = ["--recipe", tmp_path / "recipe.yaml"]
    run_sanitized("train-tokenizer", *reading, "--vocab-size", "20k", "-o", first)
    run_sanitized("train-tokenizer", corpus, "--vocab-size", "21k", "--extend", first, "-o", second)
    run_sanitized("export", second, "-o", tmp_path / "second.tiktoken")
    counted = run_sanitized("count", *reading, "-t", first, "-t", second, "--json").stdout
    before, after = (result["tokens"] for result in json.loads(counted))
    assert after <= before - 1000


def test_progress_is_reported_and_can_stop_the_run(tmp_path, words):
    def stop_merging(progress):
        if progress.stage == "merging":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tokenmill.train_tokenizer(words, tmp_path / "out", vocab_size=500, progress=stop_merging)
    assert list(tmp_path.iterdir()) == [words]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--algorithm", "unigram"], "Unigram cannot be trained"),
        (["--algorithm", "wordpiece"], "WordPiece cannot be trained"),
        (["--like", "t5"], "is a Unigram tokenizer"),
        (["--extend", "bert-base-uncased"], "is a WordPiece tokenizer"),
        (["--like", "llama2"], "is not byte-level"),
        (["--extend", "clip"], "end_of_word_suffix"),
        (["--extend", "gpt2"], "has 50257 tokens already"),
        (["--vocab-size", "256"], "are 257 tokens already"),
        (["--vocab-size", "3M"], "limited to 2097151 ids"),
        (["--special-token", "§"], "spells a byte"),
    ],
)
def test_what_cannot_be_trained_is_refused_by_name(tmp_path, words, flags, message):
    if flags[0] in ("--like", "--extend"):
        flags = [flags[0], tokenizer_folder(flags[1])]
    size = [] if "--vocab-size" in flags else ["--vocab-size", 300]
    assert message in train(tmp_path / "out", words, *size, *flags, status=None)
    assert list(tmp_path.iterdir()) == [words]


def test_only_a_tokenizer_is_overwritten_and_only_when_asked(tmp_path, words):
    out = tmp_path / "out"
    train(out, words, "--vocab-size", 300)
    assert "--overwrite" in train(out, words, "--vocab-size", 310, status=1)
    train(out, words, "--vocab-size", 310, "--overwrite")
    (out / "model.safetensors").write_text("weights")
    assert "model.safetensors" in train(out, words, "--vocab-size", 320, "--overwrite", status=1)
    assert len(saved(out)["model"]["vocab"]) == 310


@pytest.mark.parametrize("name", ["tokenizer_corpus.txt", ".notes.txt", "vocab.json.txt"])
def test_overwriting_spares_files_that_only_look_like_a_tokenizers(tmp_path, name):
    (tmp_path / "a.txt").write_text("red fox")
    command = ["train-tokenizer", "a.txt", "--vocab-size", 258, "-o", "out", "--overwrite"]
    run_tokenmill(*command, cwd=tmp_path)
    run_tokenmill(*command, cwd=tmp_path)
    (tmp_path / "out" / name).write_text("mine")
    assert f"holds {name}" in run_tokenmill(*command, cwd=tmp_path, status=1).stderr
    assert (tmp_path / "out" / name).read_text() == "mine"
