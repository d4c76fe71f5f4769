"""Several files as one input of a fuzz target; fuzz/common/fuzz.h describes the form."""

import json


def as_bytes(content):
    if not isinstance(content, str | bytes):
        content = json.dumps(content, separators=(",", ":"), ensure_ascii=False)
    return content.encode() if isinstance(content, str) else content


def bundle(files):
    return b"\n".join(b"==> %s <==\n%s" % (n.encode(), as_bytes(c)) for n, c in files.items())


def jsonl(records):
    return b"".join(as_bytes(record) + b"\n" for record in records)
