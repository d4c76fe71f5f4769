"""A model's configuration and weights, wherever its files are."""

import json
import os
from functools import cached_property
from typing import Any

from tokenmill import _native, _tensors
from tokenmill._sources import StrPath, lasting_path, place
from tokenmill.tokenizer._request import TensorKind

# The numbers of tokenmill/store.h and tokenmill/model.h.
_NEED_CONFIG, _NEED_WEIGHTS = 2, 4
_CONFIG_MODEL, _CONFIG_GENERATION, _CONFIG_ADAPTER = range(3)


class Model:
    """The files of one model. A pickle holds just their place."""

    def __init__(self, path: str, subfolder: StrPath | None, variant: str | None) -> None:
        self._path, self._subfolder, self.variant = path, subfolder, variant
        self.label = _native.store_label(self._store())

    def _store(self) -> object:
        return _native.store_open(os.fsencode(self._path), place(self._subfolder, None, None))

    def _config(self, kind: int) -> dict[str, Any]:
        return dict(json.loads(_native.model_config(self._store(), kind)))

    @cached_property
    def config(self) -> dict[str, Any]:
        """config.json, or the metadata of a GGUF file."""
        return self._config(_CONFIG_MODEL)

    @cached_property
    def generation_config(self) -> dict[str, Any]:
        """generation_config.json, or else config.json."""
        return self._config(_CONFIG_GENERATION)

    @cached_property
    def adapter(self) -> "Adapter | None":
        """The PEFT adapter among the files, if there is one."""
        try:
            return Adapter(self, self._config(_CONFIG_ADAPTER))
        except FileNotFoundError:
            return None

    def state_dict(self, return_tensors: TensorKind | None = None) -> dict[str, Any]:
        """The weights by name, mapped and not copied: torch tensors where torch is installed.

        Writing to one changes neither the file nor the tensors of another call.
        """
        return self._weights(return_tensors, of_adapter=False)

    def _weights(self, return_tensors: TensorKind | None, of_adapter: bool) -> dict[str, Any]:
        wanted = _tensors.framework(return_tensors)
        # A store of its own gives each call a mapping of its own.
        weights = _native.weights_open(
            self._store(), None if of_adapter else self.variant, of_adapter
        )
        tensors = {}
        for name, kind, shape, strides, memory in _native.weights_tensors(weights):
            if not _tensors.has_type(kind):
                raise NotImplementedError(
                    f"{self.label}: {name} is quantized as {kind}, for which NumPy and torch have "
                    "no type; use weights of 8 bits or more"
                )
            tensors[name] = _tensors.view(memory, kind, shape, strides, wanted)
        return tensors

    def to_transformers(self, model_class: Any = None, **options: Any) -> Any:
        """Builds the transformers model, with its adapter if it has one.

        `model_class` defaults to the first of the configuration's `architectures`. `options`, such
        as `dtype`, go to its `from_pretrained`.
        """
        from tokenmill.models._transformers import build_model

        return build_model(self, model_class, options)

    def __repr__(self) -> str:
        return f"Model({self.label!r})"


class Adapter:
    """A PEFT adapter. `config` is its adapter_config.json."""

    def __init__(self, model: Model, config: dict[str, Any]) -> None:
        self._model = model
        self.config = config

    def state_dict(self, return_tensors: TensorKind | None = None) -> dict[str, Any]:
        """Its weights, as Model.state_dict() gives a model's."""
        return self._model._weights(return_tensors, of_adapter=True)


def open_model(
    source: StrPath,
    *,
    subfolder: StrPath | None = None,
    variant: str | None = None,
    revision: str | None = None,
    cache_dir: StrPath | None = None,
    local_files_only: bool = False,
    token: str | bool | None = None,
) -> Model:
    """Opens a folder, a DDUF archive, a file of weights, or a hub name.

    `variant="fp16"` chooses model.fp16.safetensors. A hub name that is not cached is downloaded,
    unless `cache_dir`, `local_files_only` or HF_HUB_OFFLINE is set.
    """
    where = place(subfolder, revision, cache_dir, local_files_only=local_files_only, token=token)
    where |= {"needs": _NEED_CONFIG | _NEED_WEIGHTS, "variant": variant}
    label = _native.store_label(_native.store_open(os.fsencode(source), where))
    if os.path.isdir(label):
        # A hub name stays with this snapshot, whatever is downloaded later.
        return Model(os.path.abspath(label), None, variant)
    return Model(lasting_path(source), subfolder, variant)
