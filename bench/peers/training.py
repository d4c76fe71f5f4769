"""A peer trains byte-level BPE, and the vocabulary's size is printed: PEER CORPUS SIZE PATTERN OUT.

gigatoken reads the file itself and always splits as GPT-2 does. `tokenizers` also saves to OUT.
"""

import json
import sys
from collections.abc import Iterator

END_OF_TEXT = "<|endoftext|>"


def texts(corpus: str) -> Iterator[str]:
    with open(corpus, "rb") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def with_gigatoken(corpus: str, size: int) -> int:
    import gigatoken

    source = gigatoken.JsonlFileSource([corpus], field="text")
    return len(gigatoken.train_bpe(source, size, [END_OF_TEXT])[0])


def with_rustbpe(corpus: str, size: int, pattern: str) -> int:
    import rustbpe

    tokenizer = rustbpe.Tokenizer()
    tokenizer.train_from_iterator(texts(corpus), size - 1, pattern=pattern)
    return int(tokenizer.vocab_size) + 1


def with_tokenizers(corpus: str, size: int, pattern: str, output: str) -> int:
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(pattern), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.add_special_tokens([END_OF_TEXT])
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[END_OF_TEXT],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts(corpus), trainer)
    tokenizer.save(output)
    return int(tokenizer.get_vocab_size())


def main() -> None:
    peer, corpus, size, pattern, output = sys.argv[1:]
    if peer == "gigatoken":
        print(with_gigatoken(corpus, int(size)))
    elif peer == "rustbpe":
        print(with_rustbpe(corpus, int(size), pattern))
    else:
        print(with_tokenizers(corpus, int(size), pattern, output))


if __name__ == "__main__":
    main()
