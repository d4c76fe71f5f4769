"""Generates src/unicode/tables by asking the `tokenizers` package about every code point."""
