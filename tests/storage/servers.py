"""A real S3 server on 127.0.0.1, and a proxy before it that counts requests and injects faults."""

import contextlib
import functools
import http.client
import itertools
import os
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote

import boto3
import botocore.config
import pytest
from support import ROOT

KEY, SECRET = "DUMMYACCESSKEY", "dummy/secret+key0123456789"
MINIO = Path(os.environ.get("TOKENMILL_MINIO", ROOT / ".venv-s3/bin/minio"))
_numbers = itertools.count()


def keys_for(endpoint):
    """The environment of a client that can reach nothing but this endpoint."""
    return {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }


def _is_ready(port):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        try:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        except OSError:
            return False


@contextlib.contextmanager
def minio(folder):
    """Gives the port of a server that keeps its objects in `folder`."""
    if not MINIO.exists():
        pytest.skip(f"{MINIO} is absent; `make test` installs it where there is a conda program")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        # It then allows a nearly full disk, and syncs nothing.
        "MINIO_CI_CD": "1",
        "_MINIO_DRIVE_SYNC": "off",
        "HOME": str(folder),
        "PATH": os.environ["PATH"],
    }
    command = [MINIO, "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "objects"]
    server = subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL)
    try:
        while not _is_ready(port):
            assert server.poll() is None, "MinIO did not start"
            time.sleep(0.05)
        yield port
    finally:
        server.kill()
        server.wait()


@contextlib.contextmanager
def web_server(folder):
    """Gives the address of a server of `folder`'s files, which sends dates but no ETag or range."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Bucket:
    """A new bucket, as boto3 sees it. Its requests do not pass the proxy."""

    def __init__(self, port, name=None):
        self.name = name or f"bucket{next(_numbers)}"
        self.client = boto3.client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{port}",
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            region_name="us-east-1",
            config=botocore.config.Config(signature_version="s3v4", proxies={}),
        )
        self.client.create_bucket(Bucket=self.name)

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        body = content.read_bytes() if isinstance(content, Path) else content
        self.client.put_object(Bucket=self.name, Key=key, Body=body)
        return self / key

    def put_folder(self, key, folder):
        for path in folder.rglob("*"):
            if path.is_file():
                self.put(f"{key}/{path.relative_to(folder)}", path)
        return self / key

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def remove(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def names(self, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.name, Prefix=prefix
        )
        return [found["Key"] for page in pages for found in page.get("Contents", [])]

    def contents(self, folder):
        return {key[len(folder) + 1 :]: self.get(key) for key in self.names(folder + "/")}

    def signed(self, key):
        return self.client.generate_presigned_url("get_object", {"Bucket": self.name, "Key": key})


@dataclass
class Request:
    method: str
    key: str
    query: dict
    headers: dict
    sent: int = 0

    @property
    def reads(self):
        return self.method == "GET" and "list-type" not in self.query

    @property
    def writes(self):
        return self.method in ("PUT", "POST")


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        path, _, query = self.path.partition("?")
        key = unquote(path).lstrip("/").partition("/")[2]
        request = Request(self.command, key, parse_qs(query, True), self.headers)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(request)
        fault = self.server.fault(request)
        if isinstance(fault, int):
            # Like S3's own, this reply repeats the request's credentials.
            text = f"<Error><Code>Injected</Code><Request>{self.headers['Authorization']}"
            return self.reply(fault, [("Content-Length", len(text))], text.encode())
        if fault != "drop":
            store = http.client.HTTPConnection("127.0.0.1", self.server.store_port)
            with contextlib.closing(store):
                store.request(self.command, self.path, body, dict(self.headers))
                answer = store.getresponse()
                content = answer.read()
            headers = [pair for pair in answer.getheaders() if pair[0] != "Transfer-Encoding"]
            if not answer.getheader("Content-Length"):
                headers.append(("Content-Length", len(content)))
            if fault == "lose the reply":
                return self.reply(503, [("Content-Length", 0)], b"")
            content = content[: len(content) // 2] if fault == "cut" else content
            request.sent = len(content)
            self.reply(answer.status, headers, content)
        self.close_connection = fault is not None

    def reply(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


class Proxy(ThreadingHTTPServer):
    """`fault` sees each request, and gives None, a status, "drop", "cut" or "lose the reply"."""

    request_queue_size = 128

    def __init__(self, store_port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.store_port, self.requests, self.fault = store_port, [], lambda _: None
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Tests kill the client in the middle of its requests."""

    def bytes_read(self, prefix=""):
        return sum(one.sent for one in self.requests if one.reads and one.key.startswith(prefix))

    def stop(self):
        self.shutdown()
        self.server_close()
