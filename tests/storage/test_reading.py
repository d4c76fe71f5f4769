"""Datasets at an address give the rows of the local ones, through a bounded and shared cache."""

import json
import os
import pickle
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import tokenmill
from pack.packing import pack, write_jsonl
from storage.runs import noise
from storage.servers import web_server
from support import run_sanitized, run_tokenmill

# Enough documents that each index and each trace spans several blocks of the cache.
TEXTS = noise(40_000, 60)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    shuffled = random.Random(1).sample(TEXTS, len(TEXTS))
    return write_jsonl(tmp_path_factory.mktemp("source") / "in.jsonl", shuffled)


def both(bucket, source, tmp_path, *flags, name="set"):
    pack(source, tmp_path / name, *flags)
    return tmp_path / name, bucket.put_folder(name, tmp_path / name)


def plain(row):
    return {name: values.tolist() for name, values in row.items()}


def some_rows(dataset, count=150):
    return [0, len(dataset) - 1, *random.Random(0).choices(range(len(dataset)), k=count)]


@pytest.mark.parametrize(
    "flags",
    [
        ["--shard-tokens", 1_500_000],
        ["--length", 128, "--packing", "best-fit"],
        ["--format", "megatron"],
        ["--format", "npy", "--length", 128, "--packing", "best-fit"],
        ["--format", "raw", "--length", 100, "--packing", "framed"],
        ["--format", "llmc", "--shard-tokens", 700_001],
    ],
)
def test_rows_and_traces_are_those_of_the_local_dataset(bucket, source, tmp_path, flags):
    folder, address = both(bucket, source, tmp_path, "--shuffle", *flags)
    local, remote = (tokenmill.open_dataset(path, documents=True) for path in (folder, address))
    remote = pickle.loads(pickle.dumps(remote))
    views = {row: remote.view(row) for row in some_rows(local)}
    for row, view in views.items():
        assert view.tolist() == local.view(row).tolist()
        assert plain(remote[row]) == plain(local[row])
        assert remote.trace(row) == local.trace(row)
    for command in (["inspect", "--json"], ["inspect", "--row", 7], ["trace", "--row", 9999]):
        found = run_sanitized(*command, address, status=0).stdout
        assert found.replace(address, "") == run_tokenmill(*command, folder).stdout.replace(
            str(folder), ""
        )


def test_preference_pairs(bucket, tmp_path):
    def said(role, text):
        return [{"role": role, "content": text}]

    pairs = [
        {
            "prompt": said("user", a),
            "chosen": said("assistant", b),
            "rejected": said("assistant", a),
        }
        for a, b in zip(TEXTS[:3000], TEXTS[3000:], strict=False)
    ]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    (tmp_path / "chat.jinja").write_text(
        "{% for m in messages %}{{ m.role }}:{{ m.content }}{{ eos_token }}{% endfor %}"
        "{% if add_generation_prompt %}assistant:{% endif %}"
    )
    flags = ["--chat", "--preference", "--chat-template", tmp_path / "chat.jinja"]
    local, remote = map(
        tokenmill.open_dataset, both(bucket, tmp_path / "pairs.jsonl", tmp_path, *flags)
    )
    for row in some_rows(local):
        assert (plain(remote[row]), remote.trace(row)) == (plain(local[row]), local.trace(row))


def test_a_mixture_of_addresses(bucket, source, tmp_path):
    web = both(bucket, source, tmp_path, "--shard-tokens", 300_000, name="web")
    cut = ["--format", "llmc", "--shard-tokens", 100_003]
    code = both(bucket, source, tmp_path, *cut, name="code")
    bare = both(bucket, source, tmp_path, *cut, "--no-trace", "--shuffle", name="bare")
    local, remote = (
        tokenmill.Mixture(
            {"web": web[at], "code": code[at], "bare": bare[at]},
            {"web": 2, "code": 1, "bare": 1},
            length=30_000,
            rows=200,
        )
        for at in (0, 1)
    )
    # The rows are many times what a process keeps in memory, and threads share the mixture.
    with ThreadPoolExecutor(3) as pool:
        for row, found in enumerate(pool.map(remote.__getitem__, range(len(local)))):
            assert all((found[name] == values).all() for name, values in local[row].items())
    traced = ({"web": web[at], "code": code[at]} for at in (0, 1))
    local, remote = (
        tokenmill.Mixture(t, {"web": 1, "code": 1}, length=9000, rows=9) for t in traced
    )
    assert all(remote.trace(row) == local.trace(row) for row in range(9))


def test_one_row_costs_a_small_part(bucket, proxy, source, tmp_path):
    _, address = both(bucket, source, tmp_path, "--length", 128, "--shard-tokens", 500_000)
    run_tokenmill("inspect", address, "--row", 10_000)
    assert proxy.bytes_read("set/train") <= 4 * 2**16


