"""Every published template renders as in transformers, and fails where it fails."""

from chat.conversations import CASES, template_files
from transformers.utils.chat_template_utils import render_jinja_template


def test_every_template_on_every_conversation(ours, frozen_date):
    rendered, differences = 0, []
    for path in template_files():
        source = path.read_text()
        for name, (messages, options) in CASES.items():
            try:
                (expected,), _ = render_jinja_template(
                    [messages], chat_template=source, **ours.special_tokens_map, **options
                )
            except Exception:
                expected = None
            try:
                actual = ours.apply_chat_template(
                    messages, chat_template=source, tokenize=False, chat_date=frozen_date, **options
                )
                cause = None
            except ValueError as error:
                actual, cause = None, error
            rendered += expected is not None
            if actual != expected:
                differences.append((path.stem, name, cause, actual, expected))
    assert [difference[:3] for difference in differences] == [], differences[0]
    assert rendered > 1000
