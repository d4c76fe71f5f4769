"""What the tests of training share: corpora, the command, and BpeTrainer as the reference."""

import json
import random
from itertools import islice

from support import corpus_file, run_tokenmill
from tokenizers import Tokenizer, models, pre_tokenizers, trainers


def real_texts(name, count):
    with corpus_file(name).open("rb") as lines:
        return [json.loads(line)["text"][:4000] for line in islice(lines, count)]


def random_words(seed, count, letters="abcdefgh"):
    rng = random.Random(seed)
    return ["".join(rng.choices(letters, k=rng.randint(1, 9))) for _ in range(count)]


def write_corpus(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def saved(folder):
    return json.loads((folder / "tokenizer.json").read_bytes())


def train(folder, *arguments, **options):
    """Gives the command's summary."""
    return run_tokenmill("train-tokenizer", *arguments, "-o", folder, **options).stderr


def assert_as_bpe_trainer(folder, texts):
    """Trains the reference behind the same stages, and compares the merges and every id."""
    ours = saved(folder)
    theirs = Tokenizer.from_file(str(folder / "tokenizer.json"))
    theirs.model = models.BPE()
    trainer = trainers.BpeTrainer(
        vocab_size=len(ours["model"]["vocab"]),
        special_tokens=[token["content"] for token in ours["added_tokens"]],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    theirs.train_from_iterator(texts, trainer)
    model = json.loads(theirs.to_str())["model"]
    assert ours["model"]["merges"] == model["merges"]
    assert ours["model"]["vocab"] == model["vocab"]
