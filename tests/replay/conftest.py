import itertools

import pytest


@pytest.fixture
def save(tmp_path):
    """Writes an object with torch.save, and returns the file's path."""
    import torch

    numbers = itertools.count()

    def write(content, legacy=False, protocol=2):
        path = tmp_path / f"recording-{next(numbers)}.pt"
        torch.save(
            content, path, pickle_protocol=protocol, _use_new_zipfile_serialization=not legacy
        )
        return path

    return write
