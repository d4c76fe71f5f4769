"""The commands `generate` and `score`, around a plug-in whose model says what the test wants."""

import json
import math
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import BUILD, ROOT, run_sanitized, run_tokenmill, tokenizer_folder

EOS = 257
CONFIG = {"model_type": "gpt2", "vocab_size": 2, "n_positions": 8, "n_embd": 2}
CONFIG |= {"n_layer": 1, "n_head": 1}
LLAMA = {"model_type": "llama", "vocab_size": 2, "max_position_embeddings": 8, "hidden_size": 4}
LLAMA |= {"intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 2}
MATRIX = np.ones((2, 2), np.float32)


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    library = tmp_path_factory.mktemp("plugin") / "libtokenmill-llama.so"
    code = Path(__file__).with_name("scripted_plugin.c")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-I", ROOT / "include", code, "-o", library], check=True
    )
    return library


class Model:
    def __init__(self, folder, plugin):
        self.folder, self.plugin = folder, plugin
        self.write(CONFIG, {"wte.weight": MATRIX})

    def write(self, config, tensors):
        (self.folder / "config.json").write_text(json.dumps(config))
        save_file(tensors, self.folder / "model.safetensors")

    def environment(self, script, **more):
        ids = script.encode() if isinstance(script, str) else script
        return {
            "TOKENMILL_LLAMA_PLUGIN": str(self.plugin),
            "SCRIPT": " ".join(map(str, ids)),
        } | more

    def run(self, script, *arguments, command="generate", context=0, **options):
        environment = self.environment(script, CONTEXT=str(context))
        for flag, usual in {"-m": self.folder, "-t": "bytes"}.items():
            arguments = arguments if flag in arguments else (flag, usual, *arguments)
        return run_sanitized(command, *arguments, env=environment, **options)

    def rows(self, *arguments, **options):
        return list(map(json.loads, self.run(*arguments, "--json", **options).stdout.splitlines()))

    def start(self, script, *arguments, stdout):
        command = [BUILD / "tokenmill", "generate", "-m", self.folder, *arguments]
        return subprocess.Popen(command, env=os.environ | self.environment(script), stdout=stdout)

    def pieces(self, script, *arguments):
        """Each write of the command, less the line break at the end."""
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours, self.start(script, *arguments, stdout=theirs) as process:
            theirs.close()
            pieces = [piece.decode() for piece in iter(lambda: ours.recv(4096), b"")]
        assert (process.returncode, pieces.pop()) == (0, "\n")
        return pieces


@pytest.fixture
def model(tmp_path, plugin):
    return Model(tmp_path, plugin)


@pytest.mark.parametrize(
    ("ends", "pieces"),
    [
        (["ENDING"], ["red", " fox", " "]),
        (["ENDED"], ["red", " fox", " ", "ENDING", " here"]),
        (["here", "ox E"], ["red", " f"]),
        (["ox E", "here"], ["red", " f"]),
    ],
)
def test_end_strings_are_found_across_tokens_and_never_streamed(model, ends, pieces):
    script = [445, 21831, 23578, 2751, 994, 50256]
    flags = [f"--end-string={end}" for end in ends]
    assert model.pieces(script, "-t", tokenizer_folder("gpt2"), *flags, "Say:") == pieces


def test_a_character_of_byte_tokens_is_streamed_whole(model, tmp_path):
    script = [264, 28705, 243, 162, 169, 176, 287, 2]
    mistral = ("-t", tokenizer_folder("mistral"))
    assert "".join(model.pieces(script, *mistral, "")) == "a \U0001f9ad b"
    (tmp_path / "ids.jsonl").write_text(json.dumps({"ids": script[:4]}))
    prompt = ("--ids", "--input", tmp_path / "ids.jsonl")
    assert "".join(model.pieces(script, *mistral, *prompt)) == "\U0001f9ad b"
    (row,) = model.rows(script, *mistral, *prompt)
    assert (row["prompt"]["text"], row["tokens"]) == ("a ", ["", "\U0001f9ad", " b", "</s>"])


def test_an_end_string_that_is_a_byte_token_acts_at_once(model):
    (row,) = model.rows([264, 13, 287], "-t", tokenizer_folder("mistral"), "--end-string=\n", "x")
    assert (row["text"], row["token_ids"], row["finish_reason"]) == (" a", [264, 13], "end_string")


