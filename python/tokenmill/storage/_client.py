#!/usr/bin/env python3
"""tokenmill-storage: serves tokenmill's requests to object stores and web servers, with obstore.

tokenmill starts it (src/base/storage/client.c). It is one file that imports nothing of the package,
so that `make install` can install it beside the command.

The caller passes descriptors: a pipe that rings with a channel's number, a pipe that only shows
that this program lives, a file in memory with 4 GiB for each channel, and for each channel an
eventfd that says that the reply is there. A message is a status and a size, then that many bytes. A
request's bytes are a method of `Place` and its arguments, each ending in NUL.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import re
import struct
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, cast

PROTOCOL = "1"
HEADER = struct.Struct("QQ")
CHANNEL_BYTES = 1 << 32

# The values of tkm_status.
OK, ARGUMENT, NOT_FOUND, IO, UNSUPPORTED, LIMIT, EXISTS = 0, 1, 2, 3, 5, 6, 8

BUCKET_SCHEMES = ("s3", "s3a", "gs", "az", "abfs", "abfss")
# As in src/base/address.c.
SECRET_QUERY = re.compile(
    r"(?i)\?(?=[\w-]+=).*(sig|signature|token|key|secret|password|credential)="
)
LONGEST_VERSION = 127
# Linux writes a little under 2 GiB in one call.
MOST_LISTED_BYTES = 2 * 10**9
# S3's limits: 10,000 parts in an upload, and 5 GB in one copy.
MOST_PARTS, USUAL_PART_BYTES, MOST_COPIED_BYTES = 10_000, 8 << 20, 5 * 10**9
PARTS_AT_ONCE = 4
LONGEST_COPY_SECONDS = 1800
PIECE_BYTES = 256 << 10


class RefusalError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _check_variables() -> None:
    """obstore would panic at these, and not say which variable it was."""
    for name, value in os.environ.items():
        if name.startswith(("AWS_", "AZURE_")) and re.search(r"[\r\n]", value):
            raise RefusalError(ARGUMENT, f"{name} holds a line end, as from a CRLF file; remove it")
        if name.startswith("AWS_ENDPOINT") and value and "://" not in value:
            raise RefusalError(ARGUMENT, f"{name} must begin with https:// or http://")


@functools.cache
def _s3_settings() -> dict[str, Any]:
    """obstore reads keys only from variables. Profiles, SSO and roles are boto3's to find."""
    has_keys = os.environ.get("AWS_ACCESS_KEY_ID") and not os.environ.get("AWS_PROFILE")
    if has_keys or os.environ.get("AWS_SKIP_SIGNATURE", "").lower() in ("1", "true"):
        return {}
    import boto3
    from obstore.auth.boto3 import Boto3CredentialProvider

    session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
    if session.get_credentials() is None:
        raise RefusalError(
            IO,
            "there are no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
            "AWS_PROFILE, or for a public bucket AWS_SKIP_SIGNATURE=true",
        )
    # boto3 hands out temporary keys until 10 minutes before they expire.
    provider = Boto3CredentialProvider(session, ttl=timedelta(minutes=8))
    settings: dict[str, Any] = {"credential_provider": provider}
    endpoint = session.client("s3").meta.endpoint_url
    if not endpoint.endswith(".amazonaws.com"):
        settings["endpoint"] = endpoint
    return settings


_opening = threading.Lock()
# Set while requests succeed. A store that has answered is given minutes to come back from an
# outage. Any other gets only obstore's few seconds, so that a wrong endpoint is reported at once.
_is_answering = threading.Event()


@functools.lru_cache(maxsize=64)
def _open_store(scheme: str, root: str, is_written: bool, is_patient: bool) -> Any:
    from obstore import store

    _check_variables()
    retries: Any = {"max_retries": 100} if is_patient else None

    # Plain HTTP is used only where the user's address or endpoint says so. A copy of some gigabytes
    # is one request, which S3 keeps alive with white space.
    options: Any = {"allow_http": scheme != "https", "timeout": "30m"}
    # obstore repeats a request only in its first three minutes, so a silent one must end sooner.
    # An upload over a slow line is silent until it is through.
    options["read_timeout"] = "5m" if is_written else "1m"
    if scheme in ("http", "https"):
        return store.HTTPStore.from_url(root, client_options=options, retry_config=retries)
    settings = _s3_settings() if scheme.startswith("s3") else {}
    return store.from_url(root, client_options=options, retry_config=retries, **settings)


def _version(meta: Mapping[str, Any]) -> str:
    """Azure quotes an ETag in a header but not in a listing. A web server may have only a date."""
    seconds = int(meta["last_modified"].timestamp())
    version = (meta["e_tag"] or "").replace('"', "") or (f"modified {seconds}" if seconds else "")
    is_plain = version.isascii() and len(version) <= LONGEST_VERSION
    return version if is_plain else hashlib.sha256(version.encode()).hexdigest()


