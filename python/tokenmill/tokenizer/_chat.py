"""Chat templates, with the arguments and results that transformers has."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tokenmill import _native
from tokenmill._numbers import to_list
from tokenmill.tokenizer._encoding import BatchEncoding, to_tensors

if TYPE_CHECKING:
    from tokenmill.tokenizer._tokenizer import Tokenizer

Conversation = Sequence[Mapping[str, Any]]
Tool = Mapping[str, Any] | Callable[..., Any]

_GENERATION_PROMPT = 1


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return to_list(value)
    raise TypeError(f"a chat template takes only what JSON can hold, not {value!r:.80}")


to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain).encode


def _schema_of(tool: Tool) -> Mapping[str, Any]:
    if isinstance(tool, Mapping):
        return tool
    if not callable(tool):
        raise ValueError(f"a tool is a JSON schema or a function, not {tool!r:.80}")
    from transformers.utils.chat_template_utils import get_json_schema

    schema: Mapping[str, Any] = get_json_schema(tool)
    return schema


def get_chat_template(
    self: Tokenizer, chat_template: str | None = None, tools: Sequence[Tool] | None = None
) -> str:
    """The source that `apply_chat_template` uses, given a template's name or source, or neither."""
    names = self._settings["chat_templates"]
    if chat_template is None:
        chat_template = "tool_use" if tools is not None and "tool_use" in names else "default"
        if not names:
            raise ValueError("the tokenizer has no chat template; set or pass chat_template")
        if chat_template not in names:
            raise ValueError(f"there is no default chat template; pass one of {sorted(names)}")
    if chat_template in names:
        return _native.chat_template_source(self._handle, chat_template)
    return chat_template


def apply_chat_template(
    self: Tokenizer,
    conversation: Conversation | Sequence[Conversation],
    tools: Sequence[Tool] | None = None,
    documents: Sequence[Mapping[str, str]] | None = None,
    chat_template: str | None = None,
    add_generation_prompt: bool = False,
    continue_final_message: bool | str = False,
    tokenize: bool = True,
    padding: bool | str = False,
    truncation: bool | str = False,
    max_length: int | None = None,
    return_tensors: str | None = None,
    return_dict: bool = True,
    return_assistant_tokens_mask: bool = False,
    tokenizer_kwargs: Mapping[str, Any] | None = None,
    *,
    chat_date: str | None = None,
    **variables: Any,
) -> Any:
    """Renders a conversation, or a batch of them, and unless told otherwise encodes the text.

    >>> from tokenmill import Tokenizer
    >>> template = "{% for m in messages %}<{{ m.role }}>{{ m.content }}{% endfor %}"
    >>> messages = [{"role": "user", "content": "hi"}]
    >>> tok = Tokenizer.from_pretrained("bytes")
    >>> tok.apply_chat_template(messages, chat_template=template, tokenize=False)
    '<user>hi'

    Further keywords are variables of the template. `chat_date`, such as "2025-01-31", is what
    `strftime_now` sees. Where the template fails, the exception is a ValueError.
    """
    if return_assistant_tokens_mask and not (tokenize and return_dict):
        raise ValueError("return_assistant_tokens_mask needs tokenize=True and return_dict=True")
    if return_assistant_tokens_mask and continue_final_message:
        raise ValueError("return_assistant_tokens_mask excludes continue_final_message")
    if documents is not None and not all(isinstance(item, Mapping) for item in documents):
        raise TypeError("documents must be dicts, usually with a title and a text")
    source = get_chat_template(self, chat_template, tools)
    is_batch = isinstance(conversation, list | tuple) and any(
        isinstance(first, list | tuple) for first in conversation[:1]
    )
    field = "content" if continue_final_message is True else continue_final_message or None
    flags = _GENERATION_PROMPT if add_generation_prompt else 0
    schemas = None if tools is None else [_schema_of(tool) for tool in tools]
    rendered = _native.chat_render(
        self._handle,
        source,
        to_json({**variables, "tools": schemas, "documents": documents}),
        {"date": chat_date, "continue_field": field, "flags": flags},
        tuple(map(to_json, conversation if is_batch else [conversation])),
        return_assistant_tokens_mask,
    )
    texts = [text for text, _ in rendered]
    if not tokenize:
        return texts if is_batch else texts[0]

    options: dict[str, Any] = {"padding": padding, "truncation": truncation}
    options.update(max_length=max_length, return_tensors=return_tensors, **(tokenizer_kwargs or {}))
    encoding = self(texts if is_batch else texts[0], add_special_tokens=False, **options)
    if return_assistant_tokens_mask:
        if "endgeneration" not in source:
            warnings.warn(
                "the chat template has no {% generation %}, so its masks are 0", stacklevel=2
            )
        masks = [_mask(encoding, row, *rendered[row]) for row in range(len(rendered))]
        if return_tensors:
            encoding["assistant_masks"] = to_tensors(masks, return_tensors, "assistant_masks")
        else:
            encoding["assistant_masks"] = masks if is_batch else masks[0]
    return encoding if return_dict else encoding["input_ids"]


def _mask(encoding: BatchEncoding, row: int, text: str, spans: list[tuple[int, int]]) -> list[int]:
    """Padding and truncation move tokens, so offsets find them, as in transformers."""
    mask = [0] * len(encoding.encodings[row])
    data = text.encode()
    for span in spans:
        begin, end = (len(data[:offset].decode()) for offset in span)
        first = encoding.char_to_token(row, begin)
        if first is None:
            break
        last = encoding.char_to_token(row, end - 1)
        for token in range(first, last + 1 if last else len(mask)):
            mask[token] = 1
    return mask
