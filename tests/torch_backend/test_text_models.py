"""Tiny text models of several kinds give what transformers gives."""

import numpy as np
import pytest
import tokenmill
import torch
import transformers
from torch_backend.tiny import (
    BART,
    BOS,
    EOS,
    LLAMA,
    PROMPTS,
    T5,
    TOLERANCE,
    assert_same,
    batch_sizes,
    text_reference,
    tiny,
    tiny_seq2seq,
)

BUDGETS = [9, 12, 3, 6]
EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
CAUSAL = {
    "gpt2": {},  # Learned positions.
    "llama": LLAMA,
    "mistral": {**LLAMA, "sliding_window": 5},
    "bart": BART,  # Takes no position_ids.
    "mamba": {"state_size": 4},  # A recurrent state.
    "openai-gpt": {},  # No cache.
}
MORE_CAUSAL = {
    "biogpt": {"intermediate_size": 48},
    "bloom": {},
    "codegen": {"rotary_dim": 4},
    "cohere": LLAMA,
    "falcon": {},
    "falcon_mamba": {"state_size": 4},
    "gemma": LLAMA,
    "gemma2": {**LLAMA, "sliding_window": 5},
    "gemma3_text": {**LLAMA, "sliding_window": 5},
    "gpt_bigcode": {},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": 5},
    "gpt_neox": {"intermediate_size": 48},
    "gpt_oss": {**LLAMA, **EXPERTS, "sliding_window": 5},
    "gptj": {"rotary_dim": 4},
    "granite": LLAMA,
    "jamba": {**LLAMA, "attn_layer_period": 2, "attn_layer_offset": 1, "use_mamba_kernels": False},
    "lfm2": {**LLAMA, "full_attn_idxs": [1]},
    "mixtral": {**LLAMA, **EXPERTS},
    "mpt": {},
    "olmo2": LLAMA,
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 32},
    "phi": {"intermediate_size": 48},
    "phi3": LLAMA,
    "qwen2": LLAMA,
    "qwen3": LLAMA,
    "qwen3_5_text": {**LLAMA, "num_hidden_layers": 4},
    # With its cache, transformers forgets the end of the prompt in the convolutions.
    "recurrent_gemma": {**LLAMA, "num_hidden_layers": 3, "lru_width": 32, "use_cache": False},
    "rwkv": {},
    "starcoder2": LLAMA,
    "xglm": {"ffn_dim": 48},
}
SEQ2SEQ = {"t5": T5, "bart": BART}
MORE_SEQ2SEQ = {
    "blenderbot": {**BART, "encoder_no_repeat_ngram_size": 0},
    "longt5": T5,
    "m2m_100": BART,
    "marian": BART,
    "mbart": BART,
    "mt5": T5,
    "pegasus": BART,
    "switch_transformers": {**T5, "num_sparse_encoder_layers": 1, "num_sparse_decoder_layers": 1},
    "umt5": T5,
}


def cases(make, usual, more):
    named = [(*case, ()) for case in usual.items()]
    named += [(*case, pytest.mark.slow) for case in more.items()]
    return [
        pytest.param(make, kind, settings, id=f"{make.__name__}-{kind}", marks=marks)
        for kind, settings, marks in named
    ]


@pytest.fixture(scope="module")
def llama():
    return tiny("llama", **LLAMA)


@pytest.mark.parametrize(
    ("make", "kind", "settings"),
    cases(tiny, CAUSAL, MORE_CAUSAL) + cases(tiny_seq2seq, SEQ2SEQ, MORE_SEQ2SEQ),
)
def test_greedy_rows_equal_transformers_alone_and_ragged(tok, make, kind, settings):
    model = make(kind, **settings)
    expected = [
        text_reference(model, tok.encode(prompt), budget)
        for prompt, budget in zip(PROMPTS, BUDGETS, strict=True)
    ]
    for size in (1, 3, 0):
        result = tokenmill.generate(
            model, tok, PROMPTS, max_new_tokens=BUDGETS, greedy=True, logprobs=True, batch_size=size
        )
        assert_same(result, expected)

    if model.config.is_encoder_decoder:
        scored = tokenmill.score(model, tok, PROMPTS, targets=result.token_ids)
    else:
        rows = zip(result.prompts.token_ids, result.token_ids, strict=True)
        scored = tokenmill.score(model, tok, [prompt + new for prompt, new in rows])
    for ours, (_, theirs) in zip(scored.logprobs, expected, strict=True):
        np.testing.assert_allclose(ours[-len(theirs) :], theirs, rtol=0, atol=TOLERANCE)


def forward_logprobs(model, ids, **inputs):
    name = "decoder_input_ids" if inputs else "input_ids"
    with torch.no_grad():
        return model(**{name: torch.tensor([ids])}, **inputs).logits[0, :-1].log_softmax(-1)


def assert_scored(passages, row, ids, logprobs):
    chosen = logprobs[range(len(ids) - 1), ids[1:]]
    assert passages.token_ids[row] == ids
    np.testing.assert_allclose(passages.logprobs[row], [np.nan, *chosen], rtol=0, atol=TOLERANCE)
    assert passages.perplexities[row] == pytest.approx(float((-chosen.mean()).exp()), rel=1e-4)
    return chosen


