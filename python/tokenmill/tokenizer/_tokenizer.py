"""The tokenizer."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from tokenmill import _native
from tokenmill._arguments import plain
from tokenmill._callbacks import warn
from tokenmill._sources import StrPath, place, without_secrets
from tokenmill.tokenizer import _chat, _loading, _padding, _stages
from tokenmill.tokenizer._alignment import Alignments
from tokenmill.tokenizer._disguise import disguised_class
from tokenmill.tokenizer._encoding import BatchEncoding, column_tensor
from tokenmill.tokenizer._interop import Interop
from tokenmill.tokenizer._request import WANT, as_tuple, native_options, read_inputs, wanted_columns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from tokenmill.tokenizer._flat import EncodedBatch, SpannedBatch
    from tokenmill.tokenizer._request import EncodeOptions

Text = str | Sequence[str] | Sequence[Sequence[str]] | Sequence[Sequence[Sequence[str]]]

# transformers passes these on to a tokenizer, and those built on `tokenizers` ignore them.
_IGNORED_IN_DECODING = {"spaces_between_special_tokens", "use_source_tokenizer"}
# The TKM_DECODE_* bits.
_SKIP_SPECIAL, _CLEAN_UP, _NO_CLEAN_UP = 1, 2, 4


class Tokenizer(Interop):
    """Stands in for a tokenizer from transformers' `AutoTokenizer`, and gives the same results.

    >>> tok = Tokenizer.from_pretrained("bytes")
    >>> tok(["hi"], add_special_tokens=False)["input_ids"]
    [[104, 105]]

    Threads may share one, and it survives `fork` and pickling.
    """

    # The `revision` and `subfolder` that it was loaded with, for a dataset's manifest.
    _origin: tuple[str | None, str | None] = (None, None)

    @classmethod
    def from_pretrained(
        cls,
        source: StrPath | None = None,
        *,
        subfolder: StrPath | None = None,
        revision: str | None = None,
        cache_dir: StrPath | None = None,
        rename_tokens: Mapping[str, str] | None = None,
        rename_preset: str | None = None,
        as_written: bool = False,
        split_pattern: str | None = None,
        local_files_only: bool = False,
        token: str | bool | None = None,
        force_download: bool = False,
        gguf_file: str | None = None,
        pretrained_model_name_or_path: StrPath | None = None,
        **settings: Any,
    ) -> Tokenizer:
        """Loads a folder, a file, a hub name or "bytes".

        A hub name that is not cached is downloaded, unless `cache_dir`, `local_files_only` or
        HF_HUB_OFFLINE is set. No code of a repository is run, even with `trust_remote_code`.
        `settings` are special tokens such as `pad_token`, attributes such as `padding_side`, and
        the settings of a class, such as `add_prefix_space` and `legacy`.
        """
        source = source if source is not None else pretrained_model_name_or_path
        if source is None:
            raise TypeError("from_pretrained() needs a source")
        arguments = _loading.sort_arguments(settings)
        name = path = os.fspath(source)
        inner = os.fspath(subfolder or "")
        hub = {"revision": revision, "cache_dir": cache_dir, "token": token}
        if gguf_file:
            hub |= {"local_files_only": local_files_only, "force_download": force_download}
            path, inner, revision = _loading.find_gguf(name, gguf_file, inner, **hub), "", None
        elif (
            force_download and not local_files_only and name != "bytes" and not os.path.exists(name)
        ):
            _loading.download_anew(name, inner, **hub)
        handle = _native.tokenizer_load(
            os.fsencode(path),
            place(inner, revision, cache_dir, local_files_only=local_files_only, token=token),
            tuple((rename_tokens or {}).items()),
            rename_preset,
            as_written,
            arguments.for_loader,
            split_pattern,
        )
        path = without_secrets(path)
        self = cls(handle, path)
        self._origin = (revision, inner or None)
        self.init_kwargs["name_or_path"] = path
        self.response_template = self.init_kwargs.get("response_template")
        if settings.get("add_prefix_space") and self._settings["class"] == _stages.GENERIC_CLASS:
            warn("add_prefix_space has no effect on a tokenizer that follows its tokenizer.json")
        if arguments.special_tokens:
            self.add_special_tokens(arguments.special_tokens)
        if arguments.own_roles:
            self._set_model_specific_special_tokens(arguments.own_roles)
        for key, value in arguments.attributes.items():
            setattr(self, key, value)
            self.init_kwargs[key] = value
        return self

    def __call__(
        self,
        text: Text | None = None,
        text_pair: Text | None = None,
        text_target: Text | None = None,
        text_pair_target: Text | None = None,
        add_special_tokens: bool = True,
        **options: Unpack[EncodeOptions],
    ) -> BatchEncoding:
        """Encodes a text, a pair, or a batch of either. A target's ids become `labels`."""
        if text is None and text_target is None:
            raise ValueError("give text or text_target")
        given: dict[str, Any] = dict(options)
        for side in ("src_lang", "tgt_lang"):
            if (language := given.pop(side, None)) and self.src_lang:
                setattr(self, side, language)
        target_length = given.pop("max_target_length", None)
        if text is not None:
            encoding = self._encode(text, text_pair, add_special_tokens, given)
            if text_target is None:
                return encoding
        given |= {} if target_length is None else {"max_length": target_length}
        target = self._encode(text_target, text_pair_target, add_special_tokens, given, True)
        if text is None:
            return target
        encoding["labels"] = target["input_ids"]
        return encoding

    def _target_handle(self) -> object:
        """A model of translation frames a target with the target's language."""
        if not self.src_lang:
            return self._handle
        if "target" not in self._derived:
            self._derived["target"] = self._variant({"as_target": True})
        return self._derived["target"]

    def _encode(
        self,
        text: object,
        pair: object,
        add_special_tokens: bool,
        given: Mapping[str, Any],
        is_target: bool = False,
    ) -> BatchEncoding:
        self._follow_backend()
        handle = self._target_handle() if is_target else self._handle
        tensors = given.get("return_tensors")
        options = native_options(self._settings, add_special_tokens, given)
        inputs = read_inputs(text, pair, bool(given.get("is_split_into_words")))
        names = wanted_columns(self._settings, given)
        options["want"] |= sum(map(WANT.__getitem__, names))
        encoded = _native.encode_batch(handle, inputs.first, inputs.second, options)

        may_be_too_long = not options["truncation"] and given.get("max_length") is None
        if may_be_too_long and self._settings["model_max_length"] and given.get("verbose", True):
            offsets = _native.column_lists(handle, encoded, "row_offsets")
            self._log_excess(max((end - start for start, end in pairwise(offsets)), default=0))
        keeps_rows = inputs.is_batch or given.get("return_overflowing_tokens")
        data = {}
        for name in ("input_ids", *names):
            if tensors is None:
                rows = _native.column_lists(handle, encoded, name)
                data[name] = rows if keeps_rows else rows[0]
            else:
                data[name] = column_tensor(encoded, name, tensors)
        counts = {}
        if given.get("return_length"):
            offsets = _native.column_lists(handle, encoded, "row_offsets")
            counts["length"] = [end - start for start, end in pairwise(offsets)]
        if given.get("return_overflowing_tokens"):
            origins = _native.column_lists(handle, encoded, "row_inputs")
            counts["overflow_to_sample_mapping"] = origins
        if counts:
            data.update(BatchEncoding(counts, tensor_type=tensors))
        return BatchEncoding(data, Alignments(handle, inputs, options, encoded))

    def encode(
        self,
        text: Text,
        text_pair: Text | None = None,
        add_special_tokens: bool = True,
        **options: Unpack[EncodeOptions],
    ) -> Any:
        """The `input_ids` of calling the tokenizer: for one text, a list of ints."""
        if text_pair is None and not options and type(text) is str and not self._derived:
            ids = _native.encode(self._handle, text, add_special_tokens)
            if len(ids) > (self._settings["model_max_length"] or len(ids)):
                self._log_excess(len(ids))
            return ids
        return self._encode(text, text_pair, add_special_tokens, options)["input_ids"]

    def tokenize(
        self,
        text: Text,
        pair: Text | None = None,
        add_special_tokens: bool = False,
        **options: Unpack[EncodeOptions],
    ) -> list[str]:
        """The spellings of a text's tokens."""
        ids = plain(self.encode(text, pair, add_special_tokens, **options))
        return self.convert_ids_to_tokens(ids[0] if ids and isinstance(ids[0], list) else ids)

    @overload
    def encode_batch(
        self,
        texts: Iterable[str] | object,
        *,
        spans: Literal[False] = False,
        add_special_tokens: bool = True,
        max_length: int | None = None,
        split_special_tokens: bool | None = None,
        field: str | None = None,
        threads: int | None = None,
    ) -> EncodedBatch: ...
    @overload
    def encode_batch(
        self,
        texts: Iterable[str] | object,
        *,
        spans: Literal[True],
        add_special_tokens: bool = True,
        max_length: int | None = None,
        split_special_tokens: bool | None = None,
        field: str | None = None,
        threads: int | None = None,
    ) -> SpannedBatch: ...
    def encode_batch(
        self,
        texts: Iterable[str] | object,
        *,
        spans: bool = False,
        add_special_tokens: bool = True,
        max_length: int | None = None,
        split_special_tokens: bool | None = None,
        field: str | None = None,
        threads: int | None = None,
    ) -> EncodedBatch | SpannedBatch:
        """Flat NumPy `ids` and row `offsets`, on the library's own memory.

        `texts` are strings, or Arrow strings from pyarrow, polars and the like, which are read in
        place; of a table, the column `field` (default "text"). Rows are truncated to `max_length`.
        With `spans`, a third array has the characters where each id begins and ends in its text.
        """
        from tokenmill.tokenizer._flat import EncodedBatch, SpannedBatch

        self._follow_backend()
        export = getattr(texts, "__arrow_c_stream__", getattr(texts, "__arrow_c_array__", None))
        if field is not None and export is None:
            raise TypeError("field names a column of an Arrow table, and texts is none")
        given = {"max_length": max_length, "split_special_tokens": split_special_tokens}
        options = native_options(self._settings, add_special_tokens, {**given, "threads": threads})
        options["want"] = WANT["offset_mapping"] if spans else 0
        source = _native.arrow_texts(export(), field) if export else as_tuple(texts)
        encoded = _native.encode_batch(self._handle, (source, None), None, options)
        ids, offsets = (
            _native.column_array(encoded, name) for name in ("input_ids", "row_offsets")
        )
        if not spans:
            return EncodedBatch(ids, offsets)
        places = _native.column_array(encoded, "offset_mapping")
        return SpannedBatch(ids, offsets, places.reshape(-1, 2))

    pad = _padding.pad
    apply_chat_template = _chat.apply_chat_template
    get_chat_template = _chat.get_chat_template

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **options: Any,
    ) -> Any:
        """The text of ids in a list, array or tensor. Rows of ids give a list of texts.

        Whisper's own `options`, such as `decode_with_timestamps`, are followed by transformers.
        """
        if self._derived:
            self._follow_backend()
        if options and (unknown := options.keys() - _IGNORED_IN_DECODING):
            if self._settings["class"] != "WhisperTokenizer":
                raise TypeError(f"decode() does not support the argument {min(unknown)!r}")
            return self._in_transformers().decode(
                token_ids, skip_special_tokens, clean_up_tokenization_spaces, **options
            )
        flags = _decode_flags(skip_special_tokens, clean_up_tokenization_spaces)
        ids = token_ids
        if type(ids) is not list:
            ids = plain(ids["input_ids"] if isinstance(ids, Mapping) else ids)
            ids = [ids] if isinstance(ids, int) else list(ids)
        if ids and isinstance(plain(ids[0]), list | tuple):
            return [_native.decode(self._handle, plain(row), flags) for row in ids]
        return _native.decode(self._handle, ids, flags)

    def batch_decode(
        self,
        sequences: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **options: Any,
    ) -> list[str]:
        """The text of each row. As in transformers 5, a flat list of ids is one row."""
        texts = self.decode(sequences, skip_special_tokens, clean_up_tokenization_spaces, **options)
        return [texts] if not isinstance(texts, list) else cast("list[str]", texts)

    def decode_batch(
        self,
        ids: ArrayLike,
        offsets: ArrayLike,
        *,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> list[str]:
        """The text of each row, from flat arrays like those of `encode_batch`."""
        from tokenmill.tokenizer._flat import decode_rows

        flags = _decode_flags(skip_special_tokens, clean_up_tokenization_spaces)
        return decode_rows(self._handle, ids, offsets, flags)

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        """How many ids the template adds to a text, or to a pair."""
        return len(self.encode([""], [""] if pair else None)[0])

    @property
    def max_len_single_sentence(self) -> int:
        return self.model_max_length - self.num_special_tokens_to_add()

    @property
    def max_len_sentences_pair(self) -> int:
        return self.model_max_length - self.num_special_tokens_to_add(pair=True)

    add_bos_token = _stages.TemplateSwitch()
    add_eos_token = _stages.TemplateSwitch()

    def __repr__(self) -> str:
        return f"Tokenizer({self.name_or_path!r}, {self._settings['model']}, {len(self)} tokens)"

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (type(self),), self.__getstate__()

    if not TYPE_CHECKING:

        @property
        def __class__(self):
            """Trainer and others ask isinstance() whether they were given a tokenizer."""
            return disguised_class(
                type(self),
                ("tokenization_utils_tokenizers", "TokenizersBackend"),
                ("tokenization_utils_base", "PreTrainedTokenizerBase"),
            )


def _decode_flags(skip_special: bool, clean_up: bool | None) -> int:
    flags = _SKIP_SPECIAL if skip_special else 0
    return flags if clean_up is None else flags | (_CLEAN_UP if clean_up else _NO_CLEAN_UP)


def as_tokenizer(given: object) -> Tokenizer:
    """A Tokenizer for a Tokenizer, a source, or one of transformers' tokenizers."""
    if isinstance(given, Tokenizer):
        given._follow_backend()
        return given
    if isinstance(given, str | os.PathLike):
        return Tokenizer.from_pretrained(given)
    if not hasattr(given, "save_pretrained"):
        raise TypeError(f"expected a tokenizer, or a name or path of one, not {given!r:.80}")
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        given.save_pretrained(folder)
        tokenizer = Tokenizer.from_pretrained(folder)
    tokenizer.name_or_path = getattr(given, "name_or_path", "")
    return tokenizer
