"""A hub on the loopback interface, so that the real client writes the caches under test."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


def sha1(content):
    return hashlib.sha1(content).hexdigest()


class AbsentFile(Exception):
    """Its argument is the commit that lacks the file."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(self.path)
        try:
            status, (body, headers) = 200, self.server.answer(urlsplit(self.path).path)
        except AbsentFile as absent:
            status, body = 404, b"{}"
            headers = {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": absent.args[0]}
        except KeyError:
            status, body, headers = 404, b"{}", {"X-Error-Code": "RepoNotFound"}
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class LocalHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.revisions = {}
        self.requests = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def publish(self, name, files, ref="main"):
        """`files` maps names to bytes. Returns the commit."""
        commit = sha1(repr((name, ref, sorted(files.items()))).encode())
        self.revisions[name, ref] = self.revisions[name, commit] = commit, files
        return commit

    def download(self, name, cache, **options):
        from huggingface_hub import snapshot_download

        return snapshot_download(
            name, cache_dir=cache, endpoint=self.endpoint, token=False, max_workers=1, **options
        )

    def download_file(self, name, file, cache, **options):
        """This way the client keeps no list of the repository's files."""
        from huggingface_hub import hf_hub_download

        return hf_hub_download(
            name, file, cache_dir=cache, endpoint=self.endpoint, token=False, **options
        )

    def answer(self, path):
        if found := re.fullmatch(r"/api/\w+/(.+)/(revision|tree)/([^/]+)", path):
            commit, files = self.revisions[found[1], unquote(found[3])]
            tree = [
                {"type": "file", "path": name, "size": len(content), "oid": sha1(content)}
                for name, content in files.items()
            ]
            info = {"id": found[1], "sha": commit, "siblings": [{"rfilename": n} for n in files]}
            return json.dumps(tree if found[2] == "tree" else info).encode(), {}
        if found := re.fullmatch(r"(?:/datasets)?/(.+)/resolve/([^/]+)/(.+)", path):
            commit, files = self.revisions[found[1], unquote(found[2])]
            if unquote(found[3]) not in files:
                raise AbsentFile(commit)
            content = files[unquote(found[3])]
            return content, {"X-Repo-Commit": commit, "ETag": f'"{sha1(content)}"'}
        raise KeyError(path)
