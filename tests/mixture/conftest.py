import pytest
from mixture.sources import numbered


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """w2 and w3 go on where w ends."""
    root = tmp_path_factory.mktemp("sources")
    sizes = {"w": (0, 70), "w2": (70, 30), "w3": (100, 1), "c": (0, 23), "m": (0, 5)}
    return {name: numbered(root / name, name[0], *size) for name, size in sizes.items()}
