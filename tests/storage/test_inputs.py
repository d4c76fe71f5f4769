"""Inputs in a store give what the same files give on a disk."""

import bz2
import gzip
import io
import itertools
import json
import os
import pickle
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile

import botocore.credentials
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import tokenmill
from pack.packing import contents, manifest, pack, random_texts, texts_of
from storage.runs import jsonl, noise, run_until, shards
from storage.servers import KEY, SECRET, web_server
from store.helpers import one_tensor
from support import BUILD, run_sanitized, run_tokenmill

TEXTS = random_texts(300)


def parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, **options)
    return sink.getvalue()


def archive(kind, files):
    sink = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, content in files.items():
                packed.writestr(name, content)
        return sink.getvalue()
    with tarfile.open(fileobj=sink, mode=kind) as packed:
        for name, content in files.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            packed.addfile(header, io.BytesIO(content))
    return sink.getvalue()


def every_format(texts):
    table, lines, sink = pa.table({"text": texts}), jsonl(texts), io.BytesIO()
    pyarrow.feather.write_feather(table, sink, chunksize=100)
    members = {"x/a.jsonl": jsonl(texts[:100]), "x/b.jsonl": jsonl(texts[100:])}
    return {
        "a.jsonl": lines,
        "a.jsonl.gz": gzip.compress(lines, 1),
        "a.jsonl.bz2": bz2.compress(jsonl(texts[:50])),
        "a.json": json.dumps([{"text": text} for text in texts]).encode(),
        "a.csv": ("text\r\n" + "".join(f"{text}\r\n" for text in texts)).encode(),
        "a.txt": "\n".join(texts).encode(),
        "empty.jsonl": b"",
        "a.parquet": parquet(table, row_group_size=1500),
        "a.parquet.gz": gzip.compress(parquet(table[:50])),
        "a.arrow": sink.getvalue(),
        "a.tar": archive("w", members),
        "a.tar.gz": gzip.compress(archive("w", members), 1),
        "a.zip": archive("zip", {"a.jsonl": jsonl(texts[:50]), "b.jsonl": jsonl(texts[50:90])}),
    }


def test_every_format_gives_the_same_shards(bucket, tmp_path):
    files = every_format(noise(5000, 2000))
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        bucket.put(f"in/{name}", content)
    flags = ["-t", "bytes", "--threads", 3, "-o"]
    run_tokenmill("pack", *(tmp_path / name for name in files), *flags, tmp_path / "local")
    run_sanitized("pack", *(bucket / f"in/{name}" for name in files), *flags, tmp_path / "remote")
    assert shards(contents(tmp_path / "remote")) == shards(contents(tmp_path / "local"))


NAMES = [
    "README.md",
    "data/.hidden.jsonl",
    "data/100%.jsonl",
    "data/a b.jsonl",
    "data/a%20b.jsonl",
    "data/deep/er/x#y+z&=.jsonl",
    "data/deep/é 水.jsonl",
    "data/deep.jsonl",
    "data/set[1]/one.jsonl",
    "data/packed/tokenmill.json",
    "data/packed/kept/a.jsonl",
    "data/_temporary/0/part.jsonl",
    "data2/other.jsonl",
]


@pytest.mark.parametrize(
    "pattern",
    [
        "data",
        "data/",
        "data/*.jsonl",
        "d*/**/*.jsonl",
        "*/de?p",
        "data/set[1]/*",
        "data/a%20b.jsonl",
    ],
)
def test_folders_and_globs_choose_as_on_a_disk(bucket, tmp_path, pattern):
    for name in NAMES:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(jsonl([name]))
    bucket.put_folder("in", tmp_path / "in")
    for marker in ("in/", "in/data/", "in/data/deep/"):
        bucket.put(marker, b"")
    pack(f"{tmp_path}/in/{pattern}", tmp_path / "local")
    pack(bucket / f"in/{pattern}", tmp_path / "remote")
    assert shards(contents(tmp_path / "remote")) == shards(contents(tmp_path / "local"))
    assert manifest(tmp_path / "remote")["sources"] == manifest(tmp_path / "local")["sources"]


