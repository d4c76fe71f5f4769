from cluster.conftest import quick_sync

__all__ = ["quick_sync"]