@pytest.mark.parametrize("kind", ["gpt2", "mamba"])
def test_prompts_are_scored_with_and_without_generating(tok, kind):
    model, texts = tiny(kind, **CAUSAL[kind]), ["The mill", "ab", "Water runs under it"]
    scored = tokenmill.score(model, tok, texts, top_logprobs=3, distributions=True)
    generated = tokenmill.generate(model, tok, texts, max_new_tokens=2, prompt_logprobs=True)
    every = []
    for row, text in enumerate(texts):
        logprobs = forward_logprobs(model, tok.encode(text))
        assert_scored(generated.prompts, row, tok.encode(text), logprobs)
        every += assert_scored(scored, row, tok.encode(text), logprobs)
        np.testing.assert_allclose(scored.distributions[row][1:], logprobs, rtol=0, atol=TOLERANCE)
        assert scored.top_ids[row].tolist() == [[-1] * 3, *logprobs.topk(3).indices.tolist()]
    assert scored.texts == texts
    assert scored.perplexity == pytest.approx(np.exp(-np.mean(every)), rel=1e-4)


def test_an_encoder_decoder_scores_targets_and_continues_decoder_prompts(tok):
    model, targets = tiny_seq2seq("t5", **T5), ["one", "a longer one", "xy", "two"]
    scored = tokenmill.score(model, tok, PROMPTS, targets=targets)
    expected = []
    for row, (prompt, target) in enumerate(zip(PROMPTS, targets, strict=True)):
        source, ids = tok.encode(prompt), [0, *tok.encode(target)]
        assert_scored(
            scored, row, ids, forward_logprobs(model, ids, input_ids=torch.tensor([source]))
        )
        expected.append(text_reference(model, source, 4, decoder_input_ids=torch.tensor([ids])))
    options = {"decoder_prompts": targets, "max_new_tokens": 4, "logprobs": True}
    assert_same(tokenmill.generate(model, tok, PROMPTS, **options), expected)
    with pytest.raises(ValueError, match="give targets"):
        tokenmill.score(model, tok, PROMPTS)


def test_umt5_does_not_look_ahead_in_a_decoder_prompt(tok):
    model, eager = (
        tiny_seq2seq("umt5", **T5),
        tiny_seq2seq("umt5", **T5, attn_implementation="eager"),
    )
    start = torch.tensor([[0, *tok.encode("a longer one")]])
    expected = text_reference(eager, tok.encode(PROMPTS[0]), 4, decoder_input_ids=start)
    options = {"decoder_prompts": "a longer one", "max_new_tokens": 4, "logprobs": True}
    assert_same(tokenmill.generate(model, tok, PROMPTS[0], **options), [expected])


def test_finished_rows_leave_the_batch(tok, llama):
    with batch_sizes(llama) as sizes:
        result = tokenmill.generate(llama, tok, PROMPTS, max_new_tokens=[2, 4, 0, 1])
    assert sizes == [4, 2, 1, 1]
    assert list(map(len, result.token_ids)) == [2, 4, 0, 1]


def test_each_row_may_fill_the_context(tok):
    model = tiny("gpt_neo", **MORE_CAUSAL["gpt_neo"], max_position_embeddings=33)
    result = tokenmill.generate(model, tok, PROMPTS[:3], max_new_tokens=20, logprobs=True)
    rooms = [min(20, 33 - len(tok.encode(prompt))) for prompt in PROMPTS[:3]]
    assert_same(result, [text_reference(model, tok.encode(PROMPTS[i]), rooms[i]) for i in range(3)])
    assert result.finish_reasons == ["context", "length", "context"]
    with pytest.raises(ValueError, match=r"prompt 2 .* 34 positions"):
        tokenmill.generate(model, tok, ["a", [5] * 34])


def test_settings_and_the_models_defaults_mean_what_they_do_in_transformers(tok):
    model, ids = tiny("llama", **LLAMA), tok.encode(PROMPTS[0])
    plain = text_reference(model, ids, 24)[0]
    for settings in [
        {"repetition_penalty": 1.8},
        {"suppress_tokens": plain[2:5]},
        {"begin_suppress_tokens": plain[:1]},
        {"eos_token_id": [EOS, plain[3]]},
        {"eos_token_id": plain[3], "min_new_tokens": 6},
    ]:
        model.generation_config = transformers.GenerationConfig()
        expected = text_reference(model, ids, 24, **settings)[0]
        assert expected != plain
        assert tokenmill.generate(model, tok, ids, max_new_tokens=24, **settings).token_ids == [
            expected
        ]
        model.generation_config = transformers.GenerationConfig(max_new_tokens=24, **settings)
        assert tokenmill.generate(model, tok, ids).token_ids == [expected]