def test_a_listing_of_over_a_thousand_keys(bucket, proxy, tmp_path):
    texts = [f"document {number}" for number in range(1100)]
    # MinIO unpacks an archive that has this mark, which saves the requests.
    files = {f"in/{n // 600}/{n:04}.txt": text.encode() for n, text in enumerate(texts)}
    mark = {"snowball-auto-extract": "true"}
    bucket.client.put_object(Bucket=bucket.name, Key="all", Body=archive("w", files), Metadata=mark)
    pack(bucket / "in", tmp_path / "out")
    assert texts_of(tmp_path / "out") == texts
    assert any("continuation-token" in request.query for request in proxy.requests)
    assert proxy.bytes_read() <= 2 * sum(map(len, texts))


def test_a_listing_past_the_limit_is_refused(bucket, tmp_path):
    for number in range(30):
        bucket.put(f"in/{number}.jsonl", jsonl(["a"]))
    # The real limit takes 20 million keys, so the client gets a lower one.
    client = (BUILD / "tokenmill-storage").read_text()
    (tmp_path / "tokenmill-storage").write_text(client.replace("= 2 * 10**9", "= 1000"))
    (tmp_path / "tokenmill-storage").chmod(0o755)
    shutil.copy(BUILD / "tokenmill", tmp_path)
    result = run_tokenmill("count", bucket / "in", "-t", "bytes", build=tmp_path, status=1)
    assert f"{bucket / 'in'}" in result.stderr and "name narrower folders" in result.stderr


def test_a_glob_lists_only_its_own_part(bucket, proxy, tmp_path):
    for key in ("crawl/a1/wet/x.jsonl", "crawl/a1/warc/y.jsonl", "crawl/b1/wet/z.jsonl"):
        bucket.put(key, jsonl([key]))
    pack(bucket / "crawl/a*/wet/*.jsonl", tmp_path / "out")
    assert texts_of(tmp_path / "out") == ["crawl/a1/wet/x.jsonl"]
    listed = {one.query["prefix"][0] for one in proxy.requests if "prefix" in one.query}
    assert {name for name in listed if "*" not in name} == {"crawl/", "crawl/a1/", "crawl/a1/wet/"}


def test_several_requests_are_ahead_and_each_byte_comes_once(bucket, proxy, tmp_path):
    content = jsonl(noise(400, 100_000))
    source, met = bucket.put("a.jsonl", content), threading.Barrier(3, timeout=30)
    waiting = itertools.count()

    def hold_until_three_are_open(request):
        is_late = request.reads and not request.headers["Range"].startswith("bytes=0-")
        if is_late and next(waiting) < met.parties:
            met.wait()

    proxy.fault = hold_until_three_are_open
    pack(source, tmp_path / "out", "--threads", 1, "--special-text", "plain")
    assert not met.broken
    assert proxy.bytes_read() == len(content)


@pytest.mark.parametrize("where", [[], ["--where", "score > 0"]])
def test_only_the_needed_columns_of_parquet_are_read(bucket, proxy, tmp_path, where):
    texts, html = noise(2000, 1000), noise(2000, 10_000)
    table = pa.table({"html": html, "text": texts, "more": html[::-1], "score": [1] * len(texts)})
    source = bucket.put("a.parquet", parquet(table, row_group_size=500, compression="none"))
    pack(source, tmp_path / "out", "--special-text", "plain", *where)
    assert texts_of(tmp_path / "out") == texts
    assert proxy.bytes_read() < 1.1 * sum(map(len, texts)) + 200_000


