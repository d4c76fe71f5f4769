import pytest

WORDS = "the red fox ran over a hill who what un ##s ##ing ##ed ##able . , ? ! ' cafe".split()


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """The folder of a BERT tokenizer that needs no outside data."""
    import transformers

    letters = "abcdefghijklmnopqrstuvwxyz"
    roles = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens = dict.fromkeys([*roles, *WORDS, *letters, *(f"##{letter}" for letter in letters)])
    folder = tmp_path_factory.mktemp("tiny-bert")
    vocab = {token: index for index, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocab, model_max_length=24).save_pretrained(folder)
    return folder
