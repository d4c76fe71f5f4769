import pytest
import tokenmill

pytest.register_assert_rewrite("torch_backend.tiny")


@pytest.fixture(scope="session")
def tok():
    return tokenmill.Tokenizer.from_pretrained("bytes")
