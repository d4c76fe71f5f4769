"""Back ends that users write, streaming, and the outputs."""

import threading

import numpy as np
import pytest
import tokenmill
import transformers
from support import ROOT, tokenizer_folder

EOS = 257


class Reciter(tokenmill.Backend):
    """Each row goes on with the ids of its script."""

    def __init__(self, *scripts, vocab_size=258):
        self.scripts, self.vocab_size = scripts, vocab_size
        self.calls, self.threads = [], set()

    def logits(self):
        self.threads.add(threading.get_ident())
        return np.array([np.arange(self.vocab_size) == next(row) for row in self.rows], float)

    def prefill(self, batch):
        self.calls.append(batch)
        self.rows = [iter(self.scripts[row]) for row in batch.rows]
        return self.logits()

    def step(self, ids):
        self.calls.append(("step", ids))
        return self.logits()

    def keep(self, rows):
        self.calls.append(("keep", rows))
        self.rows = [self.rows[row] for row in rows]

    def after_step(self, step):
        self.calls.append(("after_step", step.rows, step.token_ids, step.finish_reasons))


def reciting(*texts):
    return Reciter(*([*text.encode(), EOS] for text in texts))


def test_a_back_end_is_called_in_order(tok):
    backend = reciting("", "b", "c")
    result = tokenmill.generate(
        backend, tok, [[1], [2, 3], [4]], max_new_tokens=[5, 5, 1], batch_size=2
    )
    prompts = [tokenmill.Prompt([ids]) for ids in ([1], [2, 3], [4])]
    assert backend.calls == [
        tokenmill.Batch(prompts[:2], range(2), [5, 5], every_position=False),
        ("after_step", [0, 1], [EOS, 98], ["eos", None]),
        ("keep", [1]),
        ("step", [98]),
        ("after_step", [1], [EOS], ["eos"]),
        tokenmill.Batch(prompts[2:], range(2, 3), [1], every_position=False),
        ("after_step", [2], [99], ["length"]),
    ]
    assert (result.texts, result.finish_reasons) == (["", "b", "c"], ["eos", "eos", "length"])
    assert result.logprobs is result.top_ids is result.distributions is None


def test_a_back_end_need_not_be_a_subclass_and_the_budget_is_64(tok):
    class Constant:
        vocab_size = 258

        def prefill(self, batch):
            return self.step(batch.prompts)

        def step(self, ids):
            return [[float(id == 120) for id in range(258)] for _ in ids]

        def keep(self, rows):
            pass

    assert tokenmill.generate(Constant(), tok, "a").texts == ["x" * 64]


def test_outputs_describe_each_token(tok):
    result = tokenmill.generate(reciting("aéb"), tok, "öl", top_logprobs=2, distributions=True)
    assert result.token_ids == [[97, 0xC3, 0xA9, 98, EOS]]
    assert result.tokens == [["a", "", "é", "b", tok.eos_token]]
    assert result.offsets == [[0, 1, 1, 2, 3]]
    assert result.prompts.texts == ["öl"]
    chosen = 1 - np.log(np.e + 257)
    np.testing.assert_allclose(result.logprobs[0], [chosen] * 5, atol=1e-5)
    np.testing.assert_allclose(result.top_logprobs[0], [[chosen, chosen - 1]] * 5, atol=1e-5)
    assert result.distributions[0].argmax(1).tolist() == result.token_ids[0]
    kept = tokenmill.generate(reciting("a"), tok, "b", skip_special_tokens=False)
    assert kept.texts == ["a" + tok.eos_token]


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"end_strings": "ENDING"}, "red fox "),
        ({"end_strings": "ENDING", "keep_end_string": True}, "red fox ENDING"),
        ({"end_strings": ["ENDED"]}, "red fox ENDING here"),
        ({"end_strings": ["here", "ox E"]}, "red f"),
        ({"end_strings": ["ox E", "here"]}, "red f"),
    ],
)
def test_end_strings_are_held_back_from_the_stream(options, text):
    gpt2 = tokenmill.Tokenizer.from_pretrained(tokenizer_folder("gpt2"))
    backend = Reciter([445, 21831, 23578, 2751, 994], vocab_size=len(gpt2))
    stream = tokenmill.stream(backend, gpt2, [[50256]], max_new_tokens=5, **options)
    assert "".join(step.texts[0] for step in stream) == stream.result().texts[0] == text


