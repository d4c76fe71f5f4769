"""Tokens that are found in the text before the model runs."""

from typing import Any

# The TKM_TOKEN_* bits.
_FLAGS = {"special": 1, "normalized": 2, "single_word": 4, "lstrip": 8, "rstrip": 16}


class AddedToken:
    """A token with its rules for matching. `tokenizers.AddedToken` serves wherever this does."""

    def __init__(
        self,
        content: str = "",
        *,
        single_word: bool = False,
        lstrip: bool = False,
        rstrip: bool = False,
        normalized: bool | None = None,
        special: bool = False,
    ) -> None:
        self.content = content
        self.single_word = single_word
        self.lstrip = lstrip
        self.rstrip = rstrip
        self.special = special
        self._normalized = normalized

    @property
    def normalized(self) -> bool:
        """Whether it is looked for in normalized text: by default, unless it is special."""
        return not self.special if self._normalized is None else self._normalized

    def __str__(self) -> str:
        return self.content

    def __repr__(self) -> str:
        flags = ", ".join(f"{name}={getattr(self, name)}" for name in _FLAGS)
        return f"AddedToken({self.content!r}, {flags})"

    def __eq__(self, other: object) -> bool:
        return is_added_token(other) and to_native(self) == to_native(other)

    def __hash__(self) -> int:
        return hash(self.content)


def is_added_token(value: object) -> bool:
    return hasattr(value, "content") and hasattr(value, "single_word")


def spelling_of(token: object) -> str:
    if isinstance(token, str) or is_added_token(token):
        return str(token)
    raise TypeError(f"a token must be a str or an AddedToken, not {token!r:.80}")


def to_native(token: Any, special: bool = False) -> tuple[str, int]:
    if not is_added_token(token):
        token = AddedToken(spelling_of(token))
    if special:
        # transformers too marks the caller's token, and the default of `normalized` follows.
        token.special = True
    return token.content, sum(bit for name, bit in _FLAGS.items() if getattr(token, name))


def from_native(content: str, flags: int) -> AddedToken:
    return AddedToken(content, **{name: bool(flags & bit) for name, bit in _FLAGS.items()})
