"""What the generation loop asks of a back end."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

FinishReason = Literal["eos", "end_string", "length", "context", "cancelled"]

# One item for each row: `vocab_size` numbers, or a matrix with that many for each position. NumPy
# arrays and PyTorch tensors of any float type and device will do, whole or in a list.
Logits = Iterable[Any]


@dataclass(frozen=True)
class Embeddings:
    """The positions that one audio clip takes in a prompt."""

    values: Any
    """What `encode_audio` gave for the clip."""

    def __len__(self) -> int:
        return len(self.values)


Span = list[int] | Embeddings


@dataclass(frozen=True)
class Prompt:
    spans: Sequence[Span]
    """What the model continues. Of an encoder-decoder model, the decoder's prompt."""
    encoder_spans: Sequence[Span] = ()

    def __len__(self) -> int:
        return sum(map(len, self.spans))


@dataclass(frozen=True)
class Batch:
    prompts: Sequence[Prompt]
    rows: range
    """The places of these prompts among all that were given."""
    budgets: Sequence[int]
    """The most tokens that each row will generate; 0 if it is only scored."""
    every_position: bool
    """Whether logits are wanted for each position of a prompt, or only for its last."""


@dataclass(frozen=True)
class Step:
    """What one step added. Each list has an item for each row that was still in the batch."""

    rows: list[int]
    """Places among the prompts."""
    token_ids: list[int]
    texts: list[str]
    """The characters that are now certain, perhaps none. A row's pieces join to its text."""
    logprobs: list[float]
    """NaN unless they were asked for."""
    finish_reasons: list[FinishReason | None]


class Backend(Protocol):
    """Turns tokens into logits and keeps a key-value cache. Subclass it to get the defaults.

    Where a model is spread over processes, those that have no logits return None.
    """

    vocab_size: int
    """Logits for each position."""
    context_length: int = 0
    """The most positions of a prompt and its output together; 0 means no limit."""
    encoder_length: int = 0
    """The most positions of an encoder's input; 0 means no limit."""
    is_encoder_decoder: bool = False
    generation_config: Mapping[str, Any] = MappingProxyType({})
    """Defaults, as in a generation_config.json."""

    @abstractmethod
    def prefill(self, batch: Batch) -> Logits | None:
        """Forgets any earlier batch, and reads the prompts."""

    @abstractmethod
    def step(self, ids: list[int]) -> Logits | None:
        """Appends one token to each row."""

    @abstractmethod
    def keep(self, rows: list[int]) -> None:
        """Drops finished rows: row `rows[i]` of the batch becomes row `i`."""

    def after_step(self, step: Step) -> None:
        """Hears what was chosen from the logits of each `prefill` and `step`."""


class AudioBackend(Backend, Protocol):
    """A back end whose prompts may hold audio."""

    sampling_rate: int
    max_samples: int = 0
    """The longest clip; 0 means no limit."""
    audio_token_id: int | None = None
    """The placeholder that marks a clip's place in a prompt."""

    @abstractmethod
    def encode_audio(self, clips: Sequence[NDArray[np.float32]]) -> Sequence[Any]:
        """Gives an object for each mono clip, whose `len()` is the positions that it takes."""


def setting(backend: Backend, name: str) -> Any:
    """An optional attribute, which a back end that is no subclass may lack."""
    return getattr(backend, name, getattr(AudioBackend, name))
