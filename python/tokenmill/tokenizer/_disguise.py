"""Passing transformers' `isinstance` checks without importing it."""

import functools
import sys
import types


def disguised_class(ours: type, *candidates: tuple[str, str]) -> type:
    """For `__class__`: `ours`, derived also from the first (module, class) that is imported."""
    for module, name in candidates:
        if base := getattr(sys.modules.get(f"transformers.{module}"), name, None):
            return _with_base(ours, base)
    return ours


@functools.cache
def _with_base(ours: type, base: type) -> type:
    if issubclass(ours, base):
        return ours

    # Programs call `tok.__class__.from_pretrained`, and must get an object of the real class.
    def make(_: type, *arguments: object, **options: object) -> object:
        return ours(*arguments, **options)

    return types.new_class(ours.__name__, (ours, base), exec_body=lambda d: d.update(__new__=make))