def test_json_has_every_output(model):
    first, second = model.rows([*"aé".encode(), EOS], "xa", "", "--top-logprobs=2", "--seed=9")
    assert (first["text"], first["token_ids"]) == ("é", [0xC3, 0xA9, EOS])
    assert (first["tokens"][:2], first["offsets"]) == (["", "é"], [0, 0, 1])
    assert (first["finish_reason"], first["seed"]) == ("eos", 9)
    likely = -math.log1p(50303 * math.exp(-20))
    assert first["logprobs"] == pytest.approx([likely] * 3, abs=1e-6)
    assert first["top_logprobs"][0] == pytest.approx([likely, likely - 20], abs=1e-5)
    assert first["prompt"]["top_ids"] == [None, [ord("a"), 0]]
    assert first["prompt"]["logprobs"][0] is None
    assert (second["prompt"]["token_ids"], second["text"]) == ([256], "aé")
    (scored,) = model.rows("ab", "ab", "--distributions", command="score")
    assert np.argmax(scored["distributions"][1]) == ord("b")


def test_score_prints_each_text_and_all(model):
    lines = model.run("abc", "abc", "ax", "a", command="score").stdout.splitlines()
    table = [line.split() for line in lines[1:]]
    assert [row[:2] for row in table] == [["1", "2"], ["2", "1"], ["3", "0"], ["all", "3"]]
    assert float(table[3][3]) == pytest.approx(math.exp(20 / 3), rel=1e-3)


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        (["-n", "5"], "abcab"),
        (["--end-string=ca", "--keep-end-string"], "abca"),
        (["--eos=c"], "abc"),
        (["--eos=b", "--min-new-tokens=2"], "a\0ab"),
        (["-n3", "--suppress=b"], "a\0a"),
        (["-n3", "--temperature=0"], "abc"),
        (["-n3", "--temperature=99", "--top-k=1"], "abc"),
        (["-n3", "--temperature=5", "--top-p=5%"], "abc"),
        (["-n3", "--temperature=5", "--min-p=0.5"], "abc"),
    ],
)
def test_flags(model, flags, text):
    assert model.run("abc", "x", *flags).stdout == text + "\n"


def test_the_models_defaults_hold_until_a_flag_replaces_them(model):
    settings = {"do_sample": True, "temperature": 50, "max_new_tokens": 9, "num_beams": 2}
    (model.folder / "generation_config.json").write_text(
        json.dumps(settings | {"eos_token_id": []})
    )
    drawn = [model.rows("abc", "x", f"--seed={seed}")[0]["token_ids"] for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]
    greedy = model.run("abc", "x", "--greedy")
    assert greedy.stdout == "abcabcabc\n"
    assert "num_beams" in greedy.stderr


def test_max_length_counts_the_prompt_and_yields_to_new_tokens(model):
    (model.folder / "generation_config.json").write_text('{"max_length": 80}')
    assert [len(row["token_ids"]) for row in model.rows("ab", "x", "xyz")] == [79, 77]
    assert len(model.rows("ab", "x", "-n90")[0]["token_ids"]) == 90
    assert '"max_length" of 80' in model.run("ab", "x" * 80, status=1).stderr
    (model.folder / "generation_config.json").write_text('{"max_length": 3, "max_new_tokens": 5}')
    assert model.run("ab", "x").stdout == "ababa\n"


def test_a_gguf_files_sampling_settings_are_followed_or_named(model):
    from load.test_forms import write_gguf

    def run(*flags, **settings):
        path = write_gguf(model.folder / "m.gguf", sampling_temp=99.0, **settings)
        return model.run("abc", "x", "-n9", "--seed=1", "--json", "-m", path, *flags)

    def text(*flags, **settings):
        return json.loads(run(*flags, **settings).stdout)["text"]

    assert text() == text("--temperature=99") != "abcabcabc"
    assert text(sampling_top_k=1) == text("--greedy") == "abcabcabc"
    assert '"mirostat"' in run(sampling_mirostat=2).stderr


def test_another_models_tokenizer_is_refused(model):
    def refusal(name):
        return model.run("a", "x", "-t", tokenizer_folder(name), status=1).stderr

    assert "has 128256 tokens and the model" in refusal("llama3")
    model.write(CONFIG | {"vocab_size": 50304}, {"wte.weight": MATRIX})
    assert "has 32000 tokens and the model" in refusal("mistral")
    shutil.copy(tokenizer_folder("gpt2") / "tokenizer.json", model.folder)
    assert "ids otherwise than the tokenizer of the model" in refusal("gpt-neox")
    assert model.run([64], "x", "-n1", "-t", tokenizer_folder("gpt2")).stdout == "a\n"


def test_a_gguf_file_names_its_own_end_tokens(model):
    from store.test_weights import write_gguf

    write_gguf(model.folder / "m.gguf")
    assert model.run("ab!c", "x", "-m", model.folder / "m.gguf").stdout == "ab!\n"


