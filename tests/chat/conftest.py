import datetime

import pytest
import tokenmill


@pytest.fixture(scope="session")
def ours():
    return tokenmill.Tokenizer.from_pretrained("bytes")


@pytest.fixture
def frozen_date(monkeypatch):
    """Stops transformers' clock, and gives the same moment as our `chat_date`."""
    from transformers.utils import chat_template_utils

    class Frozen(datetime.datetime):
        @classmethod
        def now(cls):
            return cls(2024, 2, 29, 7, 8, 9)

    monkeypatch.setattr(chat_template_utils, "datetime", Frozen)
    return "2024-02-29T07:08:09"
