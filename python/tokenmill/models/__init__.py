"""A model's files, wherever they are."""
