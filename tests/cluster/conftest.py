import pytest
from pack.packing import fault_shim


@pytest.fixture(scope="session")
def quick_sync(tmp_path_factory):
    """The environment that loads the fault shim, under which syncing waits for no disk."""
    return fault_shim(tmp_path_factory.mktemp("shim"))