def _describe(name: str, meta: Mapping[str, Any]) -> bytes:
    modified = int(meta["last_modified"].timestamp() * 1000)
    return f"{name}\0{_version(meta)}\0{meta['size']}\0{modified}\0".encode()


class Place:
    """An address, and the requests that can be made for it."""

    def __init__(self, address: str, is_written: bool = False) -> None:
        scheme, rest = address.split("://", 1)
        scheme = scheme.lower()
        self.is_web = scheme in ("http", "https")
        bucket, _, key = rest.partition("/")
        if not self.is_web and scheme not in BUCKET_SCHEMES:
            raise RefusalError(
                ARGUMENT,
                "it is an address, but not among s3://, gs://, az://, https:// and hf://datasets/; "
                "a store that speaks S3 takes s3:// and AWS_ENDPOINT_URL",
            )
        if not self.is_web and (":" in bucket or SECRET_QUERY.search(rest)):
            raise RefusalError(
                ARGUMENT, "it has a password or a query; give keys in the environment"
            )
        if not self.is_web and "//" in rest.rstrip("/"):
            raise RefusalError(ARGUMENT, "it has two slashes in a row; give one")
        self.key = "" if self.is_web else key.rstrip("/")
        with _opening:
            root = address if self.is_web else f"{scheme}://{bucket}"
            self.store = _open_store(scheme, root, is_written, _is_answering.is_set())

    def _bucket(self) -> Any:
        if self.is_web:
            raise RefusalError(
                UNSUPPORTED, "a web server gives only single files; name each, or use s3://"
            )
        return self.store

    def _listing(self, objects: Iterable[Mapping[str, Any]]) -> bytearray:
        start = len(self.key) + 1 if self.key else 0
        listing = bytearray()
        for meta in objects:
            if name := meta["path"][start:]:
                listing += _describe(name, meta)
            if len(listing) > MOST_LISTED_BYTES:
                raise RefusalError(LIMIT, "its keys take over 2 GB; name narrower folders")
        return listing

    def list_children(self) -> bytearray:
        found = self._bucket().list_with_delimiter(self.key)
        folders = (path.rpartition("/")[2] for path in found["common_prefixes"])
        return self._listing(found["objects"]) + "".join(f"{f}\0\0\0\0" for f in folders).encode()

    def list_all(self) -> bytearray:
        pages = self._bucket().list(self.key, chunk_size=1000)
        return self._listing(meta for page in pages for meta in page)

    def list_any(self) -> bytearray:
        # The first may be the folder's own marker.
        return self._listing(next(iter(self._bucket().list(self.key, chunk_size=2)), ()))

    def stat(self) -> bytes:
        # A signed address allows GET alone. Its body is dropped unread.
        return _describe("", self.store.get("").meta if self.is_web else self.store.head(self.key))

    def read(self, version: str, *bounds: str) -> Iterable[Any]:
        options = {"range": tuple(map(int, bounds))} if bounds else {}
        reply = self.store.get(self.key, options=options)
        if _version(reply.meta) != version:
            raise RefusalError(IO, "it has changed since it was opened")
        # Pieces as they arrive are still in the CPU's cache, and need no buffer to be joined in.
        return cast("Iterable[Any]", reply.stream(PIECE_BYTES))

    def _upload(self, content: Any, size: int, mode: Any = None) -> bytes:
        part = max(USUAL_PART_BYTES, size // MOST_PARTS + 1)
        self._bucket().put(
            self.key, content, mode=mode, chunk_size=part, max_concurrency=PARTS_AT_ONCE
        )
        return b""

    def put(self, file: str, replaces: str | None = None) -> bytes:
        mode: Any = None if replaces is None else "create"
        if replaces:
            # GCS compares generations, which only the object's facts have.
            meta = self.store.head(self.key)
            if _version(meta) != replaces:
                raise RefusalError(EXISTS, "another run has replaced it")
            mode = {name: meta[name] for name in ("e_tag", "version") if meta[name]}
        return self._upload(Path(file), os.path.getsize(file), mode)

    def copy(self, source: str, size: str) -> bytes:
        key = Place(source).key
        if int(size) > MOST_COPIED_BYTES:
            return self._upload(self._parts(key, int(size)), int(size))
        self._bucket().copy(key, self.key)
        # Azure may reply before it has copied, and shows an empty object until then.
        for _ in range(LONGEST_COPY_SECONDS):
            if self.store.head(self.key)["size"] == int(size):
                return b""
            time.sleep(1)
        raise RefusalError(IO, "the store has not finished copying it; run again")

    def _parts(self, key: str, size: int) -> Iterator[Any]:
        """Other threads fetch them, since obstore cannot be called from inside its own upload."""
        from concurrent.futures import ThreadPoolExecutor

        def fetch(start: int) -> Any:
            return self.store.get_range(key, start=start, length=USUAL_PART_BYTES)

        starts = range(0, size, USUAL_PART_BYTES)
        with ThreadPoolExecutor(PARTS_AT_ONCE) as pool:
            for first in range(0, len(starts), PARTS_AT_ONCE):
                yield from pool.map(fetch, starts[first : first + PARTS_AT_ONCE])

    def remove(self) -> bytes:
        with contextlib.suppress(FileNotFoundError):
            self._bucket().delete(self.key)
        return b""


_ADVICE = {
    "301|incorrectly configured region": "set AWS_REGION to the bucket's region",
    "NoSuchBucket": "check the bucket's name, and the endpoint",
    "401|403": "check the keys, and what they may do there",
    "Range request not supported": "download the file, or pipe it to '-'",
    "error sending request": "check the endpoint and the network",
}


def _cause(error: BaseException) -> str:
    """A reply's body can repeat the request's keys, so only its code and its message are kept."""
    text = str(error).split("\n\nDebug source")[0]
    if status := re.search(r"status code: (\d{3}[\w ]*)", text):
        details = re.findall(r"<(?:Code|Message)>([^<\n]{1,200})", text)
        cause = "the server replied " + ": ".join([status[1].strip(), *details[:2]]).rstrip(".")
    else:
        cause = re.sub(r"(://)[^/\s]*@|\?\S+", r"\1", " ".join(text.split()))[:400]
        cause = cause.removesuffix(" by")
    for name, value in os.environ.items():
        if re.match(r"(AWS|GOOGLE|AZURE)_.*(KEY|SECRET|TOKEN)", name) and len(value) > 7:
            cause = cause.replace(value.strip(), name)
    advice = (hint for signs, hint in _ADVICE.items() if re.search(rf"\b({signs})\b", cause))
    return "; ".join([cause or type(error).__name__, *advice])


def _status(error: BaseException) -> int:
    # One with an errno is about a local file, such as a program that gives keys.
    if isinstance(error, FileNotFoundError) and error.errno is None:
        return NOT_FOUND
    return EXISTS if type(error).__name__ in ("AlreadyExistsError", "PreconditionError") else IO


def _write(memory: int, at: int, reply: Any) -> int:
    """`reply` is bytes, or gives them in pieces. Returns their size."""
    size = 0
    for piece in [reply] if isinstance(reply, bytes | bytearray) else reply:
        if os.pwrite(memory, piece, at + size) < len(piece):
            raise MemoryError
        size += len(piece)
    return size


def _answer(request: bytes, memory: int, at: int) -> tuple[int, int]:
    """Writes the reply, and gives its status and size."""
    verb, address, *arguments = map(os.fsdecode, request[:-1].split(b"\0"))
    try:
        place = Place(address, is_written=verb in ("put", "copy"))
        size = _write(memory, at, getattr(place, verb)(*arguments))
    except RefusalError as refusal:
        status, message = refusal.status, str(refusal)
    except ModuleNotFoundError as error:
        status = IO
        message = f'{error.name} is missing; install it with: pip install "tokenmill[cloud]"'
    except BaseException as error:  # A panic in obstore is no Exception.
        status, message = _status(error), _cause(error)
    else:
        _is_answering.set()
        return OK, size
    if status == IO:
        _is_answering.clear()
    return status, _write(memory, at, message.encode(errors="replace"))


def _serve(memory: int, at: int, done: int) -> None:
    _, size = HEADER.unpack(os.pread(memory, HEADER.size, at))
    body = at + HEADER.size
    os.pwrite(memory, HEADER.pack(*_answer(os.pread(memory, size, body), memory, body)), at)
    os.eventfd_write(done, 1)


def _die(failure: threading.ExceptHookArgs) -> None:
    """The caller would wait for ever on a thread that has died alone."""
    print(f"tokenmill-storage: {failure.exc_value!r}", file=sys.stderr, flush=True)
    os._exit(1)


def main() -> None:
    if len(sys.argv) != 3 or sys.argv[1] != PROTOCOL:
        sys.exit("tokenmill-storage is started by the tokenmill that it was installed with")
    bell, _life, memory, *done = map(int, sys.argv[2].split(","))
    threading.excepthook = _die
    while channels := os.read(bell, len(done)):
        for number in channels:
            arguments = memory, number * CHANNEL_BYTES, done[number]
            threading.Thread(target=_serve, args=arguments).start()
    # The caller is gone, so none of its uploads may go on.
    os._exit(0)


if __name__ == "__main__":
    main()
