"""Where a model's files are, in the form that the extension takes."""

import functools
import os

from tokenmill import _native
from tokenmill._callbacks import fetch

StrPath = str | os.PathLike[str]


def is_remote(path: StrPath | bytes) -> bool:
    """Whether it is an address, such as s3://bucket/key, which the path functions would spoil."""
    return _native.is_remote(os.fsencode(path))


def without_secrets(path: str) -> str:
    return os.fsdecode(_native.hide_secrets(os.fsencode(path))) if is_remote(path) else path


def lasting_path(path: StrPath) -> str:
    """A path that may be pickled, and still leads there after a change of folder."""
    if not is_remote(path):
        return os.path.abspath(path)
    address = os.fspath(path)
    if (shown := without_secrets(address)) != address:
        raise ValueError(
            f"{shown}: has a query or a password, which cannot be kept; give the store's own "
            "address, such as s3://bucket/key, and its keys in the environment"
        )
    return address


def place(
    subfolder: StrPath | None,
    revision: str | None,
    cache_dir: StrPath | None,
    *,
    local_files_only: bool = False,
    token: str | bool | None = None,
    **more: object,
) -> dict[str, object]:
    return {
        "subfolder": os.fsencode(subfolder or ""),
        "revision": revision,
        "cache_dir": os.fsencode(os.path.expanduser(cache_dir or "")),
        "fetch": None if local_files_only else functools.partial(fetch, token=token),
        **more,
    }
