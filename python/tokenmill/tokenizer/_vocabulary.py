"""A tokenizer's tokens: looking them up, adding to them, and giving them roles."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsIndex, overload

from tokenmill import _native
from tokenmill._arguments import plain
from tokenmill.tokenizer import _added_token
from tokenmill.tokenizer._added_token import AddedToken, spelling_of
from tokenmill.tokenizer._settings import Configurable

ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
Token = str | AddedToken


class _Role:
    def __set_name__(self, owner: type, name: str) -> None:
        self._role = name

    def __get__(self, tokenizer: "Vocabulary", owner: type | None = None) -> Any:
        return self if tokenizer is None else tokenizer._settings["special_tokens"].get(self._role)

    def __set__(self, tokenizer: "Vocabulary", token: Token | None) -> None:
        spelling = None if token is None else spelling_of(token)
        tokenizer._configure(special_tokens={self._role: spelling})


class _RoleId:
    def __set_name__(self, owner: type, name: str) -> None:
        self._role = name.removesuffix("_id")

    def __get__(self, tokenizer: "Vocabulary", owner: type | None = None) -> Any:
        if tokenizer is None:
            return self
        ids = tokenizer._settings["special_token_ids"]
        # As in transformers, a spelling that is no token has the id of the unknown token.
        return ids.get("unk_token") if ids.get(self._role, 0) is None else ids.get(self._role)

    def __set__(self, tokenizer: "Vocabulary", token_id: int | None) -> None:
        token = None if token_id is None else tokenizer.convert_ids_to_tokens(token_id)
        if token is None and token_id is not None:
            raise ValueError(f"{self._role}_id cannot be {token_id}: no token has that id")
        setattr(tokenizer, self._role, token)


class Vocabulary(Configurable):
    """The part of a Tokenizer that knows its tokens."""

    bos_token, bos_token_id = _Role(), _RoleId()
    eos_token, eos_token_id = _Role(), _RoleId()
    unk_token, unk_token_id = _Role(), _RoleId()
    sep_token, sep_token_id = _Role(), _RoleId()
    pad_token, pad_token_id = _Role(), _RoleId()
    cls_token, cls_token_id = _Role(), _RoleId()
    mask_token, mask_token_id = _Role(), _RoleId()

    def _adopt(self, handle: object) -> None:
        super()._adopt(handle)
        # A model's own roles, such as `image_token`. A __getattr__ would slow every method call.
        for role, spelling in self._settings["special_tokens"].items():
            if role.endswith("_token") and not hasattr(type(self), role):
                self.__dict__[role] = spelling
                self.__dict__[f"{role}_id"] = self._settings["special_token_ids"][role]

    def __len__(self) -> int:
        return int(self._settings["vocab_size"])

    @property
    def vocab_size(self) -> int:
        """The number of tokens without the added ones, which `len()` includes."""
        return int(self._settings["model_vocab_size"])

    def get_vocab(self) -> dict[str, int]:
        """Every token's id, added tokens included."""
        tokens = _native.ids_to_tokens(self._handle, range(self._settings["max_id"] + 1))
        return {token: self.convert_tokens_to_ids(token) for token in tokens if token is not None}

    vocab = property(get_vocab)

    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]:
        added = sorted(_native.added_tokens(self._handle))
        return {token_id: _added_token.from_native(*token) for token_id, *token in added}  # type: ignore[arg-type]

    def get_added_vocab(self) -> dict[str, int]:
        """The ids of the added tokens."""
        return {name: token_id for token_id, name, _ in sorted(_native.added_tokens(self._handle))}

    added_tokens_encoder = property(get_added_vocab)

    @property
    def special_tokens_map(self) -> dict[str, str]:
        return dict(self._settings["special_tokens"])

    @property
    def extra_special_tokens(self) -> list[str]:
        """The special tokens that have no role."""
        return list(self._settings["extra_special_tokens"])

    @extra_special_tokens.setter
    def extra_special_tokens(self, tokens: Sequence[Token] | None) -> None:
        self._configure(extra_special_tokens=[spelling_of(token) for token in _listed(tokens)])

    additional_special_tokens = extra_special_tokens

    @property
    def extra_special_tokens_ids(self) -> list[int]:
        return self.convert_tokens_to_ids(self.extra_special_tokens)

    @extra_special_tokens_ids.setter
    def extra_special_tokens_ids(self, ids: Iterable[int] | None) -> None:
        self.extra_special_tokens = self.convert_ids_to_tokens(ids or [])

    additional_special_tokens_ids = extra_special_tokens_ids

    @property
    def all_special_tokens(self) -> list[str]:
        return list(dict.fromkeys([*self.special_tokens_map.values(), *self.extra_special_tokens]))

    @property
    def all_special_ids(self) -> list[int]:
        return self.convert_tokens_to_ids(self.all_special_tokens)

    @overload
    def convert_tokens_to_ids(self, tokens: str) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def convert_tokens_to_ids(self, tokens: Iterable[str]) -> list[int]: ...
    def convert_tokens_to_ids(self, tokens: str | Iterable[str]) -> Any:
        """The id of each token. What is no token gets `unk_token_id`, which may be None."""
        if not isinstance(tokens, str):
            return [self.convert_tokens_to_ids(spelling_of(token)) for token in tokens]
        token_id = _native.token_to_id(self._handle, tokens)
        return self.unk_token_id if token_id is None else token_id

    @overload
    def convert_ids_to_tokens(self, ids: int, skip_special_tokens: bool = ...) -> str: ...
    @overload
    def convert_ids_to_tokens(
        self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = ...
    ) -> list[str]: ...
    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        """The spelling of each id; None for an id that no token has."""
        ids = plain(ids)
        if isinstance(ids, int):
            return _native.ids_to_tokens(self._handle, [ids])[0]
        if skip_special_tokens:
            special = set(self.all_special_ids)
            ids = [token_id for token_id in ids if operator.index(token_id) not in special]
        return _native.ids_to_tokens(self._handle, ids)

    def convert_tokens_to_string(self, tokens: Iterable[str]) -> str:
        """The text that these spellings stand for."""
        return _native.join_tokens(self._handle, tuple(tokens))

    def get_special_tokens_mask(
        self,
        token_ids_0: Iterable[SupportsIndex],
        token_ids_1: None = None,
        already_has_special_tokens: bool = False,
    ) -> list[int]:
        """1 for each special token among ids that are already encoded, else 0."""
        if token_ids_1 is not None or not already_has_special_tokens:
            raise NotImplementedError(
                "pass one list of ids and already_has_special_tokens=True, "
                "or encode with return_special_tokens_mask=True"
            )
        special = set(self.all_special_ids)
        return [int(operator.index(token_id) in special) for token_id in token_ids_0]

    def add_tokens(self, new_tokens: Token | Sequence[Token], special_tokens: bool = False) -> int:
        """Adds tokens, and returns how many were not added tokens with these flags already."""
        tokens = [_added_token.to_native(token, special_tokens) for token in _listed(new_tokens)]
        return self._change(_native.add_tokens, tuple(tokens))

    def add_special_tokens(
        self,
        special_tokens_dict: Mapping[str, Token | Sequence[Token]],
        replace_extra_special_tokens: bool = True,
    ) -> int:
        """Adds tokens and gives them roles, as in `{"pad_token": "[PAD]"}`."""
        roles, tokens, extra = {}, [], self.extra_special_tokens
        for key, value in special_tokens_dict.items():
            if key in ("extra_special_tokens", "additional_special_tokens"):
                given = _listed(value)
                if given and replace_extra_special_tokens:
                    extra = []
                given = [token for token in given if spelling_of(token) not in extra]
                extra += map(spelling_of, given)
                tokens += given
            elif key in ROLES or key in self.special_tokens_map:
                roles[key] = spelling_of(value)
                tokens.append(value)
            else:
                choices = ", ".join(ROLES)
                raise ValueError(f"{key!r} is no role; use {choices} or extra_special_tokens")
        count = self.add_tokens(tokens, special_tokens=True)
        self._configure(special_tokens=roles, extra_special_tokens=extra)
        return count


def _listed(tokens: object) -> list[Any]:
    if isinstance(tokens, list | tuple):
        return list(tokens)
    return [tokens] if tokens else []
