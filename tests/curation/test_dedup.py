"""--dedup, beside Jaccard similarities that are worked out in full."""

import gzip
import json
import random
import re
import signal
from collections import Counter, defaultdict

import pyarrow as pa
import pytest
import tokenmill
from cluster.planning import SMALL_CHUNKS, plan, progress, run_plan, work
from curation.curating import (
    curate,
    edited,
    kept,
    prose,
    reasons,
    removed,
    web_texts,
    words,
    write_records,
)
from pack.packing import contents, fault_shim, pack, texts_of, write_jsonl
from support import corpus_file, run_tokenmill

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"


def grams(text):
    found = re.findall(f"[{UNSPACED}]|[^\\W_{UNSPACED}]+", text.lower())
    return {hash(tuple(found[i : i + 5])) for i in range(max(len(found) - 4, 1))}


def jaccard(one, other):
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared)


def with_copies(count=150, seed=0):
    rng = random.Random(seed)
    texts = []
    for _ in range(count):
        earlier = rng.choice(texts or [prose(rng)])
        texts.append(rng.choice([earlier, edited(rng, earlier, 1), prose(rng), prose(rng)]))
    return texts


def likes(out):
    """By record number."""
    return {line["record"]: line["like"]["record"] for line in removed(out)}


def test_exact_compares_bytes_and_near_compares_words(tmp_path):
    page, chinese = prose(random.Random(0)), "".join(map(chr, range(0x4E00, 0x4F00)))
    texts = [page, page + " ", page.upper(), page, "", "", "!!", "??", chinese, chinese[:-3] + "吗"]
    texts += ["Go west", "go, WEST!", "Go east", page + " "]
    source = write_jsonl(tmp_path / "a.jsonl", texts)
    curate(source, tmp_path / "exact", "--dedup", "exact")
    assert likes(tmp_path / "exact") == {4: 1, 6: 5, 14: 2}
    curate(source, tmp_path / "near", "--dedup", "near")
    assert likes(tmp_path / "near") == {2: 1, 3: 1, 4: 1, 6: 5, 10: 9, 12: 11, 14: 2}
    exact = [
        record for record, why in reasons(tmp_path / "near").items() if why.startswith("exact")
    ]
    assert exact == [4, 6, 14]


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.95])
def test_pairs_of_every_length_and_likeness(tmp_path, threshold):
    rng = random.Random(0)
    texts = []
    for _ in range(600):
        size = int(12 * 100 ** rng.random())
        texts.append(" ".join(words(rng, size)))
        texts.append(edited(rng, texts[-1], int(size * rng.random() ** 2 / 6)) + " end")
    flags = ["--dedup", "near", "--dedup-threshold", threshold]
    curate(write_jsonl(tmp_path / "a.jsonl", texts), tmp_path / "out", *flags)
    found = likes(tmp_path / "out")
    assert all(like == record - 1 for record, like in found.items())
    pairs = [(jaccard(*map(grams, texts[i : i + 2])), i + 2 in found) for i in range(0, 1200, 2)]
    above = [goes for likeness, goes in pairs if likeness >= min(threshold + 0.1, 0.99)]
    below = [goes for likeness, goes in pairs if likeness < threshold - 0.1]
    assert sum(above) >= 0.99 * len(above) > 20 and sum(below) <= 0.01 * len(below)


def test_pages_of_one_template_stay_and_their_copies_go(tmp_path):
    rng = random.Random(0)
    template = " ".join(words(rng, 400))
    pages = [f"{template} {' '.join(words(rng, 95))}" for _ in range(2000)]
    assert 0.65 < jaccard(grams(pages[0]), grams(pages[1])) < 0.7
    copies = [edited(rng, page, 4) for page in pages[::10]]
    curate(write_jsonl(tmp_path / "a.jsonl", pages + copies), tmp_path / "out", "--dedup", "near")
    assert likes(tmp_path / "out") == {2001 + i: 1 + 10 * i for i in range(200)}


def test_a_hundred_thousand_pages_that_are_all_alike(tmp_path):
    page = " ".join(words(random.Random(0), 60))
    source = write_jsonl(tmp_path / "a.jsonl", (f"{page} {i}" for i in range(100_000)))
    curate(source, tmp_path / "out", "--dedup", "near", "--memory", "128MiB")
    assert kept(tmp_path / "out") == [{"text": f"{page} 0"}]


@pytest.mark.slow
def test_the_web_corpus(tmp_path):
    sets = list(map(grams, web_texts()))
    holders, copies = defaultdict(list), set()
    for index, own in enumerate(sets):
        shared = Counter(other for gram in own for other in holders[gram])
        if any(n >= 0.9 * (len(own) + len(sets[other]) - n) for other, n in shared.items()):
            copies.add(index + 1)
        for gram in own:
            holders[gram].append(index)
    curate(corpus_file("web"), tmp_path / "out", "--dedup", "near")
    found = likes(tmp_path / "out")
    unlike = sum(jaccard(sets[record - 1], sets[like - 1]) < 0.7 for record, like in found.items())
    print(f"{len(copies & set(found))} of {len(copies)} found; {unlike} of {len(found)} unlike")
    assert len(copies & set(found)) >= 0.99 * len(copies) > 0 and unlike <= 0.01 * len(found)