def test_a_rerun_reads_no_input_and_sees_a_change(bucket, proxy, tmp_path):
    source, out = bucket.put("a.jsonl", jsonl(TEXTS)), tmp_path / "out"
    pack(source, out)
    (listed,) = manifest(out)["contract"]["inputs"]
    assert listed["version"] == bucket.client.head_object(Bucket=bucket.name, Key="a.jsonl")[
        "ETag"
    ].strip('"')
    proxy.requests.clear()
    assert "up to date" in pack(source, out).stderr
    assert proxy.bytes_read() == 0
    bucket.put("a.jsonl", jsonl(TEXTS[::-1]))
    assert "other inputs" in pack(source, out, status=1).stderr


def test_a_killed_run_reads_only_the_rest(bucket, proxy, tmp_path):
    parts = [noise(100, 40_000, seed) for seed in range(12)]
    for number, texts in enumerate(parts):
        bucket.put(f"in/{number:02}.jsonl", jsonl(texts))
    command = ["pack", bucket / "in", "-t", "bytes", "--special-text", "plain", "--threads", 2]
    command += ["-o", tmp_path / "out"]
    steps = {"TOKENMILL_CHECKPOINT_BYTES": "500000"}
    assert run_until(proxy, lambda one: one.key == "in/11.jsonl", *command, env=steps)
    proxy.requests.clear()
    run_tokenmill(*command)
    assert texts_of(tmp_path / "out") == list(itertools.chain(*parts))
    assert proxy.bytes_read("in/00") == 0


@pytest.mark.parametrize("when", ["while it is read", "after it was read"])
def test_an_object_that_changes_is_an_error(bucket, proxy, tmp_path, when):
    texts = noise(100, 100_000)
    source, seen = bucket.put("a.jsonl", jsonl(texts)), itertools.count()

    def change(request):
        is_due = request.reads if when == "while it is read" else request.method == "HEAD"
        if is_due and next(seen) == 1:
            bucket.put("a.jsonl", jsonl(texts[::-1]))

    proxy.fault = change
    result = pack(source, tmp_path / "out", "--on-error", "skip", status=1)
    assert f"{source}: changed during the run" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("fault", [503, "drop", "cut"])
def test_passing_faults_are_outlasted(bucket, proxy, tmp_path, fault):
    texts, count = noise(100, 100_000), itertools.count()
    bucket.put("in/a.jsonl", jsonl(texts))
    bucket.put("in/b.jsonl.gz", gzip.compress(jsonl(TEXTS)))
    proxy.fault = lambda one: fault if (one.reads or fault != "cut") and next(count) % 2 else None
    pack(bucket / "in", tmp_path / "out")
    assert texts_of(tmp_path / "out") == texts + TEXTS
    assert next(count) > 4


def test_an_outage_longer_than_the_client_s_usual_retries_is_outlasted(bucket, proxy, tmp_path):
    pack(bucket.put("a.jsonl", jsonl(TEXTS)), bucket / "out")
    refused = itertools.count()
    # By default, obstore gives up after 11 tries.
    proxy.fault = lambda one: 503 if one.reads and next(refused) < 11 else None
    run_tokenmill("verify", bucket / "out")


def test_a_key_may_look_like_a_query(bucket, tmp_path):
    bucket.put("in/page?id=3.jsonl", jsonl(TEXTS))
    pack(bucket / "in", tmp_path / "out")
    assert manifest(tmp_path / "out")["contract"]["inputs"][0]["name"] == "page?id=3.jsonl"


def test_a_recipe_s_paths_may_lead_up(bucket, tmp_path):
    bucket.put("web/a.jsonl", jsonl(TEXTS))
    recipe = bucket.put("jobs/new/r.yaml", b"tokenizer: bytes\ninputs: ./../../web/*.jsonl\n")
    run_tokenmill("pack", "--recipe", recipe, "-o", tmp_path / "out")
    assert texts_of(tmp_path / "out") == TEXTS


