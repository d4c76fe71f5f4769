"""Folders of the hub cache, for tools that need a path."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from multiprocessing.util import Finalize

from tokenmill import _native
from tokenmill._sources import StrPath, place
from tokenmill.tokenizer._tokenizer import Tokenizer

_NEED_TOKENIZER = 1  # TKM_NEED_TOKENIZER
_TOKENIZER_CONFIG = ("tokenizer_config.json",)

_renamed: dict[object, str] = {}


def resolve_snapshot(
    name: str,
    cache_dir: StrPath | None = None,
    required_files: Iterable[str] = _TOKENIZER_CONFIG,
    *,
    revision: str | None = None,
    repo_type: str = "model",
) -> str | None:
    """The cached snapshot that holds `required_files`, or None. It never downloads.

    A requirement is a file, a folder, a glob, or a choice such as "tokenizer.json|vocab.json".
    """
    try:
        return _resolve(name, cache_dir, required_files, revision, repository_type=repo_type)
    except FileNotFoundError:
        return None


def _resolve(
    name: str,
    cache_dir: StrPath | None,
    required: Iterable[str],
    revision: str | None,
    **more: object,
) -> str:
    where = place(None, revision, cache_dir, local_files_only=True) | more
    return _native.hub_resolve(os.fsencode(name), where, _encoded(required))


def _encoded(names: Iterable[str]) -> tuple[bytes, ...]:
    return tuple(map(os.fsencode, [names] if isinstance(names, str) else names))


def renamed_snapshot(
    name: StrPath,
    cache_dir: StrPath | None = None,
    required_files: Iterable[str] = _TOKENIZER_CONFIG,
    *,
    rename_tokens: Mapping[str, str] | None = None,
    rename_preset: str | None = None,
    revision: str | None = None,
    exclude: Iterable[str] = (),
) -> str:
    """A temporary copy of a cached snapshot or a folder, in which tokens have other spellings.

    It is made once for the same arguments, and removed when the process that made it ends.
    `exclude` holds globs for files that need not be copied, such as "*.safetensors".
    """
    if not rename_tokens and not rename_preset:
        raise TypeError("renamed_snapshot() needs rename_tokens or rename_preset")
    if os.path.exists(name):
        source = os.path.realpath(name)
    else:
        source = _resolve(
            os.fspath(name), cache_dir, required_files, revision, needs=_NEED_TOKENIZER
        )
    globs = _encoded(exclude)
    key = (source, frozenset((rename_tokens or {}).items()), rename_preset, globs)
    if not os.path.isdir(_renamed.get(key, "")):
        _renamed.pop(key, None)
        tokenizer = Tokenizer.from_pretrained(
            source, rename_tokens=rename_tokens, rename_preset=rename_preset
        )
        _renamed.setdefault(key, _temporary_copy(source, tokenizer, globs))
    return _renamed[key]


def _temporary_copy(source: str, tokenizer: Tokenizer, exclude: tuple[bytes, ...]) -> str:
    root = tempfile.mkdtemp(prefix="tokenmill-renamed-")
    # Unlike atexit's, these run in multiprocessing's workers too, and never in a forked child.
    remove = Finalize(None, shutil.rmtree, (root, True), exitpriority=0)
    folder = os.path.join(root, "snapshot")
    try:
        store = _native.store_open(os.fsencode(source), place(None, None, None))
        _native.store_export(store, os.fsencode(folder), tokenizer._handle, exclude)
    except BaseException:
        remove()
        raise
    return folder
