"""Tokens, sentences and dates. Each language's word lists are data under `data/`."""