def test_a_denied_key_is_never_skipped(bucket, proxy, tmp_path):
    for name in "abc":
        bucket.put(f"in/{name}.jsonl", jsonl(TEXTS))
    proxy.fault = lambda one: 403 if one.key == "in/b.jsonl" else None
    message = pack(bucket / "in", tmp_path / "out", "--on-error", "skip", status=1).stderr
    assert f"{bucket / 'in/b.jsonl'}: cannot read: the server replied 403" in message
    assert KEY not in message and message.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_mistakes_name_their_cause(bucket, tmp_path):
    source = bucket.put("a.jsonl", jsonl(TEXTS) + b'{"text": 5}\n')

    def refusal(address, **env):
        return pack(address, tmp_path / "out", status=None, env=env).stderr

    assert f"{source}:301: " in refusal(source)
    assert "no object has this name" in refusal(bucket / "b.jsonl")
    assert "no data file is there" in refusal(bucket / "*.parquet")
    assert "check the bucket's name" in refusal("s3://no-such-bucket/data/")
    assert "two slashes" in refusal(bucket / "/in") and "two slashes" in refusal(bucket / "a//b")
    assert "same file" in pack(source, tmp_path / "out", "s3a" + source[2:], status=None).stderr
    assert "AWS_ENDPOINT_URL must begin" in refusal(source, AWS_ENDPOINT_URL="127.0.0.1:1")
    assert "AWS_ACCESS_KEY_ID holds a line end" in refusal(source, AWS_ACCESS_KEY_ID=KEY + "\r")
    assert "give keys in the" in refusal(f"{source}?X-Amz-Date=1&X-Amz-Signature=2")
    assert "only local files" in run_tokenmill("encode", "-t", "bytes", source, status=1).stderr
    assert "not among s3://" in refusal("ftp://127.0.0.1/a.jsonl")
    assert "check the keys" in refusal(source, AWS_SECRET_ACCESS_KEY="wrong")
    assert "no AWS credentials" in refusal(source, AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="")
    message = refusal(f"s3://{KEY}:{SECRET}@{bucket.name}/a.jsonl")
    assert f"{source}: " in message and "in the environment" in message
    assert KEY not in message and SECRET[-10:] not in message


def test_a_missing_client_gets_the_line_that_installs_it(bucket, tmp_path):
    (tmp_path / "obstore.py").write_text("raise ModuleNotFoundError(name='obstore')")
    result = pack(bucket / "a.jsonl", tmp_path / "out", status=1, env={"PYTHONPATH": str(tmp_path)})
    assert 'obstore is missing; install it with: pip install "tokenmill[cloud]"' in result.stderr


def test_a_profile_gives_the_keys_and_the_endpoint(bucket, proxy, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        f"[profile mine]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
        f"endpoint_url = {proxy.endpoint}\n"
    )
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name)
    # Were the endpoint ignored, the request would end at the proxy and not leave this machine.
    env = {"AWS_PROFILE": "mine", "AWS_CONFIG_FILE": str(tmp_path / "config")}
    env["HTTPS_PROXY"] = proxy.endpoint
    pack(bucket.put("a.jsonl", jsonl(TEXTS)), tmp_path / "out", env=env)
    assert texts_of(tmp_path / "out") == TEXTS


def test_a_profile_s_keys_are_renewed_in_time_and_its_region_yields(bucket, proxy, tmp_path):
    (tmp_path / "config").write_text(
        f"[profile mine]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
        "region = eu-west-1\n[profile broken]\ncredential_process = /no/such/program\n"
    )
    env = {"AWS_PROFILE": "mine", "AWS_CONFIG_FILE": str(tmp_path / "config")}
    pack(bucket.put("a.jsonl", jsonl(TEXTS)), bucket / "out", env=env)
    assert all("/us-east-1/" in one.headers["Authorization"] for one in proxy.requests)
    code = (
        "from tokenmill.storage._client import _s3_settings, time; "
        "print(_s3_settings()['credential_provider']()['expires_at'].timestamp() - time.time())"
    )
    trusted_for = float(subprocess.check_output([sys.executable, "-c", code], env=os.environ | env))
    assert trusted_for < botocore.credentials.RefreshableCredentials._mandatory_refresh_timeout
    broken = env | {"AWS_PROFILE": "broken", "AWS_ACCESS_KEY_ID": ""}
    assert (
        "/no/such/program" in run_tokenmill("verify", bucket / "out", env=broken, status=1).stderr
    )


