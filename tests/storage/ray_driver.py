"""Packs from a store to a store on a Ray of its own, whose workers have another local folder."""

import os
import sys
from pathlib import Path

import ray
import tokenmill
from pack.packing import contents, random_texts
from storage.runs import jsonl
from storage.servers import Bucket, keys_for, minio


def main(folder):
    with minio(folder) as port:
        os.environ |= keys_for(f"http://127.0.0.1:{port}")
        os.environ["TOKENMILL_CACHE"] = str(folder / "driver")
        bucket = Bucket(port)
        source = bucket.put("in.jsonl", jsonl(random_texts(600) * 2))
        ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},
            include_dashboard=False,
            object_store_memory=80 * 2**20,
            runtime_env={"env_vars": {"TOKENMILL_CACHE": str(folder / "workers")}},
            log_to_driver=False,
        )
        options = {"shuffle": True, "shard_tokens": 9000, "threads": 1, "dedup": "exact"}
        result = tokenmill.pack(source, "bytes", bucket / "out", executor="ray", tasks=3, **options)
        ray.shutdown()
        tokenmill.pack(source, "bytes", folder / "alone", **options)
        assert result.path == bucket / "out"
        assert bucket.contents("out") == contents(folder / "alone")
        assert (folder / "workers/tasks").exists() and not (folder / "driver/tasks").exists()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
