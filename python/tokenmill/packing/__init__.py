"""Packing corpora into datasets."""
