"""Language models with audio spliced into the prompt."""

import numpy as np
import pytest
import soundfile
import tokenmill
import torch
import transformers
from torch_backend.tiny import LLAMA, SIZES, assert_same, reference, seeded

RATE = 16000
AUDIO = "<|AUDIO|>"
ENCODER = {"num_mel_bins": 16, "max_source_positions": 100}  # Two seconds.
PROMPTS = [f"Hear {AUDIO} and say", "No sound here", f"{AUDIO}{AUDIO} or {AUDIO}?", f"{AUDIO}"]


def clip(seconds):
    return np.random.default_rng(int(seconds * 100)).uniform(-0.5, 0.5, int(seconds * RATE))


CLIPS = [[clip(2)], [], [clip(0.3), clip(1.21), clip(0.04)], [clip(0.5)]]


@pytest.fixture(scope="module")
def tok():
    tokenizer = tokenmill.Tokenizer.from_pretrained("bytes")
    tokenizer.add_tokens([AUDIO], special_tokens=True)
    return tokenizer


@pytest.fixture(scope="module")
def parts(tok, tmp_path_factory):
    """Of a processor."""
    folder = tmp_path_factory.mktemp("tokenizer")
    tok.save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, pad_token=tok.eos_token)
    return transformers.WhisperFeatureExtractor(16, chunk_length=2), tokenizer


@pytest.fixture(scope="module")
def processor(parts):
    return transformers.Qwen2AudioProcessor(*parts)


TEXT = {**SIZES, **LLAMA, "vocab_size": 259, "model_type": "qwen2"}


@pytest.fixture(scope="module")
def model():
    sizes = {
        "d_model": 16,
        "encoder_layers": 1,
        "encoder_attention_heads": 2,
        "encoder_ffn_dim": 24,
    }
    config = transformers.Qwen2AudioConfig(
        audio_config={**ENCODER, **sizes}, text_config=dict(TEXT), audio_token_index=258
    )
    torch.manual_seed(0)
    return seeded(transformers.Qwen2AudioForConditionalGeneration(config))


def processed(processor, prompt, clips):
    return processor(text=[prompt], audio=clips or None, sampling_rate=RATE, return_tensors="pt")


@pytest.fixture(scope="module")
def expected(model, processor):
    rows = zip(PROMPTS, CLIPS, strict=True)
    return [reference(model, 8, **processed(processor, *row)) for row in rows]


def run(model, tok, prompts, audio, **options):
    options = {"sampling_rate": RATE, "max_new_tokens": 8, "logprobs": True, **options}
    return tokenmill.generate(model, tok, prompts, audio=audio, greedy=True, **options)


def test_no_clip_one_and_several_equal_transformers(model, tok, processor, expected):
    for row, (prompt, clips) in enumerate(zip(PROMPTS, CLIPS, strict=True)):
        assert_same(run(model, tok, prompt, clips), expected[row : row + 1])
    assert_same(run(model, tok, PROMPTS, CLIPS), expected)
    flat = [clip for clips in CLIPS for clip in clips]
    assert_same(run(model, processor, PROMPTS, flat, batch_size=2), expected)
    assert run(model, tok, PROMPTS[0], clip(1.9)).token_ids != [expected[0][0]]


def test_rows_with_long_audio_keep_their_ends_and_short_ones_their_budget(model, tok):
    result = run(model, tok, PROMPTS, CLIPS, eos_token_id=[], prompt_logprobs=True)
    assert result.audio_lengths == [[50], [], [7, 30, 1], [12]]
    assert [len(ids) for ids in result.token_ids] == [8] * 4
    assert [len(logprobs) for logprobs in result.logprobs] == [8] * 4
    assert result.prompts.token_ids[0] == [*b"Hear ", *[-1] * 50, *b" and say"]
    assert np.isnan(result.prompts.logprobs[0]).tolist() == [1, 0, 0, 0, 0] + [1] * 50 + [0] * 8


def test_text_after_audio_is_scored_as_by_the_model(model, tok, processor):
    scored = tokenmill.score(model, tok, PROMPTS, audio=CLIPS, sampling_rate=RATE)
    with torch.no_grad():
        logprobs = model(**processed(processor, PROMPTS[0], CLIPS[0])).logits[0].log_softmax(-1)
    theirs = logprobs[range(54, 62), list(b" and say")]
    np.testing.assert_allclose(scored.logprobs[0][-8:], theirs, rtol=0, atol=1e-4)


def test_positions_and_repeated_placeholders_place_clips_alike(model, tok, processor, expected):
    bare = [prompt.replace(AUDIO, "") for prompt in PROMPTS]
    assert_same(run(model, tok, bare, CLIPS, audio_positions=[5, None, [0, 0, 4], 0]), expected)
    ids = [processed(processor, *row).input_ids[0] for row in zip(PROMPTS, CLIPS, strict=True)]
    assert_same(run(model, tok, ids, CLIPS), expected)


