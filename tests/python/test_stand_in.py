"""Wherever transformers and TRL take a tokenizer, ours gives what AutoTokenizer gives."""

import copy
import json
import pickle
import shutil

import datasets
import numpy as np
import pytest
import tokenizers
import tokenmill
import torch
import transformers
from conformance.reference import folder_of
from python.test_real_use import tiny_gpt2
from support import tokenizer_folder

TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
TEMPLATE += "{{ 'assistant:' if add_generation_prompt }}"


def assert_alike(folder, action, **options):
    loaders = tokenmill.Tokenizer, transformers.AutoTokenizer
    ours, theirs = (action(loader.from_pretrained(folder, **options)) for loader in loaders)
    assert ours == theirs
    return ours


def tiny_model(kind, tok, **settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(tok), intermediate_size=16, **sizes, **settings)
    return getattr(transformers, f"BertFor{kind}")(config).eval()


def test_generate_stops_at_strings_and_streams(tiny_bert):
    def generated(tok):
        model, streamer = tiny_gpt2(tok).eval(), transformers.TextIteratorStreamer(tok)
        inputs = tok("the red", return_tensors="pt", return_token_type_ids=False)
        free = model.generate(**inputs, max_new_tokens=9, do_sample=False, suppress_tokens=range(5))
        stop = tok.convert_ids_to_tokens(int(free[0, 4])).removeprefix("##")
        options = {"stop_strings": stop, "tokenizer": tok, "streamer": streamer}
        out = model.generate(**inputs, max_new_tokens=9, suppress_tokens=range(5), **options)
        return out.shape[1], "".join(streamer)

    assert assert_alike(tiny_bert, generated)[0] == 5


@pytest.mark.parametrize(("name", "mode"), [("gpt2", "byte_level"), ("llama2", "byte_fallback")])
def test_stop_strings_are_matched_by_bytes_where_tokens_hold_them(name, mode):
    tok = tokenmill.Tokenizer.from_pretrained(tokenizer_folder(name))
    assert transformers.StopStringCriteria._get_stop_string_matching_mode(tok) == mode


@pytest.mark.parametrize(
    ("task", "kind", "text", "options"),
    [
        ("ner", "TokenClassification", "the fox, unending", {"aggregation_strategy": "first"}),
        (
            "ner",
            "TokenClassification",
            "a hill. " * 20,
            {"aggregation_strategy": "max", "stride": 4},
        ),
        ("fill-mask", "MaskedLM", "the [MASK] ran", {"targets": ["fox", "hill"]}),
        ("text-classification", "SequenceClassification", "who ran?", {}),
        ("zero-shot-classification", "SequenceClassification", "a", {"candidate_labels": "a,b"}),
    ],
)
def test_pipelines(tiny_bert, task, kind, text, options):
    def answer(tok):
        ids = {"B-A": 0, "B-B": 1, "entailment": 2}
        model = tiny_model(kind, tok, id2label=dict(enumerate(ids)), label2id=ids)
        return transformers.pipeline(task, model, tokenizer=tok)(text, **options)

    assert assert_alike(tiny_bert, answer)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("llama2", {"legacy": True, "force_download": False, "use_fast": False, "proxies": None}),
        ("llama2", {"legacy": False, "extra_special_tokens": {"image_token": "<image>"}}),
        ("tiny", {"do_lower_case": False, "strip_accents": True, "video_token": "<image>"}),
        ("whisper", {"language": "german", "task": "translate"}),
    ],
)
def test_from_pretrained_takes_the_settings_of_a_class(tiny_bert, name, options):
    def described(tok):
        return tok.encode("The café</s>a<image>"), tok.special_tokens_map

    assert_alike(tiny_bert if name == "tiny" else tokenizer_folder(name), described, **options)


def test_gguf_file_names_a_file_of_a_folder():
    folder = tokenizer_folder("gemma-4-gguf")
    tok = tokenmill.Tokenizer.from_pretrained(folder, gguf_file="ggml-vocab-gemma-4.gguf")
    assert tok.encode("Hello") == [2, 9259]


@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda e: e.copy(), lambda e: pickle.loads(pickle.dumps(e))],
)
def test_a_copied_encoding_keeps_its_alignments(tiny_bert, duplicate):
    def aligned(tok):
        original = tok(["unending foxes"], ["who?"])
        copied = duplicate(original)
        del copied["attention_mask"]
        assert isinstance(copied, transformers.BatchEncoding) and "attention_mask" in original
        return copied.word_ids(), copied.tokens(), copied.char_to_token(0, 3), copied[0].offsets

    assert_alike(tiny_bert, aligned)


def test_a_change_to_the_backends_stages_changes_the_ids(tiny_bert, tmp_path):
    def changed(tok):
        assert isinstance(tok, transformers.PreTrainedTokenizerFast)
        backend = tok.backend_tokenizer
        template = tokenizers.processors.TemplateProcessing("$A !", special_tokens=[("!", 4)])
        backend.post_processor = template
        first = tok.encode("The fox")
        backend.normalizer.lowercase = False
        return first, tok("The fox").input_ids, copy.deepcopy(tok).encode("The fox")

    first, second, _ = assert_alike(tiny_bert, changed)
    assert first[-1] == 4 and first != second


