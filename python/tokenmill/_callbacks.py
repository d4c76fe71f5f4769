"""What the library calls back for: warnings and downloads."""

import sys
import warnings


class TokenmillWarning(UserWarning):
    """Something that the `tokenmill` command would print as a warning."""


def warn(message: str) -> None:
    """Warns at the line that called into the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] == "tokenmill":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TokenmillWarning, stacklevel=level)


def fetch(
    repository: str,
    kind: str,
    revision: str | None,
    patterns: list[str],
    is_optional: int,
    is_one_file: int,
    token: str | bool | None,
) -> None:
    """Serves a `tkm_fetch_request`."""
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        if is_one_file:
            hf_hub_download(repository, patterns[0], repo_type=kind, revision=revision, token=token)
        else:
            snapshot_download(
                repository, repo_type=kind, revision=revision, allow_patterns=patterns, token=token
            )
    except Exception:  # The errors of the client's HTTP library share no narrower class.
        if not is_optional:
            raise
