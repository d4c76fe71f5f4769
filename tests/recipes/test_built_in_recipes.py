"""Each built-in recipe, with smaller counts and a hub cache of its layout, against the pipeline
that it reproduces."""

import re

import numpy as np
import pytest
from pack.packing import contents, rows, texts_of, write_jsonl
from recipes.published import detokenize, first_texts, framed_rows, write_parquet
from support import ROOT, run_tokenmill, tokenizer_folder


def cook(tmp_path, name, files, counts):
    import yaml

    text = (ROOT / "recipes" / f"{name}.yaml").read_text()
    for real, small in counts.items():
        assert real in text
        text = text.replace(real, str(small))
    (tmp_path / "recipe.yaml").write_text(text)
    cache, tokenizer = tmp_path / "hub", yaml.safe_load(text)["tokenizer"]
    snapshots = cache / f"models--{tokenizer['name']}" / "snapshots"
    snapshots.mkdir(parents=True)
    (snapshots / tokenizer["revision"]).symlink_to(tokenizer_folder(tokenizer["name"]))
    owner, dataset, commit = re.search(r"hf://datasets/(.+?)/(.+?)@(\w+)", text).groups()
    for path, texts in files.items():
        write_parquet(cache / f"datasets--{owner}--{dataset}" / "snapshots" / commit / path, texts)
    out = tmp_path / "out"
    run_tokenmill("pack", "--recipe", tmp_path / "recipe.yaml", "--cache-dir", cache, "-o", out)
    return out


def reference_tokenizer(name):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(tokenizer_folder(name))


@pytest.fixture(scope="module")
def web_texts():
    return [text[:2000] for text in first_texts("english", 198)] + ["a <|endoftext|> b", ""]


@pytest.fixture(scope="module")
def tiktoken_gpt2():
    import tiktoken
    from tiktoken.load import data_gym_to_mergeable_bpe_ranks
    from tiktoken_ext.openai_public import r50k_pat_str

    folder = tokenizer_folder("gpt2")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIKTOKEN_CACHE_DIR", "")
        ranks = data_gym_to_mergeable_bpe_ranks(f"{folder}/merges.txt", f"{folder}/vocab.json")
    special = {"<|endoftext|>": 50256}
    return tiktoken.Encoding(
        "gpt2", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens=special
    )


def openwebtext_files(texts):
    return {f"plain_text/train-0000{n}-of-00002.parquet": texts[n * 100 :][:100] for n in (0, 1)}


def test_lm1b(tmp_path):
    texts = first_texts("lm1b", 2500)
    splits = {"train": texts[:2000], "validation": texts[2000:]}
    files = {
        "plain_text/train/0000.parquet": texts[:700],
        "plain_text/train/0001.parquet": texts[700:2000],
        "plain_text/test/0000.parquet": texts[2000:],
    }
    out = cook(tmp_path, "lm1b", files, {"30_301_028": 2000, "306_688": 500})
    bert = reference_tokenizer("bert-base-uncased")
    for name, split in splits.items():
        assert rows(out, name) == framed_rows(bert, [*map(detokenize, split)], 128)


def test_the_detokenizer_gives_the_same_text(tmp_path):
    """BERT splits at punctuation anyway, so its ids would hide a wrong rule."""
    import yaml

    texts = [
        *first_texts("lm1b", 8000),
        "see https : / / a.b / c , http : / / d ; [ é ] ( x ) ? £ 5 ! $ 6 : é . 'é ok .\n",
        "' a ' \" b \" why ?",
        "no !",
    ]
    rules = yaml.safe_load((ROOT / "recipes/lm1b.yaml").read_text())["rules"]
    (tmp_path / "r.yaml").write_text(yaml.safe_dump({"tokenizer": "bytes", "rules": rules}))
    source = write_jsonl(tmp_path / "in.jsonl", texts)
    run_tokenmill("pack", source, "--recipe", tmp_path / "r.yaml", "-o", tmp_path / "out")
    assert texts_of(tmp_path / "out") == [*map(detokenize, texts)]


def test_openwebtext(tmp_path, web_texts):
    counts = {"8_013_769": 200, "100000": 30}
    out = cook(tmp_path, "openwebtext", openwebtext_files(web_texts), counts)
    gpt2 = reference_tokenizer("gpt2")
    assert rows(out, "train") == framed_rows(gpt2, web_texts[:-30], 1024)
    assert rows(out, "validation") == framed_rows(gpt2, web_texts[-30:], 1024)


def test_nanogpt(tmp_path, web_texts, tiktoken_gpt2):
    from datasets import Dataset

    texts = web_texts + [f"page {number}" for number in range(6000)]
    files = {"plain_text/train-00000-of-00001.parquet": texts}
    out = cook(tmp_path, "nanogpt", files, {"8_013_769": len(texts)})
    halves = Dataset.from_dict({"text": texts}).train_test_split(0.0005, seed=2357, shuffle=True)
    for name, half in [("train", halves["train"]), ("val", halves["test"])]:
        documents = [[*tiktoken_gpt2.encode_ordinary(text), 50256] for text in half[:]["text"]]
        assert (out / f"{name}.bin").read_bytes() == np.concatenate(documents).astype(
            "<u2"
        ).tobytes()


def test_llmc_fineweb(tmp_path, web_texts, tiktoken_gpt2):
    files = {f"sample/10BT/00{n}_00000.parquet": web_texts[n * 100 :][:100] for n in (0, 1)}
    size = 9000
    out = cook(tmp_path, "llmc-fineweb", files, {"100_000_000": size, "14_868_862": 200})
    stream = np.concatenate([[50256, *tiktoken_gpt2.encode_ordinary(text)] for text in web_texts])
    expected = {}
    for number, ids in enumerate(np.split(stream.astype("<u2"), range(size, len(stream), size))):
        header = np.array([20240520, 1, len(ids)] + [0] * 253, "<i4")
        name = f"fineweb_{'train' if number else 'val'}_{number:06}.bin"
        expected[name] = header.tobytes() + ids.tobytes()
    assert len(expected) > 3
    assert {name: data for name, data in contents(out).items() if name.endswith(".bin")} == expected


def test_they_are_found_by_name(tmp_path):
    names = sorted(path.stem for path in (ROOT / "recipes").glob("*.yaml"))
    said = run_tokenmill("pack", "--recipe", "absent", "-o", "out", cwd=tmp_path, status=1).stderr
    assert said.endswith(", ".join(names) + "\n")
    for name in names:
        (tmp_path / name).mkdir()
        flags = ["--recipe", name, "-t", "bytes", "-o", name]
        said = run_tokenmill("pack", *flags, cwd=tmp_path, status=1).stderr
        assert "vocabulary has 256 tokens" in said
        assert name in run_tokenmill("pack", "--help").stdout