@pytest.mark.parametrize("template", [None, "new", "a\r\nb", {"default": "new", "rag": "rag"}])
def test_saving_over_older_template_files_leaves_none_that_wins(tiny_bert, template, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "saved")
    tok = tokenmill.Tokenizer.from_pretrained(folder)
    for jinja_files in (True, False):
        tok.chat_template = {"default": "old", "tools": "old"}
        tok.save_pretrained(folder)
        tok.chat_template = template
        tok.save_pretrained(folder, save_jinja_files=jinja_files)
        assert assert_alike(folder, lambda loaded: loaded.chat_template) == template


def test_responses_are_parsed_by_the_saved_template(tiny_bert, tmp_path):
    from trl.chat_template_utils import qwen3_template

    tok = tokenmill.Tokenizer.from_pretrained(tiny_bert, response_template=qwen3_template)
    tok.save_pretrained(tmp_path)
    reply = "<think>\nhm\n</think>\n\nred<|im_end|>"
    parsed = assert_alike(tmp_path, lambda loaded: loaded.parse_response(reply, prefix=""))
    assert parsed["content"] == "red"


def test_a_processor_takes_it_and_saves_it(tiny_bert, tmp_path):
    def processed(tok):
        processor = transformers.Wav2Vec2BertProcessor(transformers.Wav2Vec2FeatureExtractor(), tok)
        processor.save_pretrained(tmp_path)
        saved = json.loads((tmp_path / "tokenizer_config.json").read_text())
        return processor(text=["a fox", "a"], padding=True).data, saved["processor_class"]

    assert_alike(tiny_bert, processed)


def test_force_download_replaces_a_damaged_file(tmp_path):
    name, options = "google-bert/bert-base-cased", {"cache_dir": tmp_path, "force_download": True}
    expected = tokenmill.Tokenizer.from_pretrained(name, **options).encode("Mill")
    next(tmp_path.rglob("tokenizer.json")).write_text("damaged")
    assert tokenmill.Tokenizer.from_pretrained(name, **options).encode("Mill") == expected


def test_push_to_hub_is_transformers_own_with_our_changes(tiny_bert, monkeypatch):
    def push(self, repository):
        return repository, self.tokenize("millstone")

    monkeypatch.setattr(transformers.PreTrainedTokenizerBase, "push_to_hub", push)
    tok = tokenmill.Tokenizer.from_pretrained(tiny_bert)
    tok.add_tokens("millstone")
    assert tok.push_to_hub("o/n") == ("o/n", ["millstone"])


def test_a_new_vocabulary_is_trained(tiny_bert):
    tok = tokenmill.Tokenizer.from_pretrained(tiny_bert)
    trained = tok.train_new_from_iterator(["Millstone millstone"], 50, show_progress=False)
    assert type(trained) is tokenmill.Tokenizer
    assert trained.tokenize("MILLSTONE", add_special_tokens=True) == ["[CLS]", "millstone", "[SEP]"]


@pytest.mark.slow
def test_whisper_transcribes_with_timestamps_and_prompts():
    name = "openai/whisper-tiny"
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(name)
    features = transformers.AutoFeatureExtractor.from_pretrained(name)
    sound = np.sin(np.arange(16000, dtype=np.float32) / 9)

    def transcribed(tok):
        task = "automatic-speech-recognition"
        pipe = transformers.pipeline(task, model, tokenizer=tok, feature_extractor=features)
        heard = pipe(sound, return_timestamps=True, generate_kwargs={"max_new_tokens": 6})
        processor = transformers.WhisperProcessor(features, tok)
        return (
            heard,
            processor.get_prompt_ids("mill").tolist(),
            processor.get_decoder_prompt_ids(task="translate", language="fr"),
            tok.encode("a"),
            tok.decode([50364, 257, 50400], decode_with_timestamps=True),
        )

    assert_alike(folder_of(name), transcribed)


@pytest.mark.parametrize(
    "kind", ["SFT", "DPO", *(pytest.param(k, marks=pytest.mark.slow) for k in ("GRPO", "Reward"))]
)
def test_trl_trains_to_the_same_loss(tiny_bert, kind, tmp_path):
    import trl

    user, good, bad = (
        [{"role": role, "content": text}]
        for role, text in [("user", "who?"), ("assistant", "a fox"), ("assistant", "a hill")]
    )
    row = {"SFT": {"completion": good}, "GRPO": {}}.get(kind, {"chosen": good, "rejected": bad})
    rows = datasets.Dataset.from_list([{"prompt": user, **row}] * 4)

    def trained(tok):
        model, options, more = tiny_gpt2(tok), {}, {}
        if kind == "DPO":
            more["ref_model"] = tiny_gpt2(tok)
        elif kind == "GRPO":
            options = {"num_generations": 2, "max_completion_length": 4}
            more["reward_funcs"] = lambda completions, **_: [len(str(c)) for c in completions]
        elif kind == "Reward":
            model = tiny_model("SequenceClassification", tok, num_labels=1)
        options |= {"use_cpu": True, "bf16": False, "max_steps": 1, "report_to": []}
        config = getattr(trl, f"{kind}Config")(tmp_path, per_device_train_batch_size=2, **options)
        trainer = getattr(trl, f"{kind}Trainer")(
            model, args=config, train_dataset=rows, processing_class=tok, **more
        )
        return trainer.train().training_loss

    assert_alike(tiny_bert, trained, chat_template=TEMPLATE, eos_token="[SEP]")
