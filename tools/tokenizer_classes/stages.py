"""The stages that a class builds, for each combination of the settings that it heeds."""

import inspect
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from .probe import FILES_TEMPLATE, LANGUAGES, OWN_ROLES, TOKENS, Probe, stages_of

Rule = tuple[str, str, Any]
"""A part, the condition under which it holds, and its value; see src/tokenizer/load/classes.h."""

# Classes read these from their **kwargs, or give them None for a default.
HIDDEN_SWITCHES = {"add_prefix_space", "do_lower_case", "legacy", "strip_accents"}
STATES = {"t": True, "f": False, "u": None}
MODEL_OPTIONS = ["unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk"]
MODEL_OPTIONS += ["byte_fallback", "max_input_chars_per_word"]


def parameters(probe: Probe) -> dict[str, Any]:
    """The defaults of the constructors of the class and its parents."""
    found: dict[str, Any] = {}
    for cls in reversed(probe.cls.__mro__[:-1]):
        found |= {p.name: p.default for p in inspect.signature(cls.__init__).parameters.values()}
    return found


def placeholder(tokenizer: Any, spelling: str, id: int | None = None) -> str:
    """`$role` for a token in a role. Some templates name a token wrongly, but have its id."""
    roles = {role: getattr(tokenizer, role) for role in reversed(OWN_ROLES)}
    for name in ("src_lang", "tgt_lang", "question_token"):
        roles[name] = getattr(tokenizer, name, None)
    for wanted in (spelling, None if id is None else tokenizer.convert_ids_to_tokens(id)):
        for role, token in roles.items():
            if wanted and str(token) == wanted:
                return f"${role}"
    return spelling


def _template(tokenizer: Any, stage: Mapping[str, Any]) -> Any:
    if stage["type"] != "TemplateProcessing":
        named = {key: placeholder(tokenizer, *stage[key]) for key in ("sep", "cls") if key in stage}
        return {**stage, **named}
    tokens: list[str] = []

    def layout(pieces: list[dict[str, Any]]) -> str:
        out = ""
        for ((kind, piece),) in (piece.items() for piece in pieces):
            name = piece["id"]
            if kind == "SpecialToken":
                token = placeholder(tokenizer, name, stage["special_tokens"][name]["ids"][0])
                tokens.extend({token} - set(tokens))
                name = tokens.index(token)
            out += f"{name}{piece['type_id']}"
        return out

    return {"single": layout(stage["single"]), "pair": layout(stage["pair"]), "tokens": tokens}


def _without_charsmap(stage: Any) -> Any:
    if not stage or stage["type"] not in ("Precompiled", "Sequence"):
        return stage
    if stage["type"] == "Precompiled":
        return "$precompiled"
    return {**stage, "normalizers": list(map(_without_charsmap, stage["normalizers"]))}


def _template_part(probe: Probe) -> str | None:
    """Whether the class's template replaces the file's, or only stands in for a missing one."""

    def template(in_file: Any, **settings: bool) -> Any:
        files = probe.files(post_processor=in_file)
        return stages_of(probe.load(files, **probe.roles, **settings))["post_processor"]

    switched = [template(None, add_bos_token=state) for state in (False, True)]
    if template(FILES_TEMPLATE) == FILES_TEMPLATE:
        return None if template(None) == switched[0] else "fallback_template"
    follows_switch = switched[0] != switched[1] and template(FILES_TEMPLATE) in switched
    return "bos_eos_template" if follows_switch else "template"


def _observe(probe: Probe, template_part: str | None, states: Mapping[str, str]) -> dict[str, Any]:
    settings = {name: STATES[state] for name, state in states.items() if state != "u"}
    files = probe.files(
        precompiled=bool(settings.pop("precompiled", False)),
        post_processor=FILES_TEMPLATE if template_part == "template" else None,
    )
    as_target = settings.pop("as_target", False)
    tokenizer = probe.load(files, **probe.roles, **settings)
    if hasattr(tokenizer, "set_tgt_lang_special_tokens"):
        tokenizer.tgt_lang = LANGUAGES[tokenizer.src_lang]
        (tokenizer._switch_to_target_mode if as_target else tokenizer._switch_to_input_mode)()
    stages = stages_of(tokenizer)
    model = {k: v for k in MODEL_OPTIONS if (v := stages["model"].get(k)) not in (None, False)}
    if "unk_token" in model:
        model["unk_token"] = placeholder(tokenizer, model["unk_token"])
    parts = {"model": model or None, "normalizer": _without_charsmap(stages["normalizer"])}
    parts |= {part: stages[part] for part in ("pre_tokenizer", "decoder")}
    if template_part == "bos_eos_template":
        parts[template_part] = True
    elif template_part:
        parts[template_part] = _template(tokenizer, stages["post_processor"])
    return parts


def _heeded_switches(probe: Probe, template_part: str | None) -> dict[str, list[str]]:
    """For each switch that changes anything, its states in groups that act alike."""
    names = {name for name, default in parameters(probe).items() if isinstance(default, bool)}
    names = (names | HIDDEN_SWITCHES | {"precompiled", "as_target"}) - {"predict_timestamps"}
    plain = _observe(probe, template_part, {})
    heeded = {}
    for name in sorted(names):
        is_plain = [_observe(probe, template_part, {name: state}) == plain for state in "tf"]
        if not all(is_plain):
            heeded[name] = ["tu", "f"] if is_plain[0] else ["t", "fu"] if is_plain[1] else [*"tfu"]
    return heeded


def stage_rules(probe: Probe) -> Iterator[Rule]:
    template_part = _template_part(probe)
    switches = _heeded_switches(probe, template_part)
    seen = {
        groups: _observe(
            probe, template_part, {n: g[0] for n, g in zip(switches, groups, strict=True)}
        )
        for groups in itertools.product(*switches.values())
    }
    for part in next(iter(seen.values())):
        # A switch matters to this part if changing it alone ever changes the part.
        places = [
            place
            for place, choices in enumerate(switches.values())
            if any(
                seen[groups][part]
                != seen[(*groups[:place], choices[0], *groups[place + 1 :])][part]
                for groups in seen
            )
        ]
        names = list(switches)
        rules = {
            " ".join(f"{names[place]}={groups[place]}" for place in places): parts[part]
            for groups, parts in seen.items()
        }
        yield from ((part, when, value) for when, value in rules.items() if value is not None)


def unknown_id_rules(probe: Probe) -> Iterator[Rule]:
    """Where a Unigram model's unknown token is: found by its spelling, or set, or assumed."""

    def unk_id(**settings: Any) -> int | None:
        try:
            found: int = stages_of(probe.load(**settings))["model"]["unk_id"]
        except ValueError:
            return None
        return found

    if probe.kind == "Unigram":
        value = {
            "by_spelling": unk_id(unk_token="<unk>") == TOKENS.index("<unk>"),
            "by_setting": unk_id(unk_token="<absent>", unk_id=6) == 6,
            "otherwise": unk_id(unk_token="<absent>"),
        }
        yield "unk_id", "", value