def test_drawing_follows_the_seed_and_not_the_batch(tok, llama):
    def draw(prompts, **options):
        return tokenmill.generate(llama, tok, prompts, max_new_tokens=8, **options)

    greedy, drawn = draw(PROMPTS).token_ids, draw(PROMPTS, temperature=1.5, seed=7).token_ids
    assert drawn != greedy
    assert drawn[2:3] == draw(PROMPTS[2], temperature=1.5, seed=7).token_ids
    assert drawn != draw(PROMPTS, temperature=1.5, seed=8).token_ids
    assert greedy == draw(PROMPTS, temperature=0).token_ids == draw(PROMPTS, top_k=1).token_ids
    assert greedy == draw(PROMPTS, temperature=1.5, greedy=True).token_ids
    unseeded = draw(PROMPTS, greedy=False)
    assert unseeded.token_ids == draw(PROMPTS, greedy=False, seed=unseeded.seeds).token_ids


def test_prompts_may_be_given_in_any_usual_form(tok, llama):
    def ids(prompts):
        return tokenmill.generate(llama, tok, prompts, max_new_tokens=3).token_ids

    rows = [tok.encode("mill"), tok.encode("race")]
    padded = {
        "input_ids": torch.tensor([[0, *rows[0]], [*rows[1], 0]]),
        "attention_mask": torch.tensor([[0] + [1] * len(rows[0]), [1] * len(rows[1]) + [0]]),
    }
    expected = ids(["mill", "race"])
    for form in (rows, np.array(rows), torch.tensor(rows), padded, iter(["mill", rows[1]])):
        assert ids(form) == expected
    assert ids("mill") == ids(rows[0]) == ids({"input_ids": rows[0]}) == expected[:1]
    assert ids([]) == []
    assert ids([[]]) == ids([[BOS]])


def test_a_model_in_training_runs_without_dropout_and_is_left_in_training(tok):
    model = tiny("gpt2")
    expected = tokenmill.generate(model, tok, PROMPTS, max_new_tokens=5).token_ids
    model.train().lm_head.eval()
    assert tokenmill.generate(model, tok, PROMPTS, max_new_tokens=5).token_ids == expected
    assert model.training and model.transformer.drop.training and not model.lm_head.training


def test_bfloat16_and_logits_past_the_tokenizer(tok):
    model = tiny("llama", **LLAMA, vocab_size=4096).to(torch.bfloat16)
    unknown = list(range(len(tok), 4096))
    expected = text_reference(model, tok.encode("mill"), 6, suppress_tokens=unknown)
    assert_same(tokenmill.generate(model, tok, "mill", max_new_tokens=6, logprobs=True), [expected])


def test_nan_logits_are_an_error(tok):
    model = tiny("gpt2")
    model.transformer.ln_f.bias.data[0] = torch.nan
    for greedy in (True, False):
        with pytest.raises(ValueError, match="NaN"):
            tokenmill.generate(model, tok, "mill", greedy=greedy)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"prompts": None}, ValueError, "give prompts"),
        ({"prompts": [[1.5]]}, TypeError, "prompt 1 must be a str or a list of ids"),
        ({"prompts": [{"role": "user"}]}, TypeError, "apply_chat_template"),
        ({"prompts": [[300]]}, ValueError, "id 300"),
        ({"prompts": {"input_ids": [1], "pixel_values": 0}}, TypeError, "pixel_values"),
        ({"do_sample": True}, TypeError, "use greedy"),
        ({"num_beams": 2}, TypeError, "num_beams"),
        ({"max_new_tokens": -1}, ValueError, "max_new_tokens"),
        ({"max_new_tokens": [1, 2]}, ValueError, "2 budgets for 1 prompts"),
        ({"top_p": 1.5}, ValueError, "top.p"),
        ({"seed": "x"}, TypeError, "seed"),
        ({"language": "en"}, ValueError, "for Whisper"),
        ({"decoder_prompts": "a"}, ValueError, "encoder-decoder"),
        ({"audio": np.zeros(99), "sampling_rate": 16000}, ValueError, "takes none"),
        ({"model": "gpt2"}, TypeError, "transformers model"),
    ],
)
def test_wrong_arguments_are_named(tok, llama, arguments, kind, message):
    with pytest.raises(kind, match=message):
        tokenmill.generate(**{"model": llama, "tok": tok, "prompts": "mill", **arguments})


def test_a_model_without_a_head_is_refused(tok, llama):
    with pytest.raises(TypeError, match="AutoModelForCausalLM"):
        tokenmill.generate(llama.model, tok, "mill")


def test_max_length_of_the_model_is_followed():
    model, tok = tiny("gpt2"), tokenmill.Tokenizer.from_pretrained("bytes")
    model.generation_config.max_length = 9
    result = tokenmill.generate(model, tok, [[1, 2], [1, 2, 3, 4]], eos_token_id=[])
    assert list(map(len, result.token_ids)) == [7, 5]


def test_another_models_tokenizer_is_refused():
    tok = tokenmill.Tokenizer.from_pretrained("bytes")
    with pytest.raises(ValueError, match="has 258 tokens and the model has 5000"):
        tokenmill.generate(tiny("gpt2", vocab_size=5000), tok, "a")