def test_python_s_objects_keep_no_signed_query(bucket, tmp_path):
    tokenmill.Tokenizer.from_pretrained("bytes").save_pretrained(tmp_path / "tok")
    bucket.put("tok.json", tmp_path / "tok/tokenizer.json")
    tok = tokenmill.Tokenizer.from_pretrained(bucket.signed("tok.json"))
    assert tok.name_or_path.endswith("/tok.json")
    assert b"X-Amz" not in pickle.dumps(tok) + repr(tok).encode()


def test_a_model_is_opened_and_a_template_refused(bucket, tmp_path):
    bucket.put("model/config.json", b'{"model_type": "llama"}')
    bucket.put("model/model.safetensors", one_tensor("a"))
    model = pickle.loads(pickle.dumps(tokenmill.open_model(bucket / "model")))
    assert (model.config["model_type"], list(model.state_dict("np"))) == ("llama", ["a"])
    with pytest.raises(ValueError, match="query") as refusal:
        tokenmill.open_model(bucket.signed("model/model.safetensors"))
    assert "X-Amz" not in str(refusal.value)
    source, template = bucket.put("a.jsonl", jsonl(TEXTS)), bucket.put("a.jinja", b"{{ a }}")
    result = pack(source, tmp_path / "out", "--chat", "--chat-template", template, status=1)
    assert "only from a local file" in result.stderr
    with pytest.raises(ValueError, match="local file"):
        tokenmill.pack(source, "bytes", tmp_path / "out", chat=True, chat_template=template)


def test_a_signed_address_is_read_and_its_query_goes_nowhere(bucket, tmp_path):
    texts = noise(60, 100_000)
    bucket.put("a.jsonl", jsonl(texts))
    bucket.put("b.zip", archive("zip", {"c.jsonl": jsonl(TEXTS)}))
    bucket.put("bad.jsonl", b"{")
    bucket.put("quiz.jsonl", jsonl([" ".join(f"word{chr(97 + n)}" for n in range(20))]))
    first, second, bad, quiz = map(bucket.signed, ("a.jsonl", "b.zip", "bad.jsonl", "quiz.jsonl"))
    good = ["-t", "bytes", "--decontaminate", quiz, "-o", tmp_path / "out"]
    results = [run_tokenmill("pack", first, second, *good)]
    assert texts_of(tmp_path / "out") == texts + TEXTS
    plan = ["-t", "bytes", "--tasks", 2, "-o", tmp_path / "plan"]
    refused = [
        ["pack", bad, "-t", "bytes", "-o", tmp_path / "no"],
        ["pack", first + "0", "-t", "bytes", "-o", tmp_path / "no"],
        ["pack", bucket / "a.jsonl", "-t", bad, "-o", tmp_path / "no"],
        ["pack", "--recipe", bad, "-o", tmp_path / "no"],
        ["plan", first, *plan],
        ["plan", bucket / "a.jsonl", "--decontaminate", quiz, *plan],
        ["pack", bucket / "a.jsonl", "-t", "bytes", "-o", first],
        ["verify", first],
        ["inspect", bad],
        ["encode", "-t", "bytes", first, second, bad],
    ]
    results += [run_tokenmill(*arguments, status=None) for arguments in refused]
    assert all(result.returncode in (1, 2) for result in results[1:])
    said = "".join(result.stdout + result.stderr for result in results).encode()
    for text in (said, *contents(tmp_path).values()):
        assert b"X-Amz" not in text and KEY.encode() not in text