def test_prompts_come_from_arguments_files_and_conversations(model, tmp_path):
    def prompts(*arguments, **options):
        return [row["prompt"]["text"] for row in model.rows("a", "-n0", *arguments, **options)]

    assert prompts("one", "-", input="\ufefftwo\n") == ["one", "two\n"]
    records = '\ufeff{"text": "one", "q": "1"}\r\n\r\n{"text": "two", "q": "2"}'
    assert prompts("--input=-", input=records) == ["one", "two"]
    template = "{% for m in messages %}{{ m.role }}:{{ m.content }};{% endfor %}"
    (tmp_path / "t.jinja").write_text(template + "{{ '>' if add_generation_prompt }}")
    chat = ("--chat", "--chat-template", tmp_path / "t.jinja")
    assert prompts(*chat, 'a "b" {{ c }}') == ['user:a "b" {{ c }};>']
    assert prompts(*chat, "--system=S", "-i-", "--field=q", input=records)[1] == "system:S;user:2;>"
    conversation = json.dumps({"messages": [{"role": "user", "content": "hi"}]})
    assert prompts(*chat, "-i-", input=conversation) == ["user:hi;>"]
    assert (
        model.rows("a", *chat, "-i-", input=conversation, command="score")[0]["text"] == "user:hi;"
    )


def test_several_prompts_are_printed_in_order_and_a_full_context_is_told(model):
    result = model.run("abc", "x", "xxxa", "b", "-n3", "--batch-size=2", context=6)
    assert result.stdout == "==> 1 <==\nabc\n\n==> 2 <==\nbc\n\n==> 3 <==\ncab\n"
    assert "1 of 3 outputs end where the model's context of 6 tokens is full" in result.stderr


def test_an_interrupt_ends_the_output_in_good_order(model):
    with model.start("ab", "-t", "bytes", "-n", "1e9", "x", stdout=subprocess.PIPE) as process:
        text = process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        text += process.stdout.read()
    assert process.returncode == -signal.SIGINT
    assert text == (b"ab" * len(text))[: len(text) - 1] + b"\n"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "either as arguments or with --input"),
        (["x", "--greedy", "--top-p=0.5"], 2, "--greedy and --top-p exclude"),
        (["x", "--temperature=-1"], 2, "temperature is -1"),
        (["x", "--system=S"], 2, "--system needs --chat"),
        (["x", "--suppress=two"], 2, "'two' is none"),
        (["x", "--end-string="], 2, "end string 1 of 1 is empty"),
        (["x", "\udcff"], 1, "prompt 2 of 2"),
        (
            ["x", "too long"],
            1,
            "prompt 2 of 2: it has 8 positions, and the model's context holds 7",
        ),
        (["-i-"], 1, "standard input:1:"),
        (list("abcde"), 1, "up to 4 rows together"),
    ],
)
def test_mistakes_are_named(model, arguments, status, words):
    assert words in model.run("a", *arguments, status=status, context=7, input="{}").stderr


def test_a_checkpoint_that_llama_cpp_would_run_differently_is_refused(model):
    plain, tied = {"wte.weight": MATRIX}, LLAMA | {"tie_word_embeddings": True}
    for config, tensors, words in [
        (CONFIG | {"model_type": "t5"}, plain, "config.json: the model type is 't5'"),
        (CONFIG | {"activation_function": "relu"}, plain, '"activation_function" is not supported'),
        (CONFIG | {"n_layer": 513}, plain, '"n_layer" must be a whole number from 1 to 512'),
        (CONFIG | {"n_head": 0}, plain, '"n_head" must be'),
        (CONFIG, {"score.weight": MATRIX}, "tensor score.weight: is no part"),
        (CONFIG, {"wte.weight": MATRIX.astype(np.int8)}, "is I8"),
        (LLAMA, {"embed_tokens.weight": MATRIX}, "has no lm_head.weight"),
        (tied | {"rope_scaling": {"type": "yarn"}}, plain, '"rope_scaling" is not supported'),
        (tied, {"layers.0.self_attn.q_proj.bias": np.ones(3, np.float32)}, "does not fit"),
    ]:
        model.write(config, tensors)
        assert words in model.run("a", "x", status=1).stderr


def test_the_plug_in_is_found_beside_the_command_or_said_to_be_missing(model, tmp_path):
    for folder in ("bin", "lib"):
        (tmp_path / folder).mkdir()
    shutil.copy(BUILD / "tokenmill", tmp_path / "bin")
    arguments = ("generate", "-m", model.folder, "-t", "bytes", "-n1", "x")
    options = {"build": tmp_path / "bin", "env": model.environment("a", TOKENMILL_LLAMA_PLUGIN="")}
    assert "not here; run `make llama`" in run_tokenmill(*arguments, status=1, **options).stderr
    shutil.copy(model.plugin, tmp_path / "lib")
    assert run_tokenmill(*arguments, **options).stdout == "a\n"
    (tmp_path / "bin" / model.plugin.name).write_text("damaged")
    assert "does not load (" in run_tokenmill(*arguments, status=1, **options).stderr