def in_children(count, work):
    """As a data loader's workers: forked, with the dataset that the parent has used."""
    children = []
    for rank in range(count):
        if (child := os.fork()) == 0:
            try:
                work(rank)
                os._exit(0)
            finally:
                os._exit(1)
        children.append(child)
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * count


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("bound", [2**30, 2**20, 0])
def test_ranks_share_a_bounded_cache(bucket, proxy, source, tmp_path, monkeypatch, bound):
    monkeypatch.setenv("TOKENMILL_CACHE_SIZE", str(bound))
    folder, address = both(bucket, source, tmp_path, "--length", 512, "--format", "npy")
    local, remote = tokenmill.open_dataset(folder), tokenmill.open_dataset(address)
    assert plain(remote[0]) == plain(local[0])

    def read_all(rank):
        for row in random.Random(rank).sample(range(len(local)), 600):
            assert (remote.view(row) == local.view(row)).all()

    in_children(3, read_all)
    cached = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in cached) <= bound
    assert all(path.parent.stat().st_mode & 0o077 == 0 for path in cached)
    size = sum(path.stat().st_size for path in folder.glob("*.npy"))
    if bound > size:
        assert proxy.bytes_read("set/train") < 1.5 * size


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_during_a_fetch_leaves_the_child_no_lock(
    bucket, store_port, source, tmp_path, monkeypatch
):
    # A fork waits for the fetch while it holds the GIL, which the proxy would need.
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{store_port}")
    monkeypatch.setenv("TOKENMILL_CACHE_SIZE", "100KiB")
    local, address = both(bucket, source, tmp_path, "--length", 128)
    expected = plain(tokenmill.open_dataset(local)[9000])
    opened, is_over = [tokenmill.open_dataset(address)], threading.Event()

    def keep_fetching():
        while not is_over.is_set():
            opened[0] = tokenmill.open_dataset(address)
            opened[0][9000]

    def read(_):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(60)
        assert plain(opened[0][9000]) == plain(tokenmill.open_dataset(address)[9000]) == expected

    with ThreadPoolExecutor() as pool:
        fetching = pool.submit(keep_fetching)
        try:
            for _ in range(5):
                in_children(1, read)
        finally:
            is_over.set()
        fetching.result()


def test_a_smaller_bound_shrinks_only_a_cache_that_is_not_in_use(bucket, source, tmp_path):
    _, address = both(bucket, source, tmp_path, "--length", 128)
    dataset, slots = tokenmill.open_dataset(address), tmp_path / "cache/blocks/slots"
    dataset[0]
    size, small = slots.stat().st_size, {"TOKENMILL_CACHE_SIZE": "1MiB"}
    run_tokenmill("trace", address, "--row", 0, env=small)
    assert slots.stat().st_size == size > 2**20
    del dataset
    run_tokenmill("trace", address, "--row", 0, env=small)
    assert slots.stat().st_size <= 2**20


def test_new_files_with_the_old_dates_are_not_read_from_the_cache(proxy, tmp_path):
    with web_server(tmp_path) as root:
        for text in ("old", "new"):
            tokenmill.pack(iter([text]), "bytes", tmp_path / "set", format="npy", overwrite=True)
            for path in (tmp_path / "set").rglob("*"):
                os.utime(path, (1e9, 1e9))
            dataset = tokenmill.open_dataset(f"{root}/set")
            assert dataset[0]["input_ids"][:3].tolist() == list(text.encode())


def test_a_damaged_cache_gives_no_wrong_id(bucket, source, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENMILL_CACHE_SIZE", "20MiB")
    folder, address = both(bucket, source, tmp_path, "--length", 512)
    local, rng = tokenmill.open_dataset(folder), random.Random(0)
    for _ in range(2):
        remote = tokenmill.open_dataset(address)
        assert all((remote.view(row) == local.view(row)).all() for row in range(len(local)))
        with (tmp_path / "cache/blocks/slots").open("r+b") as slots:
            for offset in rng.sample(range(slots.seek(0, os.SEEK_END)), 500):
                slots.seek(offset)
                slots.write(b"\xff")


def test_a_failed_request_raises_and_the_next_may_succeed(bucket, proxy, source, tmp_path):
    folder, address = both(bucket, source, tmp_path, "--shuffle", "--shard-tokens", 300_000)
    local, remote = tokenmill.open_dataset(folder), tokenmill.open_dataset(address)
    mixture = tokenmill.Mixture({"a": address}, {"a": 1}, length=64, rows=9)
    for row, read in ((0, remote.trace), (9000, remote.__getitem__), (0, mixture.__getitem__)):
        proxy.fault = lambda one: 403 if one.reads else None
        with pytest.raises(OSError, match="403"):
            read(row)
        proxy.fault = lambda _: None
        read(row)
        assert (plain(remote[row]), remote.trace(row)) == (plain(local[row]), local.trace(row))


def test_an_open_dataset_never_gives_rows_of_its_successor(bucket, source, tmp_path):
    flags = ["--length", 512, "--format", "raw", "--shard-tokens", 1_000_000, "--shuffle"]
    pack(source, bucket / "set", *flags)
    dataset = tokenmill.open_dataset(bucket / "set")
    first = plain(dataset[0])
    pack(source, bucket / "set", *flags, "--seed", 5, "--overwrite")
    with pytest.raises(OSError, match="has changed"):
        dataset[1000]
    with pytest.raises(ValueError, match="was replaced"):
        dataset[len(dataset) - 1]
    assert plain(tokenmill.open_dataset(bucket / "set")[0]) != first


def test_what_is_wrong_with_a_dataset_is_named(bucket, proxy, source, tmp_path):
    with pytest.raises(FileNotFoundError, match="no such folder"):
        tokenmill.open_dataset(bucket / "set")
    _, address = both(bucket, source, tmp_path, "--format", "megatron")
    bucket.put("set/extra", b"1")
    with pytest.raises(ValueError, match="extra: is not in the manifest"):
        tokenmill.verify(address)
    bucket.remove("set/train.idx")
    with pytest.raises(ValueError, match=r"train\.idx: is missing"):
        tokenmill.open_dataset(address)[0]
    proxy.fault = lambda _: 403
    for command in (["verify"], ["inspect"], ["inspect", "--row", 0], ["trace", "--row", 0]):
        assert "403" in run_tokenmill(*command, address, status=1).stderr