def test_a_character_that_the_prompt_began_is_streamed_whole():
    mistral = tokenmill.Tokenizer.from_pretrained(tokenizer_folder("mistral"))
    backend = Reciter([169, 176, 287], vocab_size=len(mistral))
    stream = tokenmill.stream(backend, mistral, [264, 28705, 243, 162], max_new_tokens=3)
    assert "".join(step.texts[0] for step in stream) == "\U0001f9ad b"


def test_a_stream_runs_on_demand_on_the_callers_thread_and_can_be_closed(tok):
    backend, before = reciting("abcdef"), set(threading.enumerate())
    with tokenmill.stream(backend, tok, "x") as stream:
        assert [next(stream).texts, next(stream).texts] == [["a"], ["b"]]
    assert [call for call in backend.calls[1:] if call[0] == "step"] == [("step", [97])]
    assert (stream.result().texts, stream.result().finish_reasons) == (["ab"], ["cancelled"])
    assert backend.threads == {threading.get_ident()}
    for thread in set(threading.enumerate()) - before:
        thread.join()


def test_a_callback_cancels_only_by_returning_false(tok):
    def texts(on_step):
        return tokenmill.generate(reciting("abc", "de"), tok, ["x", "y"], on_step=on_step).texts

    assert texts(lambda step: None) == texts(lambda step: 0) == ["abc", "de"]
    assert texts(lambda step: step.texts[0] != "b") == ["ab", "de"]


@pytest.mark.parametrize("method", ["prefill", "step", "keep", "after_step"])
@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()])
def test_a_back_ends_exception_comes_through(tok, method, error):
    def fail(_):
        raise error

    backend = reciting("a", "bcd")
    setattr(backend, method, fail)
    for run in (tokenmill.generate, lambda *arguments: list(tokenmill.stream(*arguments))):
        with pytest.raises(type(error)) as caught:
            run(backend, tok, ["x", "y"])
        assert caught.value is error


@pytest.mark.parametrize(
    "logits",
    [
        None,
        1.0,
        np.zeros(258),
        np.zeros((1, 257)),
        np.zeros((2, 258)),
        np.zeros((1, 2, 258)),
        [1.0],
    ],
)
def test_logits_of_the_wrong_shape_are_refused(tok, logits):
    backend = reciting("a")
    backend.prefill = lambda batch: logits
    with pytest.raises(ValueError, match="back end"):
        tokenmill.generate(backend, tok, "x")


def test_an_audio_back_end_gets_clips_first_or_where_they_are_put(tok):
    class Listener(Reciter, tokenmill.AudioBackend):
        sampling_rate = 8000

        def encode_audio(self, clips):
            return ["e" * (len(clip) // 100) for clip in clips]

    def spans(**options):
        backend, audio = Listener([EOS]), [np.zeros(200), np.zeros(300)]
        result = tokenmill.generate(
            backend, tok, [7, 8], audio=audio, sampling_rate=8000, **options
        )
        assert result.audio_lengths == [[2, 3]]
        return [getattr(span, "values", span) for span in backend.calls[0].prompts[0].spans]

    assert spans() == ["ee", "eee", [7, 8]]
    assert spans(audio_positions=[1, 2]) == [[7], "ee", [8], "eee"]


def test_a_transformers_tokenizer_may_change_between_calls(tok, tmp_path):
    tok.save_pretrained(tmp_path)
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path)
    for added in ([], [], ["mill"]):
        theirs.add_tokens(added)
        result = tokenmill.generate(Reciter([EOS], vocab_size=259), theirs, "a mill")
        assert result.prompts.token_ids == [theirs.encode("a mill")]
    assert result.prompts.token_ids[0][-1] == 258


def test_the_manuals_back_end_runs():
    blocks = (ROOT / "docs/generate-python.md").read_text().split("```")
    (example,) = (block for block in blocks if "class Counter" in block)
    exec(example.removeprefix("python"), {})
