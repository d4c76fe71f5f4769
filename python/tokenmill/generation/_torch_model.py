"""What generation needs to know of a transformers model, and how it is called."""

import contextlib
import inspect
from collections.abc import Iterator
from typing import Any

import torch
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

# These predict at a placeholder that is appended to the input, and not at its last token.
_NOT_CAUSAL = ("xlm", "xlnet")


def _first_size(config: Any, *names: str) -> int:
    sizes = (getattr(config, name, None) for name in names)
    return next((size for size in sizes if isinstance(size, int) and size > 0), 0)


def _core_of(model: Any) -> Any:
    """The transformers model inside wrappers such as those of torch.compile and PEFT."""
    modules = model.modules() if isinstance(model, torch.nn.Module) else ()
    core = next((module for module in modules if isinstance(module, PreTrainedModel)), None)
    if core is None:
        raise TypeError(
            f"model must be a transformers model or a tokenmill.Backend, not {model!r:.80}"
        )
    if not core.can_generate():
        raise TypeError(
            f"{type(core).__name__} has no language-model head; load it with a class such as"
            " AutoModelForCausalLM or AutoModelForSeq2SeqLM"
        )
    learns_prompts = getattr(
        getattr(model, "active_peft_config", None), "is_prompt_learning", False
    )
    if core.config.model_type in _NOT_CAUSAL or learns_prompts:
        raise NotImplementedError(
            f"{type(model).__name__} adds positions of its own to a prompt; write a"
            " tokenmill.Backend for it"
        )
    return core


class Model:
    def __init__(self, model: Any) -> None:
        self.core = core = _core_of(model)
        self._outermost = model
        self.parameters = set(inspect.signature(core.forward).parameters)
        self.is_encoder_decoder: bool = core.config.is_encoder_decoder
        self.encodes_audio = self.is_encoder_decoder and core.main_input_name != "input_ids"

        text = core.config.get_text_config(decoder=True)
        self.vocab_size = _first_size(core.get_output_embeddings(), "out_features") or _first_size(
            text, "vocab_size"
        )
        limits = ("max_position_embeddings", "max_seq_len")
        self.context_length = _first_size(
            text, "max_target_positions", "max_decoder_position_embeddings", *limits
        )
        self.encoder_length = 0
        self.encoder_output: Any = BaseModelOutput
        if self.is_encoder_decoder and not self.encodes_audio:
            encoder = getattr(core.get_encoder(), "config", core.config)
            self.encoder_length = _first_size(encoder, "max_encoder_position_embeddings", *limits)
        self.pad_id = _first_size(text, "pad_token_id")
        if self.pad_id >= self.vocab_size:
            self.pad_id = 0
        # Weights that are kept on disk are on the "meta" device, and their hooks move the inputs.
        self.device = torch.device("cpu") if core.device.type == "meta" else core.device

    @property
    def ignores_left_padding(self) -> bool:
        config = self.core.config
        stages = getattr(getattr(config, "distributed_config", None), "pp_size", None) or 1
        return (
            not self.is_encoder_decoder
            # Without these, padding would shift the positions or enter a recurrent state.
            and {"position_ids", "attention_mask"} <= self.parameters
            # Its convolutions heed no mask.
            and config.model_type != "recurrent_gemma"
            # A later stage sizes its mask by the cache of the first layer, which it does not hold.
            and stages == 1
        )

    @property
    def needs_causal_mask(self) -> bool:
        """UMT5 does not tell SDPA that its decoder is causal, so a position sees later ones."""
        config = self.core.config
        return bool(config.model_type == "umt5" and config._attn_implementation == "sdpa")

    @contextlib.contextmanager
    def inferring(self) -> Iterator[None]:
        """No gradients and no dropout, and afterwards the model is as it was."""
        training = (
            [m for m in self._outermost.modules() if m.training] if self.core.training else []
        )
        for module in training:
            module.training = False
        try:
            # inference_mode() would leave tensors in the model's own caches that training rejects.
            with torch.no_grad():
                yield
        finally:
            for module in training:
                module.training = True

    def __call__(self, **inputs: Any) -> Any:
        return self._outermost(**inputs, return_dict=True)

    def encode(self, inputs: Any, **more: Any) -> Any:
        output = self.core.get_encoder()(inputs, **more, return_dict=True)
        # Some decoders look for the other fields of their own encoder's kind of output.
        self.encoder_output = type(output)
        return output.last_hidden_state

    def tensor(self, values: Any) -> Any:
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def place(self, tensor: Any) -> Any:
        """Moves an input to the model's device, and floats to its precision."""
        return tensor.to(self.device, self.core.dtype if tensor.is_floating_point() else None)