def test_the_earliest_copy_that_passed_the_other_stages_stays(tmp_path):
    page = prose(random.Random(0))
    texts = [page, "Menu\n" + page, page]
    records = [{"text": text, "n": n} for n, text in enumerate(texts)]
    flags = ["--where", "n > 0", "--filter", "c4", "--dedup", "exact"]
    curate(write_records(tmp_path / "a.jsonl", records), tmp_path / "out", *flags)
    assert kept(tmp_path / "out") == [{"text": page, "n": 1}]
    assert removed(tmp_path / "out")[1]["like"] == {"file": "a.jsonl", "record": 2}


def test_validation_has_no_copy_in_train(tmp_path):
    texts = with_copies()
    train = write_jsonl(tmp_path / "a.jsonl", texts[:100])
    held_out = write_jsonl(tmp_path / "b.jsonl", texts[100:])
    pack(train, tmp_path / "out", "--validation-input", held_out, "--dedup", "exact")
    packed = texts_of(tmp_path / "out") + texts_of(tmp_path / "out", "validation")
    assert packed == list(dict.fromkeys(texts))
    for line in removed(tmp_path / "out", "validation"):
        first = texts.index(texts[99 + line["record"]])
        name = "a.jsonl" if first < 100 else "b.jsonl"
        assert line["like"] == {"file": name, "record": first % 100 + 1}


def test_the_same_bytes_on_any_threads_tasks_and_instructions(tmp_path):
    texts = with_copies(900)
    (tmp_path / "in").mkdir()
    write_jsonl(tmp_path / "in/a.jsonl", texts[:400])
    lines = write_jsonl(tmp_path / "b.jsonl", texts[400:600]).read_bytes()
    (tmp_path / "in/b.jsonl.gz").write_bytes(gzip.compress(lines))
    held_out = write_jsonl(tmp_path / "c.jsonl", texts[600:])
    flags = ["--dedup", "near", "--filter", "c4", "--shuffle", "--validation-input", held_out]
    pack(tmp_path / "in", tmp_path / "one", *flags, "-j", 1)
    expected = contents(tmp_path / "one")
    # With runs of 64 pairs, sorting takes two rounds of merging.
    tiny = {"TOKENMILL_CHUNK_BYTES": "100", "TOKENMILL_ISA": "scalar"}
    pack(tmp_path / "in", tmp_path / "many", *flags, "-j", 5, env=tiny)
    assert contents(tmp_path / "many") == expected
    for tasks in (2, 7):
        out = tmp_path / f"tasks-{tasks}"
        plan(out, tasks, tmp_path / "in", "-t", "bytes", *flags, env=SMALL_CHUNKS)
        phases = [phase["name"] for phase in progress(out)["phases"]]
        assert phases[:4] == ["sign", "match", "verify", "encode"]
        for phase in phases[:4]:
            for task in reversed(range(tasks)):
                work(out, task, phase, env=SMALL_CHUNKS)
        run_plan(out, env=SMALL_CHUNKS)
        assert contents(out) == expected


