"""The stand-in for transformers' tokenizers."""
