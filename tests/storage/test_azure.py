"""az:// through the real client. No Azure server is packaged, so a small mock of one answers."""

import itertools
import re
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import pytest
import tokenmill
from pack.packing import contents, pack, random_texts, texts_of, write_jsonl
from storage.runs import SMALL_STEPS, shards
from support import run_tokenmill

DATE = formatdate(1e9, usegmt=True)
_versions = itertools.count()


class Container(BaseHTTPRequestHandler):
    """`server.blobs` has each name's ETag and content. A listing's ETags have no quotes."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def reply(self, status, content=b"", **headers):
        self.send_response_only(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    def parse_request(self):
        is_sound = super().parse_request()
        self.name = self.name_in(self.path)
        self.etag, self.content = self.server.blobs.get(self.name, (None, None))
        return is_sound

    def name_in(self, address):
        return unquote(urlsplit(address).path).removeprefix("/box/")

    def list(self, prefix="", delimiter=None, **_):
        entries = {}
        for name, (etag, content) in sorted(self.server.blobs.copy().items()):
            if not name.startswith(prefix):
                continue
            if delimiter and (end := name.find(delimiter, len(prefix)) + 1):
                entries[name[:end]] = f"<BlobPrefix><Name>{escape(name[:end])}</Name></BlobPrefix>"
                continue
            facts = f"<Last-Modified>{DATE}</Last-Modified><Etag>{etag}</Etag>"
            facts += f"<Content-Length>{len(content)}</Content-Length><Content-Type/>"
            entries[name] = (
                f"<Blob><Name>{escape(name)}</Name><Properties>{facts}</Properties></Blob>"
            )
        blobs = "".join(entries.values())
        self.reply(200, f"<EnumerationResults><Blobs>{blobs}</Blobs></EnumerationResults>".encode())

    def do_GET(self):
        if query := dict(parse_qsl(urlsplit(self.path).query)):
            return self.list(**query)
        if not self.etag:
            return self.reply(404)
        facts = {"ETag": f'"{self.etag}"', "Last_Modified": DATE}
        if not (bounds := self.headers.get("Range", "").removeprefix("bytes=")):
            return self.reply(200, self.content, **facts)
        first, last = map(int, bounds.split("-"))
        facts["Content_Range"] = f"bytes {bounds}/{len(self.content)}"
        return self.reply(206, self.content[first : last + 1], **facts)

    do_HEAD = do_GET

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["If-None-Match"] and self.etag:
            return self.reply(409)
        if self.headers.get("If-Match", self.etag) not in (self.etag, f'"{self.etag}"'):
            return self.reply(412)
        if source := self.headers["x-ms-copy-source"]:
            content = self.server.blobs[self.name_in(source)][1]
        etag = hex(next(_versions))
        self.server.blobs[self.name] = etag, content
        return self.reply(202 if source else 201, ETag=f'"{etag}"')

    def do_POST(self):
        """The client deletes by a batch, here always of one request."""
        batch = self.rfile.read(int(self.headers["Content-Length"])).decode()
        was_there = self.server.blobs.pop(self.name_in(re.search(r"DELETE (\S+)", batch)[1]), None)
        status = "202 Accepted" if was_there else "404 Not Found"
        part = f"Content-Type: application/http\r\nContent-ID: 0\r\n\r\nHTTP/1.1 {status}\r\n\r\n"
        content = f"--b\r\n{part}\r\n--b--\r\n".encode()
        self.reply(202, content, Content_Type="multipart/mixed; boundary=b")


@pytest.fixture
def blobs(proxy, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Container) as server:
        server.blobs = {}
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_NAME", "dummy")
        monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_KEY", "ZHVtbXk=")
        monkeypatch.setenv("AZURE_STORAGE_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        # Were the endpoint ignored, the request would end at the proxy and not leave this machine.
        monkeypatch.setenv("HTTPS_PROXY", proxy.endpoint)
        yield server.blobs
        server.shutdown()


@pytest.mark.parametrize("root", ["az://box", "abfss://box@dummy.dfs.core.windows.net"])
def test_a_pack_is_read_written_replaced_and_opened(blobs, tmp_path, root):
    source = write_jsonl(tmp_path / "100% a.jsonl", random_texts(600))
    blobs[f"in/{source.name}"] = "0xA", source.read_bytes()
    flags = ["--shard-tokens", 20_000, "--overwrite"]
    pack(f"{root}/in/*.jsonl", f"{root}/out", *flags, "--length", 32)
    pack(f"{root}/in", f"{root}/out", *flags, env=SMALL_STEPS)
    pack(source, tmp_path / "local", *flags)
    written = {name[4:]: blob for name, (_, blob) in blobs.items() if name.startswith("out")}
    assert shards(written) == shards(contents(tmp_path / "local"))
    assert "up to date" in pack(f"{root}/in", f"{root}/out", *flags).stderr
    run_tokenmill("verify", f"{root}/out")
    row = tokenmill.open_dataset(f"{root}/out")[500]["input_ids"]
    assert bytes(row[:-1].tolist()).decode() == texts_of(tmp_path / "local")[500]
