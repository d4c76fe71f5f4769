"""Finds out what each tokenizer class of transformers builds, and writes that as a C table."""
