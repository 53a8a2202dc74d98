"""Chat logs into memory. A format is one reader that yields the items of `reading`; `load` does the rest."""