def test_a_plain_web_server(proxy, tmp_path):
    (tmp_path / "a b.jsonl").write_bytes(jsonl(TEXTS))
    (tmp_path / "large.jsonl").write_bytes(jsonl(noise(60, 100_000)))
    with web_server(tmp_path) as root:
        out = tmp_path / "out"
        pack(f"{root}/a%20b.jsonl", out)
        assert texts_of(out) == TEXTS
        os.utime(tmp_path / "a b.jsonl", (1e9, 1e9))
        assert "other inputs" in pack(f"{root}/a%20b.jsonl", out, status=1).stderr
        assert "name each file" in pack(f"{root}/*.jsonl", out, status=1).stderr
        # This server sends no ranges.
        assert "pipe it" in pack(f"{root}/large.jsonl", tmp_path / "no", status=1).stderr


def test_gcs_through_its_client(bucket, proxy, tmp_path):
    """GCS's XML interface for reading is S3's, so MinIO can stand in for a public bucket."""
    statement = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"]}
    statement["Resource"] = [f"arn:aws:s3:::{bucket.name}", f"arn:aws:s3:::{bucket.name}/*"]
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    bucket.client.put_bucket_policy(Bucket=bucket.name, Policy=policy)
    bucket.put("in/a b.jsonl", jsonl(TEXTS))
    env = {"GOOGLE_BASE_URL": proxy.endpoint, "GOOGLE_SKIP_SIGNATURE": "true"}
    pack(f"gs://{bucket.name}/in/", tmp_path / "out", env=env | {"HTTPS_PROXY": proxy.endpoint})
    assert texts_of(tmp_path / "out") == TEXTS


def test_a_recipe_and_its_tokenizer_in_the_store(bucket, tmp_path):
    source = bucket.put("job/data/a.jsonl", jsonl(TEXTS))
    tokenmill.train_tokenizer(source, vocab_size=300, output=tmp_path / "tok")
    bucket.put_folder("job/tok", tmp_path / "tok")
    recipe = bucket.put("job/recipe.yaml", b"tokenizer: ./tok\ninputs: [./data]\n")
    run_tokenmill("pack", "--recipe", recipe, "-o", tmp_path / "remote")
    (tmp_path / "a.jsonl").write_bytes(jsonl(TEXTS))
    tokenmill.pack(tmp_path / "a.jsonl", tmp_path / "tok", tmp_path / "local")
    assert shards(contents(tmp_path / "remote")) == shards(contents(tmp_path / "local"))


def test_a_tokenizer_s_file_that_is_denied_does_not_look_absent(bucket, proxy, tmp_path):
    source = bucket.put("a.jsonl", jsonl(TEXTS))
    tokenmill.train_tokenizer(source, vocab_size=300, output=tmp_path / "tok")
    folder = bucket.put_folder("tok", tmp_path / "tok")
    proxy.fault = lambda one: 403 if one.key.endswith("tokenizer_config.json") else None
    for tokenizer in (folder, f"{folder}/tokenizer.json"):
        with pytest.raises(OSError, match=r"tokenizer_config\.json.*403"):
            tokenmill.Tokenizer.from_pretrained(tokenizer)


def test_validation_files_are_held_out_of_a_folder(bucket, tmp_path):
    bucket.put("in/a.jsonl", jsonl(TEXTS[:200]))
    held = bucket.put("in/b.jsonl", jsonl(TEXTS[200:]))
    pack(bucket / "in", tmp_path / "out", "--validation-input", held)
    assert texts_of(tmp_path / "out") == TEXTS[:200]
    twice = ["pack", held, bucket / "in", "-t", "bytes", "-o", tmp_path / "no"]
    assert "read twice" in run_tokenmill(*twice, status=1).stderr


def test_python_takes_addresses_and_keys_that_are_set_late(bucket, monkeypatch):
    sources = [bucket.put("a b.jsonl", jsonl(TEXTS[:9])), bucket.put("c.jsonl", jsonl(TEXTS[9:]))]
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(OSError, match="403"):
        tokenmill.count(sources, "bytes")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    assert tokenmill.count(sources, "bytes")["documents"] == len(TEXTS)
    assert tokenmill.count([bucket.signed("a b.jsonl")], "bytes")["documents"] == 9