def test_audio_counts_against_the_context(model, tok):
    backend = tokenmill.TorchBackend(model)
    backend.context_length = 66
    result = run(backend, tok, PROMPTS[:2], CLIPS[:2], eos_token_id=[])
    assert (result.finish_reasons, len(result.token_ids[0])) == (["context", "length"], 3)
    backend.context_length = 62
    with pytest.raises(ValueError, match="63 positions"):
        run(backend, tok, PROMPTS[0], CLIPS[0])


def test_a_clip_is_the_same_in_every_form(model, tok, tmp_path):
    samples = np.round(clip(0.5) * 32768) / 32768
    soundfile.write(tmp_path / "mono.wav", samples, RATE)
    soundfile.write(tmp_path / "stereo é.FLAC", np.stack([samples, samples], 1), RATE)
    forms = [
        tmp_path / "mono.wav",
        str(tmp_path / "stereo é.FLAC"),
        samples.tolist(),
        torch.tensor(samples)[None],
        {"array": samples, "sampling_rate": RATE},
    ]
    plain = run(model, tok, AUDIO, samples)
    expected = [(plain.token_ids[0], plain.logprobs[0])]
    assert_same(run(model, tok, [AUDIO] * len(forms), forms), expected * len(forms))
    assert_same(run(model, tok, AUDIO, forms[0], sampling_rate=None), expected)


@pytest.mark.parametrize(
    ("prompts", "audio", "options", "message"),
    [
        (AUDIO, clip(1), {"sampling_rate": 8000}, "is 8000 Hz, and the model takes 16000 Hz"),
        (AUDIO, {"array": clip(1), "sampling_rate": 44100}, {}, "44100 Hz"),
        (AUDIO, clip(1), {"sampling_rate": None}, "needs sampling_rate"),
        (
            [AUDIO] * 2,
            [clip(1), np.zeros(2 * RATE + 1)],
            {},
            "clip 1 of prompt 2: .* at most 32000",
        ),
        (AUDIO, np.zeros(0), {}, "empty"),
        (AUDIO, np.zeros(160), {}, "too short"),
        (AUDIO, np.array([0, np.nan] * 999), {}, "sample 1 is not finite"),
        (AUDIO, np.zeros((2, 999)), {}, "no mono clip"),
        (AUDIO, np.zeros(999, np.int16), {}, "divide 16-bit samples"),
        (AUDIO, None, {}, "1 audio placeholders and 0 clips"),
        ("words", clip(1), {}, "0 audio placeholders and 1 clips"),
        (f"{AUDIO} {AUDIO}", clip(0.08), {}, "2 audio placeholders and 1 clips"),
        (["a", "b"], [clip(1)] * 3, {}, "audio has 3 items for 2 prompts"),
        (AUDIO, clip(1), {"audio_positions": 0}, "placeholders and audio_positions"),
        ("ab", clip(1), {"audio_positions": 3}, "from 0 to its 2 tokens"),
        ("ab", [clip(1)] * 2, {"audio_positions": [1, 0]}, "must not fall"),
        ("ab", [clip(1)] * 2, {"audio_positions": [1]}, "2 clips and 1 audio_positions"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_audio_is_refused(model, tok, prompts, audio, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(model, tok, prompts, audio, **options)


def test_bad_files_are_refused_by_name(model, tok, tmp_path):
    soundfile.write(tmp_path / "cd.wav", clip(1), 44100)
    soundfile.write(tmp_path / "long.wav", clip(2.01), RATE)
    (tmp_path / "text.wav").write_text("no sound")
    for name, message in [("cd", "44100 Hz"), ("long", "cut it"), ("text", "Format not recog")]:
        with pytest.raises(ValueError, match=rf"{name}\.wav: .*{message}"):
            run(model, tok, AUDIO, tmp_path / f"{name}.wav")
    with pytest.raises(FileNotFoundError, match=r"absent\.wav"):
        run(model, tok, AUDIO, tmp_path / "absent.wav")


def test_another_architecture_runs_by_its_processor(tok, parts, tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.AudioFlamingo3Config(
        audio_config={**ENCODER, **sizes, "intermediate_size": 24},
        text_config=dict(TEXT),
        audio_token_id=258,
    )
    torch.manual_seed(0)
    model = seeded(transformers.AudioFlamingo3ForConditionalGeneration(config))
    processor = transformers.AudioFlamingo3Processor(*parts, audio_token=AUDIO, max_audio_len=6)
    prompts, clips = [PROMPTS[0], PROMPTS[3]], [[clip(4.5)], [clip(0.5)]]
    rows = zip(prompts, clips, strict=True)
    expected = [reference(model, 8, **processed(processor, *row)) for row in rows]
    assert_same(run(model, processor, prompts, clips), expected)
    with pytest.raises(ValueError, match="at most 96000"):
        run(model, processor, AUDIO, clip(6.1))
    with pytest.raises(ValueError, match="AutoProcessor"):
        run(model, tok, prompts, clips)

    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    assert_same(run(type(model).from_pretrained(tmp_path), tok, prompts, clips), expected)
