"""Downloads one object in ranges, eight at once, and keeps nothing: download.py CLIENT ADDRESS"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

PART = 4 << 20


def open_object(client: str, address: str) -> tuple[int, Callable[[int], int]]:
    if client == "s3fs":
        import s3fs

        files = s3fs.S3FileSystem()
        return files.size(address), lambda at: len(files.cat_file(address, start=at, end=at + PART))
    from obstore.store import from_url

    root, key = os.path.split(address)
    store = from_url(root, client_options={"allow_http": True})
    return store.head(key)["size"], lambda at: len(store.get_range(key, start=at, length=PART))


if __name__ == "__main__":
    size, fetch = open_object(*sys.argv[1:])
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(fetch, range(0, size, PART))) == size
