"""The commands `encode` and `decode`."""

import json
import os
import pty
import subprocess

import pytest
from encoder.c_tokenizer import CTokenizer
from support import BUILD, corpus_file, tokenizer_folder

BYTES = ["-t", "bytes"]


@pytest.fixture(scope="module")
def gpt2():
    return ["-t", tokenizer_folder("gpt2")]


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_text_goes_there_and_back(cli):
    text = "a\r\n\0é\n"
    ids = cli("encode", *BYTES, "--no-special-tokens", input="\ufeff" + text).stdout
    assert ids == "97 13 10 0 195 169 10\n"
    assert cli("decode", *BYTES, input=ids).stdout == text
    assert cli("decode", *BYTES, "-", input="\ufeff[[97,\r\n 98]]").stdout == "ab"
    assert cli("encode", *BYTES, "--no-special-tokens").stdout == "\n"
    assert cli("decode", *BYTES).stdout == ""


def test_special_tokens(cli, gpt2):
    text = "The marker <|endoftext|> closes a page."
    ids = cli("encode", *gpt2, input=text).stdout
    assert ids == "464 18364 220 50256 20612 257 2443 13\n"
    plain = cli("encode", *gpt2, "--special-text", "plain", input=text).stdout
    assert plain == "464 18364 1279 91 437 1659 5239 91 29 20612 257 2443 13\n"
    skipped = cli("decode", *gpt2, "--skip-special-tokens", input=ids).stdout
    assert skipped == "The marker  closes a page."


def test_offsets_and_template(cli):
    bert = ["-t", tokenizer_folder("bert-base-uncased")]
    assert cli("encode", *bert, input="É a").stdout == "101 1041 1037 102\n"
    lines = cli("encode", *bert, "--offsets", input="É a").stdout
    assert lines == "101\t0\t0\n1041\t0\t1\n1037\t2\t3\n102\t0\t0\n"
    source = '{"text": "É a"}\n{"text": ""}'
    result = cli("encode", *bert, "--jsonl", "--offsets", "--no-special-tokens", input=source)
    assert records(result) == [
        {"ids": [1041, 1037], "offsets": [[0, 1], [2, 3]]},
        {"ids": [], "offsets": []},
    ]


def test_jsonl_as_users_save_it(cli):
    texts = ["a\0\u2028", "", '"\n'] * 3000
    lines = [json.dumps({"n": 10**30, "text": text}, ensure_ascii=False) for text in texts]
    source = "\ufeff\r\n" + "\r\n \r\n".join(lines)
    result = cli("encode", *BYTES, "--jsonl", "--no-special-tokens", input=source)
    assert records(result) == [{"ids": list(text.encode())} for text in texts]
    source = "\ufeff" + result.stdout.replace("\n", "\r\n\r\n").replace("ids", "input_ids")
    decoded = cli("decode", *BYTES, "--field", "input_ids", input=source).stdout
    assert [json.loads(line)["text"] for line in decoded.split("\n")[:-1]] == texts


@pytest.mark.parametrize(
    ("command", "line", "words"),
    [
        ("encode", b'{"text": null}', '"text" is null'),
        ("encode", b'{"body": "a", "id": 1}', 'no field "text"; it has "body", "id"; choose'),
        ("encode", b'{"text": "cut \\ud83c here"}', "surrogate"),
        ("encode", b'{"text": "\xff"}', "not valid UTF-8 at byte 10"),
        ("encode", b'{"text": "a"', "malformed JSON"),
        ("encode", b'{"text": "a"}\r{"text": "b"}', "a line that ends in LF or CRLF"),
        ("encode", b'"a"', "expected an object"),
        ("decode", b'{"ids": [1, 258]}', "no token has the id 258"),
        ("decode", b'{"ids": [-100]}', "-100 is not an id"),
        ("decode", b'{"ids": [1.5]}', "1.5 is not an id"),
        ("decode", b'{"ids": [[1]]}', "[1] is not an id"),
    ],
)
def test_a_bad_record_is_named_after_the_good_ones(cli, tmp_path, command, line, words):
    path = tmp_path / "in.jsonl"
    path.write_bytes(b'{"text": "a", "ids": [97]}\n\n' + line + b"\n")
    result = cli(command, *BYTES, "--jsonl", path, status=1)
    assert f"{path}:3: " in result.stderr
    assert words in result.stderr
    assert len(records(result)) == 1


@pytest.mark.parametrize(
    ("arguments", "source", "words"),
    [
        (["encode"], b"one\n\nt\xe9\n", "standard input:3: the text is not valid UTF-8"),
        (["encode", "--show"], b"one\n\xe9", "standard input:2: the text is not valid UTF-8"),
        (["encode"], "one".encode("utf-16"), "UTF-16"),
        (["decode"], b"1 2\n3 x4", 'standard input:2: "x4" is not an id'),
        (["decode"], b'{"ids": [1]}', "add --jsonl"),
        (["decode"], b"4294967393", "no token has the id 4294967393"),
        (["decode", "absent.txt"], b"", "absent.txt: cannot open"),
    ],
)
def test_bad_text_is_named(cli, arguments, source, words):
    assert words in cli(*arguments, *BYTES, input=source, status=1).stderr


@pytest.mark.parametrize("name", ["gpt2", "llama2", "bert-base-uncased"])
def test_a_long_text_has_the_ids_of_the_whole(cli, name):
    with open(corpus_file("english"), encoding="utf-8") as corpus:
        text = corpus.read(900_000)
    folder = tokenizer_folder(name)
    printed = cli("encode", "-t", folder, "--threads", 3, input=text).stdout
    assert list(map(int, printed.split(" "))) == CTokenizer(folder).encode(text)


def test_show_without_colour(cli, gpt2):
    shown = cli("encode", *gpt2, "--show", input="red fox🦭\x1b[0m\n").stdout
    assert shown == "red│ fox│🦭│␛│[│0│m│\n\n"


def test_show_alternates_colours_on_a_terminal():
    reader, terminal = pty.openpty()
    command = [BUILD / "tokenmill", "encode", *BYTES, "--show", "--no-special-tokens"]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    subprocess.run(command, input=b"abc", stdout=terminal, env=environment, check=True)
    os.close(terminal)
    with open(reader, "rb") as screen:
        assert screen.readline() == b"\033[30;46ma\033[0m\033[30;43mb\033[0m\033[30;46mc\033[0m\r\n"


def test_each_record_is_answered_before_the_next_is_written():
    command = [BUILD / "tokenmill", "encode", *BYTES, "--jsonl", "--no-special-tokens"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b'{"text": "a"}\n')
        process.stdin.flush()
        assert process.stdout.readline() == b'{"ids": [97]}\n'
