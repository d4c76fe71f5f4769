"""Where a model's files are, in the form that the extension takes."""

import os

StrPath = str | os.PathLike[str]


def place(
    subfolder: StrPath | None, revision: str | None, cache_dir: StrPath | None, **more: object
) -> dict[str, object]:
    return {
        "subfolder": os.fsencode(subfolder or ""),
        "revision": revision,
        "cache_dir": os.fsencode(os.path.expanduser(cache_dir or "")),
        **more,
    }
