"""Encoder-decoder models that listen: whisper-tiny on synthetic speech, and a tiny Moonshine."""

import shutil
import subprocess

import numpy as np
import pytest
import soundfile
import tokenmill
import torch
import transformers
from torch_backend.tiny import BOS, EOS, VOCAB_SIZE, assert_same, hub_folder, reference, seeded

RATE = 16000
SPEECH = {"en-us": "The water turns the wheel.", "es": "Buenos días, ¿cómo está usted?"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is absent")
    paths = [tmp_path_factory.mktemp("speech") / f"{voice}.wav" for voice in SPEECH]
    for path, (voice, text) in zip(paths, SPEECH.items(), strict=True):
        subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", path, text], check=True)
        samples, rate = soundfile.read(path)
        count = len(samples) * RATE // rate
        resampled = np.fft.irfft(np.fft.rfft(samples), count) * RATE / rate
        soundfile.write(path, resampled.clip(-1, 1), RATE)
    return paths


@pytest.fixture(scope="module")
def whisper():
    folder = hub_folder("openai/whisper-tiny")
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    return model, tokenmill.Tokenizer.from_pretrained(folder)


def features(path):
    extractor = transformers.WhisperFeatureExtractor()
    return extractor(
        soundfile.read(path)[0], sampling_rate=RATE, return_tensors="pt"
    ).input_features


def test_whisper_detects_languages_and_transcribes_as_transformers(whisper, files):
    model, tok = whisper
    result = tokenmill.generate(model, tok, audio=files, max_new_tokens=16, logprobs=True)
    assert_same(result, [reference(model, 16, input_features=features(path)) for path in files])
    assert [tokens[1] for tokens in result.prompts.tokens] == ["<|en|>", "<|es|>"]
    assert "wheel" in result.texts[0]
    assert result.finish_reasons == ["eos", "eos"]


@pytest.mark.slow
def test_whisper_takes_language_task_and_context_as_transformers(whisper, files):
    model, tok = whisper
    processor = transformers.AutoProcessor.from_pretrained(model.name_or_path)
    samples, heard = soundfile.read(files[1])[0], features(files[1])
    context = {"prompt_ids": processor.get_prompt_ids("Ein Gruß.", return_tensors="pt")}
    for prompt, options, theirs in [
        (None, {"language": "Spanish", "task": "translate"}, {}),
        (None, {"task": "translate"}, {}),
        ("<|startofprev|> Ein Gruß.", {"language": "de"}, context),
    ]:
        ours = {"audio": samples, "sampling_rate": RATE, "max_new_tokens": 8, "logprobs": True}
        result = tokenmill.generate(model, processor, prompt, **ours, **options)
        assert_same(result, [reference(model, 8, input_features=heard, **options, **theirs)])
    scored = tokenmill.score(
        model, tok, [" " + text for text in SPEECH.values()], audio=[files[0]] * 2
    )
    assert scored.perplexities[0] < scored.perplexities[1]


class Deaf(tokenmill.TorchBackend):
    """Spares the encoder's time where only the prompt matters."""

    def encode_audio(self, clips):
        return [torch.zeros(1, 384) for _ in clips]


def test_whispers_header_is_added_unless_it_is_given(whisper):
    model, tok = whisper
    header = "<|startoftranscript|><|de|><|transcribe|><|notimestamps|>"
    french = header.replace("de", "fr")
    cases = {
        "": header,
        " Guten": header + " Guten",
        "<|startofprev|> Ja": "<|startofprev|> Ja" + header,
        french: french,
        french.removeprefix("<|startoftranscript|>"): french,
    }
    options = {"audio": [np.zeros(9)] * 5, "sampling_rate": RATE, "max_new_tokens": 1}
    result = tokenmill.generate(Deaf(model), tok, list(cases), language="de", **options)
    assert list(map(tok.decode, result.prompts.token_ids)) == list(cases.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"audio": np.zeros(30 * RATE + 1)}, r"at most 480000 \(30 s\)"),
        ({"sampling_rate": 22050}, "22050 Hz"),
        ({"audio": None}, "0 clips; this model takes exactly one"),
        ({"audio": [[np.zeros(9)] * 2]}, "2 clips; this model takes exactly one"),
        ({"language": "Klingon"}, "no language 'Klingon'"),
        ({"language": ["en", "de"]}, "2 items for 1 clips"),
        ({"task": "sing"}, "transcribe"),
    ],
)
def test_whisper_refuses(whisper, options, message):
    with pytest.raises(ValueError, match=message):
        tokenmill.generate(*whisper, "", **{"audio": np.zeros(9), "sampling_rate": RATE, **options})


def test_clips_of_different_lengths_through_an_encoder_that_does_not_pad(tok):
    sizes = {"vocab_size": VOCAB_SIZE, "hidden_size": 32, "intermediate_size": 48}
    for part in ("encoder", "decoder"):
        sizes |= {f"{part}_num_hidden_layers": 1, f"{part}_num_attention_heads": 2}
    config = transformers.MoonshineConfig(**sizes, decoder_start_token_id=BOS, eos_token_id=EOS)
    torch.manual_seed(0)
    model = seeded(transformers.MoonshineForConditionalGeneration(config))
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=False)
    random = np.random.default_rng(0)
    clips = [random.uniform(-1, 1, size).astype(np.float32) for size in (4000, 9000, 4000)]
    budgets = [3, 5, 7]
    result = tokenmill.generate(
        tokenmill.TorchBackend(model, extractor),
        tok,
        audio=clips,
        sampling_rate=RATE,
        max_new_tokens=budgets,
        logprobs=True,
    )
    heard = [torch.tensor(clip)[None] for clip in clips]
    assert_same(result, [reference(model, budgets[i], input_values=heard[i]) for i in range(3)])
