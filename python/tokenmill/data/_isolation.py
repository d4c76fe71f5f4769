"""Checking that a model keeps the documents of a row apart."""

from collections.abc import Callable, Mapping
from typing import Any

from tokenmill.data._collator import Collator

_LENGTH = 8

# A document that is kept apart does not change at all, but for rounding in kernels whose order of
# work depends on the other tokens.
_MOST_LEAK = 0.01


def check_documents_apart(
    model: Any, collate: Callable[[list[dict[str, Any]]], Mapping[str, Any]] | None = None
) -> None:
    """Raises ValueError if a PyTorch model lets one document of a best-fit row see another.

    `collate` makes the batch: `Collator()` by default, or a trainer's `data_collator`. It takes
    four forward passes over 16 tokens, and changes no weight.
    """
    import torch

    collate = collate or Collator(return_tensors="pt")
    device = next(model.parameters()).device

    def last_document_logits(first_id: int, lengths: list[int]) -> Any:
        ids = [*range(first_id, first_id + _LENGTH), *range(40, 40 + _LENGTH)]
        batch = collate([{"input_ids": ids, "labels": ids, "seq_lengths": lengths}])
        inputs = {
            name: value.to(device) if torch.is_tensor(value) else value
            for name, value in batch.items()
            if name != "labels"
        }
        return model(**inputs).logits.flatten(0, -2)[_LENGTH : 2 * _LENGTH].float()

    def change_from_first_document(lengths: list[int]) -> float:
        one, other = (last_document_logits(first_id, lengths) for first_id in (10, 20))
        return float((one - other).abs().max())

    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        with torch.no_grad():
            apart = change_from_first_document([_LENGTH, _LENGTH])
            together = change_from_first_document([2 * _LENGTH])
    finally:
        for module, is_training in modes:
            module.training = is_training
    if not apart <= _MOST_LEAK * together:
        raise ValueError(
            f"with this model and collator, a document's logits change by up to {apart:.2g} with "
            "the document before it in the row. Use tokenmill.Collator(), with "
            "return_flash_attn_kwargs=True and return_seq_idx=True for a model with recurrent or "
            'convolutional layers; or pack with packing="documents", one to a row'
        )
