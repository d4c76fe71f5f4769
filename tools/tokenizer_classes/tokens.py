"""The tokens and settings that a class brings."""

import contextlib
from collections.abc import Iterator
from typing import Any

from .probe import OWN_ROLES, Probe, sentencepiece_model, sentencepiece_proto, stages_of
from .stages import Rule, parameters

FLAGS = ("lstrip", "rstrip", "single_word", "normalized", "special")
PLAIN_SPECIAL = dict.fromkeys(FLAGS, False) | {"special": True}
# The library follows these itself.
FOLLOWED = {"extra_ids", "unk_id", "src_lang", "tgt_lang", "model_max_length"}


def _flags(tokenizer: Any, spelling: str) -> dict[str, bool]:
    token = tokenizer.added_tokens_decoder[tokenizer.convert_tokens_to_ids(spelling)]
    return {flag: getattr(token, flag) for flag in FLAGS}


def default_rules(probe: Probe) -> Iterator[Rule]:
    tokenizer = probe.load()
    defaults: dict[str, Any] = {role: str(t) for role, t in tokenizer.special_tokens_map.items()}
    padding = {"strategy": "BatchLongest", "direction": "Right", "pad_to_multiple_of": None}
    padding |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "a"}  # type: ignore[dict-item]
    if probe.load(probe.files(padding=padding)).pad_token is None:
        defaults["pad_token"] = None
    if tokenizer.model_input_names != ["input_ids", "attention_mask"]:
        defaults["model_input_names"] = tokenizer.model_input_names
    if tokenizer.model_max_length < 2**63:
        defaults["model_max_length"] = tokenizer.model_max_length
    for name in ("add_bos_token", "clean_up_tokenization_spaces", "src_lang", "tgt_lang"):
        if value := getattr(tokenizer, name, None):
            defaults[name] = value
    yield "defaults", "", defaults

    spelled = probe.load(**probe.roles)
    flags = {role: _flags(spelled, spelling) for role, spelling in probe.roles.items()}
    if unusual := {role: own for role, own in flags.items() if own != PLAIN_SPECIAL}:
        yield "role_flags", "", unusual


def reset_rules(probe: Probe) -> Iterator[Rule]:
    """Some classes add their special tokens a second time, which resets the listed flags."""
    listed = {str(900 + n): {"content": f"<{n}>", "rstrip": True, "special": True} for n in (0, 1)}
    tokenizer = probe.load(
        added_tokens_decoder=listed, mask_token="<0>", extra_special_tokens=["<1>"]
    )
    for part, spelling in [("resets_roles", "<0>"), ("resets_extra_tokens", "<1>")]:
        if not _flags(tokenizer, spelling)["rstrip"]:
            yield part, "", True


def extra_token_rules(probe: Probe) -> Iterator[Rule]:
    """`$given` stands for the list of the settings, or that of special_tokens_map.json."""
    if "extra_ids" in parameters(probe):
        yield "has_sentinels", "", True
        return
    older = probe.files() | {"special_tokens_map.json": {"additional_special_tokens": ["$given"]}}
    loaded = {
        "extra_special_tokens=t": probe.load(extra_special_tokens=["$given"]),
        "extra_special_tokens=fu additional_special_tokens=t": probe.load(older),
        "extra_special_tokens=fu additional_special_tokens=fu": probe.load(),
    }
    for when, tokenizer in loaded.items():
        tokens: list[Any] = []
        for spelling in map(str, tokenizer._extra_special_tokens):
            is_plain = (
                tokenizer.convert_tokens_to_ids(spelling) not in tokenizer.added_tokens_decoder
            )
            flags = PLAIN_SPECIAL if is_plain else _flags(tokenizer, spelling)
            tokens.append(spelling if flags == PLAIN_SPECIAL else {"content": spelling, **flags})
        if tokens != (["$given"] if "=t" in when else []):
            yield "extra_tokens", when, tokens


def fixed_setting_rules(probe: Probe) -> Iterator[Rule]:
    """The other settings that change the class's tokens or stages: they must keep their default."""
    plain = probe.load()
    candidates = {"padding_side": plain.padding_side, **parameters(probe)}
    fixed = {}
    for name, default in candidates.items():
        if type(default) not in (int, str) or name in FOLLOWED or name.endswith("_token"):
            continue
        other = {"left": "right", "right": "left"}.get(default, default * 2)
        try:
            changed = stages_of(probe.load(**{name: other}))
        except ValueError:
            continue
        if {**changed, "padding": None} != {**stages_of(plain), "padding": None}:
            fixed[name] = default
    if fixed:
        yield "fixed_settings", "", fixed


def piece_rules(probe: Probe, vocab_file: str) -> Iterator[Rule]:
    """Which first pieces of a SentencePiece model the class drops, and which tokens it adds."""
    unk_id = 2 if probe.name == "PegasusTokenizer" else 0  # It takes no other layout.
    pieces = [piece.piece for piece in sentencepiece_proto(probe.kind, unk_id).pieces]

    def vocabulary(**settings: Any) -> list[list[Any]]:
        files = {vocab_file: sentencepiece_model(probe.kind, unk_id)}
        vocab = stages_of(probe.load(files, **settings))["model"]["vocab"]
        if isinstance(vocab, list):
            return vocab
        return [[token, 0] for token in sorted(vocab, key=vocab.get)]

    items = vocabulary()
    spellings = [token for token, _ in items]
    if spellings == pieces:
        return
    if spellings[-1] == "<extra_id_0>":
        yield "sentinel_pieces", "", True
        return
    end = spellings.index(pieces[-1]) + 1
    kept = next(n for n in range(len(pieces), 0, -1) if spellings[:end][-n:] == pieces[-n:])
    for role, spelling in (OWN_ROLES | {"mask_token_sent": "<sentence>"}).items():
        with contextlib.suppress(ValueError):  # The class refuses it, or does not use it.
            renamed = [token for token, _ in vocabulary(**{role: spelling})]
            if len(renamed) == len(items):
                items[renamed.index(spelling)].append(role)
    layout = {"first": items[: end - kept], "dropped": len(pieces) - kept, "last": items[end:]}
    yield "pieces", "", layout
