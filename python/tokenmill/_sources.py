"""Where a model's files are, in the form that the extension takes."""

import functools
import os

from tokenmill import _native
from tokenmill._callbacks import fetch

StrPath = str | os.PathLike[str]


def is_remote(path: StrPath | bytes) -> bool:
    """Whether it is an address, such as s3://bucket/key, which the path functions would spoil."""
    return _native.is_remote(os.fsencode(path))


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