@pytest.mark.parametrize("command", [["pack", "-t", "bytes"], ["curate", "--compress", "zstd"]])
def test_a_killed_run_resumes(tmp_path, command):
    source = write_jsonl(tmp_path / "a.jsonl", with_copies())
    arguments = [*command, source, "--dedup", "near", "-j", 1, "-o"]
    run_tokenmill(*arguments, tmp_path / "clean")
    often = fault_shim(tmp_path) | SMALL_CHUNKS | {"TOKENMILL_CHECKPOINT_BYTES": "20000"}
    run_tokenmill(*arguments, tmp_path / "logged", env=often | {"FAULT_LOG": str(tmp_path / "log")})
    steps = len((tmp_path / "log").read_text().splitlines())
    for step in range(1, steps, steps // 25):
        out, fault = tmp_path / f"out-{step}", {"FAULT_KIND": "kill", "FAULT_STEP": str(step)}
        run_tokenmill(*arguments, out, env=often | fault, status=-signal.SIGKILL)
        assert "starting over" not in run_tokenmill(*arguments, out).stderr
        assert contents(out) == contents(tmp_path / "clean"), step


@pytest.mark.parametrize(
    ("phase", "name"),
    [("sign", "signatures-0"), ("sign", "keys"), ("match", "candidates"), ("verify", "verdicts-0")],
)
def test_a_scratch_file_that_was_cut_short_is_noticed(tmp_path, phase, name):
    source, out = write_jsonl(tmp_path / "a.jsonl", with_copies()), tmp_path / "out"
    plan(out, 1, source, "-t", "bytes", "--dedup", "exact")
    work(out, 0, phase)
    (path,) = tmp_path.glob(f"out.staging/**/done/{name}")
    path.write_bytes(path.read_bytes()[:-80])
    assert name in work(out, 0, status=1).stderr


def test_pipes_iterators_and_counting(tmp_path):
    texts = with_copies()
    source = write_jsonl(tmp_path / "a.jsonl", texts)
    pack(source, tmp_path / "file", "--dedup", "near")
    expected = texts_of(tmp_path / "file"), likes(tmp_path / "file")
    piped = {"input": gzip.compress(source.read_bytes()), "env": SMALL_CHUNKS}
    pack("-", tmp_path / "pipe", "--dedup", "near", **piped)
    tokenmill.pack(iter(texts), "bytes", tmp_path / "iterator", dedup="near")
    reader = pa.table({"text": texts}).to_reader(7)
    tokenmill.pack(reader, "bytes", tmp_path / "arrow", dedup="near")
    for name in ("pipe", "iterator", "arrow"):
        assert (texts_of(tmp_path / name), likes(tmp_path / name)) == expected
    (tmp_path / "tmp").mkdir()
    piped["env"] = {"TMPDIR": str(tmp_path / "tmp")}
    counted = run_tokenmill("count", "-", "-t", "bytes", "--dedup", "near", "--json", **piped)
    assert json.loads(counted.stdout)["documents"] == len(expected[0])
    assert not list((tmp_path / "tmp").iterdir()) and not list(tmp_path.glob("*.staging"))


def test_conversations(tmp_path):
    rng = random.Random(0)
    system, question, answer, quoted = prose(rng, 40), prose(rng), prose(rng), prose(rng, 1)

    def chat(*contents, **more):
        roles = ["system", "user", "assistant"][-len(contents) :]
        turns = zip(roles, contents, strict=True)
        return {**more, "messages": [{"role": role, "content": text} for role, text in turns]}

    shared = [{"from": "human", "value": question}, {"from": "gpt", "value": answer}]
    records = [
        chat(question, answer, id=1),
        chat(question, answer, id=2),
        {"conversations": shared},
        chat(edited(rng, question, 1), answer),
        chat(question, prose(rng)),
        chat(system, "What is a mill?", "A building."),
        chat(system, "Name a river.", "The Nile."),
        chat("Tell me.", quoted.replace(" ", "\n")),
    ]
    source = write_records(tmp_path / "a.jsonl", records)
    template = tmp_path / "t.jinja"
    template.write_text(
        "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
    )
    benchmark = write_jsonl(tmp_path / "b.jsonl", [quoted])
    flags = ["--chat", "--dedup", "near", "--decontaminate", benchmark]
    pack(source, tmp_path / "packed", *flags, "--chat-template", template)
    curate(source, tmp_path / "out", *flags)
    expected = {
        2: "exact_duplicate",
        3: "exact_duplicate",
        4: "near_duplicate",
        8: "quotes_benchmark",
    }
    assert reasons(tmp_path / "packed") == reasons(tmp_path / "out") == expected
    assert kept(tmp_path / "out") == [records[i] for i in (0, 4, 5, 6)]
    renamed = [{"prompt": "the same", "talk": record["messages"]} for record in records[5:7] * 2]
    write_records(source, renamed)
    curate(source, tmp_path / "named", "--chat", "--field", "talk", "--dedup", "exact")
    assert likes(tmp_path / "named") == {3: 1, 4: 2}


@pytest.mark.parametrize(
    "flags",
    [
        ["--dedup-threshold", 0.9],
        ["--dedup", "exact", "--dedup-threshold", 0.9],
        ["--dedup", "near", "--dedup-threshold", 0],
        ["--dedup", "near", "--dedup-threshold", 80],
    ],
)
def test_wrong_thresholds_are_refused(tmp_path, flags):
    source = write_jsonl(tmp_path / "a.jsonl", ["a"])
    assert "--dedup-threshold" in curate(source, tmp_path / "out", *flags, status=2).stderr


def test_files_of_one_name_are_told_apart(tmp_path):
    rng = random.Random(0)
    page, question = prose(rng), prose(rng)
    for folder, texts in {
        "mon": [page],
        "tue": [page, question],
        "x": [prose(rng)],
        "y": [question],
    }.items():
        (tmp_path / folder).mkdir()
        write_jsonl(tmp_path / folder / "a.jsonl", texts)
    flags = ["--dedup", "exact", "--decontaminate", "x", "--decontaminate", "y"]
    run_tokenmill("curate", "mon", "tue", *flags, "-o", "out", cwd=tmp_path)
    lines = removed(tmp_path / "out")
    assert [(line["input"], line["record"], line["like"]["input"]) for line in lines] == [
        (1, 1, 0),
        (1, 2, 1),
    ]


def test_a_split_of_nothing_but_copies_says_so(tmp_path):
    train, held = (write_jsonl(tmp_path / name, ["red fox"]) for name in ("a.jsonl", "b.jsonl"))
    flags = ["--validation-input", held, "--dedup", "exact", "-t", "bytes", "-o", tmp_path / "out"]
    assert "in an earlier source" in run_tokenmill("pack", train, *flags, status=1).stderr
