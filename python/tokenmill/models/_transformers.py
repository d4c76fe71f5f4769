"""Building a transformers model from files that transformers need not be able to open."""

from typing import Any

import transformers

from tokenmill.models._model import Model, open_model


def build_model(files: Model, model_class: Any, options: dict[str, Any]) -> Any:
    adapter = files.adapter
    try:
        base, _ = files, files.config
    except FileNotFoundError:
        if adapter is None or not adapter.config.get("base_model_name_or_path"):
            raise
        name, revision = adapter.config["base_model_name_or_path"], adapter.config.get("revision")
        base = open_model(name, revision=revision)
    model = _build_base(base, model_class, options)
    if adapter is not None:
        import peft

        config = peft.get_peft_config(adapter.config)
        model.load_adapter(peft_config=config, adapter_state_dict=adapter.state_dict("pt"))
    return model


def _build_base(files: Model, model_class: Any, options: dict[str, Any]) -> Any:
    model_type = files.config.get("model_type")
    if model_type not in transformers.CONFIG_MAPPING:
        raise ValueError(f"{files.label}: transformers knows no model_type {model_type!r}")
    config = transformers.CONFIG_MAPPING[model_type].from_dict(dict(files.config))
    if model_class is None:
        model_class = _named_class(files)
    elif not issubclass(model_class, transformers.PreTrainedModel):
        # An auto class would look for files of its own.
        model_class = _class_for(model_class, config)
    # from_pretrained() applies these only to a configuration that it loads itself.
    for name in [name for name in options if name != "dtype" and hasattr(config, name)]:
        setattr(config, name, options.pop(name))
    weights = files.state_dict("pt")
    model = model_class.from_pretrained(None, config=config, state_dict=weights, **options)
    if model.can_generate() and files.generation_config != files.config:
        model.generation_config = transformers.GenerationConfig.from_dict(files.generation_config)
    return model


def _named_class(files: Model) -> Any:
    names = files.config.get("architectures") or [""]
    found = getattr(transformers, names[0], None)
    if not (isinstance(found, type) and issubclass(found, transformers.PreTrainedModel)):
        raise ValueError(f"{files.label}: its architectures name no model class; pass model_class")
    return found


def _class_for(auto_class: Any, config: Any) -> Any:
    import torch

    with torch.device("meta"):
        return type(auto_class.from_config(config, trust_remote_code=False))
